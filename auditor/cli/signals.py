"""What a scheduler's monitoring reads: a JSON Lines log and a Prometheus text file."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from auditor.cli.job import Job
from auditor.errors import ReportError
from auditor.files import write_whole
from auditor.results import Status
from auditor.text import inert_json

DAY = 86_400
HELP = {
    "exit_status": "0 the gate passed, 1 it failed, 2 no decision.",
    "last_run_timestamp_seconds": "When the audit last ended.",
    "duration_seconds": "How long it took.",
    "rows_used": "Rows that were judged.",
    "rmse": "Root mean squared error, on the response's own scale.",
    "rule_status": "0 pass, 1 warn, 2 fail, 3 error. A rule that did not run is absent.",
    "rule_blocking": "1 if the rule's finding fails the gate.",
    "waiver_expiry_timestamp_seconds": "When the last waiver that holds for the rule ends.",
}


def log(path: Path, job: Job) -> None:
    """Append a line for each finding, then one for the audit, in a single write."""
    record = job.record
    now = datetime.now(UTC).isoformat(timespec="seconds")
    common = {"time": now, "model": job.title, "config": job.source}
    events = [
        {
            "event": "finding",
            "rule": finding.rule,
            "status": finding.status,
            "blocks": bool(record and finding.rule in record.blocking),
            "waived": finding.waiver is not None,
            "message": finding.message,
        }
        for finding in (record.findings if record else [])
    ]
    events.append(
        {
            "event": "audit",
            "exit_status": job.exit_status,
            "cause": record and record.cause,
            "message": job.decision,
            "seconds": round(job.seconds, 3),
            "files": [str(file) for file in job.written],
        }
    )
    lines = "".join(inert_json(common | event) + "\n" for event in events)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(lines.encode())
    except OSError as error:
        raise ReportError(f"Cannot write the log {path}: {error.strerror}.") from error


def write_metrics(path: Path, jobs: Sequence[Job]) -> None:
    samples: dict[str, list[str]] = {name: [] for name in HELP}
    for job in jobs:
        for name, rule, value in _samples(job):
            labels = {"model": job.title, "config": job.source} | ({"rule": rule} if rule else {})
            written = ",".join(f'{key}="{_escaped(text)}"' for key, text in labels.items())
            samples[name].append(f"auditor_{name}{{{written}}} {float(value)!r}")
    lines = [
        line
        for name, own in samples.items()
        for line in (f"# HELP auditor_{name} {HELP[name]}", f"# TYPE auditor_{name} gauge", *own)
    ]
    write_whole(path, ("\n".join(lines) + "\n").encode(errors="replace"))


def _samples(job: Job) -> Iterator[tuple[str, str, float]]:
    yield "exit_status", "", job.exit_status
    yield "last_run_timestamp_seconds", "", round(time.time())
    yield "duration_seconds", "", round(job.seconds, 3)
    if (record := job.record) is None:
        return
    yield "rows_used", "", record.data.rows_used
    if (rmse := record.model.metrics.get("rmse")) is not None:
        yield "rmse", "", rmse
    for finding in record.findings:
        if finding.status is not Status.SKIP:
            yield "rule_status", finding.rule, finding.status.severity - Status.PASS.severity
            yield "rule_blocking", finding.rule, finding.rule in record.blocking
        if ends := [
            use.expires for use in record.waivers if use.holds and use.rule == finding.rule
        ]:
            last_day = datetime.fromisoformat(max(ends)).replace(tzinfo=UTC)
            yield "waiver_expiry_timestamp_seconds", finding.rule, last_day.timestamp() + DAY


def _escaped(label: str) -> str:
    return label.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
