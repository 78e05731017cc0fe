"""From a source's config to a store: find the columns, read them, type them, order the rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
import pyarrow as pa

from auditor.config.source import Column, Source
from auditor.data import pieces as storage
from auditor.data.checksum import start_checksum
from auditor.data.clock import Clock
from auditor.data.convert import Converted, Converter, ToCodes
from auditor.data.formats import open_tables
from auditor.data.formats.table import Table
from auditor.data.ids import Ids
from auditor.data.order import Keys, in_order, sort
from auditor.data.pieces import InMemory, Piece, Shelf
from auditor.data.store import Held, Partition, Store
from auditor.data.survey import Survey
from auditor.data.ticks import add_ticks
from auditor.data.totals import Suspects, find_totals
from auditor.engine import cluster
from auditor.engine.scan import Map, scan, threaded
from auditor.engine.summaries import merge
from auditor.errors import ConfigError, DataError
from auditor.text import rows_named


def open_source(
    config: Source, frame: object | None = None, period: tuple[datetime, datetime] | None = None
) -> "Reader":
    """Read the header of `frame`, or else of the config's files or query.

    `period` (its end excluded) fills a dated path and a query's :start and :end.
    """
    return Reader(config, *open_tables(config, frame, period))


class Reader:
    """An open source. `names` is its header."""

    def __init__(self, config: Source, name: str, tables: Sequence[Table]) -> None:
        self.config, self.name, self.tables = config, name, tables
        self.names = tables[0].names
        marks = {table.decimal for table in tables} - {None}
        self._decimal = marks.pop() if len(marks) == 1 else None
        self._in_place = all(table.in_place for table in tables)
        self._cluster = cluster.current.get() if self._in_place else None
        self._using: Map = self._cluster.map if self._cluster else threaded

    def load(
        self,
        columns: Sequence[str],
        categories: Collection[str] = (),
        trained: Mapping[str, Column] | None = None,
    ) -> Store:
        """Read these columns, with the time and group. Any text is allowed in `categories`.

        `trained` says how a model's training data was read, where the config is silent.
        """
        config, using = self.config, self._using
        declared = self._declared([*columns, *filter(None, [config.time, config.group])])
        for name, then in (trained or {}).items():
            free = name == config.time or (then.type == "number" and name in categories)
            if name in declared and not free:
                now = declared[name]
                declared[name] = Column(
                    type=now.type or then.type, match_case=now.match_case or then.match_case
                )
        as_written = {name for name in declared if declared[name].type in ("category", "date")}
        if config.time and config.read.date_format:  # 01022024 must keep its first digit
            as_written.add(config.time)
        pieces, notes = self._read(list(declared), {*as_written, *categories})
        first = self.tables[0]
        for name, column in declared.items():
            marked = first.names[first.locate(name)] in first.categorical
            if marked and not column.type and name != config.time:
                declared[name] = _as_category(column)
        converters = {
            name: Survey(name, pieces, config.read, self._decimal, notes, using).converter(
                declared[name], label=name in categories, time=name == config.time
            )
            for name in declared
        }
        n_rows = sum(piece.size - len(piece.left_out) for piece in pieces)
        ids = Ids([_only(p, config.id) for p in pieces], config.id, using) if config.id else None
        files = [table.path.resolve() for table in self.tables if table.path]
        partitions, clock = self._ordered(_partitions(pieces, converters), converters, n_rows)
        pa.default_memory_pool().release_unused()
        return Store(
            partitions=partitions,
            n_rows=n_rows,
            kinds={name: converter.kind for name, converter in converters.items()},
            clock=clock,
            name=self.name,
            notes=list(dict.fromkeys(notes)),
            sha256=start_checksum(files, partitions, using),
            id_column=ids,
            using=using,
        )

    def _declared(self, used: Sequence[str]) -> dict[str, Column]:
        config, locate = self.config, self.tables[0].locate
        given = {locate(n): c for n, c in config.columns.items() if c.type or c.match_case}
        declared = {name: given.get(locate(name)) or Column() for name in used}
        if config.group:
            declared[config.group] = _as_category(declared[config.group])
        if config.time and declared[config.time].type == "category":
            raise ConfigError(
                f"'{config.time}' orders the rows, so it cannot also be the group or have the type "
                f"category. For an effect of each period, write C({config.time}) in the formula.",
                "data.time",
            )
        return declared

    def _read(self, used: list[str], as_written: set[str]) -> tuple[list[Piece], list[str]]:
        ids = [self.config.id] if self.config.id else []
        names = list(dict.fromkeys([*used, *ids])) or self.names[:1]
        places = [{name: table.locate(name) for name in names} for table in self.tables]
        known_size = 8 * len(names) * sum(table.n_rows or 0 for table in self.tables)
        if self._in_place and (self._cluster or known_size > storage.MEMORY_BUDGET):
            pieces, suspects = self._referred(places)
        else:
            pieces, suspects = self._shelved(places, {*as_written, *ids} & {*names})
        notes = [note for table in self.tables for note in table.notes]
        if cluster.current.get() and not self._cluster:
            notes.append(f"Dask workers read only Parquet, so {self.name} was audited locally.")
        if pieces:
            amounts = [name for name in used if name not in (*as_written, self.config.time)]
            totals = find_totals(pieces, amounts, suspects, self._decimal or ".", self._using)
            if len(totals):
                pieces = [rest for piece in pieces if (rest := piece.without(totals))]
                rows = rows_named(totals[:6].tolist(), total=len(totals))
                notes.append(f"Left out {rows}: a total of other rows is not data.")
        if not pieces:
            raise DataError(f"{self.name} has a header but no rows of data.")
        return pieces, notes

    def _referred(self, places: list[dict[str, int]]) -> tuple[list[Piece], Suspects | None]:
        shelf, names = Shelf(), list(places[0])
        for table, wanted in zip(self.tables, places, strict=True):
            for data, size in table.runs(wanted):
                shelf.refer(data, size)
        text = [name for name in names if any(p.holds_text(name) for p in shelf.pieces)]
        return shelf.pieces, scan(
            shelf.pieces if text else [],
            lambda piece: piece.read(text),
            lambda found: Suspects.of(*found),
            "Reading",
            self._using,
        )

    def _shelved(
        self, places: list[dict[str, int]], as_written: set[str]
    ) -> tuple[list[Piece], Suspects | None]:
        shelf, suspects = Shelf(), None
        for table, wanted in zip(self.tables, places, strict=True):
            for batch in table.read(wanted, {wanted[name] for name in as_written}):
                rows = np.arange(shelf.n_rows + 1, shelf.n_rows + 1 + len(batch))
                suspects = merge(suspects, Suspects.of(rows, batch))
                shelf.add(batch.select(list(wanted)), table.resident)
        return shelf.pieces, suspects

    def _ordered(
        self, partitions: list[Partition], converters: dict[str, Converter], n_rows: int
    ) -> tuple[list[Partition], Clock | None]:
        time, group = self.config.time, self.config.group
        if not time and not group:
            return partitions, None
        groups = converters.get(group or "")
        keys = Keys(time, group, len(groups.levels) if isinstance(groups, ToCodes) else 1)
        if not in_order(partitions, keys, self._using):
            partitions = sort(partitions, keys, n_rows, self._cluster)
        partitions, clock = add_ticks(
            partitions, keys, bool(time and converters[time].kind == "date"), self._using
        )
        if time and not clock:
            needs = " and ".join(f"'{name}'" for name in (time, group) if name)
            raise DataError(f"No row has a value for {needs}, so the rows cannot be ordered.")
        return partitions, clock


def _as_category(column: Column) -> Column:
    return column.model_copy(update={"type": "category"})


def _only(piece: Piece, column: str) -> Piece:
    if isinstance(piece.data, InMemory):
        return replace(piece, data=InMemory(piece.data.batch.select([column])))
    return piece


def _partitions(pieces: list[Piece], converters: dict[str, Converter]) -> list[Partition]:
    """Convert what is in memory now, releasing each piece; the rest is converted when scanned."""
    waiting = dict(enumerate(pieces))
    pieces.clear()

    def convert(place: int) -> Partition:
        lazy = Converted(waiting.pop(place), converters)
        return Held(next(lazy.frames())) if isinstance(lazy.piece.data, InMemory) else lazy

    return list(threaded(convert, range(len(waiting))))
