"""What a person sees in the terminal. It stays plain when piped."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auditor.errors import ReportError
from auditor.text import count, inert, inert_json

if TYPE_CHECKING:
    from auditor.results import Comparison, Record

_COLOURS = {"pass": 32, "warn": 33, "fail": 31, "error": 35, "skip": 2}


def say(text: str = "", lead: str = "", status: str | None = None) -> None:
    """Print one entry. Neither control characters nor CI commands in users' names get through."""
    line = inert(lead + text)
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns, len(lead) + 30)
        line = textwrap.fill(line, width, subsequent_indent=" " * len(lead), break_on_hyphens=False)
        if status and not os.environ.get("NO_COLOR"):
            word, rest = line[:5], line[5:]
            line = f"\033[1;{_COLOURS[status]}m{word}\033[0m{rest}"
    _print(line)


def _print(line: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(line.encode(encoding, "replace").decode(encoding), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader that has seen enough, such as `head`, must not change the decision.
        if not isinstance(error, BrokenPipeError):
            raise ReportError(f"Cannot write the output: {error.strerror}.") from error


def complain(message: str, lead: str = "auditor: ") -> None:
    with suppress(OSError):
        print(*map(inert, (lead + message).splitlines()), sep="\n", file=sys.stderr)


def show(record: Record) -> None:
    say(f"{record.name}, {record.data.rows_used:,} rows ({record.model.method})", "Audit of ")
    say()
    width = max((len(finding.rule) for finding in record.findings), default=0)
    for finding in record.findings:
        follows = f" [probably follows from {finding.follows_from}]" if finding.follows_from else ""
        lead = f"{finding.status.upper():5} {finding.rule:{width}}  "
        say(finding.message + follows + " [waived]" * bool(finding.waiver), lead, finding.status)
    say()
    for use in record.waivers:
        say(use.message)
    if record.policy:
        for note in [f"{record.policy.name} is imposed.", *record.policy.notes]:
            say(note, "Policy: ")
    if record.baseline:
        show_comparison(record.baseline)
    if record.history:
        if record.history.since_last:
            say(record.history.since_last.summary)
        for each in record.history.open:
            if each.audits > 1:
                say(f"{each.rule}, since {each.since} ({count(each.audits, 'audit')})", "Open:  ")
    say(record.decision)
    if record.cause:
        say(record.cause, "Cause: ")
    if record.prescription:
        say(record.prescription.message, "Fix:   ")


def show_member(name: str, exit_status: int, decision: str) -> None:
    """One model of a portfolio."""
    status = ("pass", "fail", "error")[exit_status]
    say(f"{name}: {decision}", f"{status.upper():6}", status)


def show_comparison(comparison: Comparison, everything: bool = False) -> None:
    say(comparison.summary)
    changes = [*comparison.verdicts, *comparison.errors, *comparison.coefficients]
    rows = [
        [change.direction, change.subject, change.before, change.after]
        for change in changes
        if everything or change.direction != "same"
    ]
    if rows:
        show_table([["", "", "Before", "Now"], *rows])
    for note in comparison.notes:
        say(note, "Note:  ")


def show_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        _print(inert("  ".join(map(str.ljust, row, widths)).rstrip()))


def show_json(value: Any) -> None:
    _print(inert_json(value))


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
