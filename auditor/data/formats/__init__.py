"""Opens a source with the reader of its format. A new format is a Table, listed here."""

import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from auditor.config.source import Read, Source
from auditor.data.formats.columnar import Feather, Parquet
from auditor.data.formats.delimited import Delimited
from auditor.data.formats.frames import ArrowStream, PandasFrame
from auditor.data.formats.table import Table, reading
from auditor.errors import ConfigError, DataError

FORMATS: dict[str, Callable[[Path, Read], Table]] = {
    **dict.fromkeys([".parquet", ".pq"], Parquet),
    **dict.fromkeys([".feather", ".arrow", ".ipc"], Feather),
}


def open_tables(
    config: Source, frame: object | None, period: tuple[datetime, datetime] | None
) -> tuple[str, list[Table]]:
    """The source's name for reports, and its tables in order."""
    if frame is not None:
        pandas = sys.modules.get("pandas")
        with reading("the DataFrame"):
            is_pandas = pandas and isinstance(frame, pandas.DataFrame)
            return "DataFrame", [PandasFrame(frame) if is_pandas else ArrowStream(frame)]
    if not config.path:
        raise ConfigError("Name the data: set data.path or data.sql.", "data")
    path = Path(config.path)
    if not path.exists():
        raise DataError(f"There is no file {path}.")
    with reading(path.name):
        return path.name, [FORMATS.get(path.suffix.lower(), Delimited)(path, config.read)]
