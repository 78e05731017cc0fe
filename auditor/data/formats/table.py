"""What every format offers: a header, and batches of chosen columns."""

import importlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, TypeVar

import pyarrow as pa

from auditor.data.cells import SPACE, is_text, loose
from auditor.data.dates import is_stamp
from auditor.data.numbers import decimal_shown
from auditor.data.pieces import Batches, batch_rows
from auditor.engine.scan import threaded
from auditor.errors import AuditError, DataError, MissingColumnError
from auditor.text import listed, nearest

Block = TypeVar("Block")
_FLOAT, _STRING = pa.float64(), pa.string()


class BadRow(Exception):
    """Holds a row's index among the data rows of its block, and what is wrong with it."""


class Table:
    """One file, query or DataFrame. A format sets `names` and implements `arrays`."""

    # The keys of data.read that apply to this format alone.
    options: ClassVar[tuple[str, ...]] = ()
    n_rows: int | None = None  # where the format records it
    in_place = False  # whether it implements `runs`
    resident = False  # whether the rows are in memory already
    decimal: str | None = "."  # None when the file leaves it open
    hint = ""  # added to the message on a missing column
    categorical: Collection[str] = ()  # headers that the format itself marks as categories
    labels: Sequence[int] = ()  # columns that may call a row a total

    def __init__(self, name: str, header: Iterable[object], path: Path | None = None) -> None:
        self.name, self.path = name, path
        self.names = [" ".join(str(cell).strip(SPACE).splitlines()) for cell in header]
        self.notes: list[str] = []

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        """The columns at `places`, some rows at a time. Those in `text` stay as written."""
        raise NotImplementedError

    def runs(self, wanted: dict[str, int]) -> list[tuple[Batches, int]]:
        """Runs of rows and their sizes, which any process can scan where they lie."""
        raise NotImplementedError

    def read(self, wanted: dict[str, int], text: Collection[int]) -> Iterator[pa.RecordBatch]:
        """Batches of the wanted columns under their given names, then the label columns."""
        wanted = wanted | {f" {k}": k for k in self.labels if k not in wanted.values()}
        places = sorted(set(wanted.values()))
        size = batch_rows(len(places))
        with reading(self.name):
            for arrays in self.arrays(places, text):
                found = {k: _compact(plain(a)) for k, a in zip(places, arrays, strict=True)}
                batch = pa.record_batch([found[k] for k in wanted.values()], list(wanted))
                step = len(batch) if len(batch) < 2 * size else size
                yield from (
                    batch[start : start + step] for start in range(0, len(batch), step or 1)
                )

    def locate(self, name: str) -> int:
        """The place of the header that matches exactly or, failing that, loosely."""
        for form in (str, loose, lambda text: re.sub(r"[ _]", "", loose(text))):
            wanted = form(name)
            found = [k for k, header in enumerate(self.names) if form(header) == wanted]
            if len(found) == 1:
                return found[0]
            if found:
                raise DataError(
                    f"In {self.name}, '{name}' names columns {listed(k + 1 for k in found)}. "
                    "Give each column a header of its own."
                )
        hint = f"{nearest(name, filter(None, self.names))} {self.hint}"
        raise MissingColumnError(f"{self.name} has no column '{name}'. {hint}".strip(), name)


def plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, in a type that Arrow's functions accept."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if array.type == _FLOAT:
        return array
    if isinstance(array, pa.ExtensionArray):
        if array.type.extension_name != "arrow.uuid":
            return plain(array.storage)
        return pa.array([value and str(value) for value in array.to_pylist()], pa.string())
    if pa.types.is_dictionary(array.type):
        if not is_text(array):
            return plain(array.dictionary_decode())
        return pa.DictionaryArray.from_arrays(array.indices, array.dictionary.cast(pa.string()))
    if is_text(array) or pa.types.is_null(array.type):
        return array.cast(pa.string())
    return array.cast(pa.float32()) if array.type == pa.float16() else array


def _compact(array: pa.Array) -> pa.Array:
    """Text that repeats is encoded once, so that later steps look only at its distinct values."""
    repeats = array.type == _STRING and len(array[:1000].unique()) < 200
    return array.dictionary_encode() if repeats else array


def prepared(name: str, runs: Iterable[Sequence[pa.Array]]) -> Iterator[Sequence[pa.Array]]:
    """What `read` does to each run, done on other threads while the next run is read."""
    return parse_blocks(name, lambda arrays: [_compact(plain(a)) for a in arrays], runs)


def categorical_in(schema: pa.Schema) -> set[str]:
    return {field.name for field in schema if pa.types.is_dictionary(field.type)}


def from_objects(values: Sequence[object]) -> pa.Array:
    """Python values as one array, or as text where their types are mixed."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        array = pa.array(values, from_pandas=True)
        # After a first date, Arrow cuts the time off the rest and takes numbers for dates.
        if not is_stamp(array) or len({*map(type, values)} - {type(None)}) == 1:
            return array
    # Real numbers must be written as the text beside them writes its own.
    mark = decimal_shown([value for value in values if isinstance(value, str)]) or "."
    return pa.array([_written(value, mark) for value in values], pa.string())


def _written(value: object, mark: str) -> str | None:
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0").replace(".", mark)
    return None if value is None else str(value)


def parse_blocks(
    name: str, parse: Callable[[Block], list[Any]], blocks: Iterable[Block]
) -> Iterator[list[Any]]:
    """Each block's columns in order, parsed on several threads that read only a little ahead."""
    done = 0
    try:
        for columns in threaded(parse, blocks, most=4, ahead=1):
            done += len(columns[0])
            yield columns
    except BadRow as bad:
        index, problem = bad.args
        raise DataError(f"In {name}, data row {done + index + 1} {problem}") from None


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Libraries report a damaged file with errors of many types."""
    try:
        yield
    except (AuditError, MemoryError):
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise DataError(
            f"Cannot read {name}: {reason.rstrip('.')}. Check that it is complete and readable, "
            "and that its format is what its name says."
        ) from error


def require(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise DataError(
            f"Reading {purpose} needs the extra '{extra}'. In auditor's source folder, run: "
            f'pip install ".[{extra}]"'
        ) from None
