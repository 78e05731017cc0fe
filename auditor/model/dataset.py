"""A store seen through a selection: the rows that a model is fitted to or judged on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.config import Config
from auditor.data import Frame, Partition, Store
from auditor.engine.hashing import uniform
from auditor.engine.scan import mapped, scan
from auditor.errors import ConfigError, DataError
from auditor.model.evaluate import numbers
from auditor.model.functions import COMPARISONS
from auditor.model.periods import period_to_keep
from auditor.model.selection import Reason, Selection, Split, Tally
from auditor.model.variables import Variables
from auditor.text import listed

S = TypeVar("S")
Part = tuple[Partition, Frame | None]  # with the rows before it that its lags need
Selected = tuple[Frame, dict[Reason, Tally]]

BLOCK_CELLS = 400_000
MAX_OBSERVATIONS = 200_000_000  # with frequency weights, where each repeat costs a row's work
RUN_LENGTH = 500  # a time series is sampled in runs, so that neighbours stay together
COPY = "\0copy"


@dataclass(frozen=True)
class Dataset:
    store: Store
    selection: Selection
    parts: Sequence[Part]
    block_rows: int = 16_384

    @staticmethod
    def of(store: Store, variables: Variables, config: Config) -> "Dataset":
        data = config.data
        _require_quoted_dates(variables, store)
        inputs = [name for _, node in variables.modelled for name in node.required]
        selection = Selection(
            variables,
            tuple(dict.fromkeys([*inputs, *filter(None, (data.time, data.group))])),
            tuple(_excluded(store, config)),
            period=period_to_keep(data, store.clock),
            with_previous=config.model.estimator.type == "gls_ar1",
        )
        if selection.reach and (store.clock is None or store.clock.repeated):
            raise ConfigError(
                "lag(), diff() and gls_ar1 need one row per time. Set data.time, and data.group if "
                "several series share the file.",
                "model.formula" if selection.lags else "model.estimator",
            )
        dataset = Dataset(store, selection, _with_leads(store, selection.reach))
        return dataset.selecting(split=dataset._split(config))

    def selecting(self, **changes: Any) -> "Dataset":
        changes.setdefault("complete", frozenset())  # other rows may have other gaps
        return replace(self, selection=replace(self.selection, **changes))

    def sized_for(self, width: int) -> "Dataset":
        return replace(self, block_rows=max(BLOCK_CELLS // width, 4 * width))

    def scan(self, summarize: Callable[[Frame], S], label: str) -> S:
        return self.scan_selected(
            lambda selected: summarize(selected[0]) if len(selected[0]) else None, label
        )  # type: ignore[return-value]

    def scan_selected(self, summarize: Callable[[Selected], S], label: str) -> S:
        """Like `scan`, with what was left out beside each frame, which may be empty."""
        blocks = partial(_blocks, self.selection, self.block_rows)
        return scan(self.parts, blocks, summarize, label, self.store.using)

    def gather(self, choose: Callable[[Frame], Frame]) -> Frame:
        return Frame.concat(self.scan(lambda frame: [choose(frame)], "Sampling"))

    def store_of(self, frame: Frame) -> Store:
        return self.store.holding(frame)

    def _split(self, config: Config) -> Split | None:
        holdout, clock = config.data.holdout, self.store.clock
        if holdout is None or holdout.path:
            return None
        if holdout.start is not None:
            if clock is None:
                raise ConfigError("data.holdout.from needs data.time.", "data.holdout.from")
            return Split(clock.parse(holdout.start))
        share = holdout.share or 0.0
        if clock is None:
            return Split(share=share)
        rate = 1_000_000 / self.store.n_rows

        def some_times(frame: Frame) -> list[Floats]:
            return [np.asarray(frame.times)[uniform(frame.rows) < rate]]

        times = np.concatenate(self.scan(some_times, "Splitting") or [np.zeros(1)])
        return Split(float(np.quantile(times, 1 - share, method="higher")))


def sampled(frame: Frame, share: float) -> Frame:
    """About `share` of the rows: by a hash of the row number, in runs if ordered by time."""
    if share >= 1:
        return frame
    in_runs = frame.times is not None and COPY not in frame.columns
    keys = frame.ticks // RUN_LENGTH if in_runs and frame.ticks is not None else observations(frame)
    return frame[np.flatnonzero(uniform(keys) < share)]


def observations(frame: Frame) -> Ints:
    """A key for each row, which tells apart the copies of a row with a frequency."""
    return frame.rows + (np.asarray(frame.columns.get(COPY, 0)).astype(np.int64) << 32)


def _blocks(selection: Selection, size: int, part: Part) -> Iterator[Selected]:
    partition, lead = part
    for whole in partition.frames():
        # Equal blocks, so that no sliver pays a whole block's overhead.
        step = -(-len(whole) // max(round(len(whole) / size), 1))
        for start in range(0, len(whole), step or 1):
            frame = whole[start : start + step]
            joined = Frame.concat([lead, frame]) if lead else frame
            kept, left_out = selection.apply(joined, len(joined) - len(frame))
            lead = joined[-selection.reach :] if selection.reach else None
            if selection.variables.frequencies and COPY not in kept.columns:
                yield replace(kept[:0], columns=kept[:0].columns | {COPY: np.empty(0)}), left_out
                yield from ((copies, {}) for copies in _repeated(kept, selection, size))
            else:
                yield kept, left_out


def _repeated(frame: Frame, selection: Selection, size: int) -> Iterator[Frame]:
    """Each row as often as its frequency, so that every statistic equals the long table's."""
    assert selection.variables.frequencies
    counts = numbers(selection.variables.frequencies, frame)
    if counts.sum() > MAX_OBSERVATIONS:
        raise DataError(
            f"model.frequencies may add up to {MAX_OBSERVATIONS:,}. If the column holds survey or "
            "precision weights, name it in model.weights."
        )
    ends = counts.astype(np.int64).cumsum()
    for start in range(0, int(counts.sum()), size):
        positions = np.arange(start, min(start + size, ends[-1]))
        index = np.searchsorted(ends, positions, side="right")
        copies = frame[index]
        yield replace(copies, columns=copies.columns | {COPY: (ends[index] - positions) - 1.0})


def _with_leads(store: Store, reach: int) -> list[Part]:
    def tail(frames: Sequence[Frame | None]) -> Frame | None:
        present = [frame for frame in frames if frame]
        joined = Frame.concat(present) if present else None
        return joined and joined[np.arange(len(joined))[-reach:]]

    def own_tail(partition: Partition) -> Frame | None:
        return tail([tail([frame]) for frame in partition.frames()])

    partitions = store.partitions
    leads: list[Frame | None] = [None] * len(partitions)
    if reach:
        for i, own in enumerate(mapped(own_tail, partitions[:-1], "Lagging", store.using)):
            leads[i + 1] = tail([leads[i], own])
    return list(zip(partitions, leads, strict=True))


def _require_quoted_dates(variables: Variables, store: Store) -> None:
    """A date counts days since 1970, so `day >= 2022` would keep nearly every row."""
    conditions = ((key, top) for key, top in variables.everything if key.startswith("data."))
    for key, node in ((key, node) for key, top in conditions for node in top.walk()):
        dated = any(a.op == "column" and store.kinds.get(a.value) == "date" for a in node.args)
        bare = any(not a.columns and not isinstance(a.value, str | tuple) for a in node.args)
        if node.op in COMPARISONS and dated and bare:
            message = (
                f'{node.text} compares a date with a number. Quote the date, as in "2024-01-31".'
            )
            raise ConfigError(message, key)


def _excluded(store: Store, config: Config) -> Iterator[tuple[str, Any]]:
    for i, item in enumerate(config.data.exclude):
        key = f"data.exclude.{i}"
        if item.ids and config.data.id is None:
            raise ConfigError("Excluding by ids needs data.id.", key)
        found = store.rows_with(item.ids) if item.ids else {}
        absent = [name for name in item.ids if not found.get(name)]
        if absent := absent + [str(row) for row in item.rows if row > store.n_rows]:
            raise ConfigError(f"data.exclude names {listed(absent)}, which the data lacks.", key)
        yield item.reason, np.array(item.rows + [r for rows in found.values() for r in rows], int)
