"""SHA-256 of the data, computed in the background while the audit goes on."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from auditor.data.frame import Coded
from auditor.data.store import Partition
from auditor.engine.scan import Map, in_background
from auditor.errors import DataError


def start_checksum(
    files: Sequence[Path], partitions: Sequence[Partition], using: Map
) -> Callable[[], str]:
    """Of the files' bytes or, with no files, of the rows. The result waits for the answer."""

    def digest() -> str:
        try:
            return next(iter(using(_of_files, [files]))) if files else _of_rows(partitions)
        except OSError as error:
            raise DataError(f"Cannot read the data for its checksum: {error}") from error

    return in_background(digest).result


def _of_files(files: Sequence[Path]) -> str:
    sha, block = hashlib.sha256(), memoryview(bytearray(1 << 21))
    for path in files:
        with path.open("rb") as file:
            while size := file.readinto(block):
                sha.update(block[:size])
    return sha.hexdigest()


def _of_rows(partitions: Sequence[Partition]) -> str:
    """Column by column, so that neither their order nor the size of a batch matters."""
    columns = {}
    for frame in (frame for partition in partitions for frame in partition.frames()):
        for name, column in frame.columns.items():
            levels = column.levels if isinstance(column, Coded) else ()
            if name not in columns:
                columns[name] = hashlib.sha256(ascii((name, levels)).encode())
            values = column.codes if isinstance(column, Coded) else column
            columns[name].update(np.ascontiguousarray(values).data)
    return hashlib.sha256(b"".join(columns[name].digest() for name in sorted(columns))).hexdigest()
