"""From findings to the decision."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from auditor.config.gate import Gate
from auditor.results import Finding, Status
from auditor.text import listed


@dataclass(frozen=True)
class Decision:
    passed: bool
    decided: bool
    sentence: str
    blocking: tuple[str, ...] = ()


def blocks(finding: Finding, gate: Gate) -> bool:
    """A finding carries a waiver only while that waiver holds."""
    covered = finding.waiver is not None and finding.status.flagged
    return not covered and finding.status.severity >= Status(gate.fail_on).severity


def decide(
    findings: Sequence[Finding],
    gate: Gate,
    left_out_share: float = 0.0,
    known: Collection[str] = (),
) -> Decision:
    """`known` names the findings that a baseline had too, and that therefore do not block."""
    ran = {finding.rule for finding in findings if finding.status is not Status.SKIP}
    if broken := [finding.rule for finding in findings if finding.status is Status.ERROR]:
        return Decision(False, False, f"No decision: {listed(broken)} broke.")
    if absent := [name for name in gate.require if name not in ran]:
        verb = "is" if len(absent) == 1 else "are"
        sentence = f"No decision: {listed(absent)} {verb} required but did not run."
        return Decision(False, False, sentence)
    if not ran:
        return Decision(False, False, "No decision: no rule ran.")
    severe = [finding.rule for finding in findings if blocks(finding, gate)]
    blocking = tuple(rule for rule in severe if rule not in known)
    faults = [f"on {listed(blocking)}"] if blocking else []
    if gate.max_left_out is not None and left_out_share > gate.max_left_out:
        faults.append(
            f"because {100 * left_out_share:.3g}% of the rows are left out, and "
            f"gate.max_left_out allows {100 * gate.max_left_out:.3g}%"
        )
    if faults:
        sentence = f"The model fails the audit {', and '.join(faults)}."
        return Decision(False, True, sentence, blocking)
    flagged = [finding for finding in findings if finding.status.flagged]
    caveats = {
        "a waiver for {}": [f.rule for f in flagged if f.waiver],
        "{} no worse than in the baseline": severe,
        "warnings on {}": [f.rule for f in flagged if not f.waiver and f.rule not in severe],
    }
    said = "; ".join(words.format(listed(rules)) for words, rules in caveats.items() if rules)
    return Decision(True, True, f"The model passes the audit{', with ' * bool(said)}{said}.")
