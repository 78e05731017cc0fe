"""Decides how to read one column, from its values over the whole source."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.config.source import Column, Read
from auditor.data.cells import (
    as_text,
    is_numeric,
    is_numeric_type,
    is_text,
    matches,
    without_missing_words,
)
from auditor.data.convert import Converter, ToDates, ToNumbers, stored
from auditor.data.dates import Spelling, is_stamp
from auditor.data.levels import Spellings, code_levels
from auditor.data.notation import date_spelling, decimal_mark
from auditor.data.numbers import look_like_numbers
from auditor.data.pieces import Piece, scan_column
from auditor.data.store import Kind
from auditor.engine.scan import Map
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
    using: Map

    def converter(self, declared: Column, label: bool = False, time: bool = False) -> Converter:
        """A `label` may hold any text; a `time` is a number or a date."""
        markers = self.read.missing
        if not (label or time) and declared.type in (None, "number") and self._stored_as_numbers():
            return ToNumbers(self.name, markers)
        sample = self._sample()
        kind = declared.type or (self._time_kind(sample) if time else self._kind(sample))
        if (
            label
            and not (declared.type or time)
            and (kind == "date" or not self._all_numbers(sample))
        ):
            kind = "category"
        if kind == "category":
            spellings = self._scan(partial(Spellings.of, self.name, markers=markers)).counts()
            return code_levels(self.name, spellings, markers, declared.match_case, self.notes)
        if kind == "date":
            spelling = date_spelling(self.name, sample, self._texts, self.read, self.notes)
            return ToDates(self.name, markers, spelling)
        mark = decimal_mark(self.name, self._texts, self.read, self.decimal, self.notes)
        return ToNumbers(self.name, markers, mark, self.read.thousands)

    def _stored_as_numbers(self) -> bool:
        return all(map(is_numeric_type, {piece.data.type_of(self.name) for piece in self.pieces}))

    def _scan(self, summarize: Callable[[pa.Array], Any], only_text: bool = False) -> Any:
        pieces = [p for p in self.pieces if not only_text or p.holds_text(self.name)]
        return scan_column(pieces, self.name, lambda _, array: summarize(array), self.using)

    def _texts(self, summarize: Callable[[pa.Array], Any]) -> Any:
        markers = self.read.missing

        def of_text(array: pa.Array) -> Any:
            distinct = array.unique() if pa.types.is_dictionary(array.type) else array
            return summarize(_filled(distinct, markers)) if is_text(array) else None

        return self._scan(of_text, only_text=True)

    def _sample(self) -> pa.Array:
        """Values from the first batch that has any, spread over its length."""
        sample = pa.array([], pa.float64())
        for array in (b.column(0) for piece in self.pieces for _, b in piece.read([self.name])):
            if pa.types.is_nested(array.type) or "binary" in str(array.type):
                raise DataError(
                    f"Column '{self.name}' holds {array.type}, not numbers, text or dates. "
                    "Leave it out of the model."
                )
            sample = _filled(array, self.read.missing) if is_text(array) else array.drop_null()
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

    def _all_numbers(self, sample: pa.Array) -> bool:
        misfits = partial(_holds_codes, self.read.missing)
        return not (misfits(sample) or self._scan(misfits))


def _filled(array: pa.Array, markers: Sequence[str]) -> pa.Array:
    return without_missing_words(as_text(array, markers)).drop_null()


def _holds_codes(markers: Sequence[str], array: pa.Array) -> bool:
    """Anything but numbers. Past 15 digits, different codes would become the same float."""
    if is_text(array):
        text = _filled(array.unique(), markers)
        return not (look_like_numbers(text) & ~matches(text, r"^\d{16,}$|\d[eE]\d")).all()
    return not is_numeric(array) or bool((abs(stored(array)) >= 1e15).any())


def _are_year_spans(texts: pa.Array) -> bool:
    """Seasons such as 2001-02 and 2002-03, which would pass for months."""
    spans = [re.fullmatch(r"(\d{4})[-/](\d\d)", text) for text in texts.to_pylist()]
    return len(spans) > 1 and all(s and (int(s[1]) + 1) % 100 == int(s[2]) for s in spans)
