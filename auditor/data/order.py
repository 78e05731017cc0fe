"""Sorts rows by group and time: in memory, through temporary files, or on a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats, Ints
from auditor.data import pieces
from auditor.data.convert import Converted
from auditor.data.frame import Coded, Column, Frame
from auditor.data.pieces import OnDisk, Scratch, batch_rows
from auditor.data.store import Held, Partition
from auditor.engine.cluster import Cluster
from auditor.engine.hashing import uniform
from auditor.engine.scan import Map, scan, threaded
from auditor.engine.serial import Pairs

_ROWS = " rows"  # no column name starts with a space
_MAX_BUCKETS = 200  # each is an open file

Levels = dict[str, Sequence[str] | None]  # of each column, or None for numbers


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


def in_order(partitions: Sequence[Partition], keys: Keys, using: Map) -> bool:
    def reversals(frame: Frame) -> Pairs:
        return Pairs.of(_reversals, np.vstack(keys.of(frame), dtype=float).T, None, 1)

    return not scan(partitions, keys.frames, reversals, "Reading times", using).total[0]


def _reversals(keys: Floats, _: Ints | None) -> Floats:
    turns, steps = np.diff(keys, axis=0).T
    return np.array([np.count_nonzero((turns < 0) | (turns == 0) & (steps < 0))], float)


def sort(
    partitions: list[Partition], keys: Keys, n_rows: int, cluster: Cluster | None
) -> list[Partition]:
    """A stable sort. It empties `partitions`, to free their memory as it goes.

    Beyond the budget, rows are dealt into ranges of the key that each fit in memory.
    """
    if all(isinstance(partition, Held) for partition in partitions):
        frames = [frame for partition in partitions for frame in partition.frames()]
        partitions.clear()
        return [Held(frame) for frame in _sorted(frames, keys)]
    first = next(frame for partition in partitions for frame in partition.frames())
    if cluster:
        return _sorted_on_cluster(partitions, keys, n_rows, first, cluster)
    return list(_sorted_on_disk(partitions, keys, n_rows, first))


def _sorted(frames: list[Frame], keys: Keys) -> list[Frame]:
    groups, times = map(np.concatenate, zip(*map(keys.of, frames), strict=True))
    rows = np.concatenate([frame.rows for frame in frames])
    order = np.lexsort((rows, times, groups))
    columns: dict[str, Column] = {}
    for name in list(frames[0].columns):
        parts = [Frame({name: frame.columns.pop(name)}, frame.rows[:0]) for frame in frames]
        columns[name] = Frame.concat(parts).columns[name][order]
        del parts
        pa.default_memory_pool().release_unused()
    whole = Frame(columns, rows[order])
    size = batch_rows(len(columns))
    return [whole[start : start + size] for start in range(0, len(whole), size)]


@dataclass(frozen=True)
class Saved:
    """A partition of converted rows, in a temporary file or on a cluster."""

    place: "OnDisk | _Bucket | _OnCluster"
    levels: Levels

    def frames(self) -> Iterator[Frame]:
        for batch in self.place.batches([*self.levels, _ROWS]):
            yield _frame(batch, self.levels)


@dataclass(frozen=True)
class _Bucket:
    path: Path

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(self.path)) as source:
            yield from pa.ipc.open_stream(source)


@dataclass(frozen=True)
class _OnCluster:
    table: Any  # kept on the workers

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        return filter(len, self.table.value.to_batches())


def _sorted_on_disk(
    partitions: list[Partition], keys: Keys, n_rows: int, first: Frame
) -> Iterator[Saved]:
    n_buckets = min(_MAX_BUCKETS, _buckets_for(n_rows, first))
    bounds = _bounds(partitions, keys, n_rows, n_buckets, threaded)
    scratch, schema, levels = Scratch(), _batch(first).schema, _levels(first)
    sizes = np.zeros(n_buckets, int)
    with ExitStack() as files:
        paths = [files.enter_context(scratch.new_file()) for _ in range(n_buckets)]
        writers = [files.enter_context(pa.ipc.new_stream(str(path), schema)) for path in paths]
        for frame in (frame for partition in partitions for frame in partition.frames()):
            batch, edges = _dealt(frame, keys, bounds)
            sizes += np.diff(edges)
            for writer, (low, high) in zip(writers, pairwise(edges), strict=True):
                if high > low:
                    writer.write_batch(batch[low:high])
    partitions.clear()
    for path, size in zip(paths, sizes.tolist(), strict=True):
        bucket = Saved(_Bucket(path), levels)
        if _buckets_for(size, first) > 2 and size < n_rows:
            yield from _sorted_on_disk([bucket], keys, size, first)
        elif size:
            ordered = _sorted(list(bucket.frames()), keys)
            yield from (Saved(scratch.save(_batch(frame)), levels) for frame in ordered)
            del ordered
        path.unlink()


def _sorted_on_cluster(
    partitions: list[Partition], keys: Keys, n_rows: int, first: Frame, cluster: Cluster
) -> list[Partition]:
    n_buckets, schema = _buckets_for(n_rows, first), _batch(first).schema
    bounds = _bounds(partitions, keys, n_rows, n_buckets, cluster.map)
    names = list(first.columns)

    def deal(frames: Iterator[Frame]) -> Any:
        batches, edges = zip(*(_dealt(frame, keys, bounds) for frame in frames), strict=True)
        buckets = np.concatenate([np.repeat(np.arange(n_buckets), np.diff(e)) for e in edges])
        return pa.Table.from_batches(batches).append_column(" bucket", [buckets]).to_pandas()

    def arrange(rows: Any) -> pa.Table:
        frame = Frame({name: rows[name].to_numpy() for name in names}, rows[_ROWS].to_numpy())
        return pa.Table.from_batches(map(_batch, _sorted([frame], keys)), schema)

    empty = deal(iter([first[:0]]))
    tables = cluster.shuffle(lambda p: deal(p.frames()), partitions, empty, n_buckets, arrange)
    return [Saved(_OnCluster(table), _levels(first)) for table in tables]


def _buckets_for(n_rows: int, like: Frame) -> int:
    """So many that each takes a quarter of the budget."""
    return 1 + 4 * 8 * n_rows * (len(like.columns) + 4) // pieces.MEMORY_BUDGET


def _bounds(
    partitions: list[Partition], keys: Keys, n_rows: int, n_buckets: int, using: Map
) -> Floats:
    share = 500 * n_buckets / n_rows

    def some(frame: Frame) -> list[Floats]:
        return [_key_rows(frame[uniform(frame.rows) < share], keys)]

    sample = np.hstack(scan(partitions, keys.frames, some, "Sorting", using))
    return sample[:, np.lexsort(sample)[np.arange(1, n_buckets) * sample.shape[1] // n_buckets]]


def _dealt(frame: Frame, keys: Keys, bounds: Floats) -> tuple[pa.RecordBatch, list[int]]:
    """The rows in order, and the edges of the ranges among them."""
    # Sorting the bounds in with the rows shows where each range ends.
    order, n_bounds = np.lexsort(np.hstack([bounds, _key_rows(frame, keys)])), bounds.shape[1]
    is_bound = order < n_bounds
    ends = np.flatnonzero(is_bound) - np.arange(n_bounds)
    return _batch(frame[order[~is_bound] - n_bounds]), [0, *ends, len(frame)]


def _levels(frame: Frame) -> Levels:
    return {name: c.levels if isinstance(c, Coded) else None for name, c in frame.columns.items()}


def _key_rows(frame: Frame, keys: Keys) -> Floats:
    groups, times = keys.of(frame)
    return np.vstack([frame.rows, times, groups])


def _values(column: Column) -> np.ndarray:
    return column.codes if isinstance(column, Coded) else column


def _batch(frame: Frame) -> pa.RecordBatch:
    arrays = {name: _values(column) for name, column in frame.columns.items()}
    return pa.record_batch([*arrays.values(), frame.rows], [*arrays, _ROWS])


def _frame(batch: pa.RecordBatch, levels: Levels) -> Frame:
    columns: dict[str, Column] = {}
    for name, names in levels.items():
        values = batch[name].to_numpy()
        columns[name] = values if names is None else Coded(values, names)
    return Frame(columns, batch[_ROWS].to_numpy())
