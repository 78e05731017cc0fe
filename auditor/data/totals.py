"""Finds rows that add up other rows, so that they are not fitted as data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats, Ints, Mask
from auditor.data.cells import as_text, encoded, is_numeric, is_text, matches
from auditor.data.convert import stored
from auditor.data.numbers import parse_numbers
from auditor.data.pieces import Piece, scan_column
from auditor.engine.scan import Map
from auditor.errors import DataError

_TOTAL = (
    r"(grand |sub-? ?)?totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|totale|(eind)?totaal"
    r"|somme|suma|median"
)
_MEAN = r"average|avg\.?|mean|mittelwert|durchschnitt|moyenne|promedio"
_PLAIN = rf"(?i)^[\s*]*({_TOTAL})[\s*:]*$"
_LOOSE = rf"(?i)^[\s*]*(({_TOTAL})\b.*|.* totals?|{_MEAN}|overall|all)[\s*:]*$"
# Printed totals are rounded, and so are the rows above them.
_TOLERANCE = 1e-3
_FOOT_ROWS = 3
MAX_SUSPECTS = 500_000


@dataclass(frozen=True)
class Suspects:
    """The first rows whose labels might mean a total, and which of them say just that."""

    rows: Ints
    plain: Mask

    @staticmethod
    def of(rows: Ints, batch: pa.RecordBatch) -> "Suspects":
        strength = _label_strength(batch.columns, len(batch))
        return Suspects(rows[strength > 0], strength[strength > 0] > 1)

    @property
    def overflowed(self) -> bool:
        return len(self.rows) > MAX_SUSPECTS

    def merge(self, other: "Suspects") -> "Suspects":
        if self.overflowed or not len(other.rows):
            return self
        return Suspects(np.append(self.rows, other.rows), np.append(self.plain, other.plain))


def _label_strength(arrays: Iterable[pa.Array], size: int) -> Ints:
    """For each row: 2 if a cell says just "Total" or the like, 1 if one might mean it, else 0."""
    found = np.zeros(size, np.int8)
    for array in filter(is_text, arrays):
        values, places = encoded(array) if pa.types.is_dictionary(array.type) else (array, None)
        strength = matches(values, _LOOSE).astype(np.int8)
        if strength.any():
            strength += matches(values, _PLAIN)
            found = np.maximum(
                found, strength if places is None else np.pad(strength, (0, 1))[places]
            )
    return found


@dataclass(frozen=True)
class Figures:
    """One column: its `own` values in the suspect rows, and of the runs of rows between them the
    `sums` and `counts`; `peak` is the largest size outside the suspects."""

    own: Floats
    sums: Floats
    counts: Floats
    peak: float

    def totals_all(self) -> Mask:
        return _close(self.own, self.sums.sum()) & (self.counts.sum() > 1)

    def totals_section(self) -> Mask:
        """A subtotal stands below its rows, or above them."""
        sums = np.where(self.counts > 0, self.sums, np.nan)
        return _close(self.own, sums[:-1]) | _close(self.own, sums[1:])

    def averages_all(self) -> Mask:
        mean = self.sums.sum() / max(self.counts.sum(), 1)
        return _close(self.own, mean) | np.isin(self.own, [np.round(mean, k) for k in range(5)])


def find_totals(
    pieces: Sequence[Piece],
    columns: Sequence[str],
    suspects: Suspects | None,
    decimal: str,
    using: Map,
) -> Ints:
    """The totals among the labelled `suspects`, or else a last row that adds up the others.

    Above the foot of the table a label alone proves nothing: Total is also an oil company.
    """
    last = pieces[-1].first + pieces[-1].size - 1
    figures = partial(_figures, pieces, decimal, using)
    found = rows = suspects.rows if suspects else np.array([], np.int64)
    if suspects and len(rows):
        each = (figures(name, rows) for name in columns)
        found = rows[_confirmed(each, rows > last - _FOOT_ROWS, suspects.plain)]
        if suspects.overflowed and 2 * len(found) > len(rows):
            raise DataError(
                f"Over {MAX_SUSPECTS:,} rows, from row {found[0]} on, are subtotals of other "
                "rows. Save the data without them."
            )
    if last not in rows and _adds_up(figures, columns, np.append(found, last)):
        return np.append(found, last)
    return found


def _confirmed(figures: Iterable[Figures], at_foot: Mask, plain: Mask) -> Mask:
    filled, whole, section, summary = np.zeros((4, len(plain)), int)
    for f in figures:
        filled += np.isfinite(f.own) & (f.own != 0)
        whole += f.totals_all() & (abs(f.own) > f.peak)
        section += f.totals_section() | f.totals_all()
        summary += (f.totals_all() | f.averages_all()) & (f.own != 0)
    subtotal = (section > 0) & (2 * section >= filled)
    # Where a label is common, some of its rows add up by chance.
    confirmed = (whole > 0) | subtotal & (subtotal.mean() > 0.8)
    only_at_foot = (confirmed | at_foot).all()
    return confirmed | at_foot & only_at_foot & (plain | (summary >= filled))


def _adds_up(
    figures_of: Callable[[str, Ints], Figures], columns: Sequence[str], rows: Ints
) -> bool:
    sums, towers = 0, False
    for name in columns:
        figures = figures_of(name, rows)
        own = figures.own[-1]
        if figures.totals_all()[-1]:
            # Any row of a series that doubles is the sum of those before it.
            doubles = np.isclose(abs(own), 2 * figures.peak, rtol=_TOLERANCE)
            sums += 1
            towers |= abs(own) > figures.peak and figures.counts.sum() > 2 and not doubles
        elif np.isfinite(own) and not figures.averages_all()[-1]:
            return False
    return towers and sums > 1


@dataclass(frozen=True)
class _Stretch:
    """The figures of consecutive rows. Its last run goes on in the first run of the next."""

    own: Floats
    runs: Floats  # sums, then counts
    peak: float

    def merge(self, other: "_Stretch") -> "_Stretch":
        joint = self.runs[:, -1:] + other.runs[:, :1]
        runs = np.hstack([self.runs[:, :-1], joint, other.runs[:, 1:]])
        return _Stretch(np.append(self.own, other.own), runs, max(self.peak, other.peak))


def _figures(pieces: Sequence[Piece], decimal: str, using: Map, name: str, rows: Ints) -> Figures:
    def stretch(numbers: Ints, array: pa.Array) -> _Stretch:
        values = _numbers(array, decimal)
        low, high = np.searchsorted(rows, [numbers[0], numbers[-1] + 1])
        places = rows[low:high] - numbers[0]
        usable = np.isfinite(values)
        usable[places] = False
        rest, starts = np.where(usable, values, 0), np.append(0, places)
        runs = [np.add.reduceat(each, starts, dtype=float) for each in (rest, usable)]
        return _Stretch(values[places], np.array(runs), abs(rest).max())

    whole = scan_column(pieces, name, stretch, using)
    assert whole
    return Figures(whole.own, whole.runs[0], whole.runs[1], whole.peak)


def _numbers(array: pa.Array, decimal: str) -> Floats:
    if is_text(array):
        values, places = encoded(array)
        return np.append(parse_numbers(as_text(values), decimal), np.nan)[places]
    return stored(array) if is_numeric(array) else np.full(len(array), np.nan)


def _close(values: Floats, target: Floats | float) -> Mask:
    return np.isclose(values, target, rtol=_TOLERANCE, atol=0) & (values != 0)
