"""An earlier run's reports are moved out of the way first, so that none can pass for this run's."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from auditor.errors import ReportError

# What shows a file to be ours. A folder may also hold another tool's junit.xml or summary.md.
MARKS = {
    "audit.json": b'"regression-auditor"',
    "report.html": b"auditor",
    "report.pdf": b"auditor",
    "junit.xml": b'<testsuites name="auditor"',
    "summary.md": b"<!-- auditor summary -->",
}
INDEX_MARKS = {"index.json": b'"portfolio"', "index.html": b"auditor", "index.pdf": b"auditor"}


def previous(path: Path) -> Path:
    return path.with_name(f"{path.name}.previous")


def set_aside(folder: Path, marks: dict[str, bytes], coming: Collection[str] = ()) -> list[Path]:
    """Rename our files, and any that this run would overwrite. Returns their old paths."""
    moved, stuck = [], None
    for name, mark in marks.items():
        path = folder / name
        try:
            if os.path.isfile(path) and (name in coming or mark in path.read_bytes()):  # noqa: PTH113
                path.replace(previous(path))
                moved.append(path)
        except OSError as error:
            stuck = error
            # In a folder that is closed to us, the file itself may still be open to us.
            with suppress(OSError):
                if mark in path.read_bytes():
                    os.truncate(path, 0)
    if stuck:
        raise ReportError(
            f"Cannot write to {folder}: {stuck.strerror}. Any report there is from an earlier run."
        )
    return moved


def drop_replaced(written: Iterable[Path]) -> None:
    for path in written:
        with suppress(OSError):
            previous(path).unlink()
