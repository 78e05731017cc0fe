"""Decides how to read one column, from its values over the whole source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from auditor.config.source import Column, Read
from auditor.data.cells import as_text, is_numeric, is_text, matches, without_missing_words
from auditor.data.convert import Converter, ToDates, ToNumbers, stored
from auditor.data.dates import Spelling, is_stamp
from auditor.data.levels import code_levels, count_spellings
from auditor.data.notation import date_spelling, decimal_mark
from auditor.data.numbers import look_like_numbers
from auditor.data.pieces import Piece, scan
from auditor.data.store import Kind
from auditor.errors import DataError

SAMPLE = 2_000
_SERIAL_DAYS = (20_000, 60_000)  # 1954 to 2064, as spreadsheets count days


@dataclass(frozen=True)
class Survey:
    """`decimal` is the mark that the file as a whole uses, where that is known."""

    name: str
    pieces: Sequence[Piece]
    read: Read
    decimal: str | None
    notes: list[str]

    def converter(self, declared: Column, label: bool = False, time: bool = False) -> Converter:
        """A `label` may hold any text; a `time` is a number or a date."""
        sample, markers = self._sample(), self.read.missing
        kind = declared.type or (self._time_kind(sample) if time else self._kind(sample))
        if label and not (declared.type or time) and (kind == "date" or not self._all_numbers()):
            kind = "category"
        if kind == "category":
            spellings = count_spellings(self.name, self._arrays(), markers)
            return code_levels(self.name, spellings, markers, declared.match_case, self.notes)
        if kind == "date":
            spelling = date_spelling(self.name, sample, self._texts(), self.read, self.notes)
            return ToDates(self.name, markers, spelling)
        mark = decimal_mark(self.name, self._texts(), self.read, self.decimal, self.notes)
        return ToNumbers(self.name, markers, mark, self.read.thousands)

    def _arrays(self) -> Iterator[pa.Array]:
        return (array for _, array in scan(self.pieces, self.name))

    def _texts(self) -> Iterator[pa.Array]:
        with_text = (piece for piece in self.pieces if piece.data.may_hold_text(self.name))
        for _, array in scan(with_text, self.name):
            if is_text(array):
                yield self._filled(array.unique() if pa.types.is_dictionary(array.type) else array)

    def _filled(self, array: pa.Array) -> pa.Array:
        return without_missing_words(as_text(array, self.read.missing)).drop_null()

    def _sample(self) -> pa.Array:
        """Values from the first batch that has any, spread over its length."""
        sample = pa.array([], pa.float64())
        for array in self._arrays():
            if pa.types.is_nested(array.type) or "binary" in str(array.type):
                raise DataError(
                    f"Column '{self.name}' holds {array.type}, not numbers, text or dates. "
                    "Leave it out of the model."
                )
            sample = self._filled(array) if is_text(array) else array.drop_null()
            if len(sample):
                return sample.take(np.arange(0, len(sample), 1 + len(sample) // SAMPLE))
        return sample

    def _kind(self, sample: pa.Array) -> Kind:
        if is_stamp(sample):
            return "date"
        if is_numeric(sample) or not len(sample):
            return "number"
        if not is_text(sample):
            return "category"
        distinct, counts = sample.value_counts().flatten()
        numbers = look_like_numbers(distinct)
        if numbers.mean() > 0.5 or np.average(numbers, weights=counts) > 0.5:
            return "number"
        if matches(distinct, r"\d").mean() <= 0.5 or _are_year_spans(distinct):
            return "category"
        days = [Spelling(first, self.read.date_format).days(distinct) for first in (False, True)]
        return "date" if np.isfinite(days).any(axis=0).mean() > 0.5 else "category"

    def _time_kind(self, sample: pa.Array) -> Kind:
        kind, form = self._kind(sample), self.read.date_format
        if form and np.isfinite(Spelling(format=form).days(sample)).any():
            return "date"
        if kind == "category":
            raise DataError(
                f"The time column '{self.name}' holds values like '{sample[0]}', which are neither "
                "numbers nor dates. Write dates year first, or set data.read.date_format."
            )
        if kind == "number" and len(sample) and re.search(r"(?i)(?<![a-z])date|date$", self.name):
            low, high = _SERIAL_DAYS
            days = ToNumbers(self.name).parse(as_text(sample, self.read.missing).drop_null())
            if ((days > low) & (days < high)).all():
                self.notes.append(f"'{self.name}' was read as a spreadsheet's serial dates.")
                return "date"
        return kind

    def _all_numbers(self) -> bool:
        """Past 15 digits, different codes would become the same float."""
        for array in self._arrays():
            if is_text(array):
                text = self._filled(array.unique())
                fits = bool((look_like_numbers(text) & ~matches(text, r"^\d{16,}$|\d[eE]\d")).all())
            else:
                fits = is_numeric(array) and not (abs(stored(array)) >= 1e15).any()
            if not fits:
                return False
        return True


def _are_year_spans(texts: pa.Array) -> bool:
    """Seasons such as 2001-02 and 2002-03, which would pass for months."""
    spans = [re.fullmatch(r"(\d{4})[-/](\d\d)", text) for text in texts.to_pylist()]
    return len(spans) > 1 and all(s and (int(s[1]) + 1) % 100 == int(s[2]) for s in spans)
