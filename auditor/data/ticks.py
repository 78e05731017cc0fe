"""Finds the clock of ordered rows, and numbers their periods."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.data.clock import Clock, Grid, compact_dates, guess_grid
from auditor.data.frame import GROUP_STRIDE, Frame
from auditor.data.order import Keys
from auditor.data.store import Held, Partition
from auditor.engine.scan import Map, mapped, scan
from auditor.engine.serial import Pairs

GUESS_ROWS = 200_000
# How far from a whole number of periods two times may lie, as a share of a period.
_SLACK = 0.1


@dataclass(frozen=True)
class Timeline:
    """With `compact`, the time column holds numbers like 202401, and times are their days."""

    keys: Keys
    compact: bool = False
    grid: Grid | None = None
    origin: float = 0

    def times(self, frame: Frame) -> Floats | None:
        if not self.keys.time:
            return None
        values = np.asarray(frame.columns[self.keys.time])
        return compact_dates(values) if self.compact else values

    def known(self, partition: Partition) -> Iterator[Floats]:
        """A row of group and time for each row that has both."""
        for frame in self.keys.frames(partition):
            groups, times = self.keys.of(frame)
            if (known := groups < self.keys.n_groups).any():
                times = compact_dates(times[known]) if self.compact else times[known]
                yield np.vstack([groups[known], times]).T

    def scan(
        self, partitions: Sequence[Partition], summarize: Callable[[Floats], Any], using: Map
    ) -> Any:
        return scan(partitions, self.known, summarize, "Reading times", using)

    def positions(self, times: Floats) -> Floats:
        assert self.grid
        return self.grid.position(times) - self.grid.position(np.array([self.origin]))


@dataclass(frozen=True)
class Ticked:
    """A partition with ticks and times. `before` is the tick, counted in rows, ahead of it."""

    inner: Partition
    timeline: Timeline
    before: int

    def frames(self) -> Iterator[Frame]:
        line, before = self.timeline, self.before
        for frame in self.inner.frames():
            groups, _ = line.keys.of(frame)
            ticks, times = _counted(groups, before), line.times(frame)
            before = int(ticks[-1])
            if line.grid and times is not None:
                known = groups < line.keys.n_groups
                ticks[known] = groups[known] * GROUP_STRIDE + _periods(line.positions(times[known]))
            yield replace(frame, ticks=ticks, times=times)


def add_ticks(
    partitions: Sequence[Partition], keys: Keys, dated: bool, using: Map
) -> tuple[list[Partition], Clock | None]:
    line, clock = Timeline(keys), None
    if keys.time:
        line, clock = _find_clock(partitions, keys, dated, using)
    befores = [-1]
    for last in mapped(partial(_last_tick, keys), partitions[:-1], "Counting periods", using):
        before = befores[-1]
        goes_on = last // GROUP_STRIDE == before // GROUP_STRIDE
        befores.append(before if last < 0 else last + goes_on * (before % GROUP_STRIDE + 1))
    ticked = (Ticked(each, line, before) for each, before in zip(partitions, befores, strict=True))
    return [Held(next(t.frames())) if isinstance(t.inner, Held) else t for t in ticked], clock


def _last_tick(keys: Keys, partition: Partition) -> int:
    """Counted in rows, as if no partition came before."""
    last = -1
    for frame in keys.frames(partition):
        last = int(_counted(keys.of(frame)[0], last)[-1])
    return last


def _counted(groups: Ints, before: int) -> Ints:
    """Ticks that count the rows of each group, going on from the tick `before`."""
    places = np.arange(len(groups))
    starts = np.maximum.accumulate(np.where(np.diff(groups, prepend=-1) > 0, places, 0))
    ticks = groups * GROUP_STRIDE + places - starts
    ticks[groups == before // GROUP_STRIDE] += before % GROUP_STRIDE + 1
    return ticks


def _periods(positions: Floats) -> Ints:
    # Not a half: groups may be offset from each other by a simple fraction of a period.
    return np.floor(positions + 1 / np.pi).astype(np.int64)


@dataclass(frozen=True)
class _Span:
    """The first and last time, NaN if any time is, and the distinct days of dates."""

    first: float
    last: float
    days: Floats

    @staticmethod
    def of(dated: bool, known: Floats) -> "_Span":
        times = known[:, 1]
        return _Span(times.min(), times.max(), np.unique(np.floor(times if dated else times[:0])))

    def merge(self, other: "_Span") -> "_Span":
        first, last = np.minimum(self.first, other.first), np.maximum(self.last, other.last)
        return _Span(first, last, np.union1d(self.days, other.days))


@dataclass(frozen=True)
class _Head:
    known: Floats

    def merge(self, other: "_Head") -> "_Head":
        return _Head(np.vstack([self.known, other.known[: max(GUESS_ROWS - len(self.known), 0)]]))


def _find_clock(
    partitions: Sequence[Partition], keys: Keys, dated: bool, using: Map
) -> tuple[Timeline, Clock | None]:
    line, head = Timeline(keys), _Head(np.empty((0, 2)))
    for partition in partitions:
        if len(head.known) < GUESS_ROWS and (more := line.scan([partition], _Head, using)):
            head = head.merge(more)
    if not len(head.known):
        return line, None
    groups, times = head.known.T
    line = Timeline(keys, compact=not dated and not np.isnan(compact_dates(times)).any())
    span = line.scan(partitions, partial(_Span.of, dated or line.compact), using)
    if np.isnan(span.first):  # a later number is no date
        line = Timeline(keys)
        span = line.scan(partitions, partial(_Span.of, dated), using)
    dated, times = dated or line.compact, compact_dates(times) if line.compact else times
    first, last, days = span.first, span.last, span.days
    grid = guess_grid(times, np.flatnonzero(np.diff(groups) == 0) + 1, days if dated else None)
    line = replace(line, grid=grid, origin=first)
    if grid and line.positions(np.array([last]))[0] >= GROUP_STRIDE / 2:
        line = replace(line, grid=None)
    count = partial(Pairs.of, partial(_count_steps, line), ticks=None, reach=1)
    repeated, steps, gaps, off_grid = map(int, line.scan(partitions, count, using).total)
    grid = line.grid if not off_grid and 2 * gaps <= steps else None
    regular = bool(grid) and not repeated
    clock = Clock(
        regular=regular,
        repeated=repeated,
        gaps=gaps if grid else 0,
        unit=grid.unit if grid else "irregular step",
        season=grid.season if grid and regular else None,
        dated=dated,
        first=float(first),
        last=float(last),
    )
    return replace(line, grid=grid if regular else None), clock


def _count_steps(line: Timeline, known: Floats, _: Ints | None) -> Floats:
    """Within groups: repeated times, steps forward, those that skip periods, those off the grid."""
    groups, times = known.T
    within = np.diff(groups) == 0
    forward = within & (np.diff(times) > 0)
    gaps = off_grid = forward[:0]
    if line.grid:
        positions = line.positions(times)
        jumps = np.diff(_periods(positions))[forward]
        gaps = jumps > 1
        off_grid = (jumps < 1) | (abs(np.diff(positions)[forward] - jumps) > _SLACK)
    return np.array([each.sum() for each in (within & ~forward, forward, gaps, off_grid)], float)
