"""Settles how a text column writes numbers or dates, and refuses to guess where it is ambiguous."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.config.source import Read
from auditor.data.cells import matches
from auditor.data.dates import Spelling, calendar_days
from auditor.data.numbers import UNIT, pattern, plain_numbers
from auditor.errors import DataError
from auditor.text import listed

# Either reading fits: one and a half, or fifteen hundred.
_AMBIGUOUS = r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*$"
_SHORT_DATE = r"^(?P<first>\d\d)[-/.](?:0\d|1[0-2])[-/.](?P<last>[0-2]\d|3[01])\b"
_MARK_NAMES = {".": "point", ",": "comma"}

# Summarizes each batch of a column's text, and merges. None when the column holds no text.
OverTexts = Callable[[Callable[[pa.Array], Any]], Any]


class _First(str):
    def merge(self, other: "_First") -> "_First":
        return self or other


class _Marks(NamedTuple):
    lead: int = 0  # of values that fit a decimal point over those that fit a comma
    n_numbers: int = 0
    n_percent: int = 0
    n_doubtful: int = 0
    doubtful: str = _First()
    units: frozenset[str] = frozenset()


def _marks(thousands: str | None, usual: str | None, text: pa.Array) -> _Marks:
    if usual == "." and plain_numbers(text) is not None:
        return _Marks(len(text), len(text))
    point, comma = (matches(text, pattern(mark, thousands)) for mark in ".,")
    text = text.filter(point | comma)
    either, marked = text.filter(matches(text, _AMBIGUOUS)), text.filter(matches(text, UNIT))
    return _Marks(
        int(point.sum()) - int(comma.sum()),
        int(matches(text, "[1-9]").sum()),
        int(matches(marked, "[1-9].*%").sum()),
        len(either),
        _First(_first(either)),
        frozenset(pc.extract_regex(marked, f"(?P<unit>{UNIT})").field(0).unique().to_pylist()),
    )


def decimal_mark(
    name: str, texts: OverTexts, read: Read, usual: str | None, notes: list[str]
) -> str:
    """The declared mark, or the one that the column shows, or the `usual` one of its file."""
    found = texts(partial(_marks, read.thousands, usual)) or _Marks()
    lead, n_numbers, n_percent, n_doubtful, doubtful, _ = found
    units = set(found.units)
    shown = "." if lead > 0 else "," if lead < 0 else None
    mark = read.decimal_mark or shown or usual
    # A few odd cells must not turn the rest of a column against its file.
    contested = not read.decimal_mark and usual and mark != usual and abs(lead) < n_doubtful
    if doubtful and (not mark or contested):
        raise DataError(
            f"In column '{name}', '{doubtful}' could have a decimal mark or a thousands mark, and "
            'the other values do not settle it. Set data.read.decimal to "." or ",".'
        )
    if 0 < n_percent < n_numbers:
        units.add("plain numbers")
    if len(units) > 1:
        raise DataError(f"Column '{name}' mixes {listed(sorted(units))}. Write it in one unit.")
    if units:
        notes.append(f"'{name}' was read as written, without its {units.pop()} sign.")
    if doubtful and mark and mark not in doubtful:
        notes.append(f"In '{name}', '{doubtful}' was read with a thousands mark.")
    elif mark and mark != (usual or ".") and shown:
        notes.append(f"'{name}' was read with a decimal {_MARK_NAMES[mark]}.")
    return mark or "."


def date_spelling(
    name: str, sample: pa.Array, texts: OverTexts, read: Read, notes: list[str]
) -> Spelling:
    if read.date_format:
        spelling = Spelling(format=read.date_format)
    else:
        spelling = Spelling(_is_day_first(name, texts, notes), digits=True)
    # Midnights in a time zone are calendar days; other zoned times are instants.
    local = replace(spelling, local=True)
    return spelling if (local.days(sample) % 1 > 0).any() else local


@dataclass(frozen=True)
class _Days:
    """The distinct dates that do not start with the year."""

    texts: pa.Array

    @staticmethod
    def of(text: pa.Array) -> "_Days":
        found = pc.extract_regex(text, r"(?P<day>\d\d?[-/. ]+\d\d?[-/. ]+\d{2,4})")
        return _Days(found.filter(~matches(text, r"^'?\d{4}")).drop_null().field(0).unique())

    def merge(self, other: "_Days") -> "_Days":
        return _Days(pa.concat_arrays([self.texts, other.texts]).unique())


def _is_day_first(name: str, texts: OverTexts, notes: list[str]) -> bool:
    days = (texts(_Days.of) or _Days(pa.array([], pa.string()))).texts
    as_month, as_day = Spelling(False).days(days), Spelling(True).days(days)
    lead = int(np.isnan(as_month).sum() - np.isnan(as_day).sum())
    doubtful = _first(days.filter(abs(as_month - as_day) > 0))
    if doubtful and not lead:
        # No country writes the month first with dots.
        lead = 1 if "." in doubtful else _month_starts(as_day) - _month_starts(as_month)
    if len(days) and _could_be_year_first(days):
        doubtful, lead = _first(days), 0
    if doubtful and not lead:
        raise DataError(
            f"In column '{name}', the order of day, month and year in '{doubtful}' is ambiguous, "
            'and no other date settles it. Set data.read.date_format, such as "%d/%m/%Y".'
        )
    if lead:
        notes.append(f"'{name}' was read {'day' if lead > 0 else 'month'} first.")
    return lead > 0


def _month_starts(days: np.ndarray) -> int:
    """1 if these are firsts of months over several years; read the other way, all are January."""
    dates = calendar_days(days[np.isfinite(days)])
    years = np.unique(dates.astype("datetime64[Y]"))
    return int(len(years) > 1 and (dates == dates.astype("datetime64[M]")).all())


def _could_be_year_first(days: pa.Array) -> bool:
    """As in 24-01-30, 24-01-31: the last part changes more than the first."""
    parts = pc.extract_regex(days, _SHORT_DATE)
    if parts.null_count:
        return False
    first, last = (len(field.unique()) for field in parts.flatten())
    return last > first and set(parts.field(0).to_pylist()) != {"01"}


def _first(text: pa.Array) -> str:
    return text[0].as_py() if len(text) else ""
