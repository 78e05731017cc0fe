"""Which rows are used, and why each of the others is not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from auditor.arrays import Ints, Mask
from auditor.data import GROUP_STRIDE, Coded, Frame
from auditor.engine.hashing import uniform
from auditor.engine.serial import predecessors
from auditor.errors import DataError
from auditor.lazy import lazy
from auditor.model.evaluate import coded, evaluate, holds, missing, numbers, require_finite
from auditor.model.expression import Expression
from auditor.model.functions import LAGGING
from auditor.model.variables import Variables
from auditor.text import rows_named

LISTED_ROWS = 50
# No header holds a NUL, so these cannot collide with the user's columns.
PREVIOUS = "\0previous "
HAS_PREVIOUS = "\0has previous"

Reason = tuple[str, str]  # a LeftOut kind, and the words for it


@dataclass(frozen=True)
class Tally:
    count: int
    rows: Ints

    def merge(self, other: "Tally") -> "Tally":
        rows = np.union1d(self.rows, other.rows)[:LISTED_ROWS]
        return Tally(self.count + other.count, rows)


@dataclass(frozen=True)
class Split:
    """Holds out the rows from a time on, or else a share of the rows or of the groups."""

    start: float | None = None
    share: float = 0.0

    def held_out(self, frame: Frame) -> Mask:
        if self.start is not None and frame.times is not None:
            return frame.times >= self.start
        return uniform(units(frame), salt=1) < self.share


def units(frame: Frame) -> Ints:
    """What is kept whole when rows are split at random: the group, or else the row."""
    return frame.rows if frame.ticks is None else frame.ticks // GROUP_STRIDE


@dataclass(frozen=True)
class Selection:
    variables: Variables
    required: tuple[str, ...]  # the frame's columns that may not be missing
    excluded: tuple[tuple[str, Ints], ...] = ()  # each reason with its row numbers
    split: Split | None = None
    held_out: bool = False  # which side of the split to keep
    period: tuple[float, float] | None = None  # start, and the end that is not included
    known_levels: Mapping[Expression, Sequence[str]] = field(default_factory=dict)
    with_previous: bool = False  # carry each row's predecessor, for autoregressive errors
    complete: frozenset[str] = frozenset()  # required columns that a survey found no gap in

    @lazy
    def lags(self) -> list[Expression]:
        nodes = (node for _, top in self.variables.everything for node in top.walk(False))
        return list(dict.fromkeys(node for node in nodes if node.op in LAGGING))

    @property
    def reach(self) -> int:
        return max((node.reach for node in self.lags), default=0) + self.with_previous

    def apply(self, frame: Frame, lead: int = 0) -> tuple[Frame, dict[Reason, Tally]]:
        """The first `lead` rows belong to an earlier block, and only serve the lags."""
        keep = np.ones(len(frame), bool)
        left_out: dict[Reason, Tally] = {}

        def drop(kind: str, reason: str, where: Mask) -> None:
            if where.any() and (where := where & keep).any():
                keep[where] = False
                if len(rows := np.sort(frame.rows[lead:][where[lead:]])):
                    tally = Tally(len(rows), rows[:LISTED_ROWS].copy())
                    earlier = left_out.get((kind, reason))
                    left_out[kind, reason] = earlier.merge(tally) if earlier else tally

        variables = self.variables
        exclusions = [
            (reason, np.isin(frame.rows, rows) | (holds(where, frame) if where else False))
            for (reason, rows), where in zip(self.excluded, variables.exclusions, strict=True)
        ]
        if self.period and frame.times is not None:
            outside = (frame.times < self.period[0]) | (frame.times >= self.period[1])
            drop("period", "outside the audited period", outside)
        if variables.filter:
            drop("filter", f"not {variables.filter.text}", ~holds(variables.filter, frame))
        for reason, where in exclusions:
            drop("excluded", reason, where)
        frame = self._with_lags(frame, [where for _, where in exclusions], keep)
        lagged = {node.text for node in self.lags}
        unsure = (name for name in self.required if name not in self.complete)
        for name in sorted(unsure, key=lagged.__contains__):
            kind, words = (
                ("lag", "has no earlier row") if name in lagged else ("missing", "is missing")
            )
            drop(kind, f"{name} {words}", missing(frame.columns[name]))
        for node in filter(None, (variables.weights, variables.frequencies, variables.trials)):
            drop("weight", f"{node.text} is zero", self._weightless(node, frame, keep))
        if self.split:
            drop("holdout", "held out", self.split.held_out(frame) != self.held_out)
        for factor, levels in self.known_levels.items():
            values, known = coded(evaluate(factor, frame)), set(levels)
            new = np.array([level not in known for level in values.levels] + [False])
            drop("unseen", f"{factor.text} has a level that the model never saw", new[values.codes])
        if self.with_previous and HAS_PREVIOUS not in frame.columns:
            inputs = [name for _, node in variables.modelled for name in node.inputs]
            frame = _with_previous(frame, keep, [*self.required, *inputs])
        keep[:lead] = False
        return frame[slice(lead, None) if keep[lead:].all() else np.flatnonzero(keep)], left_out

    def _with_lags(self, frame: Frame, exclusions: list[Mask], wanted: Mask) -> Frame:
        """Rows outside the filter or the period may serve as lags; excluded rows may not."""
        derived = {}
        for node in (node for node in self.lags if node.text not in frame.columns):
            unusable = np.logical_or.reduce([np.zeros(len(frame), bool), *exclusions])
            columns = {name: _blanked(frame.columns[name], unusable) for name in node.columns}
            source = replace(frame, columns=columns)
            for inner in (inner.args[0] for inner in node.walk() if inner.op in LAGGING):
                if not inner.reach and inner.op != "column":
                    absent = np.logical_or.reduce([missing(columns[c]) for c in inner.columns])
                    require_finite(evaluate(inner, source), inner, source, wanted & ~absent)
            values = evaluate(node, source)
            derived[node.text] = (
                values if isinstance(values, Coded) else _blanked(values, np.isinf(values))
            )
        return replace(frame, columns=frame.columns | derived) if derived else frame

    def _weightless(self, node: Expression, frame: Frame, keep: Mask) -> Mask:
        values = np.ones(len(frame))
        values[keep] = numbers(node, frame if keep.all() else frame[keep])
        counted = node is not self.variables.weights
        if (bad := (values < 0) | (counted & (values != np.round(values)))).any():
            wanted = "a whole number, zero or more" if counted else "zero or more"
            rows = rows_named(np.sort(frame.rows[bad]), 10)
            raise DataError(f"{node.text} must be {wanted}, but is not in {rows}. Correct them.")
        return values == 0


def _blanked(values: Any, where: Mask) -> Any:
    if isinstance(values, Coded):
        return Coded(np.where(where, -1, values.codes), values.levels)
    return np.where(where, np.nan, values)


def _with_previous(frame: Frame, keep: Mask, names: Sequence[str]) -> Frame:
    earlier = predecessors(frame.ticks, len(frame))
    has = (earlier >= 0) & keep[earlier]
    earlier = np.where(has, earlier, np.arange(len(frame)))
    added = {PREVIOUS + name: frame.columns[name][earlier] for name in names}
    return replace(frame, columns=frame.columns | added | {HAS_PREVIOUS: has.astype(float)})


def previous_rows(frame: Frame) -> Frame:
    """Each row's predecessor, or the row itself where HAS_PREVIOUS is zero."""
    columns = frame.columns.items()
    return replace(
        frame, columns={k[len(PREVIOUS) :]: v for k, v in columns if k.startswith(PREVIOUS)}
    )
