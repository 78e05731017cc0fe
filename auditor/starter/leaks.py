"""Columns that give the target away."""

import itertools
from typing import Any

import numpy as np

from auditor.arrays import Floats
from auditor.starter.roles import is_label, words_of
from auditor.starter.sample import Seen
from auditor.text import listed

FEWEST_ROWS = 20  # with fewer, honest columns line up with the target by chance
COPY = 0.999  # a correlation, of the values or of their ranks
TRENDING = 0.9  # the correlation of the target's ranks with the rows' order
IDENTITY = 1e-6  # the share of the target's variance that rounding leaves


def leaks(target: Seen, columns: list[Seen]) -> dict[str, str]:
    """Each leaking column, with the reason."""
    found = {column.name: how for column in columns if (how := _alone(target, column))}
    rest = [column for column in columns if column.name not in found and not is_label(column)]
    for transform in (np.asarray, np.log) if len(target.distinct) > 2 else ():
        if parts := _identity(target, [c for c in rest if c.name not in found], transform):
            # Of price = area × price_per_m2, only the second was made from the price.
            namesakes = [name for name in parts if {*words_of(name)} & {*words_of(target.name)}]
            for name in namesakes or parts:
                others = listed(other for other in parts if other != name)
                found[name] = f"with {others} it gives" if others else "it gives"
    return {name: f"it leaks the target: {how} {target.name}." for name, how in found.items()}


def _alone(target: Seen, column: Seen) -> str | None:
    both = target.present & column.present
    x, y = column.values[both], target.values[both]
    if len(y) < FEWEST_ROWS or np.ptp(x) == 0 or np.ptp(y) == 0:
        return None
    if len(target.distinct) == 2:
        rarer = min(np.mean(y == y[0]), np.mean(y != y[0])) * len(y)
        told = _bands(x, y) if is_label(column) else _bands(y, x)
        return "it perfectly separates the values of" if told and rarer >= 10 else None
    if is_label(column) or len(column.distinct) <= 10:
        # Groups that lie far apart have a real effect; bands cut from the target adjoin.
        return "it is a banding of" if _bands(x, y, widest_gap=10 / len(y)) else None
    return "it is almost a copy of" if _is_copy(x, y) else None


def _is_copy(x: Floats, y: Floats) -> bool:
    if _correlation(_ranks(y), np.arange(len(y)) * 1.0) < TRENDING:
        return max(_correlation(x, y), _correlation(_ranks(x), _ranks(y))) >= COPY
    # Series that grow together are all close to each other; only a copy takes the same steps.
    forms = ([v, np.log(v)] if v.min() > 0 else [v] for v in (x, y))
    return any(
        _correlation(a, b) >= 1 - IDENTITY or _correlation(np.diff(a), np.diff(b)) >= COPY
        for a, b in itertools.product(*forms)
    )


def _correlation(x: Floats, y: Floats) -> float:
    return abs(float(np.corrcoef(x, y)[0, 1])) if np.ptp(x) and np.ptp(y) else 0.0


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") * 1.0


def _bands(groups: Floats, values: Floats, widest_gap: float = np.inf) -> bool:
    """Whether the groups' ranges of the values do not overlap."""
    ranges = np.array(
        sorted(
            (part.min(), part.max()) for g in np.unique(groups) for part in [values[groups == g]]
        )
    )
    gaps = ranges[1:, 0] - ranges[:-1, 1]
    if len(np.unique(values)) == 2:
        return bool((ranges[:, 0] == ranges[:, 1]).all())
    step = np.diff(np.unique(values)).min()
    return bool((gaps > 0).all() and gaps.min() <= max(widest_gap * np.ptp(values), step))


def _identity(target: Seen, columns: list[Seen], transform: Any) -> list[str]:
    """The columns that add up to the target, or with logs multiply to it."""
    with np.errstate(all="ignore"):
        y = transform(target.values)
        usable = [c for c in columns if np.isfinite(transform(c.values[c.present])).all()]
        table = np.column_stack([*(transform(c.values) for c in usable), y])
    table = table[np.isfinite(table).all(axis=1)]
    if not usable or len(table) < len(usable) + FEWEST_ROWS:
        return []
    table = table - table.mean(axis=0)
    table /= np.maximum(np.linalg.norm(table, axis=0), 1e-300)
    x, y = table[:, :-1], table[:, -1]
    weights = np.linalg.lstsq(x, y)[0]
    if np.sum((y - x @ weights) ** 2) > IDENTITY:
        return []
    return [c.name for c, weight in zip(usable, weights, strict=True) if abs(weight) > 0.003]
