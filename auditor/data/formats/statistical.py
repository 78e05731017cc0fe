"""Stata, SAS and SPSS files."""

from collections.abc import Collection, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from auditor.config.source import Source
from auditor.data import pieces
from auditor.data.cells import as_text
from auditor.data.formats.table import Table, from_objects, require

READERS = {
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
}


class Statistical(Table):
    """A column whose every value has a label is read as its labels, unless typed as a number."""

    options = ("encoding",)

    def __init__(self, path: Path, config: Source) -> None:
        library = require("pyreadstat", "statfiles", "a Stata, SAS or SPSS file")
        self.reader = getattr(library, READERS[path.suffix.lower()])
        self.path, self.config = path, config
        _, self.meta = self._read(metadataonly=True)
        super().__init__(path.name, self.meta.column_names, path)

    def _read(self, **options: Any) -> Any:
        encoding = self.config.read.encoding
        return self.reader(str(self.path), output_format="dict", encoding=encoding, **options)

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        names = [self.meta.column_names[place] for place in places]
        numbers = {self.locate(n) for n, c in self.config.columns.items() if c.type == "number"}
        labels = {
            name: self.meta.variable_value_labels.get(name)
            for name, place in zip(names, places, strict=True)
            if place not in numbers
        }
        # Large chunks, because the library reads a compressed file from its start for each.
        size = max(pieces.MEMORY_BUDGET // (64 * len(names)), 1)
        for offset in count(0, size):
            data, _ = self._read(usecols=names, row_offset=offset, row_limit=size)
            arrays = {name: from_objects(data.pop(name)) for name in names}
            if not offset:
                labels = {n: book for n, book in labels.items() if _covers(book, arrays[n])}
                self.categorical = set(labels)
                self.notes += [f"'{name}' was read as its value labels." for name in labels]
            yield [_labelled(a, labels[n]) if n in labels else a for n, a in arrays.items()]
            if len(arrays[names[0]]) < size or offset + size == self.meta.number_rows:
                return


def _covers(labels: dict[Any, str] | None, array: pa.Array) -> bool:
    return bool(labels and set(array.unique().drop_null().to_pylist()) <= set(labels))


def _labelled(array: pa.Array, labels: dict[Any, str]) -> pa.Array:
    codes = as_text(array)
    places = pc.index_in(codes, as_text(from_objects(list(labels))))
    return pc.coalesce(pa.array(labels.values(), pa.string()).take(places), codes)
