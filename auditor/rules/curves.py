"""The search for structure that a model misses: curves, and products of two predictors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from auditor.arrays import Floats, Ints
from auditor.model.design import Term
from auditor.model.expression import Expression
from auditor.rules.context import Context, Direction
from auditor.stats.algebra import added_directions

SHORTLIST = 3  # candidates of each kind that are tested in full, after a cheap ranking
MOST_FOUND = 4
WIDEST_PRODUCT = 40
RANKING_CELLS = 1_000_000


@dataclass(frozen=True)
class Shape:
    """One piece of missed structure."""

    factors: tuple[
        Expression, ...
    ]  # none for the fitted values, one for a curve, two for a product
    names: tuple[str, ...]
    p: float  # allowing for every candidate of the search
    squares: float  # the residual sum of squares that it explains, less what chance would
    directions: Floats

    def __str__(self) -> str:
        if len(self.names) == 2:
            return f"an interaction of {self.names[0]} and {self.names[1]}"
        return f"a curve in {self.names[0]}"


Candidate = tuple[tuple[Expression, ...], tuple[str, ...], Floats, int]


def search(context: Context, doubt: float) -> list[Shape]:
    """The clearest shape, then others that are still clear once the earlier ones are fitted."""
    basis, residuals, leverage = context.basis, context.residuals, context.leverage
    found: list[Shape] = []
    while len(found) < MOST_FOUND:
        candidates = [*_curves(context, residuals), *_products(context, residuals)]
        tested = [_tested(context, basis, residuals, leverage, *each) for each in candidates]
        if not (shapes := [shape for shape in tested if shape]):
            break
        price = np.log(len(residuals)) * (residuals @ residuals) / len(residuals)
        clear = [shape for shape in shapes if shape.p < doubt]
        if not clear:
            return found or [min(shapes, key=lambda shape: (shape.p, -shape.squares))]
        if not any(each.distinct > 2 for each in context.predictors):
            # With factors alone, a curve in the fitted values is an interaction.
            clear = [shape for shape in clear if shape.factors] or clear
        best = max(clear, key=lambda shape: shape.squares - price * shape.directions.shape[1])
        found.append(best)
        if best.squares < 0.005 * (context.residuals @ context.residuals):
            break
        basis = np.column_stack([basis, best.directions])
        residuals = residuals - best.directions @ (best.directions.T @ residuals)
        leverage = leverage + np.einsum("ij,ij->i", best.directions, best.directions)
    return found


def _tested(
    context: Context,
    basis: Floats,
    residuals: Floats,
    leverage: Floats,
    factors: tuple[Expression, ...],
    names: tuple[str, ...],
    columns: Floats,
    rivals: int,
) -> Shape | None:
    """It must pass the F test and its HC3 form, which unequal spread and one wild row fool less."""
    added = added_directions(basis, context.as_design(columns))
    k, df = added.shape[1], len(residuals) - basis.shape[1] - added.shape[1]
    total = residuals @ residuals
    if not k or df < 2 or total <= 1e-12 * (context.residuals @ context.residuals):
        return None
    effect = added.T @ residuals
    left = residuals - added @ effect
    variance = max(left @ left, 1e-20 * total) / df
    free = np.maximum(1 - leverage - np.einsum("ij,ij->i", added, added), 1e-9)
    scores = added * (left / free)[:, None]
    robust = effect @ np.linalg.lstsq(scores.T @ scores + 1e-9 * variance * np.eye(k), effect)[0]
    # Slow errors beside a slow predictor make chance curves likelier.
    memory = max(context.serial_correlation(left) * context.serial_correlation(added @ effect), 0)
    statistic = min(effect @ effect / variance, robust) * (1 - memory) / (1 + memory)
    inflation, groups = context.design_effect(added @ effect, left, k)
    p = min(float(fdtrc(k, min(df, groups), statistic / k / inflation)) * rivals, 1.0)
    return Shape(factors, names, p, max(float(effect @ effect - k * variance), 0.0), added)


def _curves(context: Context, residuals: Floats) -> Iterator[Candidate]:
    bendable = [each for each in context.predictors if each.distinct > 2]
    pull = (
        residuals
        if context.sample.root_weights is None
        else residuals * context.sample.root_weights
    )

    def promise(direction: Direction) -> float:
        sums, counts = np.bincount(direction.bins, pull), np.bincount(direction.bins)
        square = direction.z**2 - 1
        binned = float(sums @ (sums / np.maximum(counts, 1)))
        return max(binned, float((square @ pull) ** 2 / (square @ square)))

    shortlist = sorted(bendable, key=promise, reverse=True)[:SHORTLIST]
    rivals = dict.fromkeys(shortlist, 6 * len(bendable))
    # With one predictor, the fitted values are that predictor again.
    if len(context.model.design.formula.factors) > 1 and context.fitted.distinct > 2:
        rivals[context.fitted] = 6
    for direction, count in rivals.items():
        factors = (direction.factor,) if direction.factor else ()
        z = direction.z
        yield factors, (direction.name,), (z**2)[:, None], count
        knots = direction.quantiles(8 if len(z) >= 500 else 4 if len(z) >= 60 else 2)
        bends = [np.maximum(direction.values - knot, 0) for knot in knots]
        yield factors, (direction.name,), np.array([z**2, *bends]).T, count


def _products(context: Context, residuals: Floats) -> Iterator[Candidate]:
    design, x = context.model.design, context.sample.cases.x
    mains = [term for term in design.terms if len(term.factors) == 1]
    mains = [term for term in mains if 0 < term.span.stop - term.span.start <= WIDEST_PRODUCT]
    if len(mains) < 2:
        return
    widths = [term.span.stop - term.span.start for term in mains]
    # A few thousand rows in single precision are enough to rank the pairs of a wide model.
    rows = slice(None, None, len(x) * sum(widths) // RANKING_CELLS + 1)
    light = _standardized(x[rows], np.concatenate([np.r_[t.span] for t in mains])).astype(
        np.float32
    )
    weights = context.sample.root_weights
    pull = (residuals if weights is None else residuals * weights)[rows]
    pull = pull / (np.abs(pull).max() or 1)
    promise = (light.T @ (light * pull.astype(np.float32)[:, None])) ** 2
    promise /= (light**2).T @ light**2 + 1e-6
    starts = np.cumsum([0, *widths])
    promise = np.maximum.reduceat(np.maximum.reduceat(promise, starts[:-1]), starts[:-1], axis=1)
    first, second = np.triu_indices(len(mains), 1)
    order = np.argsort(-promise[first, second], kind="stable")
    pairs = (
        (a, b)
        for a, b in zip(first[order], second[order], strict=True)
        if _distinct(mains[a], mains[b]) and widths[a] * widths[b] <= WIDEST_PRODUCT
    )
    for _, (a, b) in zip(range(SHORTLIST), pairs, strict=False):
        left, right = (_standardized(x, np.r_[mains[j].span]) for j in (a, b))
        columns = (left[:, :, None] * right[:, None, :]).reshape(len(x), -1)
        factors = mains[a].factors + mains[b].factors
        yield factors, (mains[a].name, mains[b].name), columns, 3 * len(first)


def _standardized(x: Floats, columns: Ints) -> Floats:
    z = x[:, columns]
    z -= z.mean(axis=0)
    return z / np.maximum(np.sqrt(np.einsum("ij,ij->j", z, z) / len(z)), 1e-300)


def _distinct(one: Term, other: Term) -> bool:
    """The product of x and its square is a curve, not an interaction."""
    return one.factors[0].inputs != other.factors[0].inputs
