"""DataFrames: pandas, and anything that offers an Arrow stream."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import pyarrow as pa

from auditor.data.formats.table import Table, categorical_in, from_objects
from auditor.data.pieces import batch_rows
from auditor.errors import DataError

_ARROW_LEVELS = ("string", "integer", "floating")


class PandasFrame(Table):
    """A named index counts as a column."""

    resident = True

    def __init__(self, frame: Any, name: str = "DataFrame") -> None:
        self.frame = frame
        self.index = [key for key in frame.index.names if key and key not in frame.columns]
        super().__init__(name, [*frame.columns, *self.index])
        self.categorical = {str(n) for n, kind in frame.dtypes.items() if kind.name == "category"}

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        yield [_from_pandas(self._column(place)) for place in places]

    def _column(self, place: int) -> Any:
        width = self.frame.shape[1]
        if place < width:
            return self.frame.iloc[:, place]
        return self.frame.index.get_level_values(self.index[place - width]).to_series()


def _from_pandas(column: Any) -> pa.Array:
    kind = str(column.dtype).lower()
    if kind.startswith("period"):
        column = column.dt.start_time
    elif kind.startswith("sparse"):
        column = column.sparse.to_dense()
    elif kind.startswith("interval") or (
        kind == "category" and column.cat.categories.inferred_type not in _ARROW_LEVELS
    ):
        column = column.astype(str).where(column.notna())
    if column.dtype != object:
        with suppress(pa.ArrowException):
            return pa.array(column, from_pandas=True)
    return from_objects(column.astype(object).where(column.notna(), None).tolist())


class ArrowStream(Table):
    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "__arrow_c_stream__"):
            raise DataError(
                f"Cannot read data from a {type(frame).__name__}. Pass a pandas or Polars "
                "DataFrame, or another object that offers an Arrow stream."
            )
        self.frame = frame
        self.unread = pa.RecordBatchReader.from_stream(frame)
        super().__init__("DataFrame", self.unread.schema.names)
        self.categorical = categorical_in(self.unread.schema)

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        stream, self.unread = self.unread or pa.RecordBatchReader.from_stream(self.frame), None
        return joined(batch.select(places).columns for batch in stream)


def joined(runs: Iterable[Sequence[pa.Array]]) -> Iterator[Sequence[pa.Array]]:
    """Short runs of rows joined into longer ones, as far as their types agree."""
    for _, alike in groupby(runs, key=lambda arrays: [array.type for array in arrays]):
        waiting, rows = [], 0
        for arrays in alike:
            waiting.append(arrays)
            rows += len(arrays[0])
            if rows >= batch_rows(len(arrays)):
                yield [pa.chunked_array(parts) for parts in zip(*waiting, strict=True)]
                waiting, rows = [], 0
        if waiting:
            yield [pa.chunked_array(parts) for parts in zip(*waiting, strict=True)]
