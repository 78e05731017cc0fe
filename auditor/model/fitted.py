"""A model turns rows into a Block: predictions, residuals and working weights."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import numpy as np
from scipy import special

from auditor.arrays import Floats, Index, Ints
from auditor.data import Frame
from auditor.engine.hashing import uniform
from auditor.lazy import lazy
from auditor.model.cases import Cases
from auditor.model.dataset import observations
from auditor.model.design import Design
from auditor.model.elsewhere import Replication, Stated
from auditor.model.evaluate import numbers
from auditor.model.families import Family
from auditor.model.geometry import Geometry
from auditor.model.scale import Scale
from auditor.model.selection import HAS_PREVIOUS

LEVERAGE_ONE = 1 - 1e-10


class Need(Enum):
    """What a rule may need. Each value is the reason given when it is absent."""

    RESIDUALS = "The model fits the data exactly, so its residuals are only rounding noise."
    LEVERAGE = "The coefficients are not a least squares fit to these rows."
    COVARIANCE = "The model has no standard errors."
    DISTRIBUTION = "The model assumes no distribution for its errors."
    REFIT = "The model was fitted elsewhere, and no config can refit it."
    FORMULA = "The model is known only by its predictions, so it cannot be frozen."
    COEFFICIENTS = "The model's coefficients are not known."
    FOLDS = "The model cannot be refitted, so it cannot be cross-validated."
    GIVEN = "It applies only to coefficients or predictions from another tool."
    DEPLOYED = "It applies only to a model that was not fitted to these rows."
    TRAINING = "There is nothing to compare with; name the development data in data.training."
    OUTCOMES = "No row of the period has both an outcome and a prediction."
    PERIOD = "It applies only to a period; set data.window or give an as-of date."
    LOGGED = "It applies only to model.predictions beside model.frozen."
    TIME = "There is no time column; set data.time to run it."
    SEGMENTS = "No segments are named; set data.segments to run it."
    GLM = "It applies only to generalized linear models."
    PROBABILITIES = "It applies only to binomial models."
    COUNTS = "It applies only to Poisson and negative binomial models."


@dataclass(frozen=True, eq=False)
class Model:
    design: Design
    family: Family
    beta: Floats  # of the shifted columns; zero where aliased
    geometry: Geometry = None  # type: ignore[assignment]  # absent only while it is being fitted
    n: int = 0
    dispersion: float = 1.0  # the variance of the weighted residuals, unless the family fixes it
    method: str = ""
    lacks: Mapping[Need, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # estimated beside the coefficients
    rho: float = 0.0  # the autoregression that residuals are corrected for
    drift: Floats | None = None  # what least squares would still take from the errors, in the basis
    rejects_beyond: float | None = None  # a robust fit ignores rows with larger weighted errors
    covariance_root: Floats | None = (
        None  # of the coefficients, where least squares does not give it
    )
    converged: bool = True
    last_step: Floats | None = None
    smear: tuple[Floats, Floats] | None = None
    replication: Replication | None = None
    stated: Stated | None = None  # takes the place of the covariance that the config names

    @property
    def df(self) -> int:
        return self.n - self.geometry.rank

    @property
    def sigma(self) -> float:
        return self.dispersion**0.5

    @property
    def coefficients(self) -> Floats:
        values = self.geometry.reported(self.beta)
        if self.drift is not None:  # only least squares must give up an aliased column
            values[self.geometry.aliased] = self.beta[self.geometry.aliased]
        return values

    @lazy
    def scale(self) -> Scale:
        return Scale.of(self.design.formula.response, self.design.states)

    def score(self, frame: Frame) -> "Block":
        return Block(self, Cases(self.design, frame))

    def moved(self, step: Floats) -> "Model":
        """The model after a step in the orthonormal basis."""
        return replace(self, beta=self.beta + self.geometry.whitener @ step)


@dataclass(eq=False)
class Block:
    """Rows as a model sees them. Each array is worked out when first read, then shared."""

    model: Model
    cases: Cases

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, index: Index) -> "Block":
        return Block(self.model, self.cases[index])

    @property
    def frame(self) -> Frame:
        return self.cases.frame

    @property
    def rows(self) -> Ints:
        return self.cases.frame.rows

    @property
    def y(self) -> Floats:
        return self.cases.y

    @lazy
    def linear(self) -> Floats:
        return self.cases.x @ self.model.beta + self.cases.offset

    @lazy
    def fitted(self) -> Floats:
        """The expected response, on the scale on which it is modelled."""
        return self.model.family.link.inverse(self.linear)

    @lazy
    def root_weights(self) -> Floats | None:
        """Roots of the working weights, with the sign of the link's slope; None when all equal."""
        if self.model.family.linear:
            return None if self.cases.weights is None else np.sqrt(self.cases.weights)
        return self.model.family.link.slope(self.fitted) * self.precision

    @lazy
    def precision(self) -> Floats:
        weights = 1.0 if self.cases.weights is None else self.cases.weights
        return np.sqrt(weights / self.model.family.variance(self.fitted))

    @lazy
    def errors(self) -> Floats:
        """Pearson residuals: observed less fitted, scaled so that all have the same variance."""
        errors = self.y - self.fitted
        if self.cases.weights is not None or not self.model.family.linear:
            errors *= self.precision
        return self.innovations(errors, self.previous.errors) if self.model.rho else errors

    @lazy
    def residuals(self) -> Floats:
        """The errors, less any part that refitting the coefficients would remove."""
        return self.errors if self.model.drift is None else self.errors - self.q @ self.model.drift

    @lazy
    def weighted_x(self) -> Floats:
        x = self.weighted(self.cases.x)
        return self.innovations(x, self.previous.weighted_x) if self.model.rho else x

    def weighted(self, columns: Floats) -> Floats:
        """Columns of a matrix times the roots of the working weights."""
        return columns if self.root_weights is None else columns * self.root_weights[:, None]

    @lazy
    def q(self) -> Floats:
        """The weighted design in a basis that is orthonormal over all rows."""
        return (self.model.geometry.whitener.T @ self.weighted_x.T).T

    @lazy
    def leverage(self) -> Floats:
        return np.minimum(np.einsum("ij,ij->i", self.q, self.q), 1)

    @lazy
    def left_out_errors(self) -> Floats:
        """Each residual had the row been left out of the fit; NaN at leverage one."""
        return self.residuals / np.where(self.leverage < LEVERAGE_ONE, 1 - self.leverage, np.nan)

    @lazy
    def standardized(self) -> Floats:
        """Internally studentized residuals; NaN at leverage one."""
        return self.left_out_errors * np.sqrt(1 - self.leverage) / self.model.sigma

    @lazy
    def cooks(self) -> Floats:
        scale = self.model.geometry.rank * self.model.dispersion
        return self.left_out_errors**2 * self.leverage / scale

    @lazy
    def deviances(self) -> Floats:
        units = np.maximum(self.model.family.deviance(self.y, self.fitted), 0)
        return units if self.cases.weights is None else units * self.cases.weights

    @lazy
    def sizes(self) -> Floats:
        """The `size` that the family's distribution takes for each row."""
        fixed = self.model.family.fixed_dispersion
        given = self.cases.trials if fixed else self.cases.weights
        return (np.ones(len(self)) if given is None else given) / self.model.dispersion

    @lazy
    def scores(self) -> Floats:
        """Residuals that are standard normal when the model is right.

        Outside the Gaussian family these are randomized quantile residuals (Dunn and Smyth, 1996),
        seeded by the row number.
        """
        family = self.model.family
        if family.normal or not family.has_distribution:
            return self.residuals / self.model.sigma
        low, high = (f(self.y, self.fitted, self.sizes) for f in (family.below, family.cdf))
        chance = low + uniform(observations(self.frame), salt=2) * (high - low)
        return special.ndtri(np.clip(chance, 1e-15, 1 - 1e-15))

    @lazy
    def observed(self) -> Floats:
        """The response on its original scale."""
        scale, trials = self.model.scale, self.cases.trials
        if scale.steps:
            return numbers(scale.original, self.frame)
        return self.y if trials is None else self.y * trials

    @lazy
    def predicted(self) -> Floats:
        """The expected response on its original scale."""
        return self.on_original_scale(self.fitted)

    def on_original_scale(self, fitted: Floats) -> Floats:
        model = self.model
        if model.smear is None:
            expected = model.scale.undo(fitted)
        else:
            spread = 1.0 if self.root_weights is None else 1 / self.root_weights
            nodes = zip(*model.smear, strict=True)
            terms = (share * model.scale.undo(fitted + e * spread) for e, share in nodes)
            expected = sum(terms, np.zeros(len(fitted)))
        return expected if self.cases.trials is None else expected * self.cases.trials

    @lazy
    def previous(self) -> "Block":
        return Block(replace(self.model, rho=0.0), self.cases.previous)

    @property
    def previous_root_weights(self) -> Floats | float:
        return 1.0 if self.previous.root_weights is None else self.previous.root_weights

    def innovations(self, values: Floats, previous: Floats | float) -> Floats:
        """The Prais-Winsten transform, which starts afresh after a gap and in each group."""
        follows = np.asarray(self.frame.columns[HAS_PREVIOUS]) > 0
        follows, rho = follows[:, None] if values.ndim == 2 else follows, self.model.rho
        return np.where(follows, values - rho * previous, values * np.sqrt(1 - rho**2))
