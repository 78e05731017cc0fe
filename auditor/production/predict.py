"""A frozen model's predictions: one line for each row of the data, in the data's order."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.config import Config
from auditor.config.data import Data
from auditor.engine.scan import single_threaded_blas
from auditor.errors import ConfigError, DataError
from auditor.files import replacing
from auditor.model.dataset import Dataset, Selected
from auditor.model.expression import parse_expression
from auditor.model.fitted import Block
from auditor.model.frozen.intervals import Intervals
from auditor.model.frozen.region import excesses
from auditor.model.frozen.released import Frozen
from auditor.model.selection import Selection
from auditor.production.auditing import scorable
from auditor.production.reading import holds, opened, store_of
from auditor.text import count, listed, rows_named

NUMBERS = ("prediction", "ci_low", "ci_high", "pi_low", "pi_high")
ENDINGS = (".csv", ".parquet")


@dataclass(frozen=True)
class Predictions:
    table: pa.Table
    notes: list[str]  # why any cell is blank

    def write(self, path: Path) -> None:
        from pyarrow import csv, parquet

        with replacing(path) as draft:
            if path.suffix.lower() == ".parquet":
                parquet.write_table(self.table, draft)
            else:
                with draft.open("wb") as file:
                    file.write(f"{','.join(self.table.column_names)}\n".encode())
                    csv.write_csv(self.table, file, csv.WriteOptions(include_header=False))


def predict(frozen: Frozen, data: Data, frame: object | None = None) -> Predictions:
    with single_threaded_blas():
        frozen, dataset, notes = _prepared(frozen, data, frame)
        with_intervals = not notes
        # Rows with new levels stay in, to be flagged.
        scored, left_out, blanks = dataset.selecting(known_levels={}).scan_selected(
            partial(_score, frozen, dataset.selection, with_intervals),
            "Predicting",
        )
    reasons = [
        f"{reason} in {rows_named(tally.rows, 3, tally.count)}"
        for (_, reason), tally in sorted(left_out.items())
    ]
    if not any(len(rows) and np.isfinite(values[0]).any() for rows, values, _ in scored):
        raise DataError(f"No row of {dataset.store.name} can be predicted: {listed(reasons)}.")
    size = max(dataset.store.n_rows, *(int(rows.max(initial=0)) for rows, _, _ in scored))
    numbers, flags = np.full((len(NUMBERS), size), np.nan), np.zeros(size, bool)
    for rows, values, outside in scored:
        numbers[:, rows - 1], flags[rows - 1] = values, outside
    columns = {k: pa.array(v, mask=np.isnan(v)) for k, v in zip(NUMBERS, numbers, strict=True)}
    if lost := int(np.isnan(numbers[0]).sum()):
        notes.append(f"No prediction for {count(lost, 'row')}: {listed(reasons) or 'not data'}.")
    notes += [*sorted(blanks), *dataset.store.notes]
    return Predictions(pa.table(columns | {"extrapolated": flags}), notes)


def _prepared(
    frozen: Frozen, data: Data, frame: object | None
) -> tuple[Frozen, Dataset, list[str]]:
    frozen = replace(frozen, model=replace(frozen.model, rho=0.0))
    variables, notes = frozen.model.design.variables, []
    reader, ordered = opened(frozen, data, frame)
    if any(node.reach for _, node in variables.modelled):
        data = ordered
    else:
        data = ordered.model_copy(update={"time": None, "group": None})
    wanted = parse_expression(data.filter, "data.filter") if data.filter else None
    variables = replace(variables, frequencies=None, filter=wanted)
    for key in ("weights", "trials"):
        node = getattr(variables, key)
        absent = [name for name in node.columns if not holds(reader, name)] if node else []
        if absent and not frozen.model.smear:
            variables = replace(variables, **{key: None})  # type: ignore[arg-type]
            what = "" if key == "weights" else ", and each prediction is for one trial"
            notes.append(
                f"Without the column {listed(absent)} there are no prediction intervals{what}."
            )
    inputs = {name for _, node in variables.modelled[1:] for name in node.columns}
    unread = [name for name in variables.formula.response.columns if name not in inputs]
    store, frozen = store_of(frozen, reader, data, variables, unread), frozen.on(variables)
    try:
        dataset = Dataset.of(store, variables, Config(data=data))
    except ConfigError as error:
        raise DataError(f"{store.name}: {error}") from error
    return frozen, scorable(frozen, dataset), notes


def _score(frozen: Frozen, selection: Selection, with_intervals: bool, selected: Selected) -> Any:
    frame, left_out = selected
    known, unseen = selection.apply(frame) if len(frame) else (frame, {})
    new = np.setdiff1d(frame.rows, known.rows)
    scored = [(new, np.full((len(NUMBERS), len(new)), np.nan), np.ones(len(new), bool))]
    blanks: frozenset[str] = frozenset()
    if len(known):
        block = frozen.model.score(known)
        with np.errstate(all="ignore"):
            values, blanks = _numbers(frozen, block, with_intervals)
        beyond = excesses(frozen.training, block.cases, frozen.document.reading.time)
        scored.append((known.rows, values, np.any(list(beyond.values()), axis=0)))
    return scored, left_out | unseen, blanks


def _numbers(frozen: Frozen, block: Block, with_intervals: bool) -> tuple[Any, frozenset[str]]:
    intervals, blank = Intervals(frozen, block), [np.full(len(block), np.nan)] * 2
    of_mean, why_none = intervals.of_mean(), intervals.why_none
    of_outcome = intervals.of_outcome() if with_intervals and not why_none else blank
    reasons = [why_none if with_intervals else None]
    reasons += [f"{frozen.model.method} gives no confidence intervals."] * (of_mean is None)
    values = np.array([block.predicted, *(of_mean or blank), *of_outcome])
    return values, frozenset(filter(None, reasons))
