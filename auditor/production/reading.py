"""New rows, read so that each column means what it meant in training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditor.config import Config
from auditor.config.data import Data
from auditor.config.source import Column
from auditor.data import Coded, Frame, Partition, Reader, Store, open_source
from auditor.errors import ConfigError, DataError, MissingColumnError
from auditor.model.frozen.released import Frozen
from auditor.model.periods import days_in, period_to_read
from auditor.model.variables import Variables


def opened(frozen: Frozen, data: Data, frame: object | None) -> tuple[Reader, Data]:
    """The source, and its config completed with the time, group and missing codes of training."""
    reading = frozen.document.reading
    missing = list(dict.fromkeys([*data.read.missing, *reading.missing]))
    data = data.model_copy(update={"read": data.read.model_copy(update={"missing": missing})})
    reader = open_source(data, frame, period_to_read(data, _reach(frozen) * _step(frozen)))
    order = {
        key: name
        for key, name in (("time", reading.time), ("group", reading.group))
        if name and not getattr(data, key) and (_reach(frozen) or holds(reader, name))
    }
    return reader, data.model_copy(update=order)


def holds(reader: Reader, name: str) -> bool:
    try:
        reader.tables[0].locate(name)
    except MissingColumnError:
        return False
    return True


def _reach(frozen: Frozen) -> int:
    lags = max(node.reach for _, node in frozen.model.design.variables.modelled)
    return lags + bool(frozen.model.rho)


def _step(frozen: Frozen) -> float:
    """In days, and generous: reading a little too much costs nothing."""
    return max(days_in(frozen.document.reading.unit), frozen.training.usual_gap or 0) + 1


def store_of(
    frozen: Frozen, reader: Reader, data: Data, variables: Variables, blank: Sequence[str] = ()
) -> Store:
    """The columns in `blank` are not in the source, and are missing in every row."""
    reading, logged = frozen.document.reading, variables.predictions
    used = dict.fromkeys([*variables.columns, *(logged.columns if logged else ())])
    wanted = [name for name in used if name not in blank]
    typed = {
        name: Column(type=kind, match_case=name in reading.match_case)
        for name, kind in reading.types.items()
    }
    reader.config = data
    try:
        store = reader.load(wanted, variables.categories, typed)
    except MissingColumnError as error:
        user = (
            "The model"
            if error.column in (*reading.types, reading.time, reading.group)
            else "The config"
        )
        raise ConfigError(f"{user} needs the column '{error.column}'. {error}", "data") from error
    _check_unit(frozen, store)
    spellings = {
        name: {level.casefold(): level for level in levels}
        for name, levels in _known_levels(frozen).items()
        if name in wanted and name not in reading.match_case
    }
    kinds = {name: reading.types[name] for name in blank}
    partitions = [_AsTrained(each, spellings, kinds) for each in store.partitions]
    return replace(store, partitions=partitions, kinds=store.kinds | kinds)


def _known_levels(frozen: Frozen) -> dict[str, list[str]]:
    design, training = frozen.model.design, frozen.training
    known = {name: profile.levels for name, profile in training.inputs.items() if profile.levels}
    labelled = {**design.levels, design.formula.response: training.response_labels or []}
    return known | {
        node.columns[0]: levels
        for node, levels in labelled.items()
        if levels and len(node.columns) == 1
    }


def _check_unit(frozen: Frozen, store: Store) -> None:
    unit, clock = frozen.document.reading.unit, store.clock
    daily = {"day", "business day"}  # a few weekdays cannot tell them apart
    if not (_reach(frozen) and unit and clock and clock.regular) or clock.first == clock.last:
        return
    if clock.unit != unit and {clock.unit, unit} != daily:
        raise DataError(
            f"The model's lags count periods of one {unit}, but the rows of {store.name} lie one "
            f"{clock.unit} apart. Give it rows at the spacing that it was fitted to."
        )


@dataclass(frozen=True)
class _AsTrained:
    """The reader merges levels that differ by letter case; this keeps training's spelling."""

    source: Partition
    spellings: Mapping[str, Mapping[str, str]]
    blank: Mapping[str, str]

    def frames(self) -> Iterator[Frame]:
        for frame in self.source.frames():
            columns = dict(frame.columns)
            for name, known in self.spellings.items():
                if isinstance(values := columns[name], Coded):
                    levels = [known.get(level.casefold(), level) for level in values.levels]
                    columns[name] = Coded(values.codes, levels)
            for name, kind in self.blank.items():
                nothing = np.full(len(frame), -1 if kind == "category" else np.nan)
                columns[name] = Coded(nothing, []) if kind == "category" else nothing
            yield replace(frame, columns=columns)


def as_frozen(config: Config, frozen: Frozen) -> Config:
    """The config with the frozen model's own keys, which it may repeat but not contradict."""
    own, given = frozen.keys, config.model
    free = {"frozen", "predictions", "purpose", "weights", "frequencies"}
    for key in sorted(given.model_fields_set - free):
        value, frozen_value = getattr(given, key), getattr(own, key)
        if key == "formula":
            names = list(frozen.document.reading.types)
            value = str(Variables.of(config, names).formula)
        if value != frozen_value:
            raise ConfigError(
                f"model.{key} is fixed by the frozen model, and differs from it. Remove it.",
                f"model.{key}",
            )
    chosen = {key: getattr(given, key) for key in given.model_fields_set & free}
    return config.model_copy(update={"model": own.model_copy(update=chosen)})
