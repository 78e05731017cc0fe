"""From findings to the decision."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.config.gate import Gate
from auditor.results import Finding, Status
from auditor.text import listed


@dataclass(frozen=True)
class Decision:
    passed: bool
    decided: bool
    sentence: str


def blocks(finding: Finding, gate: Gate) -> bool:
    return finding.status.severity >= Status(gate.fail_on).severity


def decide(findings: Sequence[Finding], gate: Gate) -> Decision:
    ran = {finding.rule for finding in findings if finding.status is not Status.SKIP}
    if broken := [finding.rule for finding in findings if finding.status is Status.ERROR]:
        return Decision(False, False, f"No decision: {listed(broken)} broke.")
    if absent := [name for name in gate.require if name not in ran]:
        return Decision(False, False, f"No decision: {listed(absent)} is required but did not run.")
    if not ran:
        return Decision(False, False, "No decision: no rule ran.")
    if blocking := [finding.rule for finding in findings if blocks(finding, gate)]:
        return Decision(False, True, f"The model fails the audit on {listed(blocking)}.")
    warned = [finding.rule for finding in findings if finding.status.flagged]
    caveat = f", with warnings on {listed(warned)}" if warned else ""
    return Decision(True, True, f"The model passes the audit{caveat}.")
