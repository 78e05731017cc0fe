"""Sorts rows by group and time: in memory, or through temporary files beyond the budget."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats, Ints
from auditor.data import pieces
from auditor.data.convert import Converted
from auditor.data.frame import Coded, Column, Frame
from auditor.data.pieces import OnDisk, Scratch, batch_rows
from auditor.data.store import Held, Partition

_ROWS = " rows"  # no column name starts with a space
_MAX_BUCKETS = 200  # each is an open file


@dataclass(frozen=True)
class Keys:
    """The columns that order rows. Rows that lack either form a last group, number `n_groups`."""

    time: str | None
    group: str | None
    n_groups: int

    def of(self, frame: Frame) -> tuple[Ints, Floats]:
        times = _values(frame.columns[self.time]) if self.time else np.zeros(len(frame))
        groups = _values(frame.columns[self.group]) if self.group else np.zeros(len(frame), int)
        lost = np.isnan(times) | (groups < 0)
        return np.where(lost, self.n_groups, groups).astype(np.int64), np.where(lost, 0, times)

    def frames(self, partition: Partition) -> Iterator[Frame]:
        """The partition's frames, reading no other columns where that saves work."""
        if isinstance(partition, Converted):
            wanted = {
                n: to for n, to in partition.converters.items() if n in (self.time, self.group)
            }
            partition = replace(partition, converters=wanted)
        return partition.frames()


def in_order(partitions: Iterable[Partition], keys: Keys) -> bool:
    before = (-1, 0.0)
    for partition in partitions:
        for frame in keys.frames(partition):
            groups, times = keys.of(frame)
            turns = np.diff(groups, prepend=before[0])
            if ((turns < 0) | (turns == 0) & (np.diff(times, prepend=before[1]) < 0)).any():
                return False
            before = (groups[-1], times[-1])
    return True


def sort(partitions: list[Partition], keys: Keys, n_rows: int) -> list[Partition]:
    """A stable sort. It empties `partitions`, to free their memory as it goes."""
    if all(isinstance(partition, Held) for partition in partitions):
        frames = [frame for partition in partitions for frame in partition.frames()]
        partitions.clear()
        return [Held(frame) for frame in _sorted(frames, keys)]
    return list(_sorted_on_disk(partitions, keys, n_rows))


def _sorted(frames: list[Frame], keys: Keys) -> list[Frame]:
    groups, times = map(np.concatenate, zip(*map(keys.of, frames), strict=True))
    order = np.lexsort((times, groups))
    columns: dict[str, Column] = {}
    for name in list(frames[0].columns):
        parts = [Frame({name: frame.columns.pop(name)}, frame.rows[:0]) for frame in frames]
        columns[name] = Frame.concat(parts).columns[name][order]
        del parts
        pa.default_memory_pool().release_unused()
    whole = Frame(columns, np.concatenate([frame.rows for frame in frames])[order])
    size = batch_rows(len(columns))
    return [whole[start : start + size] for start in range(0, len(whole), size)]


@dataclass(frozen=True)
class Saved:
    """A partition of converted rows in a temporary file."""

    file: OnDisk
    levels: dict[str, Sequence[str] | None]

    def frames(self) -> Iterator[Frame]:
        for batch in self.file.batches([*self.levels, _ROWS]):
            yield _frame(batch, self.levels)


def _sorted_on_disk(partitions: list[Partition], keys: Keys, n_rows: int) -> Iterator[Saved]:
    """Deal the rows into ranges of the key that each fit in memory, then sort each range."""
    first = next(frame for partition in partitions for frame in partition.frames())
    levels = {n: c.levels if isinstance(c, Coded) else None for n, c in first.columns.items()}
    size = 8 * n_rows * (len(levels) + 4)
    n_buckets = min(_MAX_BUCKETS, 1 + 4 * size // pieces.MEMORY_BUDGET)
    bounds = _bounds(partitions, keys, n_rows, n_buckets)
    scratch, schema = Scratch(), _batch(first).schema
    with ExitStack() as files:
        paths = [files.enter_context(scratch.new_file()) for _ in range(n_buckets)]
        writers = [files.enter_context(pa.ipc.new_stream(str(path), schema)) for path in paths]
        for partition in partitions:
            for frame in partition.frames():
                # Sorting the bounds in with the rows shows where each range ends.
                both = np.hstack([bounds, _key_rows(frame, keys)])
                order = np.lexsort(both)
                is_bound = order < n_buckets - 1
                ends = np.flatnonzero(is_bound) - np.arange(n_buckets - 1)
                batch = _batch(frame[order[~is_bound] - (n_buckets - 1)])
                for writer, (low, high) in zip(
                    writers, pairwise([0, *ends, len(frame)]), strict=True
                ):
                    if high > low:
                        writer.write_batch(batch[low:high])
    partitions.clear()
    for path in paths:
        with pa.OSFile(str(path)) as source:
            frames = [_frame(batch, levels) for batch in pa.ipc.open_stream(source)]
        path.unlink()
        if frames:
            yield from (Saved(scratch.save(_batch(f)), levels) for f in _sorted(frames, keys))


def _bounds(partitions: list[Partition], keys: Keys, n_rows: int, n_buckets: int) -> Floats:
    rng = np.random.default_rng(0)
    share = min(1, 500 * n_buckets / n_rows)
    sample = np.hstack(
        [
            _key_rows(frame[rng.random(len(frame)) < share], keys)
            for partition in partitions
            for frame in keys.frames(partition)
        ]
    )
    return sample[:, np.lexsort(sample)[np.arange(1, n_buckets) * sample.shape[1] // n_buckets]]


def _key_rows(frame: Frame, keys: Keys) -> Floats:
    groups, times = keys.of(frame)
    return np.vstack([frame.rows, times, groups])


def _values(column: Column) -> np.ndarray:
    return column.codes if isinstance(column, Coded) else column


def _batch(frame: Frame) -> pa.RecordBatch:
    arrays = {name: _values(column) for name, column in frame.columns.items()}
    return pa.record_batch([*arrays.values(), frame.rows], [*arrays, _ROWS])


def _frame(batch: pa.RecordBatch, levels: dict[str, Sequence[str] | None]) -> Frame:
    columns: dict[str, Column] = {}
    for name, names in levels.items():
        values = batch[name].to_numpy()
        columns[name] = values if names is None else Coded(values, names)
    return Frame(columns, batch[_ROWS].to_numpy())
