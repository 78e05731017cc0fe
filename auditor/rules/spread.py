"""How the size of the errors changes along each predictor, factor, the fitted values and time."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from auditor.arrays import Floats, Ints
from auditor.model.expression import Expression
from auditor.model.formula import factor_name
from auditor.rules.context import Context, Direction

WEIGHTS = "the weights"
LEVEL_ROWS = 5  # a smaller level says next to nothing about its spread


@dataclass(frozen=True)
class Spread:
    name: str
    p: float
    ratio: float  # widest over narrowest
    pattern: str  # "grows", "shrinks" or "varies"
    direction: Direction | None = None
    factor: Expression | None = None  # when it is a categorical one


def spreads(context: Context) -> list[Spread]:
    """Every direction's spread, with p-values that allow for the number of directions."""
    sample, family = context.sample, context.model.family
    free = np.sqrt(np.maximum(1 - context.leverage, 1e-9))
    usable = free > 1e-3
    if family.has_distribution:
        values = context.residuals / free if family.normal else sample.scores
        # Brown and Forsythe's centring on the median keeps skew from passing for spread.
        sizes = np.abs(values - np.median(values[usable]))[usable]
        tested, root = np.sqrt(sizes), 1.0
    else:
        # Only the variance is specified, so only squares can be compared.
        sizes = tested = ((context.residuals / free) ** 2)[usable]
        root = 0.5
    directions = [*context.predictors]
    if len(context.model.design.formula.factors) > 1 or not family.linear:
        directions.append(context.fitted)
    if sample.frame.times is not None:
        directions.append(Direction("time", sample.frame.times))
    if sample.cases.weights is not None and sample.cases.trials is None:
        directions.append(Direction(WEIGHTS, sample.cases.weights))
    rivals = len(directions) + len(context.factors)
    tested = tested - tested.mean()
    everywhere = np.zeros(len(sample))
    everywhere[usable] = tested
    found = []
    for direction in directions:
        if result := _compared(direction.bins[usable], sizes, tested, ordered=True):
            p, ratio, pattern = result
            if p * rivals < 1 and context.config.data.group:
                bins = direction.bins.astype(np.intp)
                means = (np.bincount(bins, everywhere) / np.maximum(np.bincount(bins), 1))[bins]
                doubt = context.design_effect(means, everywhere - means, int(bins.max()))
                p = (_compared(bins[usable], sizes, tested, True, *doubt) or result)[0]
            found.append(
                Spread(direction.name, min(p * rivals, 1), ratio**root, pattern, direction)
            )
    for factor, codes in context.factors.items():
        codes = codes[usable]
        counts = np.bincount(codes)
        if not (large := counts[codes] >= LEVEL_ROWS).any():
            continue
        # A level's residuals sum to zero, which makes their sizes alike.
        alike = 1 + np.mean(1 / (counts[counts >= LEVEL_ROWS] - 1))
        among = tested[large] - tested[large].mean()
        if result := _compared(codes[large], sizes[large], among, False, float(alike)):
            p, ratio, _ = result
            name = factor_name(factor)
            found.append(Spread(name, min(p * rivals, 1), ratio**root, "varies", factor=factor))
    return found


def _compared(
    bins: Ints,
    sizes: Floats,
    tested: Floats,
    ordered: bool,
    inflation: float = 1.0,
    df: float = np.inf,
) -> tuple[float, float, str] | None:
    bins = bins.astype(np.intp)
    counts = np.bincount(bins)
    present = counts > 0
    k, n = int(present.sum()), len(bins)
    if k < 2 or n < k + 3:
        return None
    counts, sums = counts[present], np.bincount(bins, tested)[present]
    between = float(sums @ (sums / counts))
    variance = max(float(tested @ tested) - between, 1e-12 * between, 1e-300) / (n - k)
    variance, df = variance * inflation, min(n - k, df)
    ps = [fdtrc(k - 1, df, between / (k - 1) / variance)]
    if ordered and k > 2:
        # A funnel and a bow tie are far commoner than other shapes, and get their own tests.
        for shape in (np.arange(k), np.abs(np.arange(k) - (k - 1) / 2)):
            shape = shape - shape @ counts / n
            ps.append(fdtrc(1, df, (shape @ sums) ** 2 / (shape**2 @ counts) / variance))
    means = np.bincount(bins, sizes)[present] / counts
    overall = means @ counts / n
    logs = np.log(np.maximum(means / (overall or 1), 1e-3))
    # Small bins stray by chance, so each is drawn towards the rest by its own noise.
    noise = inflation * sizes.var() / (overall**2 or 1) / counts
    real = max(np.average(logs**2 - noise, weights=counts), 0)
    logs *= real / np.maximum(real + noise, 1e-300)
    steady = np.diff(means).sum() / (np.abs(np.diff(means)).sum() or 1)
    pattern = "grows" if steady > 0.7 else "shrinks" if steady < -0.7 else "varies"
    return float(min(ps) * len(ps)), float(np.exp(np.ptp(logs))), pattern
