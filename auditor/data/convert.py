"""Arrow arrays to numbers, dates and codes, once a column's reading has been settled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.arrays import Floats, Ints, Mask
from auditor.data.cells import as_text, encoded, is_numeric, mask, without_missing_words
from auditor.data.dates import DAY, Spelling, is_stamp
from auditor.data.frame import Coded, Frame
from auditor.data.numbers import parse_numbers, plain_floats
from auditor.data.pieces import Piece
from auditor.data.store import Kind
from auditor.errors import DataError
from auditor.lazy import lazy
from auditor.text import listed, rows_named


@dataclass(frozen=True)
class ToNumbers:
    kind: ClassVar[Kind] = "number"
    name: str
    markers: Sequence[str] = ()
    decimal: str = "."
    thousands: str | None = None

    def __call__(self, array: pa.Array, rows: Ints) -> Floats:
        typed = is_numeric(array) or pa.types.is_boolean(array.type)
        values = stored(array) if typed else _parsed(self, array, rows, self.parse)
        if self.markers:
            codes = np.array(plain_floats(self.markers))
            codes = codes.astype(np.float32) if array.type == pa.float32() else codes
            values = np.where(np.isin(values, codes), np.nan, values)
        if (infinite := np.isinf(values)).any():
            raise DataError(
                f"Column '{self.name}' is infinite in {_rows(rows, infinite)}. Correct the data, "
                f'or declare it missing with data.read.missing: ["{values[infinite][0]}"].'
            )
        return values

    def parse(self, text: pa.Array) -> Floats:
        return parse_numbers(text, self.decimal, self.thousands)


@dataclass(frozen=True)
class ToDates:
    kind: ClassVar[Kind] = "date"
    name: str
    markers: Sequence[str]
    spelling: Spelling

    def __call__(self, array: pa.Array, rows: Ints) -> Floats:
        if is_stamp(array) and not self.markers:
            return self.spelling.days(array)
        return _parsed(self, array, rows, self.spelling.days)


@dataclass(frozen=True)
class ToCodes:
    """`spellings[k]` in the data is level `codes[k]`; the last code, -1, is for all else."""

    kind: ClassVar[Kind] = "category"
    spellings: pa.Array
    codes: Ints
    levels: Sequence[str]

    def __call__(self, array: pa.Array, rows: Ints) -> Coded:
        values, places = encoded(array)
        text = as_text(values)
        # Arrow would hash all the spellings again for each batch.
        if len(self.spellings) > max(8 * len(text), 10_000):
            known = np.array([self._places.get(each, -1) for each in text.to_pylist()], np.int32)
        else:
            known = pc.index_in(text, self.spellings).fill_null(-1).to_numpy()
        return Coded(self.codes[np.pad(known, (0, 1), constant_values=-1)][places], self.levels)

    @lazy
    def _places(self) -> dict[str, int]:
        return {text: place for place, text in enumerate(self.spellings.to_pylist())}


Converter = ToNumbers | ToDates | ToCodes


def stored(array: pa.Array) -> Floats:
    """A column that its format stores as numbers, without a copy where possible."""
    if pa.types.is_float64(array.type):
        return array.to_numpy(zero_copy_only=False)
    if pa.types.is_decimal(array.type):  # Arrow's own cast is not correctly rounded
        array = array.cast(pa.string())
    elif pa.types.is_duration(array.type):
        return array.to_numpy(zero_copy_only=False) / np.timedelta64(DAY, "s")
    return array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _parsed(
    column: ToNumbers | ToDates, array: pa.Array, rows: Ints, parse: Callable[[pa.Array], Floats]
) -> Floats:
    distinct, places = encoded(array) if pa.types.is_dictionary(array.type) else (array, None)
    text = without_missing_words(as_text(distinct, column.markers))
    values = parse(text)
    stray = np.isnan(values) & mask(text.is_valid())
    if places is not None:
        values, stray = np.append(values, np.nan)[places], np.append(stray, False)[places]
    if stray.any():
        words = as_text(array.filter(stray)).unique().to_pylist()
        other = "data.read.decimal" if column.kind == "number" else "data.read.date_format"
        raise DataError(
            f"Column '{column.name}' holds {column.kind}s, but has "
            f"{listed((repr(word[:40]) for word in words), 3)} in {_rows(rows, stray)}. "
            f'If that means missing, set data.read.missing: ["{words[0][:40]}"]. Otherwise '
            f"correct it, or set {other} or data.columns.{column.name}.type: category."
        )
    return values


def _rows(rows: Ints, chosen: Mask) -> str:
    return rows_named(rows[chosen][:6].tolist(), total=int(chosen.sum()))


@dataclass(frozen=True)
class Converted:
    """A partition that converts a piece each time that it is scanned."""

    piece: Piece
    converters: dict[str, Converter]

    def frames(self) -> Iterator[Frame]:
        for rows, batch in self.piece.read(list(self.converters)):
            columns = {name: to(batch[name], rows) for name, to in self.converters.items()}
            yield Frame(columns, rows)
