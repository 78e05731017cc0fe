"""What stands in for many points: a density, a smoother, and means of runs."""

import math

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.charts.shapes import Axis

FEW_VALUES = 12
RUNS = 60
SPAN = 0.5


def nice_step(span: float, parts: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that cuts `span` into at most `parts`."""
    power = 10.0 ** math.floor(math.log10(span / parts))
    return next(power * k for k in (1, 2, 5, 10) if span / (power * k) <= parts * (1 + 1e-9))


def rounded_outward(low: float, high: float, parts: int) -> tuple[float, float]:
    step = nice_step((high - low) or abs(low) or 1, parts)
    return math.floor(low / step) * step, math.ceil(high / step) * step


def density(
    x: Floats, y: Floats, across: Axis, up: Axis, width: int, least: int
) -> tuple[list[str], Mask]:
    """Shades from 1 to 9 for cells of at least `least` points, and which points they leave out."""
    height = max(round(width * 0.625), 1)
    column, row = (
        np.clip((values - axis.low) * (size / (axis.high - axis.low)), 0, size - 1).astype(np.intp)
        for values, axis, size in ((x, across, width), (y, up, height))
    )
    cells = row * width + column
    counts = np.bincount(cells, minlength=width * height)
    digits = np.where(counts >= least, np.ceil(9 * np.sqrt(counts / max(counts.max(), 1))), 0)
    text = (digits + ord("0")).astype(np.uint8).tobytes().decode()
    return [text[i : i + width] for i in range(0, len(text), width)], counts[cells] < least


def run_means(values: Floats, runs: int) -> Floats:
    """The means of `runs` consecutive stretches of about equal length."""
    edges = np.arange(runs + 1) * len(values) // runs
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges)


def smoothed(x: Floats, y: Floats, precisions: Floats) -> tuple[Floats, Floats]:
    """Cleveland's local lines with tricube weights, fitted to the means of runs of the points."""
    order = np.argsort(x)
    x, y, precisions = x[order], y[order], precisions[order]
    starts = np.flatnonzero(np.r_[True, x[1:] > x[:-1]])
    if len(starts) > FEW_VALUES:
        # Equal values stay in one run, so the order of ties changes nothing.
        wanted = np.arange(runs := min(len(x), RUNS)) * len(x) // runs
        starts = starts[np.unique(np.searchsorted(starts, wanted, side="right") - 1)]
    counts = np.diff(np.r_[starts, len(x)])
    totals = np.add.reduceat(precisions, starts)
    x, y = np.add.reduceat(x, starts) / counts, np.add.reduceat(y * precisions, starts) / totals
    if len(x) <= FEW_VALUES:
        return x[counts >= 5], y[counts >= 5]
    apart = x - x[:, None]
    span = SPAN if counts.sum() >= 100 else 0.75
    apart /= np.sort(np.abs(apart), axis=1)[:, int(span * len(x)), None] + 1e-300
    weights = totals * np.maximum(1 - np.minimum(np.abs(apart), 1) ** 3, 0) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * apart).sum(axis=1)
    apart -= centre[:, None]
    slopes = (weights * apart) @ y / np.maximum((weights * apart**2).sum(axis=1), 1e-9)
    return x, weights @ y - slopes * centre
