"""The named tests of constant variance that reviewers cite."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtr, fdtrc

from auditor.arrays import Floats
from auditor.engine.summaries import Moments
from auditor.model.fitted import Block
from auditor.rules.context import Context
from auditor.stats.algebra import added_directions, whitening

WHITE_COLUMNS = 400

Test = tuple[float, float]  # the statistic and its p-value


class Squares(NamedTuple):
    """The regression of the squared residuals on the unweighted design."""

    moments: Moments
    products: Floats  # of the design with the squares, and with a constant
    gram: Floats | None  # None for the identity

    @staticmethod
    def of(block: Block) -> "Squares":
        squares, weights = (block.residuals / block.model.sigma) ** 2, block.root_weights
        z = block.q if weights is None else block.q / weights[:, None]
        products = np.array([squares @ z, z.sum(axis=0)])
        return Squares(Moments.of(squares), products, None if weights is None else z.T @ z)


def breusch_pagan(squares: Squares, studentized: bool = True) -> Test:
    """Always with a constant. Koenker's (1981) studentized form resists heavy tails."""
    moments, (with_squares, sums) = squares.moments, squares.products
    gram = np.eye(len(sums)) if squares.gram is None else squares.gram
    sizes = np.full(len(sums), gram.diagonal().mean())
    white = whitening(gram - np.outer(sums, sums) / moments.n, sizes, 1e-11)
    effect = white.T @ (with_squares - sums * moments.mean)
    if not len(effect) or not moments.m2:
        return np.nan, np.nan
    statistic = effect @ effect / (moments.m2 / moments.n if studentized else 2 * moments.mean**2)
    return float(statistic), float(chdtrc(len(effect), statistic))


def white(context: Context) -> Test:
    """On the predictors, their squares and products; for a wide model, on the fitted values."""
    x = context.sample.cases.x
    x = x[:, np.ptp(x, axis=0) > 0]
    if x.shape[1] * (x.shape[1] + 3) / 2 > min(WHITE_COLUMNS, len(x) - 2):
        x = context.fitted.values[:, None]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    first, second = np.triu_indices(x.shape[1])
    constant = np.full((len(x), 1), len(x) ** -0.5)
    basis = added_directions(constant, np.column_stack([x, x[:, first] * x[:, second]]))
    squares = context.residuals**2
    statistic = float(np.sum((basis.T @ squares) ** 2) / squares.var())
    return statistic, float(chdtrc(basis.shape[1], statistic))


def goldfeld_quandt(context: Context) -> Test:
    """Separate fits to the lower and upper half of the fitted values; two-sided."""
    fits = []
    for half in np.split(
        np.argsort(context.fitted.values, kind="stable"), [len(context.sample) // 2]
    ):
        basis, residuals = context.basis[half], context.residuals[half]
        step, _, rank, _ = np.linalg.lstsq(basis, residuals, rcond=1e-9)
        fits.append((np.sum((residuals - basis @ step) ** 2), len(half) - rank))
    (low, low_df), (high, high_df) = fits
    if min(low_df, high_df) < 1 or not low:
        return np.nan, np.nan
    ratio = float(high / high_df / (low / low_df))
    return ratio, 2 * float(min(fdtr(high_df, low_df, ratio), fdtrc(high_df, low_df, ratio)))
