"""Opens a source with the reader of its format. A new format is a Table, listed in FORMATS."""

import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from auditor.config.source import Source
from auditor.data.formats.columnar import Feather, Parquet
from auditor.data.formats.delimited import Delimited
from auditor.data.formats.excel import Workbook
from auditor.data.formats.frames import ArrowStream, PandasFrame
from auditor.data.formats.jsonlines import JsonLines
from auditor.data.formats.paths import ending, find_files
from auditor.data.formats.sql import Query
from auditor.data.formats.statistical import READERS, Statistical
from auditor.data.formats.table import Table, reading
from auditor.data.formats.textfile import COMPRESSED
from auditor.errors import ConfigError, DataError
from auditor.text import count, listed

FORMATS: dict[str, Callable[[Path, Source], Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], Delimited),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JsonLines),
    **dict.fromkeys([".parquet", ".pq"], Parquet),
    **dict.fromkeys([".feather", ".arrow", ".ipc"], Feather),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], Workbook),
    **dict.fromkeys(READERS, Statistical),
}
_REFUSED = {
    **dict.fromkeys([".pkl", ".pickle", ".joblib"], "A pickle can run code. Save it as Parquet."),
    **dict.fromkeys([".db", ".sqlite", ".sqlite3"], "Read a database with data.sql."),
    **dict.fromkeys([".zip", ".7z", ".xz", ".tar"], "Unpack it, or compress it with gzip."),
}


def open_tables(
    config: Source, frame: object | None, period: tuple[datetime, datetime] | None
) -> tuple[str, list[Table]]:
    """The source's name for reports, and its tables in order."""
    name, tables = _open(config, frame, period)
    for key in ("delimiter", "encoding", "header_row", "sheet"):
        if getattr(config.read, key) and not any(key in table.options for table in tables):
            tables[0].notes.append(f"data.read.{key} does not apply to this kind of source.")
    return name, tables


def _open(
    config: Source, frame: object | None, period: tuple[datetime, datetime] | None
) -> tuple[str, list[Table]]:
    if frame is not None:
        pandas = sys.modules.get("pandas")
        with reading("the DataFrame"):
            is_pandas = pandas and isinstance(frame, pandas.DataFrame)
            return "DataFrame", [PandasFrame(frame) if is_pandas else ArrowStream(frame)]
    if config.sql and not config.path:
        return "SQL query", [Query(config.sql, period)]
    if config.sql or not config.path:
        raise ConfigError("Name the data with either data.path or data.sql.", "data")
    with reading(config.path):
        files, absent = find_files(config.path, period, FORMATS)
    tables = [_open_file(file, config) for file in files]
    if absent:
        tables[0].notes.append(f"The period has no file {listed(absent)}.")
    if len(files) == 1:
        return files[0].name, tables
    names = listed((file.name for file in files), 4)
    tables[0].notes.append(
        f"Read {count(len(files), 'file')}, numbering rows through them: {names}."
    )
    return Path(config.path).name, tables


def _open_file(path: Path, config: Source) -> Table:
    kind = FORMATS.get(ending(path), Delimited)
    if ending(path) in _REFUSED:
        raise DataError(f"Cannot read {path.name}. {_REFUSED[ending(path)]}")
    if path.suffix in COMPRESSED and kind not in (Delimited, JsonLines):
        raise DataError(f"Only text files are read compressed. Unpack {path.name} first.")
    with reading(path.name):
        if not path.stat().st_size:
            raise DataError(f"{path.name} is empty.")
        return kind(path, config)
