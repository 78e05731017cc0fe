"""Parquet and Feather."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from auditor.config.source import Source
from auditor.data.formats.frames import joined
from auditor.data.formats.table import Table, plain, reading
from auditor.data.pieces import Batches, batch_rows


class Parquet(Table):
    def __init__(self, path: Path, config: Source) -> None:
        with _open_parquet(path) as file:
            self.schema, meta = file.schema_arrow, file.metadata
        super().__init__(path.name, self.schema.names, path)
        self.file = path.resolve()
        self.sizes = [meta.row_group(k).num_rows for k in range(meta.num_row_groups)]
        self.n_rows = meta.num_rows

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        fields = {str(place): self.schema.field(place) for place in places}
        whole = RowGroups(self.file, range(len(self.sizes)), fields, threads=True)
        return (batch.columns for batch in whole.batches(list(fields)))

    def runs(self, wanted: dict[str, int]) -> list[tuple[Batches, int]]:
        fields = {name: self.schema.field(place) for name, place in wanted.items()}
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

    typed: ClassVar[bool] = True
    path: Path
    groups: range
    fields: dict[str, pa.Field]
    threads: bool = False

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        stored = [self.fields[name].name for name in columns]
        text = [f.name for f in self.fields.values() if f.type in (pa.string(), pa.large_string())]
        with reading(self.path.name), _open_parquet(self.path, read_dictionary=text) as file:
            size = batch_rows(len(self.fields))
            for batch in file.iter_batches(size, self.groups, list(set(stored)), self.threads):
                yield pa.record_batch([plain(batch[name]) for name in stored], list(columns))


def _open_parquet(path: Path, **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    # Buffered reads keep a large row group from being held whole.
    return ParquetFile(path, buffer_size=1 << 18, pre_buffer=False, **options)


class Feather(Table):
    def __init__(self, path: Path, config: Source) -> None:
        with pa.OSFile(str(path)) as source:
            super().__init__(path.name, pa.ipc.open_file(source).schema.names, path)

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        with pa.OSFile(str(self.path)) as source:
            file = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(included_fields=places))
            yield from joined(file.get_batch(k).columns for k in range(file.num_record_batches))
