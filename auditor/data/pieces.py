"""Runs of rows as read, still in Arrow's types: in memory up to a budget, then on disk."""

import shutil
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa

from auditor.arrays import Ints
from auditor.data.cells import is_text_type
from auditor.engine.scan import Map, scan
from auditor.errors import DataError

S = TypeVar("S")

MEMORY_BUDGET = 400 << 20


def batch_rows(width: int) -> int:
    """Rows in a batch: 65,536, or fewer to keep a wide table's batch near 16 MB."""
    return max(1024, min(1 << 16, (1 << 21) // max(width, 1)))


class Batches(Protocol):
    def type_of(self, column: str) -> pa.DataType: ...

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]: ...


@dataclass(frozen=True)
class InMemory:
    batch: pa.RecordBatch

    def type_of(self, column: str) -> pa.DataType:
        return self.batch.field(column).type

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        yield self.batch.select(columns)


class Scratch:
    """A private temporary folder, removed with its last user. A pickled copy does not own it."""

    def __init__(self) -> None:
        self._folder: Path | None = None

    @contextmanager
    def new_file(self) -> Iterator[Path]:
        try:
            if self._folder is None:
                self._folder = Path(tempfile.mkdtemp(prefix="auditor-"))
                weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            yield self._folder / f"{uuid.uuid4().hex}.arrow"
        except OSError as error:
            raise DataError(
                f"The data exceeds the memory budget, and a temporary file failed: {error}. "
                "Point TMPDIR at a folder with room for the columns in use."
            ) from error

    def save(self, batch: pa.RecordBatch) -> "OnDisk":
        with self.new_file() as path, pa.ipc.new_file(str(path), batch.schema) as writer:
            writer.write_batch(batch)
        return OnDisk(path, self, batch.schema)


@dataclass(frozen=True)
class OnDisk:
    path: Path
    owner: Scratch
    schema: pa.Schema

    def type_of(self, column: str) -> pa.DataType:
        return self.schema.field(column).type

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        # A mapping reads only the columns that are touched, and ends with the batch.
        with pa.memory_map(str(self.path)) as source:
            yield pa.ipc.open_file(source).get_batch(0).select(columns)


@dataclass(frozen=True)
class Piece:
    """`size` rows of the source from row `first`, less those in `left_out`."""

    data: Batches
    first: int
    size: int
    left_out: tuple[int, ...] = ()

    def without(self, rows: Ints) -> "Piece | None":
        """None if no row would be left."""
        own = rows[(rows >= self.first) & (rows < self.first + self.size)]
        return replace(self, left_out=tuple(own.tolist())) if len(own) < self.size else None

    def holds_text(self, column: str) -> bool:
        kind = self.data.type_of(column)
        return is_text_type(kind) or isinstance(kind, pa.BaseExtensionType)

    def read(self, columns: Sequence[str]) -> Iterator[tuple[Ints, pa.RecordBatch]]:
        first = self.first
        for batch in self.data.batches(columns):
            rows = np.arange(first, first + len(batch))
            first += len(batch)
            if self.left_out:
                keep = ~np.isin(rows, self.left_out)
                rows, batch = rows[keep], batch.filter(keep)
            if len(rows):
                yield rows, batch


def scan_column(
    pieces: Sequence[Piece], column: str, summarize: Callable[[Ints, pa.Array], S], using: Map
) -> S | None:
    """Summarize the row numbers and values of each batch, and merge in order."""
    return scan(
        pieces,
        lambda piece: piece.read([column]),
        lambda found: summarize(found[0], found[1].column(0)),
        "Reading",
        using,
    )


class Shelf:
    """Takes batches in order, and moves them all to disk once they exceed the budget."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.n_rows = 0
        self._bytes = self._saved = 0
        self._scratch = Scratch()

    def add(self, batch: pa.RecordBatch, resident: bool) -> None:
        """A `resident` batch is in memory anyway."""
        self.refer(InMemory(batch), len(batch))
        self._bytes += 0 if resident else max(batch.nbytes, 8 * len(batch) * batch.num_columns)
        if self._bytes > MEMORY_BUDGET:
            for k, piece in enumerate(self.pieces[self._saved :], self._saved):
                if isinstance(piece.data, InMemory):
                    self.pieces[k] = replace(piece, data=self._scratch.save(piece.data.batch))
            self._saved = len(self.pieces)

    def refer(self, data: Batches, size: int) -> None:
        if size:
            self.pieces.append(Piece(data, self.n_rows + 1, size))
            self.n_rows += size
