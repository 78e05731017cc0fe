"""Mergeable summaries: what a block is reduced to. Merging in order equals summarizing the whole.

Numbers, arrays and lists merge by addition; tuples, named tuples and dicts merge item by item.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from auditor.arrays import Floats, Ints


def merge(left: Any, right: Any) -> Any:
    if left is None or right is None:
        return right if left is None else left
    if hasattr(left, "merge"):
        return left.merge(right)
    if isinstance(left, dict):
        return {key: merge(left.get(key), right.get(key)) for key in left | right}
    if isinstance(left, tuple):
        items = map(merge, left, right)
        return type(left)(*items) if hasattr(left, "_fields") else tuple(items)
    return left | right if isinstance(left, frozenset) else left + right


@dataclass(frozen=True)
class Checked:
    """A summary that might grow with the rows. `check` raises an error once it is too large."""

    value: Any
    check: Callable[[Any], None]

    def __post_init__(self) -> None:
        self.check(self.value)

    def merge(self, other: Self) -> "Checked":
        return Checked(merge(self.value, other.value), self.check)


@dataclass(frozen=True)
class Moments:
    """Count, mean, extremes and central sums up to the fourth power (Pébay, 2008)."""

    n: int
    mean: float
    m2: float
    m3: float
    m4: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> Self:
        mean = float(values.mean())
        d = values - mean
        d2 = d * d
        sums = float(d2.sum()), float(d2 @ d), float(d2 @ d2)
        return cls(len(values), mean, *sums, float(values.min()), float(values.max()))

    def merge(self, other: Self) -> "Moments":
        n = self.n + other.n
        mean = self.mean + (other.mean - self.mean) * other.n / n
        m2 = m3 = m4 = 0.0
        for part in (self, other):
            d = part.mean - mean
            m2 += part.m2 + part.n * d**2
            m3 += part.m3 + 3 * d * part.m2 + part.n * d**3
            m4 += part.m4 + 4 * d * part.m3 + 6 * d**2 * part.m2 + part.n * d**4
        return Moments(n, mean, m2, m3, m4, min(self.low, other.low), max(self.high, other.high))

    @property
    def sd(self) -> float:
        return (self.m2 / max(self.n - 1, 1)) ** 0.5

    @property
    def skew(self) -> float:
        return self.n**0.5 * self.m3 / self.m2**1.5 if self.m2 else 0.0

    @property
    def excess_kurtosis(self) -> float:
        return self.n * self.m4 / self.m2**2 - 3 if self.m2 else 0.0


@dataclass(frozen=True)
class Extent:
    """The least and greatest value."""

    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> Self:
        return cls(float(values.min()), float(values.max()))

    def merge(self, other: Self) -> "Extent":
        return Extent(min(self.low, other.low), max(self.high, other.high))


@dataclass(frozen=True)
class Top:
    """The largest values with their rows, largest first; ties go to the earlier row."""

    values: Floats
    rows: Ints
    keep: int
    extras: dict[str, Floats]

    @classmethod
    def of(cls, values: Floats, rows: Ints, keep: int, **extras: Floats) -> Self:
        """NaN values are left out. `extras` are other arrays to keep for the same rows."""
        floor = -np.inf
        if len(values) > keep:
            floor = np.nan_to_num(-np.partition(-values, keep - 1)[keep - 1], nan=-np.inf)
        best = np.flatnonzero(values >= floor)
        # Single precision, so that rounding noise does not break a tie.
        with np.errstate(over="ignore"):
            best = best[np.lexsort((rows[best], -values[best].astype(np.float32)))[:keep]]
        return cls(values[best], rows[best], keep, {k: v[best] for k, v in extras.items()})

    def merge(self, other: Self) -> "Top":
        extras = {k: np.concatenate([v, other.extras[k]]) for k, v in self.extras.items()}
        values = np.concatenate([self.values, other.values])
        return Top.of(values, np.concatenate([self.rows, other.rows]), self.keep, **extras)


@dataclass(frozen=True)
class Triangle:
    """Least squares: the R factor of the columns given, by blockwise Householder QR."""

    r: Floats

    @classmethod
    def of(cls, columns: Floats) -> Self:
        """Overwrites `columns` when they are in Fortran order."""
        width = columns.shape[1]
        packed = lapack.dgeqrf(columns, lwork=64 * width, overwrite_a=True)[0]
        r = np.zeros((width, width))
        r[: len(packed)] = np.triu(packed[:width])
        return cls(r)

    def merge(self, other: Self) -> "Triangle":
        width = len(self.r)
        return Triangle(np.triu(lapack.dtpqrt(width, min(width, 32), self.r, other.r)[0]))


@dataclass(frozen=True)
class Groups:
    """Row counts and column sums for each key."""

    keys: NDArray[Any]
    counts: Floats
    sums: Floats

    @classmethod
    def of(cls, keys: NDArray[Any], *columns: Floats, counts: Floats | None = None) -> Self:
        unique, index = np.unique(keys, return_inverse=True)
        totals = [np.bincount(index, column, len(unique)) for column in (counts, *columns)]
        table = np.array(totals, dtype=float)
        return cls(unique, table[0], table[1:])

    def merge(self, other: Self) -> "Groups":
        keys = np.concatenate([self.keys, other.keys])
        counts = np.concatenate([self.counts, other.counts])
        return Groups.of(keys, *np.hstack([self.sums, other.sums]), counts=counts)
