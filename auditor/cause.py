"""Which finding comes first, and which only follow from it.

One fault trips several rules. A finding follows from another when repairing the other clears it.
When each repair clears the other, the rules' order decides.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache

from auditor.results import Finding, Status

EASED, CLEARED = 1, 2
# These read the data and the formula, not the residuals, so only bad rows can mislead them.
SELF_EVIDENT = ("data_quality", "specification", "separation", "multicollinearity")

# Given a rule, the statuses of all rules after each way of repairing its fault.
Repairs = Callable[[str], list[Mapping[str, Status]]]


def trace(findings: Mapping[str, Finding], repairs: Repairs) -> dict[str, str]:
    """For each finding that follows from another, the one that it follows from."""
    flagged = [name for name, finding in findings.items() if finding.status.flagged]
    flagged.sort(key=lambda name: -findings[name].status.severity)
    relief = cache(lambda name: _relief(name, findings, repairs(name)))
    follows: dict[str, str] = {}
    for name in flagged:
        rivals = [other for other in flagged if other != name and other not in follows]
        if name in follows or not rivals:
            continue
        own = relief(name)
        deeper = [
            other
            for other in rivals
            if findings[other].status is findings[name].status and own[other] < CLEARED
            if not (own[other] and _is_gross(findings[name]))
            if relief(other)[name] > own[other]
        ]
        if "normality" in rivals and _is_a_tail(name, findings, own):
            deeper.append("normality")
        if deeper:
            follows = {k: deeper[0] if v == name else v for k, v in follows.items()}
            follows[name] = deeper[0]
        else:
            follows |= {r: name for r in rivals if own[r] and r not in follows.values()}
    return follows


def _relief(
    name: str, findings: Mapping[str, Finding], after: list[Mapping[str, Status]]
) -> Counter[str]:
    """What this finding's most telling repair does for each finding that is no worse than it."""
    best: Counter[str] = Counter()
    for statuses in after:
        relief = Counter[str]()
        for other, finding in findings.items():
            if other in SELF_EVIDENT and name not in (other, "influence"):
                continue
            status = statuses.get(other, Status.SKIP)
            if (
                Status.PASS.severity
                <= status.severity
                < finding.status.severity
                <= findings[name].status.severity
            ):
                relief[other] = CLEARED if status is Status.PASS else EASED
        if relief[name] and relief.total() > best.total():
            best = relief
    return best


def _is_gross(finding: Finding) -> bool:
    """A row or two that make nearly all of the error are a slip, even if a log would hide them."""
    metrics = finding.metrics
    return metrics.get("stray_rows", 0) <= 3 and metrics.get("error_inflation", 0) > 8


def _is_a_tail(name: str, findings: Mapping[str, Finding], relief: Counter[str]) -> bool:
    """Rows that pull only a little are the tail of a non-normal distribution, not its cause."""
    mild = name == "influence" and findings[name].status is Status.WARN
    return mild and (findings[name].metrics.get("stray_rows", 0) > 2 or not relief["normality"])


def first_cause(findings: Mapping[str, Finding]) -> str | None:
    """The rule to act on first: among the failures, unwaived first, or else the warnings."""
    flagged = [finding for finding in findings.values() if finding.status.flagged]
    flagged.sort(key=lambda f: (-f.status.severity, bool(f.waiver), bool(f.follows_from)))
    return flagged[0].rule if flagged else None
