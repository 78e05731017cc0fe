"""An audit among the earlier ones: the trend, what changed, and how long findings stay open."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from auditor.charts import Chart, Plot
from auditor.compare import compare
from auditor.history.store import opened
from auditor.results import History, Open, Point, Record, Status
from auditor.text import number

TREND_PERIODS = 24


def remembered(record: Record, path: Path, model: str) -> Record:
    """Add the record to the history, and return it with its past, which has no later period."""
    with opened(path, writing=True) as store:
        entries = store.entries(model)
        point = point_of(record, len(entries) + 1)
        earlier = [entry for entry in entries if entry.point.day <= point.day]
        past = [e for e in earlier if not e.superseded and e.point.period != point.period]
        points = [*(entry.point for entry in past), point]
        since_last = None
        for last in (past or earlier)[-1:]:
            against = f"the last audit ({last.point.period})"
            since_last = compare(store.record(last.id), record, against)
        trend = points[-TREND_PERIODS:]
        history = History(trend, list(_open(points)), since_last, _charts(trend, record))
        record = replace(record, history=history)
        store.add(model, point, record)
    return record


def point_of(record: Record, run: int) -> Point:
    period, day = _period(record) or (None, record.provenance.created[:10])
    return Point(
        period=period or f"{day}, run {run}",
        day=day,
        outcome=record.outcome,
        rows=record.data.rows_used,
        rmse=record.model.metrics.get("rmse"),
        statuses={finding.rule: finding.status for finding in record.findings},
        key_figures={f.rule: f.figures[0].value for f in record.findings if f.figures},
    )


def _period(record: Record) -> tuple[str, str] | None:
    """Its name and last day. Times that are plain numbers may start again in every file."""
    if (period := record.data.window or record.data.period) is None:
        return None
    first, last = period
    if first.endswith("-01") and len(first) == 10 and last == _month_end(first[:4], first[5:7]):
        return first[:7], last
    name = last if first in ("", last) else f"{first} to {last}"
    if re.match(r"\d{4}-\d\d-\d\d", last):
        return name, last[:10]
    if found := re.fullmatch(r"(\d{4})([-Q])(\d+)", last):
        return name, _month_end(found[1], int(found[3]) * (3 if found[2] == "Q" else 1))
    return None


def _month_end(year: str, month: str | int) -> str:
    return f"{year}-{int(month):02}-{calendar.monthrange(int(year), int(month))[1]}"


def _charts(trend: list[Point], record: Record) -> list[Chart]:
    measured = [(point, point.rmse) for point in trend if point.rmse is not None]
    if len(measured) < 2:
        return []
    # A month is drawn at its start, where the axis names it.
    dates = [f"{p.period}-01" if p.period == p.day[:7] else p.day for p, _ in measured]
    days = [(date.fromisoformat(day) - date(1970, 1, 1)).days for day in dates]
    dated = len(set(days)) == len(days)
    x = days if dated else list(range(1, len(days) + 1))
    errors = [rmse for _, rmse in measured]
    plot = Plot("" if dated else "Audit", "RMSE", "date" if dated else "number")
    plot.line(x, errors, "data").add("points", "data", x, errors).add("line", "reference", x[0], 0)
    failed = [i for i, (point, _) in enumerate(measured) if point.outcome != "passed"]
    plot.add(
        "points", "flagged", [x[i] for i in failed], [errors[i] for i in failed], name="No pass"
    )
    if trained := record.model.metrics.get("training_rmse"):
        plot.level(trained, name="In training")
    shows = f"It went from {number(errors[0])} to {number(errors[-1])}."
    return [plot.chart("Error over time", "A level line.", shows, wide=True)]


def _open(points: list[Point]) -> Iterator[Open]:
    """Only a pass closes a finding; an audit in which the rule did not run changes nothing."""
    now = points[-1]
    for rule in (rule for rule, status in now.statuses.items() if status.flagged):
        flagged = []
        for point in reversed(points):
            status = point.statuses.get(rule, Status.SKIP)
            if status is Status.PASS:
                break
            flagged += [point] * status.flagged
        days = (date.fromisoformat(now.day) - date.fromisoformat(flagged[-1].day)).days
        yield Open(rule, flagged[-1].period, len(flagged), days)
