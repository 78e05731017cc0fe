"""Finds rows that add up other rows, so that they are not fitted as data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats, Ints, Mask
from auditor.data.cells import as_text, encoded, is_numeric, is_text, matches
from auditor.data.convert import stored
from auditor.data.numbers import parse_numbers
from auditor.data.pieces import Piece, scan

_TOTAL = r"(grand |sub-? ?)?totals?|sum|summe|gesamt(summe)?|insgesamt|totale|totaal|somme|suma"
_PLAIN = rf"(?i)^[\s*]*({_TOTAL})[\s*:]*$"
_LOOSE = rf"(?i)^[\s*]*(({_TOTAL})\b.*|.* totals?|average|mean|overall|all)[\s*:]*$"
# Printed totals are rounded, and so are the rows above them.
_TOLERANCE = 1e-3
_FOOT_ROWS = 3


def label_strength(arrays: Iterable[pa.Array], size: int) -> Ints:
    """For each row: 2 if a cell says just "Total" or the like, 1 if one might mean it, else 0."""
    found = np.zeros(size, np.int8)
    for array in filter(is_text, arrays):
        values, places = encoded(array) if pa.types.is_dictionary(array.type) else (array, None)
        strength = matches(values, _LOOSE).astype(np.int8)
        if strength.any():
            strength += matches(values, _PLAIN)
            found = np.maximum(
                found, strength if places is None else np.append(strength, 0)[places]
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
        return _close(self.own, self.sums.sum() / max(self.counts.sum(), 1))


def find_totals(
    pieces: Sequence[Piece], columns: Sequence[str], suspects: Ints, plain: Mask, decimal: str
) -> Ints:
    """The totals among the labelled `suspects`, or else a last row that adds up the others.

    Above the foot of the table a label alone proves nothing: Total is also an oil company.
    """
    last = pieces[-1].first + pieces[-1].size - 1
    found = suspects
    if len(suspects):
        figures = [_figures(pieces, name, suspects, decimal) for name in columns]
        found = suspects[_confirmed(figures, suspects > last - _FOOT_ROWS, plain)]
    if last not in suspects and _adds_up(pieces, columns, np.append(found, last), decimal):
        return np.append(found, last)
    return found


def _confirmed(figures: list[Figures], at_foot: Mask, plain: Mask) -> Mask:
    none = np.zeros(len(plain), int)
    filled = sum((np.isfinite(f.own) & (f.own != 0) for f in figures), none)
    whole = sum((f.totals_all() & (abs(f.own) > f.peak) for f in figures), none)
    section = sum((f.totals_section() | f.totals_all() for f in figures), none)
    summary = sum((f.totals_all() | f.averages_all() for f in figures), none)
    subtotal = (section > 0) & (2 * section >= filled)
    # Where a label is common, some of its rows add up by chance.
    confirmed = (whole > 0) | subtotal & (subtotal.mean() > 0.8)
    only_at_foot = (confirmed | at_foot).all()
    return confirmed | at_foot & only_at_foot & (plain | (summary >= filled))


def _adds_up(pieces: Sequence[Piece], columns: Sequence[str], rows: Ints, decimal: str) -> bool:
    sums, towers = 0, False
    for name in columns:
        figures = _figures(pieces, name, rows, decimal)
        own = figures.own[-1]
        if figures.totals_all()[-1]:
            # Any row of a series that doubles is the sum of those before it.
            doubles = np.isclose(abs(own), 2 * figures.peak, rtol=_TOLERANCE)
            sums += 1
            towers |= abs(own) > figures.peak and figures.counts.sum() > 2 and not doubles
        elif np.isfinite(own) and not figures.averages_all()[-1]:
            return False
    return towers and sums > 1


def _figures(pieces: Sequence[Piece], name: str, rows: Ints, decimal: str) -> Figures:
    own, (sums, counts), peak = np.full(len(rows), np.nan), np.zeros((2, len(rows) + 1)), 0.0
    for numbers, array in scan(pieces, name):
        values = _numbers(array, decimal)
        low, high = np.searchsorted(rows, [numbers[0], numbers[-1] + 1])
        places = rows[low:high] - numbers[0]
        own[low:high] = values[places]
        usable = np.isfinite(values)
        usable[places] = False
        values = np.where(usable, values, 0)
        sums[low : high + 1] += np.add.reduceat(values, np.append(0, places))
        counts[low : high + 1] += np.add.reduceat(usable, np.append(0, places), dtype=float)
        peak = max(peak, abs(values).max())
    return Figures(own, sums, counts, peak)


def _numbers(array: pa.Array, decimal: str) -> Floats:
    if is_text(array):
        values, places = encoded(array)
        return np.append(parse_numbers(as_text(values), decimal), np.nan)[places]
    return stored(array) if is_numeric(array) else np.full(len(array), np.nan)


def _close(values: Floats, target: Floats | float) -> Mask:
    return np.isclose(values, target, rtol=_TOLERANCE, atol=0) & (values != 0)
