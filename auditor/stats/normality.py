"""Tests of normality."""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import log_ndtr, ndtr, ndtri

from auditor.arrays import Floats

SHAPIRO_ROWS = 5_000


def shapiro_wilk(values: Floats) -> tuple[float, float]:
    """W and its p-value for 3 to 5,000 values, by Royston's (1995) algorithm AS R94."""
    x, n = np.sort(values - values.mean()), len(values)
    if n < 3 or x[0] == x[-1]:
        return np.nan, np.nan
    m = ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    a = m / np.linalg.norm(m)
    if n > 3:
        tails = 2 if n > 5 else 1
        corrections = [
            polyval(n**-0.5, [0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633]),
            polyval(n**-0.5, [0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056]),
        ]
        ends = a[-tails:] + corrections[-tails:]
        inner = m[tails:-tails]
        a = np.r_[-ends[::-1], inner * np.sqrt((1 - 2 * ends @ ends) / (inner @ inner)), ends]
    w = float(min((a @ x) ** 2 / (x @ x), 1 - 1e-16))
    if n == 3:
        return w, float(max(6 / np.pi * (np.arcsin(w**0.5) - np.pi / 3), 0))
    y = np.log1p(-w)
    if n <= 11:
        y = -np.log(max(0.459 * n - 2.273 - y, 1e-300))
        mean = polyval(n, [0.5440, -0.39978, 0.025054, -6.714e-4])
        log_sd = polyval(n, [1.3822, -0.77857, 0.062767, -0.0020322])
    else:
        mean = polyval(np.log(n), [-1.5861, -0.31082, -0.083751, 0.0038915])
        log_sd = polyval(np.log(n), [-0.4803, -0.082676, 0.0030302])
    return w, float(ndtr((mean - y) / np.exp(log_sd)))


def anderson_darling(values: Floats) -> float:
    """A², with the mean and variance estimated."""
    z, n = np.sort(values - values.mean()) / values.std(ddof=1), len(values)
    return float(-n - np.arange(1, 2 * n, 2) @ (log_ndtr(z) + log_ndtr(-z[::-1])) / n)
