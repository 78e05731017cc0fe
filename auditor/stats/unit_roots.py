"""Unit-root statistics for series with gaps or groups, which statsmodels' versions do not take."""

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.engine.serial import lagged_products, predecessors
from auditor.engine.summaries import Triangle

# Asymptotic points for a series with a constant: Fuller (1976), Kwiatkowski et al. (1992).
ADF_5_PERCENT = -2.86
KPSS_1_PERCENT = 0.739


def dickey_fuller(values: Floats, ticks: Ints | None, lags: int, constant: bool = True) -> float:
    """The augmented Dickey-Fuller t statistic, over rows that have all their lags."""
    padded = np.append(values / (values.std() or 1), np.nan)
    past = [padded[predecessors(ticks, len(values), k)] for k in range(lags + 2)]
    changes = [past[k] - past[k + 1] for k in range(lags + 1)]
    level = past[1] - values.mean() / (values.std() or 1) * constant
    table = np.column_stack([*[np.ones(len(values))] * constant, *changes[1:], level, changes[0]])
    table = table[~np.isnan(table).any(axis=1)]
    df = len(table) - table.shape[1] + 1
    if df < 3:
        return np.nan
    r = Triangle.of(table).r
    return float(r[-2, -1] * np.sign(r[-2, -2]) / max(abs(r[-1, -1]), 1e-12) * df**0.5)


def kpss(values: Floats, ticks: Ints | None, lags: int) -> float:
    """The KPSS statistic against a constant level, with Bartlett weights."""
    centred, n = values - values.mean(), len(values)
    weights = 1 - np.arange(1, lags + 1) / (lags + 1)
    long_run = centred @ centred + 2 * weights @ lagged_products(lags, centred, ticks)[0]
    return float((np.cumsum(centred) ** 2).sum() / (n * long_run)) if long_run > 0 else np.nan
