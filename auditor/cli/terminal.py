"""What a person sees in the terminal. It stays plain when piped."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from auditor.results import Record, Status

_COLOURS = {Status.PASS: 32, Status.WARN: 33, Status.FAIL: 31, Status.ERROR: 35, Status.SKIP: 2}


def say(text: str, lead: str = "", status: Status | None = None) -> None:
    """Print one entry. Control characters in users' names never reach the terminal."""
    text, lead = ("".join(c if c.isprintable() else " " for c in part) for part in (text, lead))
    line = lead + text
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns, len(lead) + 30)
        line = textwrap.fill(line, width, subsequent_indent=" " * len(lead), break_on_hyphens=False)
        if status and not os.environ.get("NO_COLOR"):
            word, rest = line[:5], line[5:]
            line = f"\033[1;{_COLOURS[status]}m{word}\033[0m{rest}"
    encoding = sys.stdout.encoding or "utf-8"
    print(line.encode(encoding, "replace").decode(encoding))


def show(record: Record) -> None:
    say(f"{record.name}, {record.data.rows_used:,} rows ({record.model.method})", "Audit of ")
    print()
    width = max((len(finding.rule) for finding in record.findings), default=0)
    for finding in record.findings:
        follows = f" [probably follows from {finding.follows_from}]" if finding.follows_from else ""
        lead = f"{finding.status.upper():5} {finding.rule:{width}}  "
        say(finding.message + follows, lead, finding.status)
    print()
    say(record.decision)
    if record.cause:
        say(record.cause, "Cause: ")
    if record.prescription:
        say(record.prescription.message, "Fix:   ")


def show_files(paths: Iterable[Path]) -> None:
    for path in paths:
        say(str(path), "Wrote  ")


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show a bar for any pass over the data that takes more than a moment."""
    from auditor.engine.scan import progress

    def bar(parts: Iterable[Any], label: str, total: int) -> Iterable[Any]:
        from tqdm import tqdm

        layout = "{desc} {percentage:3.0f}% {bar} {remaining} left"
        return tqdm(parts, label, total, leave=False, delay=0.5, bar_format=layout)

    token = progress.set(bar if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        progress.reset(token)
