"""CSV and its relatives. Arrow parses each block; one that it cannot is read row by row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from auditor.config.source import Source
from auditor.data.cells import MISSING_WORDS
from auditor.data.formats import grid, textfile
from auditor.data.formats.grid import Row
from auditor.data.formats.table import BadRow, Table, parse_blocks
from auditor.data.formats.textfile import TextFile
from auditor.data.numbers import decimal_shown

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_RETRIES = 3
Types = dict[int, pa.DataType]
_LINE_END = re.compile(rb"\r\n?|\n")
csv.field_size_limit(max(csv.field_size_limit(), textfile.MAX_LINE_BYTES))


class Delimited(Table):
    options = ("delimiter", "encoding", "header_row")

    def __init__(self, path: Path, config: Source) -> None:
        read = config.read
        self.file = TextFile(path, read.encoding)
        head, above = self.file.head(), (read.header_row or 1) - 1
        self.delimiter = read.delimiter or _find_delimiter(head, above)
        reader = _rows(head, self.delimiter)
        lines = [(row, reader.line_num) for row in islice(reader, above + grid.HEAD_ROWS)]
        rows = [row for row, _ in lines]
        at, notes = grid.find_header(path.name, rows, read.header_row), list[str]()
        start = at + 1 + grid.units_row(rows, at, read.missing, notes)
        self.header, self.skip = rows[at], lines[start - 1][1]
        self.body = [row for row in rows[start:] if any(row)]
        if _has_row_names(self.header, self.body):
            self.header = ["", *self.header]
        super().__init__(path.name, self.header, path)
        shown = decimal_shown([cell for row in self.body for cell in row[:500]])
        self.decimal = read.decimal_mark or shown or ("." if self.delimiter == "," else None)
        self.labels = grid.label_columns(self.header, self.body)
        self.blanks = [*MISSING_WORDS, *read.missing]
        # Arrow takes a quote after a space, and a run of spaces, literally.
        spaced = re.search(rf'{re.escape(self.delimiter)} +"\w', head)
        self.padded = bool(spaced) or (
            self.delimiter == " " and bool(re.search("(?m)  |^ | \r?$", head))
        )
        self.notes = [*self._dialect_notes(), *grid.title_notes(rows, at), *notes]

    def _dialect_notes(self) -> Iterator[str]:
        if self.delimiter != ",":
            yield f"Cells are separated by {DELIMITERS.get(self.delimiter, repr(self.delimiter))}."
        if self.file.encoding != "utf-8":
            yield f"The text was read as {self.file.encoding}."
        if self.decimal == ",":
            yield "Numbers have a decimal comma."

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        columns = [*zip_longest(self.header, *self.body, fillvalue="")]
        types = {place: self._type(columns[place][1:], place in text) for place in places}
        return parse_blocks(self.name, lambda block: self._parse(*block, types), self._body())

    def _body(self) -> Iterator[textfile.Block]:
        skip = self.skip
        for block, is_last in self.file.blocks(textfile.BLOCK_BYTES):
            while skip and block:
                end = _LINE_END.search(block)
                del block[: end.end() if end else len(block)]
                skip -= 1
            yield block, is_last

    def _type(self, cells: Sequence[str], as_written: bool) -> pa.DataType:
        """A guess from the first rows. A block that belies it is parsed again as text."""
        plain = re.compile(rf"\s*[-+]?\d*[{self.decimal}]?\d*([eE][-+]?\d+)?\s*")
        blanks = set(self.blanks)
        # With no value to go by, the column may be text in which NA is a level.
        values = [cell for cell in cells if cell not in blanks]
        if values and self.decimal and not as_written and all(map(plain.fullmatch, values)):
            return pa.float64()
        few = 2 * len(set(cells)) < len(cells)
        return pa.dictionary(pa.int32(), pa.string()) if few else pa.string()

    def _parse(self, block: bytearray, is_last: bool, guess: Types) -> list[pa.Array]:
        balanced = b'"' not in block or block.count(b'"') % 2 == 0
        types = dict(guess)
        for attempt in range(_RETRIES + 2 if balanced and not self.padded else 0):
            try:
                arrays = self._parse_with_arrow(block, types)
            except pa.ArrowInvalid as error:
                column = re.search(r"column #(\d+).*conversion error to double", str(error))
                if not column:
                    break
                as_text = [int(column[1])] if attempt < _RETRIES else list(types)
                types |= dict.fromkeys(as_text, pa.string())
            else:
                if self._is_tidy(block, arrays, is_last):
                    return arrays
                break
        return self._parse_by_row(block, is_last, list(types))

    def _parse_with_arrow(self, block: bytearray, types: Types) -> list[pa.Array]:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=len(block) + 1,
                column_names=[str(k) for k in range(len(self.header))],
            ),
            pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types={str(place): kind for place, kind in types.items()},
                include_columns=[str(place) for place in types],
                null_values=self.blanks,
                decimal_point=self.decimal or ".",
            ),
            # Unlike Arrow's own pool, it hands the parser's buffers back at once.
            memory_pool=pa.system_memory_pool(),
        )
        return table.columns

    def _is_tidy(self, block: bytearray, arrays: list[pa.Array], is_last: bool) -> bool:
        """No blank row, repeated header or note at the foot, which only whole rows reveal."""
        if is_last:
            tail = block[-4096:].decode(errors="replace").rstrip().splitlines()[-1:]
            if any(grid.is_note(row, self.header) for row in _rows("".join(tail), self.delimiter)):
                return False
        numbers = [array for array in arrays if array.type == pa.float64()]
        if not numbers and self.delimiter.join(self.header).encode() in block.replace(b'"', b""):
            return False
        if any(not array.null_count for array in numbers):
            return True
        blank = rb'[ "%s]+[\r\n]' % re.escape(self.delimiter.encode())
        ended = b"\n" + block + b"\n"
        return not re.search(rb"\n" + blank, ended) and not re.search(rb"\r" + blank, ended)

    def _parse_by_row(self, block: bytearray, is_last: bool, places: list[int]) -> list[pa.Array]:
        rows: list[Row] = []
        try:
            rows.extend(_rows(self.file.decode(block), self.delimiter, strict=not self.padded))
        except csv.Error:
            raise BadRow(
                sum(1 for row in rows if grid.filled(row)),
                "has a quote that is not closed. Check the row, and that the file is complete.",
            ) from None
        # A lone word with no line end is a row cut short, not a note.
        cut_off = (
            rows and len(rows[-1]) == 1 and block[-1:] not in b"\r\n" and ":" not in rows[-1][0]
        )
        has_foot = is_last and not (cut_off and rows[-2:-1] != [[]])
        rows, width = grid.data_rows(rows, self.header, has_foot, self.notes), len(self.header)
        named = max(k for k, name in enumerate(self.names, 1) if name)
        for index, row in enumerate(rows):
            if len(row) < named or (len(row) > width and grid.filled(row[width:])):
                cut = is_last and index == len(rows) - 1 and len(row) < width
                fix = (
                    "The file looks cut short: export it again."
                    if cut
                    else "Quote cells that contain the separator, or set data.read.delimiter "
                    "or data.read.header_row."
                )
                raise BadRow(index, f"has {len(row)} cells where the header has {width}. {fix}")
        return [
            pa.array([row[k] if k < len(row) else "" for row in rows], pa.string()) for k in places
        ]


def _has_row_names(header: Row, body: Sequence[Row]) -> bool:
    """R writes no header over its row names."""
    longer = (
        len(header) > 1
        and all(len(row) == len(header) + 1 for row in body)
        and any(row[-1] for row in body)
    )
    names = [row[0] for row in body]
    counted = names == [str(k) for k in range(1, len(names) + 1)]
    return longer and (
        counted or (len(set(names)) == len(names) and all(map(grid.is_words, names)))
    )


def _rows(text: str, delimiter: str, strict: bool = False) -> Any:
    lines = io.StringIO(text.rstrip("\x1a"), newline="")
    trimmed = (line.strip() + "\n" for line in lines) if delimiter == " " else lines
    return csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_delimiter(head: str, skip: int) -> str:
    """The one that gives the most rows one width. csv.Sniffer is misled by titles and by 1,5."""

    def agreement(delimiter: str) -> int:
        rows = (
            islice(_rows(head, delimiter), skip, skip + grid.HEAD_ROWS) if delimiter in head else ()
        )
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    scores = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    best = max(list(DELIMITERS)[:-1], key=lambda delimiter: scores[delimiter])
    # R's Pr(>|t|) puts bars in a header alone.
    least = 1 if best == "|" and scores[best] == 1 else 4 * scores[best]
    return " " if scores[" "] > max(1, least) else best if scores[best] else ","
