"""JSON Lines: one object to a line."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from auditor.config.source import Source
from auditor.data.formats import textfile
from auditor.data.formats.table import BadRow, Table, from_objects, parse_blocks
from auditor.data.formats.textfile import TextFile
from auditor.errors import DataError


class JsonLines(Table):
    """The columns are the keys that occur in the file's first block."""

    options = ("encoding",)

    def __init__(self, path: Path, config: Source) -> None:
        self.file = TextFile(path, config.read.encoding)
        head = self.file.head(quoted=False)
        self.head = next(parse_blocks(path.name, lambda text: [_records(text)], [head]))[0]
        self.keys = list(dict.fromkeys(key for record in self.head for key in record))
        if not self.keys:
            raise DataError(f"{path.name} is empty.")
        super().__init__(path.name, self.keys, path)

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        from pyarrow.json import ParseOptions, ReadOptions, read_json

        schema = pa.schema({self.keys[k]: self._type(self.keys[k], k in text) for k in places})
        options = ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")

        def parse(block: textfile.Block) -> list[pa.Array]:
            data = block[0]
            with suppress(pa.ArrowInvalid):
                whole = ReadOptions(use_threads=False, block_size=len(data) + 1)
                table = read_json(pa.BufferReader(data), whole, options)
                table.validate(full=True)
                return table.columns
            records = _records(self.file.decode(data))
            return [from_objects([record.get(key) for record in records]) for key in schema.names]

        return parse_blocks(self.name, parse, self.file.blocks(textfile.BLOCK_BYTES, quoted=False))

    def _type(self, key: str, exact: bool) -> pa.DataType:
        seen = {type(record.get(key)) for record in self.head} - {type(None)}
        if seen == {bool}:
            return pa.bool_()
        if seen == {int} and exact:
            return pa.int64()
        return pa.float64() if seen <= {int, float} else pa.string()


def _records(text: str) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = []
    for line in filter(str.strip, text.replace("\r", "\n").split("\n")):
        try:
            record = json.loads(line)
        except json.JSONDecodeError:
            record = None
        if not isinstance(record, dict):
            problem = "is not a whole JSON object. Write one object to a line, as in JSON Lines."
            raise BadRow(len(records), problem)
        records.append(record)
    return records
