"""An earlier run's reports are moved out of the way first, so that none can pass for this run's."""

import os
import re
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from auditor.errors import ReportError

GENERATOR = b'<meta name="generator" content="auditor'
CREATOR = b"/Creator (auditor"
# What shows a file to be ours. A folder may also hold another tool's junit.xml or summary.md.
MARKS = {
    "audit.json": b'"regression-auditor"',
    "report.html": GENERATOR,
    "report.pdf": CREATOR,
    "junit.xml": b'<testsuites name="auditor"',
    "summary.md": b"<!-- auditor summary -->",
}
INDEX_MARKS = {"index.json": b'"portfolio"', "index.html": GENERATOR, "index.pdf": CREATOR}


def previous(path: Path) -> Path:
    return path.with_name(f"{path.name}.previous")


def set_aside(folder: Path, marks: dict[str, bytes], coming: Collection[str] = ()) -> list[Path]:
    """Rename our files, and any that this run would overwrite. Returns their old paths."""
    moved, stuck = [], None
    for name, mark in marks.items():
        path = folder / name
        try:
            if os.path.isfile(path) and (name in coming or _bears(path, mark)):  # noqa: PTH113
                path.replace(previous(path))
                moved.append(path)
        except OSError as error:
            stuck = error
            # In a folder that is closed to us, the file itself may still be open to us.
            with suppress(OSError):
                if _bears(path, mark):
                    os.truncate(path, 0)
    if stuck:
        raise ReportError(
            f"Cannot write to {folder}: {stuck.strerror}. Any report there is from an earlier run."
        )
    return moved


def _bears(path: Path, mark: bytes) -> bool:
    content = path.read_bytes()
    # A PDF keeps its creator's name among its compressed objects.
    for objects in re.finditer(rb"/ObjStm[^>]*>>\s*stream\n", content):
        with suppress(zlib.error):
            if mark in zlib.decompressobj().decompress(content[objects.end() :], 50_000_000):
                return True
    return mark in content


def drop_replaced(written: Iterable[Path]) -> None:
    for path in written:
        with suppress(OSError):
            previous(path).unlink()
