"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from auditor.config.source import Source
from auditor.data.cells import loose
from auditor.data.formats import grid
from auditor.data.formats.table import Table, from_objects, require
from auditor.data.numbers import decimal_shown
from auditor.errors import ConfigError, DataError
from auditor.text import listed, nearest

MAX_CELLS = 100_000_000
Cells = list[list[Any]]


class Workbook(Table):
    options = ("sheet", "header_row")

    def __init__(self, path: Path, config: Source) -> None:
        calamine = require("python_calamine", "excel", "a workbook")
        _check_size(path)
        with calamine.CalamineWorkbook.from_path(path) as book:
            sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
            shown = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
            if config.read.sheet:
                shown = [_named(config.read.sheet, [sheet.name for sheet in sheets])]
            title = _choose(path.name, book, shown) if len(shown) > 1 else shown[0]
            merges = path.suffix.lower() != ".ods"  # the library cannot read those of ODS
            sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
            cells = sheet.to_python(skip_empty_area=False)
        head = _written(cells[: grid.HEAD_ROWS + (config.read.header_row or 0)])
        at = grid.find_header(path.name, head, config.read.header_row)
        # A cell merged down over several rows is the value of each.
        for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or ():
            for row in cells[top + 1 : bottom + 1] if top > at and left < len(head[at]) else ():
                row[left] = cells[top][left]
        super().__init__(path.name, head[at], path)
        if len(sheets) > 1:
            self.notes.append(f"Read the sheet '{title}'.")
            self.hint = f"The sheet is '{title}'; data.read.sheet chooses another."
        self.notes += grid.title_notes(head, at)
        start = at + 1 + grid.units_row(head, at, config.read.missing, self.notes)
        self.rows = grid.data_rows(cells[start:], cells[at], True, self.notes)
        self.labels = grid.label_columns(head[at], head[start:])
        typed = [cell for row in self.rows[: grid.HEAD_ROWS] for cell in row if type(cell) is str]
        self.decimal = config.read.decimal_mark or decimal_shown(typed)

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        yield [
            from_objects([None if row[k] == "" else row[k] for row in self.rows]) for k in places
        ]


def _written(cells: Cells) -> list[list[str]]:
    return [
        [str(c).removesuffix(".0") if type(c) is float else str(c) for c in row] for row in cells
    ]


def _named(wanted: str, titles: list[str]) -> str:
    for title in titles:
        if loose(title) == loose(wanted):
            return title
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    raise ConfigError(f"There is no sheet '{wanted}'. {nearest(wanted, titles)}", "data.read.sheet")


def _choose(name: str, book: Any, titles: list[str]) -> str:
    """The sheet with the most cells, unless another has the same columns."""
    sizes, headers = {}, {}
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        head = _written(sheet.to_python(nrows=grid.HEAD_ROWS))
        if any(map(grid.filled, head)):
            sizes[title] = sheet.height * sheet.width
            headers[title] = set(map(loose, grid.filled(head[grid.find_header(name, head, None)])))
    if not sizes:
        raise DataError(f"{name} is empty.")
    best = max(sizes, key=lambda title: sizes[title])
    alike = [
        title for title in sizes if 2 * len(headers[title] & headers[best]) > len(headers[best])
    ]
    if len(alike) > 1:
        raise DataError(
            f"The sheets {listed(map(repr, alike))} of {name} have much the same columns. "
            "Choose one with data.read.sheet."
        )
    return best


def _check_size(path: Path) -> None:
    """The library lays out a sheet's whole range, which one stray cell can make enormous."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(2048))
            if corner:
                width = sum((letter - 64) * 26**k for k, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_CELLS:
                    raise DataError(
                        f"A sheet of {path.name} reaches to {corner[1].decode()}{int(corner[2])}, "
                        f"past the limit of {MAX_CELLS:,} cells. Delete stray cells, or save the "
                        "table as CSV."
                    )
