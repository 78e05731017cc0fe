"""Parquet and Feather."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from auditor.config.source import Source
from auditor.data.formats.frames import joined
from auditor.data.formats.table import Table, categorical_in, plain, prepared, reading
from auditor.data.pieces import Batches, batch_rows

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Parquet(Table):
    """A folder named like region=north, as Spark writes them, gives its files that column."""

    in_place = True

    def __init__(self, path: Path, config: Source) -> None:
        self.file = path.resolve()
        with _open_parquet(self.file) as file:
            schema, meta = file.schema_arrow, file.metadata
        folders = takewhile(lambda folder: "=" in folder, reversed(path.parent.parts))
        given = dict(unquote(folder).split("=", 1) for folder in folders)
        given = {key: value for key, value in given.items() if key not in schema.names}
        super().__init__(path.name, [*schema.names, *given], path)
        self.fields = [*schema, *(value.replace(_HIVE_NULL, "") for value in given.values())]
        self.sizes = [meta.row_group(k).num_rows for k in range(meta.num_row_groups)]
        self.n_rows = meta.num_rows
        # Parquet forgets that numbers were categories, but pandas leaves a record.
        recorded = (schema.pandas_metadata or {}).get("columns", [])
        from_pandas = {c["name"] for c in recorded if c.get("pandas_type") == "categorical"}
        self.categorical = categorical_in(schema) | from_pandas

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        fields = {str(place): self.fields[place] for place in places}
        whole = RowGroups(self.file, range(len(self.sizes)), fields, whole=True)
        return (batch.columns for batch in whole.batches(list(fields)))

    def runs(self, wanted: dict[str, int]) -> list[tuple[Batches, int]]:
        fields = {name: self.fields[place] for name, place in wanted.items()}
        runs: list[tuple[Batches, int]] = []
        first = rows = 0
        for end, size in enumerate(self.sizes, 1):
            rows += size
            if rows >= 4 * batch_rows(len(fields)) or end == len(self.sizes):
                runs.append((RowGroups(self.file, range(first, end), fields), rows))
                first, rows = end, 0
        return runs


@dataclass(frozen=True)
class RowGroups:
    """Part of a Parquet file, streamed in batches each time that it is scanned."""

    path: Path
    groups: range
    fields: dict[str, pa.Field | str]  # a string is the same value in every row
    whole: bool = False  # a row group at a time, which needs no buffer for each column

    def type_of(self, column: str) -> pa.DataType:
        field = self.fields[column]
        return pa.string() if isinstance(field, str) else field.type

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        fields = [self.fields[name] for name in columns]
        stored = {field.name: field.type for field in fields if not isinstance(field, str)}
        text = [name for name, kind in stored.items() if kind in (pa.string(), pa.large_string())]
        with reading(self.path.name), _open_parquet(self.path, read_dictionary=text) as file:
            size = batch_rows(len(self.fields))
            batches = file.iter_batches(size, self.groups, list(stored), use_threads=False)
            if self.whole:
                groups = (file.read_row_group(k, list(stored)) for k in self.groups)
                batches = (batch for group in groups for batch in group.to_batches(size))
            for batch in batches:
                arrays = [
                    pa.repeat(field, len(batch))
                    if isinstance(field, str)
                    else plain(batch[field.name])
                    for field in fields
                ]
                yield pa.record_batch(arrays, list(columns))


def _open_parquet(path: Path, **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    status = path.stat()
    footer = _footer(path, status.st_mtime_ns, status.st_size)
    # Buffered reads keep a large row group from being held whole.
    return ParquetFile(path, metadata=footer, buffer_size=1 << 18, pre_buffer=False, **options)


@lru_cache(maxsize=4)
def _footer(path: Path, *version: int) -> Any:
    """Parsed once: it grows with the row groups, and so do the partitions that open the file."""
    from pyarrow.parquet import read_metadata

    return read_metadata(path)


class Feather(Table):
    def __init__(self, path: Path, config: Source) -> None:
        with pa.OSFile(str(path)) as source:
            schema = pa.ipc.open_file(source).schema
        super().__init__(path.name, schema.names, path)
        self.categorical = categorical_in(schema)

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        with pa.OSFile(str(self.path)) as source:
            file = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(included_fields=places))
            runs = joined(file.get_batch(k).columns for k in range(file.num_record_batches))
            yield from prepared(self.name, runs)
