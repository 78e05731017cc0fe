"""Rows of cells as people lay them out: a title, a header, blank rows, notes at the foot."""

import re
from collections.abc import Iterable, Sequence
from statistics import median_high
from typing import Any

from auditor.data.cells import SPACE, means_missing
from auditor.data.numbers import UNIT, is_number
from auditor.errors import ConfigError, DataError
from auditor.text import count, listed

Row = Sequence[Any]
HEAD_ROWS = 100
_LABEL_COLUMNS = 3


def filled(row: Row) -> list[str]:
    return [cell for cell in map(str, row) if cell.strip(SPACE)]


def is_words(cell: str) -> bool:
    return not means_missing(cell) and not is_number(cell)


def find_header(name: str, rows: Sequence[Row], declared: int | None) -> int:
    """The header's index: the first of the rows with the most words and no number."""
    if declared:
        if declared > len(rows) or not filled(rows[declared - 1]):
            raise ConfigError(f"Row {declared} of {name} is empty.", "data.read.header_row")
        return declared - 1
    cells = {k: row for k, row in enumerate(map(filled, rows)) if row}
    if not cells:
        raise DataError(f"{name} is empty.")
    usual = median_high(map(len, cells.values()))
    wide = [k for k in cells if 2 * len(cells[k]) > usual and not cells[k][0].startswith("# ")]
    wide = wide or list(cells)
    if all(map(is_number, cells[wide[0]])):  # no header above rows this wide
        return next(iter(cells))
    if len(cells[wide[0]]) >= max(3, *map(len, cells.values())):
        return wide[0]
    worded = [k for k in wide if _is_worded(cells[k]) and len(cells[k]) >= usual - 1]
    most = max((len(cells[k]) for k in worded), default=0)
    best = [k for k in worded if len(cells[k]) == most]
    # A title block stands apart from what follows it.
    return next((k for k in best if k + 1 in cells), best[0] if best else wide[0])


def _is_worded(cells: Row) -> bool:
    return not any(map(is_number, cells)) and any(map(is_words, cells))


def title_notes(rows: Sequence[Row], header: int) -> list[str]:
    above = sum(1 for row in rows[:header] if filled(row))
    return [f"The header is row {header + 1}, below {count(above, 'title row')}."] if above else []


def units_row(rows: Sequence[Row], header: int, markers: Sequence[str], notes: list[str]) -> int:
    """1 if the row under the header has words, and no number, above columns of numbers."""
    body = [row for row in rows[header + 2 : header + 22] if filled(row)]
    if not body or any(is_number(cell) or cell in markers for cell in filled(rows[header + 1])):
        return 0
    columns = zip(rows[header + 1], *body, strict=False)
    above = [
        top
        for top, *cells in columns
        if any(map(is_number, cells)) and not any(map(is_words, cells))
    ]
    if len(above) < 2 or not any(
        re.search(rf"[^\W\d]|°|{UNIT}", top) for top in filter(is_words, above)
    ):
        return 0
    notes.append(
        f"The row under the header was read as units: {listed(map(repr, filled(above)), 4)}."
    )
    return 1


def label_columns(header: Row, body: Sequence[Row]) -> list[int]:
    """Where a totals row would have its label: the first column, and the first ones of text."""
    first = next((row for row in body if filled(row)), [])
    worded = [k for k, cell in enumerate(first[: len(header)]) if is_words(cell)]
    return sorted({_first_column(header), *worded[:_LABEL_COLUMNS]})


def _first_column(header: Row) -> int:
    return next((k for k, cell in enumerate(header) if filled([cell])), 0)


def is_note(row: Row, header: Row) -> bool:
    """A lone cell of words, such as a source line under the table."""
    cells, width = filled(row), len(filled(header))
    if width < 2 or len(cells) != 1 or not is_words(cells[0]):
        return False
    if not filled(row[: _first_column(header) + 1]):
        return False
    # One word in a full row is more likely a name whose values are missing.
    return bool(re.search(r"[^\W\d]|`" if len(row) < width else r"[^\W\d].*[ :]", cells[0].strip()))


def data_rows(rows: Iterable[Row], header: Row, at_end: bool, notes: list[str]) -> list[Row]:
    """Without blank rows, repeats of the header and, `at_end` of the table, notes at its foot."""
    kept = [row for row in rows if str(row[0] if row else "").strip(SPACE) or filled(row)]
    if header in kept:
        kept = [row for row in kept if row != header]
        notes.append("Rows that repeat the header were left out.")
    foot = 0
    while at_end and foot < len(kept) and is_note(kept[-1 - foot], header):
        foot += 1
    if foot:  # not quoted, since it may name a row or a person
        notes.append(f"Left out {count(foot, 'line')} of text below the table.")
    return kept[: len(kept) - foot]
