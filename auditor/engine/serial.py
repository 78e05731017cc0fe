"""Mergeable summaries that relate a row to its neighbours in the store's order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from auditor.arrays import Floats, Ints

PairSum = Callable[[Floats, Ints | None], Floats]


def predecessors(ticks: Ints | None, n: int, lag: int = 1) -> Ints:
    """The position of the row `lag` periods before each row, or -1 where there is none."""
    if ticks is None or not n or ticks[-1] - ticks[0] == n - 1:
        return np.maximum(np.arange(n) - lag, -1)
    found = np.minimum(np.searchsorted(ticks, ticks - lag), n - 1)
    return np.where(ticks[found] == ticks - lag, found, -1)


def neighbours(ticks: Ints | None, n: int, reach: int) -> Iterator[tuple[int, Ints | None]]:
    """For each distance in rows, the lags in periods of rows that far apart (None: the same)."""
    unbroken = ticks is None or ticks[-1] - ticks[0] == n - 1
    for distance in range(1, min(reach, n - 1) + 1):
        lags = None if ticks is None or unbroken else ticks[distance:] - ticks[:-distance]
        if lags is not None and lags.min() > reach:
            return
        yield distance, lags


@dataclass(frozen=True)
class Pairs:
    """A sum over all pairs of rows at most `reach` periods apart.

    The rows at each edge are kept, so that a merge can add the pairs that straddle two blocks.
    """

    total: Floats
    pair_sum: PairSum
    reach: int
    head: tuple[Floats, Ints | None]
    tail: tuple[Floats, Ints | None]

    @classmethod
    def of(cls, pair_sum: PairSum, values: Floats, ticks: Ints | None, reach: int) -> Self:
        head, tail = _cut((values, ticks), slice(reach)), _cut((values, ticks), slice(-reach, None))
        return cls(pair_sum(values, ticks), pair_sum, reach, head, tail)

    def merge(self, other: Self) -> "Pairs":
        add = self.pair_sum
        across = add(*_join(self.tail, other.head)) - add(*self.tail) - add(*other.head)
        head = _cut(_join(self.head, other.head), slice(self.reach))
        tail = _cut(_join(self.tail, other.tail), slice(-self.reach, None))
        return Pairs(self.total + other.total + across, add, self.reach, head, tail)


Edge = tuple[Floats, Ints | None]


def _cut(edge: Edge, part: slice) -> Edge:
    return edge[0][part].copy(), None if edge[1] is None else edge[1][part].copy()


def _join(left: Edge, right: Edge) -> Edge:
    ticks = None if left[1] is None or right[1] is None else np.concatenate([left[1], right[1]])
    return np.concatenate([left[0], right[0]]), ticks


def lagged_products(reach: int, values: Floats, ticks: Ints | None) -> Floats:
    """Row 0 sums the products, and row 1 counts the pairs, at each lag from 1 to `reach`."""
    total = np.zeros((2, reach + 2))
    for distance, lags in neighbours(ticks, len(values), reach):
        later, earlier = values[distance:], values[:-distance]
        if lags is None:
            total[:, distance] += np.array([later @ earlier, len(later)])
        else:
            lags = np.minimum(lags, reach + 1)
            total[0] += np.bincount(lags, later * earlier, reach + 2)
            total[1] += np.bincount(lags, minlength=reach + 2)
    return total[:, 1:-1]


def bartlett_products(reach: int, scores: Floats, ticks: Ints | None) -> Floats:
    """Newey and West's weighted sum of the products of each row with the rows before it."""
    earlier = np.zeros_like(scores)
    for distance, lags in neighbours(ticks, len(scores), reach):
        weights = np.maximum(1 - (distance if lags is None else lags[:, None]) / (reach + 1), 0)
        earlier[distance:] += weights * scores[:-distance]
    return scores.T @ earlier


@dataclass(frozen=True)
class Clusters:
    """The sum of the outer products of cluster totals, for rows that arrive sorted by cluster."""

    closed: Floats
    count: int
    open_keys: Ints  # the first and last cluster may go on in another block
    open_totals: Floats

    @classmethod
    def of(cls, keys: Ints, scores: Floats) -> Self:
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
        totals = np.add.reduceat(scores, starts)
        inner, ends = totals[1:-1], sorted({0, len(starts) - 1})
        return cls(inner.T @ inner, len(inner), keys[starts[ends]], totals[ends])

    def merge(self, other: Self) -> "Clusters":
        keys = np.concatenate([self.open_keys, other.open_keys])
        edge = Clusters.of(keys, np.vstack([self.open_totals, other.open_totals]))
        closed, count = self.closed + other.closed + edge.closed, self.count + other.count
        return Clusters(closed, count + edge.count, edge.open_keys, edge.open_totals)

    def finish(self) -> tuple[Floats, int]:
        return self.closed + self.open_totals.T @ self.open_totals, self.count + len(self.open_keys)
