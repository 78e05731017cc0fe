"""Finds the clock of ordered rows, and numbers their periods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.data.clock import Clock, Grid, compact_dates, guess_grid
from auditor.data.frame import GROUP_STRIDE, Frame
from auditor.data.order import Keys
from auditor.data.store import Held, Partition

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

    def known(self, partitions: Sequence[Partition]) -> Iterator[tuple[Ints, Floats]]:
        """Groups and times of the rows that have both."""
        for partition in partitions:
            for frame in self.keys.frames(partition):
                groups, times = self.keys.of(frame)
                if (known := groups < self.keys.n_groups).any():
                    yield (
                        groups[known],
                        compact_dates(times[known]) if self.compact else times[known],
                    )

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
    partitions: Sequence[Partition], keys: Keys, dated: bool
) -> tuple[list[Partition], Clock | None]:
    line, clock = _find_clock(partitions, keys, dated) if keys.time else (Timeline(keys), None)
    ticked: list[Partition] = []
    before = -1
    for partition in partitions:
        lazy = Ticked(partition, line, before)
        ticked.append(Held(next(lazy.frames())) if isinstance(partition, Held) else lazy)
        for frame in keys.frames(partition):
            before = int(_counted(keys.of(frame)[0], before)[-1])
    return ticked, clock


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


def _find_clock(
    partitions: Sequence[Partition], keys: Keys, dated: bool
) -> tuple[Timeline, Clock | None]:
    line = Timeline(keys, compact=not dated)
    if line.compact and any(np.isnan(times).any() for _, times in line.known(partitions)):
        line = Timeline(keys)
    dated = dated or line.compact
    first, last, days = np.inf, -np.inf, np.array([])
    head: list[tuple[Ints, Floats]] = []
    for groups, times in line.known(partitions):
        first, last = min(first, times.min()), max(last, times.max())
        days = np.union1d(days, np.floor(times)) if dated else days
        if sum(len(part) for part, _ in head) < GUESS_ROWS:
            head.append((groups, times))
    if not head:
        return Timeline(keys), None
    groups, times = map(np.concatenate, zip(*head, strict=True))
    grid = guess_grid(times, np.flatnonzero(np.diff(groups) == 0) + 1, days if dated else None)
    line = replace(line, grid=grid, origin=first)
    if grid and line.positions(np.array([last]))[0] >= GROUP_STRIDE / 2:
        line = replace(line, grid=None)
    repeated, steps, gaps, off_grid = _count_steps(line, partitions)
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


def _count_steps(line: Timeline, partitions: Sequence[Partition]) -> tuple[int, int, int, int]:
    """Within groups: repeated times, steps forward, those that skip periods, those off the grid."""
    repeated = steps = gaps = off_grid = 0
    before = None
    for groups, times in line.known(partitions):
        if before:
            groups, times = np.append(before[0], groups), np.append(before[1], times)
        before = groups[-1], times[-1]
        within = np.diff(groups) == 0
        forward = within & (np.diff(times) > 0)
        repeated += int((within & ~forward).sum())
        steps += int(forward.sum())
        if line.grid:
            positions = line.positions(times)
            jumps = np.diff(_periods(positions))[forward]
            gaps += int((jumps > 1).sum())
            off_grid += int(
                ((jumps < 1) | (abs(np.diff(positions)[forward] - jumps) > _SLACK)).sum()
            )
    return repeated, steps, gaps, off_grid
