"""Where an axis has ticks, and what they say."""

import math

import numpy as np

from auditor.charts.shapes import Axis
from auditor.charts.summaries import nice_step

Ticks = tuple[list[float], list[str]]

_SUFFIXES = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))
# Calendar units with their length in days, and the steps that read well.
_CALENDAR = (
    ("m", 1 / 1440, (1, 5, 15, 30, 60, 180, 360, 720)),
    ("D", 1, (1, 2, 7, 14)),
    ("M", 30.44, (1, 2, 3, 6)),
    ("Y", 365.25, (1, 2, 5, 10, 20, 50, 100, 500, 5000)),
)


def ticks_of(axis: Axis, most: int) -> Ticks:
    if axis.kind == "names":
        return list(range(len(axis.names))), axis.names
    low, high = sorted((axis.low, axis.high))
    if axis.kind == "date" and max(-low, high) < 3e6 and high - low > 0.002:
        return _dates(low, high, most - 1)
    if axis.kind == "log":
        return _ratios(low, high, most)
    return _numbers(low, high, most)


def _numbers(low: float, high: float, most: int) -> Ticks:
    step = nice_step(high - low, most + 0.5)
    at = [k * step for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    size = max(abs(low), abs(high))
    if not 1e-4 < size < 1e13:
        digits = max(math.ceil(math.log10(size / step)), 1)
        texts = [f"{value:.{digits}g}" for value in at]
    else:
        unit, suffix = next(
            (pair for pair in _SUFFIXES if size >= 10 * pair[0] <= 100 * step), (1, "")
        )
        decimals = max(-math.floor(math.log10(step / unit) + 1e-9), 0)
        comma = "," * (size >= 10_000)  # so that years have none
        texts = [f"{value / unit:{comma}.{decimals}f}{suffix}" if value else "0" for value in at]
    if most > 3 and max(map(len, texts), default=0) * len(texts) > 7 * most:
        return _numbers(low, high, most - 1)
    return at, [text.replace("-", "−") for text in texts]


def _ratios(low: float, high: float, most: int) -> Ticks:
    if high - low < 0.7:
        at, texts = _numbers(10**low, 10**high, most)
        return [math.log10(value) for value in at], texts
    powers = range(math.floor(low), math.ceil(high) + 1)
    values = [k * 10.0**p for p in powers for k in ((1, 2, 5) if high - low < 2 else (1,))]
    values = [value for value in values if low <= math.log10(value) <= high]
    values = values[:: max(-(-len(values) // (most + 1)), 1)]
    return [math.log10(value) for value in values], [f"{value:g}" for value in values]


def _dates(low: float, high: float, most: int) -> Ticks:
    choices = [(unit, step, days * step) for unit, days, steps in _CALENDAR for step in steps]
    unit, step, _ = next(
        (c for c in choices if (high - low) / c[2] <= most - (c[0] in "mD")), choices[-1]
    )
    first, last = (
        np.datetime64(round(day * 1440), "m").astype(f"M8[{unit}]") for day in (low, high)
    )
    stamps = np.arange(first.astype(int), last.astype(int) + 1).astype(first.dtype)
    stamps = stamps[(stamps.astype(int) + 1970 * (unit == "Y")) % step == 0]
    at = stamps.astype("M8[m]").astype(int) / 1440
    inside = (at >= low) & (at <= high)
    texts = ["\n".join(str(stamp).split("T")[::-1]) for stamp in stamps[inside]]
    return at[inside].tolist(), texts
