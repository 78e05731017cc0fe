"""Which finding comes first, and which only follow from it.

One fault trips several rules. A finding follows from another when repairing the other clears it.
When each repair clears the other, the rules' order decides.
"""

from collections.abc import Callable, Mapping

from auditor.results import Finding, Status

# Given a rule, the statuses of all rules after each way of repairing its fault.
Repairs = Callable[[str], list[Mapping[str, Status]]]


def trace(findings: Mapping[str, Finding], repairs: Repairs) -> dict[str, str]:
    """For each finding that follows from another, the one that it follows from."""
    flagged = [name for name, finding in findings.items() if finding.status.flagged]
    flagged.sort(key=lambda name: -findings[name].status.severity)
    known: dict[str, set[str]] = {}

    def cleared_by(name: str) -> set[str]:
        if name not in known:
            known[name] = _cleared(name, findings, repairs(name))
        return known[name]

    follows: dict[str, str] = {}
    for name in flagged if len(flagged) > 1 else ():
        if name in follows:
            continue
        rivals = [r for r in flagged if r != name and r not in follows]
        own = cleared_by(name) if rivals else set()
        deeper = (r for r in rivals if r not in own and findings[r].status is findings[name].status)
        root = next((r for r in deeper if name in cleared_by(r)), None)
        if root is None and _is_a_tail(name, findings, own) and "normality" not in follows:
            root = "normality"
        if root is None:
            follows |= {
                other: name for other in rivals if other in own and other not in follows.values()
            }
        else:
            follows = {k: root if v == name else v for k, v in follows.items()} | {name: root}
    return follows


def _cleared(
    name: str, findings: Mapping[str, Finding], after: list[Mapping[str, Status]]
) -> set[str]:
    """The findings, none worse than this one, that its most telling repair makes milder."""
    best: set[str] = set()
    for statuses in after:
        milder = {
            other
            for other, finding in findings.items()
            if finding.status.flagged and finding.status.severity <= findings[name].status.severity
            if Status.PASS.severity
            <= statuses.get(other, Status.SKIP).severity
            < finding.status.severity
        }
        if name in milder and len(milder) > len(best):
            best = milder
    return best - {name}


def _is_a_tail(name: str, findings: Mapping[str, Finding], cleared: set[str]) -> bool:
    """Rows that pull only a little are the tail of a non-normal distribution, not its cause."""
    if name != "influence" or "normality" not in findings:
        return False
    influence, normality = findings[name], findings["normality"]
    many = influence.metrics.get("stray_rows", 0) > 2
    mild = influence.status is Status.WARN and normality.status.flagged
    return mild and (many or "normality" not in cleared)


def first_cause(findings: Mapping[str, Finding]) -> str | None:
    """The rule to act on first: among the failures, unwaived first, or else the warnings."""
    flagged = [finding for finding in findings.values() if finding.status.flagged]
    flagged.sort(key=lambda f: (-f.status.severity, bool(f.waiver), bool(f.follows_from)))
    return flagged[0].rule if flagged else None
