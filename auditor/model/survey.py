"""The first pass: how many rows are usable, what they hold, and a sample of them."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from auditor.data import Coded, Frame
from auditor.engine.summaries import Checked, Extent
from auditor.errors import DataError
from auditor.model.dataset import Dataset, Selected, sampled
from auditor.model.evaluate import coded, evaluate
from auditor.model.expression import Expression
from auditor.model.selection import Reason, Tally
from auditor.results import LeftOut
from auditor.text import count, listed

SAMPLE_ROWS = 20_000
MAX_LEVELS = 2_000


@dataclass(frozen=True)
class Survey:
    n: int
    left_out: list[LeftOut]
    sample: Frame
    levels: dict[Expression, dict[str, int]]  # each factor's levels in order, with their counts
    extents: dict[str, Extent]  # of each number or date column
    times: Extent | None

    @property
    def share(self) -> float:
        """The share of the rows that the sample holds."""
        return len(self.sample) / self.n if self.n else 1.0


class _Counts(NamedTuple):
    n: int
    left_out: dict[Reason, Tally]
    sample: list[Frame]
    levels: Checked  # each factor's counts
    extents: dict[str, Extent]
    times: Extent | None


def survey(dataset: Dataset, allow_empty: bool = False) -> Survey:
    formula, store = dataset.selection.variables.formula, dataset.store
    factors = [node for node in (formula.response, *formula.factors) if _is_factor(node, dataset)]
    whole = store.is_sample or store.n_rows < 2 * SAMPLE_ROWS
    share = 1.0 if whole else SAMPLE_ROWS / max(store.n_rows, 1)
    if dataset.selection.variables.frequencies:
        share = SAMPLE_ROWS / max(dataset.scan(len, "Counting") or 0, 1)
    found = dataset.scan_selected(partial(_count, factors, share), "Surveying")
    if found is None:
        raise DataError(f"{store.name} has no rows.")
    left_out = [
        LeftOut(kind, reason, tally.count, tally.rows.tolist())  # type: ignore[arg-type]
        for (kind, reason), tally in sorted(found.left_out.items())
    ]
    if not found.n and not allow_empty:
        reasons = listed(f"{item.reason} ({count(item.count, 'row')})" for item in left_out)
        raise DataError(f"No row of {store.name} is left to audit: {reasons or 'it is empty'}.")
    sample = Frame.concat(found.sample)
    found.sample.clear()
    if len(sample) < found.n and (found.n <= SAMPLE_ROWS or len(sample) < 0.7 * SAMPLE_ROWS):
        sample = dataset.gather(partial(sampled, share=max(SAMPLE_ROWS / found.n, 2 * share)))
    counted = found.levels.value
    levels = {node: _in_order(node, counts, sample) for node, counts in counted.items()}
    return Survey(found.n, left_out, sample, levels, found.extents, found.times)


def _is_factor(node: Expression, dataset: Dataset) -> bool:
    if node.op in ("lag", "fillna"):
        return _is_factor(node.args[0], dataset)
    return node.op == "C" or (node.op == "column" and dataset.store.kinds[node.value] == "category")


def _count(factors: list[Expression], share: float, selected: Selected) -> _Counts:
    frame, left_out = selected
    if not len(frame):
        return _Counts(0, left_out, [frame[np.arange(0)]], Checked({}, _require_few), {}, None)
    levels = {}
    for node in factors:
        values = coded(evaluate(node, frame))
        counts = np.bincount(values.codes + 1)[1:]
        present = np.flatnonzero(counts)
        if len(present) > MAX_LEVELS:
            raise too_many_levels(node, len(values.levels), None)
        levels[node] = {values.levels[code]: int(counts[code]) for code in present.tolist()}
    extents = {
        name: Extent(float(np.fmin.reduce(values)), float(np.fmax.reduce(values)))
        for name, values in frame.columns.items()
        if not isinstance(values, Coded)
    }
    times = None if frame.times is None else Extent.of(frame.times)
    counted = Checked(levels, _require_few)
    return _Counts(len(frame), left_out, [sampled(frame, share)], counted, extents, times)


def _require_few(levels: dict[Expression, dict[str, int]]) -> None:
    for node, counts in levels.items():
        if len(counts) > MAX_LEVELS:
            raise too_many_levels(node, len(counts), None)


def too_many_levels(node: Expression, levels: int, rows: int | None) -> DataError:
    return DataError(
        f"{node.text} has {levels:,} distinct values"
        + (f" in {rows:,} rows" if rows else f", and a factor may have {MAX_LEVELS:,}")
        + ". If it identifies rows, take it out of the formula and name it in data.id; otherwise "
        "combine its levels."
    )


def _in_order(node: Expression, counts: dict[str, int], sample: Frame) -> dict[str, int]:
    source = evaluate(node.args[0] if node.op == "C" else node, sample)
    if isinstance(source, Coded):
        return {level: counts[level] for level in source.levels if level in counts}
    return {level: counts[level] for level in sorted(counts, key=float)}
