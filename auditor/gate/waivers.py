"""Whether each waiver holds today, and if not, why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime

from auditor.config.gate import Gate, Waiver
from auditor.measures import badness, numbers_in
from auditor.results import Finding, Status, WaiverUse, plain
from auditor.text import count, listed, nearest, number

NOTICE_DAYS = 30


def today() -> date:
    """The real day: neither --as-of nor SOURCE_DATE_EPOCH revives a waiver."""
    return datetime.now(UTC).date()


def waived(findings: Sequence[Finding], gate: Gate) -> list[Finding]:
    """The findings, each with the waiver that holds for it, or with none."""
    holding = {use.rule: plain(use) for use in review(findings, gate) if use.holds}
    return [replace(finding, waiver=holding.get(finding.rule)) for finding in findings]


def review(findings: Sequence[Finding], gate: Gate) -> list[WaiverUse]:
    by_rule = {finding.rule: finding for finding in findings}
    uses: list[WaiverUse] = []
    for waiver in gate.waivers:
        state, words = _state(waiver, by_rule.get(waiver.rule), gate)
        use = WaiverUse(
            **waiver.model_dump(mode="json"),
            state=state,  # type: ignore[arg-type]
            message=f"The waiver of {waiver.rule} {words}. Owner: {waiver.owner.rstrip('.')}. "
            f"Reason: {waiver.reason.rstrip('.')}.",
        )
        # A config may extend the very policy that is imposed on it.
        uses += [use] * (use not in uses)
    return uses


def _state(waiver: Waiver, finding: Finding | None, gate: Gate) -> tuple[str, str]:
    left = (waiver.expires - today()).days
    if finding is None or finding.status is Status.SKIP:
        return "unneeded", "has no effect, since the rule did not run"
    if finding.status is Status.ERROR:
        return "refused", "does not cover a rule that broke"
    if finding.status.severity < Status(gate.fail_on).severity:
        does = "only warns" if finding.status.flagged else "passes"
        return "unneeded", f"is no longer needed, since the rule {does}; remove it"
    if lapsed := lapse(waiver, gate):
        return lapsed
    if beyond := list(_excesses(waiver, finding)):
        return "exceeded", f"is exceeded: {'; '.join(beyond)}"
    bounds = listed(f"{name} {_allowed(bound)}" for name, bound in waiver.up_to.items())
    terms = f"holds until {waiver.expires}" + f" for {bounds}" * bool(bounds)
    if left <= NOTICE_DAYS:
        return (
            "expiring",
            f"{terms}, so it expires {'in ' + count(left, 'day') if left else 'today'}",
        )
    return "holds", terms


def lapse(waiver: Waiver, gate: Gate) -> tuple[str, str] | None:
    """Why the waiver cannot hold, whatever the finding."""
    left = (waiver.expires - today()).days
    if gate.waivable is not None and waiver.rule not in gate.waivable:
        return "refused", f"is refused: gate.waivable allows {listed(gate.waivable, 20) or 'none'}"
    if left < 0:
        return "expired", f"expired on {waiver.expires}"
    if gate.max_waiver_days is not None and left > gate.max_waiver_days:
        return "refused", (
            f"is refused: it runs for another {count(left, 'day')}, and gate.max_waiver_days "
            f"allows {gate.max_waiver_days}"
        )
    return None


def _excesses(waiver: Waiver, finding: Finding) -> Iterator[str]:
    values = numbers_in(finding.metrics)
    for name, bound in waiver.up_to.items():
        if name not in values:
            yield f"the finding has no metric '{name}' to bound. {nearest(name, values)}".rstrip(
                ". "
            )
        elif (value := values[name]) is None:
            yield f"{name} is infinite or undefined, and it allows {_allowed(bound)}"
        elif not (
            bound[0] <= value <= bound[1]
            if isinstance(bound, tuple)
            else badness(name, value) <= badness(name, bound)
        ):
            yield f"{name} is {number(value, 4)}, and it allows {_allowed(bound)}"


def _allowed(bound: float | tuple[float, float]) -> str:
    return f"from {bound[0]:g} to {bound[1]:g}" if isinstance(bound, tuple) else f"up to {bound:g}"
