"""The files that `data.path` means: one file, a folder, a glob, or a path with a date in it."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from pathlib import Path

from auditor.data.formats.textfile import COMPRESSED
from auditor.errors import ConfigError, DataError
from auditor.text import listed, nearest

_DATED = re.compile(r"\{date(?::([^}]*))?\}")


def ending(path: Path) -> str:
    """The format's ending, which comes before that of a compression."""
    return (path.with_suffix("") if path.suffix in COMPRESSED else path).suffix.lower()


def find_files(
    pattern: str, period: tuple[datetime, datetime] | None, endings: Collection[str]
) -> tuple[list[Path], list[str]]:
    """The files in order, and the names of the period's files that do not exist."""
    paths = [Path(text) for text in _dated(pattern, period)]
    found = {path: _expand(path, endings) for path in paths}
    files = list(dict.fromkeys(file for files in found.values() for file in files))
    if not files:
        path = paths[0]
        beside = [other.name for other in path.parent.glob("*") if ending(other) in endings]
        hint = "" if _DATED.search(pattern) else nearest(path.name, beside)
        hint = hint or "Check data.path."
        what = "data file in" if path.is_dir() else "file"
        raise DataError(f"There is no {what} {listed(paths, 3)}. {hint}")
    return files, [path.name for path in paths if not found[path]]


def _dated(pattern: str, period: tuple[datetime, datetime] | None) -> list[str]:
    if not _DATED.search(pattern):
        return [pattern]
    if period is None:
        raise ConfigError("A path with {date} in it needs a period: set data.window.", "data.path")
    start, end = period
    step = timedelta(hours=1) if "%H" in pattern else timedelta(days=1)
    moments = [start + k * step for k in range(-((start - end) // step))]
    moments.append(max(start, end - timedelta(microseconds=1)))
    return list(dict.fromkeys(_filled(pattern, moment) for moment in moments))


def _filled(pattern: str, moment: datetime) -> str:
    return _DATED.sub(lambda match: moment.strftime(match[1] or "%Y-%m-%d"), pattern)


def _expand(path: Path, endings: Collection[str]) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        base, files = path, [file for file in path.rglob("*") if ending(file) in endings]
    elif path.exists():
        raise DataError(f"{path} is a pipe or device, which can be read only once. Save it first.")
    else:
        # Brackets in the name of a real folder are no pattern.
        base = next(parent for parent in path.parents if parent.is_dir())
        files = list(
            base.glob(re.sub(r"(?<=[^/])\*\*|\*\*(?=[^/])", "*", path.relative_to(base).as_posix()))
        )
    # Left by Spark, macOS and Excel.
    files = [
        file
        for file in files
        if file.is_file()
        and not any(part.startswith((".", "_", "~$")) for part in file.relative_to(base).parts)
    ]
    if path.is_dir() and len(kinds := sorted({ending(file) for file in files})) > 1:
        raise DataError(
            f"{path} holds {listed(kinds)} files, which may be copies of each other. "
            f"Choose with a pattern, such as {path.name}/*{kinds[0]}."
        )
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))
