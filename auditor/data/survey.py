"""Decides how to read one column, from its values over the whole source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.config.source import Read
from auditor.data.cells import as_text, is_text, matches, without_missing_words
from auditor.data.convert import Converter, ToCodes, ToDates, ToNumbers
from auditor.data.dates import Spelling
from auditor.data.levels import code_levels, count_spellings
from auditor.data.numbers import AMBIGUOUS, UNIT, pattern
from auditor.data.pieces import Piece, scan
from auditor.data.store import Kind
from auditor.errors import DataError
from auditor.text import listed

SAMPLE = 2_000
MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class Survey:
    """`decimal` is the mark that the file as a whole uses, where that is known."""

    name: str
    pieces: Sequence[Piece]
    read: Read
    decimal: str | None
    notes: list[str]

    def converter(self, kind: Kind | None, label: bool = False, time: bool = False) -> Converter:
        """A `label` may hold any text; a `time` is a number or a date."""
        sample = self._sample()
        found = self._kind_of(sample, time)
        if label and not kind:
            codes = self._codes()
            # Past 15 digits, different codes would become the same float.
            numeric = found == "number" and all(len(level) <= 15 for level in codes.levels)
            plain = matches(pa.array(codes.levels, pa.string()), r"^-?[\d.]+(e[-+]?\d+)?$").all()
            if not (numeric and plain) and not (time or (found == "date" and not is_text(sample))):
                return codes
        kind = kind or ("date" if time and found == "category" else found)
        if kind == "category":
            return self._codes()
        if kind == "number" and found == "date" and not is_text(sample):
            raise DataError(f"Column '{self.name}' holds dates. Remove its type: number.")
        return self._numbers(sample) if kind == "number" else self._dates(sample)

    def _arrays(self) -> Iterator[pa.Array]:
        return (array for _, array in scan(self.pieces, self.name))

    def _texts(self) -> Iterator[pa.Array]:
        for array in filter(is_text, self._arrays()):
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
            if array.null_count < len(array):
                array = array.drop_null()
                sample = array.take(np.arange(0, len(array), 1 + len(array) // SAMPLE))
                if is_text(sample):
                    sample = self._filled(sample)
                    sample = sample if len(sample) else self._filled(array)[:SAMPLE]
                if len(sample):
                    break
        return sample

    def _kind_of(self, sample: pa.Array, time: bool) -> Kind:
        if pa.types.is_date(sample.type) or pa.types.is_timestamp(sample.type):
            return "date"
        if pa.types.is_boolean(sample.type) or pa.types.is_time(sample.type):
            return "category"
        if time and self.read.date_format:
            written = Spelling(format=self.read.date_format).days(sample)
            if not np.isnan(written).all():
                return "date"
        if not is_text(sample) or not len(sample):
            return "number"
        distinct, counts = sample.value_counts().flatten()
        numbers = matches(distinct, pattern(".")) | matches(distinct, pattern(","))
        if numbers.mean() > 0.5 or np.average(numbers, weights=counts) > 0.5:
            return "number"
        days = [spelling.days(distinct) for spelling in self._spellings(digits=False)]
        return "date" if np.isfinite(days).any(axis=0).mean() > 0.5 else "category"

    def _codes(self) -> ToCodes:
        spellings = count_spellings(self.name, self._arrays(), self.read.missing)
        return code_levels(self.name, spellings, self.read.missing, self.notes)

    def _numbers(self, sample: pa.Array) -> ToNumbers:
        fits = {".": 0, ",": 0}
        units: set[str] = set()
        doubtful = None
        # A format that types its columns has no text further down, and need not be read for it.
        typed = not is_text(sample) and all(piece.data.typed for piece in self.pieces)
        for text in () if typed else self._texts():
            fit = {mark: matches(text, pattern(mark, self.read.thousands)) for mark in fits}
            fits = {mark: fits[mark] + int(fit[mark].sum()) for mark in fits}
            doubtful = doubtful or next(iter(text.filter(matches(text, AMBIGUOUS))), None)
            marked = text.filter((fit["."] | fit[","]) & matches(text, UNIT))
            units.update(pc.extract_regex(marked, f"(?P<u>{UNIT})").field(0).unique().to_pylist())
        shown = max(fits, key=lambda mark: fits[mark]) if fits["."] != fits[","] else None
        decimal = self.read.decimal_mark or shown or self.decimal
        if doubtful and not decimal:
            raise DataError(
                f"In column '{self.name}', '{doubtful}' could have a decimal mark or a thousands "
                'mark, and no other value settles it. Set data.read.decimal to "." or ",".'
            )
        if len(units) > 1:
            raise DataError(
                f"Column '{self.name}' mixes the units {listed(sorted(units))}. Convert it to one."
            )
        if units:
            self.notes.append(f"'{self.name}' was read as written, without its {units.pop()} sign.")
        if decimal and decimal != (self.decimal or ".") and (shown or doubtful):
            self.notes.append(f"'{self.name}' was read with a decimal {MARK_NAMES[decimal]}.")
        return ToNumbers(self.name, self.read.missing, decimal or ".", self.read.thousands)

    def _spellings(self, digits: bool) -> list[Spelling]:
        if self.read.date_format:
            return [Spelling(format=self.read.date_format)]
        return [Spelling(day_first, digits=digits) for day_first in (False, True)]

    def _dates(self, sample: pa.Array) -> ToDates:
        spelling, *others = self._spellings(digits=True)
        if others and is_text(sample):
            spelling = self._day_or_month_first(spelling, others[0])
        # Midnights in a time zone are calendar days; other zoned times are instants.
        local = replace(spelling, local=True)
        whole_days = not (local.days(sample) % 1 > 0).any()
        return ToDates(self.name, self.read.missing, local if whole_days else spelling)

    def _day_or_month_first(self, month_first: Spelling, day_first: Spelling) -> Spelling:
        lead, doubtful = 0, None
        for text in self._texts():
            text = text.filter(~matches(text, r"^\d{4}")).unique()
            as_month, as_day = month_first.days(text), day_first.days(text)
            lead += int(np.isnan(as_month).sum() - np.isnan(as_day).sum())
            doubtful = doubtful or next(iter(text.filter(abs(as_month - as_day) > 0)), None)
        if doubtful and not lead and "." in str(doubtful)[:3]:
            lead = 1  # no country writes the month first with dots
        if doubtful and not lead:
            raise DataError(
                f"In column '{self.name}', '{doubtful}' could be day first or month first, and no "
                'other date settles it. Set data.read.date_format, such as "%d/%m/%Y".'
            )
        if lead:
            self.notes.append(f"'{self.name}' was read {'day' if lead > 0 else 'month'} first.")
        return day_first if lead > 0 else month_first
