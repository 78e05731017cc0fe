"""From a source's config to a store: find the columns, read them, type them, order the rows."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime
from threading import Thread

import numpy as np
import pyarrow as pa

from auditor.config.source import Source
from auditor.data import pieces as storage
from auditor.data.convert import Converted, Converter, ToCodes
from auditor.data.formats import open_tables
from auditor.data.formats.table import Table
from auditor.data.ids import Ids
from auditor.data.order import Keys, in_order, sort
from auditor.data.pieces import InMemory, Piece, Shelf
from auditor.data.store import Held, Kind, Partition, Store
from auditor.data.survey import Survey
from auditor.data.ticks import add_ticks
from auditor.data.totals import find_totals, labelled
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
    def __init__(self, config: Source, name: str, tables: Sequence[Table]) -> None:
        self.config, self.name, self.tables = config, name, tables
        self.names = tables[0].names

    def load(self, columns: Sequence[str], categories: Collection[str] = ()) -> Store:
        """Read these columns, with the time and group. Any text is allowed in `categories`."""
        config = self.config
        used = list(dict.fromkeys([*columns, *filter(None, [config.time, config.group])]))
        declared = self._declared(used)
        as_written = {
            *categories,
            *(name for name in used if declared[name] in ("category", "date")),
        }
        as_written |= {config.id} if config.id else set()
        pieces, notes = self._read(
            list(dict.fromkeys([*used, *filter(None, [config.id])])), as_written
        )
        decimal = next((table.decimal for table in self.tables if table.decimal), None)
        converters = {
            name: Survey(name, pieces, config.read, decimal, notes).converter(
                declared[name], label=name in categories, time=name == config.time
            )
            for name in used
        }
        store = Store(
            partitions=[],
            n_rows=sum(piece.size - len(piece.left_out) for piece in pieces),
            kinds={name: converter.kind for name, converter in converters.items()},
            name=self.name,
            notes=list(dict.fromkeys(notes)),
            sha256=self._fingerprint(list(pieces), used)
            if not self.tables[0].path
            else self._fingerprint([], used),
            id_column=Ids([_only(piece, config.id) for piece in pieces], config.id)
            if config.id
            else None,
        )
        return self._ordered(store, _partitions(pieces, converters), converters)

    def _declared(self, used: Sequence[str]) -> dict[str, Kind | None]:
        config, locate = self.config, self.tables[0].locate
        types = {
            locate(name): column.type for name, column in config.columns.items() if column.type
        }
        declared = {name: types.get(locate(name)) for name in used}
        if config.group:
            declared[config.group] = "category"
        if config.time and declared[config.time] == "category":
            raise ConfigError(
                f"'{config.time}' orders the rows, so it cannot also be the group or have the type "
                f"category. For an effect of each period, write C({config.time}) in the formula.",
                "data.time",
            )
        return declared

    def _read(self, names: list[str], as_written: Collection[str]) -> tuple[list[Piece], list[str]]:
        places = [{name: table.locate(name) for name in names} for table in self.tables]
        known_size = 8 * len(names) * sum(table.n_rows or 0 for table in self.tables)
        in_place = known_size > storage.MEMORY_BUDGET
        shelf, suspects = Shelf(), [np.array([], int)]
        for table, wanted in zip(self.tables, places, strict=True):
            if in_place and (runs := table.runs(wanted)):
                for data, size in runs:
                    shelf.refer(data, size)
                continue
            text = {wanted[name] for name in names if name in as_written}
            for batch in table.read(wanted, text):
                suspects.append(
                    shelf.n_rows + 1 + np.flatnonzero(labelled(batch.columns, len(batch)))
                )
                shelf.add(batch.select(names))
        pa.default_memory_pool().release_unused()
        if not shelf.n_rows:
            raise DataError(f"{self.name} has a header but no rows of data.")
        notes = [note for table in self.tables for note in table.notes]
        amounts = [name for name in names if name not in (*as_written, self.config.time)]
        totals = (
            []
            if in_place
            else find_totals(
                shelf.pieces, amounts, np.concatenate(suspects), self.tables[0].decimal
            )
        )
        if totals:
            notes.append(f"Left out {rows_named(totals)}: a total of other rows is not data.")
        pieces = [
            replace(
                piece, left_out=tuple(row for row in totals if 0 <= row - piece.first < piece.size)
            )
            for piece in shelf.pieces
        ]
        return [piece for piece in pieces if len(piece.left_out) < piece.size], notes

    def _ordered(
        self, store: Store, partitions: list[Partition], converters: dict[str, Converter]
    ) -> Store:
        time, group = self.config.time, self.config.group
        if not time and not group:
            return replace(store, partitions=partitions)
        groups = converters.get(group or "")
        keys = Keys(time, group, len(groups.levels) if isinstance(groups, ToCodes) else 1)
        if not in_order(partitions, keys):
            partitions = sort(partitions, keys, store.n_rows)
        partitions, clock = add_ticks(partitions, keys, store.kinds.get(time or "") == "date")
        if time and not clock:
            needs = " and ".join(f"'{name}'" for name in (time, group) if name)
            raise DataError(f"No row has a value for {needs}, so the rows cannot be ordered.")
        return replace(store, partitions=partitions, clock=clock)

    def _fingerprint(self, pieces: list[Piece], columns: list[str]) -> Callable[[], str]:
        def digest() -> str:
            sha = hashlib.sha256()
            for path in (table.path for table in self.tables if table.path):
                with path.open("rb") as file:
                    while block := file.read(1 << 22):
                        sha.update(block)
            for piece in pieces:
                for _, batch in piece.read(columns):
                    sha.update(batch.serialize())
            return sha.hexdigest()

        return _in_background(digest)


def _in_background(work: Callable[[], str]) -> Callable[[], str]:
    future: Future[str] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(DataError(f"Cannot read the data again for its checksum: {error}"))

    Thread(target=run, daemon=True).start()
    return future.result


def _only(piece: Piece, column: str) -> Piece:
    if isinstance(piece.data, InMemory):
        return replace(piece, data=InMemory(piece.data.batch.select([column])))
    return piece


def _partitions(pieces: list[Piece], converters: dict[str, Converter]) -> list[Partition]:
    """Convert what is in memory now, releasing each piece; the rest is converted when scanned."""
    partitions: list[Partition] = []
    while pieces:
        lazy = Converted(pieces.pop(0), converters)
        in_memory = isinstance(lazy.piece.data, InMemory)
        partitions.append(Held(next(lazy.frames())) if in_memory else lazy)
    return partitions
