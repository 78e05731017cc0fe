"""The rows that stray from the bulk of the data, and what the fit would be without them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from auditor.arrays import Floats, Ints
from auditor.engine.summaries import Top
from auditor.errors import DataError
from auditor.model.estimators import glm
from auditor.model.estimators.rows import Rows
from auditor.model.estimators.screen import SCREEN_ROWS, Screen, misfits
from auditor.model.fitted import LEVERAGE_ONE, Block, Model

KEPT_ROWS = 5_000
GROSS = 1.6


def strays(screen: Screen, block: Block) -> tuple[Ints, Floats]:
    """The positions of the rows that stray, and how far each lies from the bulk."""
    seen = Block(screen.model, block.cases)
    near = np.flatnonzero(misfits(seen) > 1.5 * screen.sigma)
    if block.model.n > SCREEN_ROWS:
        near = near[misfits(seen)[near] > screen.cutoff * screen.sigma]
    if not len(near):
        return near, np.empty(0)
    part = seen[near]
    distances, leverage = screen.distances(part), screen.leverage(part)
    chosen = distances > screen.cutoff
    if block.model.n <= SCREEN_ROWS and not screen.coarse:
        # A row inside the bulk's fit has drawn it closer; one that moves it far is a suspect too.
        alone = misfits(part) / (screen.sigma * np.sqrt(np.maximum(1 - leverage, 0.02)))
        pulls = (
            ~chosen & (alone > 2) & (alone * np.sqrt(leverage / np.maximum(1 - leverage, 0.02)) > 1)
        )
        distances, chosen = np.where(pulls, alone, distances), chosen | pulls
    return near[chosen], distances[chosen]


class Suspects(NamedTuple):
    """Enough about the straying rows to take them out of the fit in closed form."""

    n: int
    products: Floats  # of [q, residual, root weight]
    rows: Top  # by pull on the fit
    furthest: Top

    @staticmethod
    def of(block: Block, at: Ints, distances: Floats) -> "Suspects":
        weights = np.ones(len(at)) if block.root_weights is None else block.root_weights[at]
        columns = np.column_stack([block.q[at], block.residuals[at], weights])
        pull = distances * np.sqrt(block.leverage[at]) + np.sqrt(np.nan_to_num(block.cooks[at]))
        rows = Top.of(pull, block.rows[at], KEPT_ROWS)
        return Suspects(len(at), columns.T @ columns, rows, Top.of(distances, block.rows[at], 1))


def tiers(screen: Screen, block: Block) -> dict[float, Suspects]:
    """The gross strays, then all of them, each under its least distance.

    When the gross ones are enough to explain a fault, no borderline row is blamed beside them.
    """
    at, distances = strays(screen, block)
    return {
        least: Suspects.of(block, at[distances > least], distances[distances > least])
        for least in (GROSS * screen.cutoff, 0.0)
    }


def refit_without(suspects: Suspects, sample: Block) -> Model | None:
    """A gross row distorts an estimated dispersion and the weights, so one step falls far short."""
    model = sample.model
    if model.family.linear or model.family.fixed_dispersion:
        return None
    rest = sample.frame[~np.isin(sample.rows, suspects.rows.rows)]
    try:
        refit = glm.refitted(model, Rows.held(model.design, rest))
    except DataError:
        return None
    step, noise = _step_to(refit, model), model.geometry.rank * (model.n / len(sample) - 1)
    return refit if refit.dispersion and step @ step > 9 * noise * refit.dispersion else None


def _step_to(other: Model, model: Model) -> Floats:
    return model.geometry.r[:-2, :-2] @ (other.beta - model.beta)[model.geometry.kept]


@dataclass(frozen=True)
class Without:
    """The fit without the suspects: exact for least squares, else one step or a `refit`."""

    estimates: Floats
    errors: Floats
    moves: Floats  # of each coefficient, in its standard errors
    tilt: float  # the typical move of the predictions about their mean, over the errors' spread
    lift: float  # the move of their mean, likewise
    sigma: float

    @staticmethod
    def of(suspects: Suspects, model: Model, refit: Model | None = None) -> "Without":
        geometry, products = model.geometry, suspects.products
        values, vectors = np.linalg.eigh(np.eye(geometry.rank) - products[:-2, :-2])
        inverse = vectors / np.maximum(values, 1 - LEVERAGE_ONE) @ vectors.T
        step = -inverse @ products[:-2, -2]
        n = model.n - suspects.n
        sigma = model.sigma
        if not model.family.fixed_dispersion:
            squares = model.dispersion * model.df - products[-2, -2] + step @ products[:-2, -2]
            sigma = max(np.sqrt(max(squares, 0) / max(n - geometry.rank, 1)), 1e-9 * sigma)
        if refit:
            step, sigma = _step_to(refit, model), refit.sigma
        change = geometry.loadings @ step
        errors = sigma * np.sqrt(
            np.einsum("ij,ij->i", geometry.loadings @ inverse, geometry.loadings)
        )
        shift = step @ step - step @ products[:-2, :-2] @ step
        weight = geometry.total_weight - products[-1, -1]
        lift = ((geometry.r[:-2, -1] - products[:-2, -1]) @ step) ** 2 / max(weight, 1e-300)
        # A yes-or-no outcome is nearly all noise, so moves are measured on the link's own scale.
        unit = min(n * sigma**2, weight) if model.family.discrete else n * sigma**2
        tilt, lift = np.sqrt(max(shift - lift, 0) / unit), np.sqrt(lift / unit)
        return Without(
            model.coefficients + change, errors, np.abs(change) / errors, tilt, lift, sigma
        )

    def flips(self, column: int, estimate: float, error: float) -> str:
        """What changes for a reader of this coefficient, if anything."""
        after = self.estimates[column]
        was, now = (
            abs(estimate) > ndtri(0.975) * error,
            abs(after) > ndtri(0.975) * self.errors[column],
        )
        changes = ["changes sign"] * bool(estimate * after < 0)
        changes += [f"{'becomes' if now else 'is no longer'} significant"] * bool(was != now)
        return " and ".join(changes)
