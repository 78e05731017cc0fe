"""Finds rows that add up other rows, so that they are not fitted as data."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats, Ints, Mask
from auditor.data.cells import as_text, encoded, is_text, matches
from auditor.data.convert import stored
from auditor.data.numbers import parse_numbers
from auditor.data.pieces import Piece, scan

_LABEL = (
    r"(?i)^\W*((grand |sub-? ?)?totals?\b.*|.* totals?|sum|summe|gesamt(summe)?|insgesamt|totale"
    r"|totaal|somme|suma|average|mean|overall|all)\W*$"
)
# Printed totals are rounded, and so are the rows above them.
_TOLERANCE = 1e-3


def labelled(arrays: Iterable[pa.Array], size: int) -> Mask:
    """The rows that a cell calls a total."""
    found = np.zeros(size, bool)
    for array in filter(is_text, arrays):
        if pa.types.is_dictionary(array.type):
            values, places = encoded(array)
            found |= np.append(matches(values.cast(pa.string()), _LABEL), False)[places]
        else:
            found |= matches(array, _LABEL)
    return found


def find_totals(
    pieces: Sequence[Piece], columns: Sequence[str], suspects: Ints, decimal: str | None
) -> list[int]:
    """Which of the labelled `suspects`, and the last row, are totals by their arithmetic.

    A label alone proves nothing: Total is also an oil company.
    """
    last = pieces[-1].first + pieces[-1].size - 1
    rows = np.union1d(suspects, [last])
    if last - len(rows) < 2:
        return []
    named = np.isin(rows, suspects)
    filled, sums, averages, towers = (np.zeros(len(rows), int) for _ in range(4))
    for name in columns:
        own, runs, n, peak = _figures(pieces, name, rows, named, decimal or ".")
        if not n:
            continue
        total = runs.sum()
        # Below its rows or above them; for the whole table or for one section.
        adds_up = _close(own, total) | named & (_close(own, runs[:-1]) | _close(own, runs[1:]))
        filled += ~np.isnan(own)
        sums += adds_up
        averages += _close(own, total / n) & (rows == last) | _close(own, total / n) & named
        towers += abs(own) > peak * np.where(adds_up, 1, 3)
    agree = np.where(
        named,
        (2 * (sums + averages) >= filled) | (rows == last) & (2 * towers > filled),
        (sums == filled) & (towers > 0) & (sums > 1),
    )
    return rows[agree & ((filled > 0) | named & (rows == last))].tolist()


def _figures(
    pieces: Sequence[Piece], name: str, rows: Ints, named: Mask, decimal: str
) -> tuple[Floats, Floats, int, float]:
    """The suspects' values; of the other rows, the sums between suspects, count and peak."""
    own, runs, n, peak = np.full(len(rows), np.nan), np.zeros(len(rows) + 1), 0, 0.0
    for numbers, array in scan(pieces, name):
        values = _numbers(array, decimal)
        if values is None:
            continue
        low, high = np.searchsorted(rows, [numbers[0], numbers[-1] + 1])
        places = rows[low:high] - numbers[0]
        own[low:high] = values[places]
        usable = np.isfinite(values)
        usable[places] = False
        values = values if usable.all() else np.where(usable, values, 0)
        runs[low : high + 1] += [part.sum() for part in np.split(values, places)]
        n, peak = n + int(usable.sum()), max(peak, values.max(), -values.min())
    return own, runs, n, peak


def _numbers(array: pa.Array, decimal: str) -> Floats | None:
    if pa.types.is_dictionary(array.type):
        values, places = encoded(array)
        return np.append(parse_numbers(as_text(values), decimal), np.nan)[places]
    if is_text(array):
        return parse_numbers(as_text(array), decimal)
    numeric = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    return stored(array) if any(test(array.type) for test in numeric) else None


def _close(values: Floats, target: Floats | float) -> Mask:
    return np.isclose(values, target, rtol=_TOLERANCE, atol=0)
