"""A portfolio on one page: every model's state and trend, the worst first."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from auditor.files import write_whole
from auditor.results import FORMAT, Open, Outcome, Point, Record, plain
from auditor.text import inert, number

WORST_FIRST = ("undecided", "failed", "passed")
TREND_PERIODS = 12


@dataclass(frozen=True)
class Member:
    name: str
    config: str
    outcome: Outcome
    decision: str
    created: str | None
    cause: str | None
    waivers: list[str]
    open: list[Open]
    trend: list[Point]
    files: list[str]  # relative to the index

    @staticmethod
    def of(
        name: str,
        config: str,
        record: Record | None,
        problem: str | None,
        trend: list[Point],
        files: list[str],
    ) -> "Member":
        trend = trend[-TREND_PERIODS:]
        if record is None or problem:
            decision = f"No decision: {problem}"
            return Member(name, config, "undecided", decision, None, None, [], [], trend, files)
        return Member(
            name,
            config,
            record.outcome,
            record.decision,
            record.provenance.created,
            record.cause,
            [use.message for use in record.waivers],
            record.history.open if record.history else [],
            trend,
            files,
        )


def write(members: Sequence[Member], out: Path, formats: Collection[str]) -> list[Path]:
    members = sorted(members, key=lambda member: WORST_FIRST.index(member.outcome))
    written = []
    if "json" in formats:
        stored = json.dumps({"format": FORMAT, "portfolio": plain(members)}, indent=1)
        written.append(write_whole(out / "index.json", stored))
    if {"html", "pdf"} & set(formats):
        page = _page(members)
        if "html" in formats:
            written.append(write_whole(out / "index.html", page))
        if "pdf" in formats:
            from auditor.report.pdf import paged

            written.append(write_whole(out / "index.pdf", paged(page)))
    return written


def _page(members: Sequence[Member]) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("auditor.templates", "")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: inert(str(value)),
    )
    return environment.get_template("index.html").render(
        members=members,
        number=number,
        totals=Counter(member.outcome for member in members),
        created=max((member.created or "" for member in members), default=""),
    )
