"""A rule that makes several small checks reports them as one finding."""

from collections.abc import Iterable

from auditor.results import Finding, Status, worst


def combined(parts: Iterable[Finding | None], all_well: str) -> Finding:
    """The worst part comes first, and only the flagged parts speak."""
    ranked = sorted(filter(None, parts), key=lambda part: -part.status.severity)
    flagged = [part for part in ranked if part.status.flagged]
    return Finding(
        worst(Status.PASS, *(part.status for part in flagged)),
        " ".join(part.message for part in flagged) or all_well,
        {name: value for part in ranked for name, value in part.metrics.items()},
        list(dict.fromkeys(row for part in flagged for row in part.rows))[:10],
        [figure for part in ranked for figure in part.figures],
        list(dict.fromkeys(column for part in flagged for column in part.columns)),
    )
