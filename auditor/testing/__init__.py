"""For test suites: an assertion about a model, and the contract that every rule must keep."""

from typing import Any

from auditor.audit import Audit
from auditor.pipeline import run
from auditor.results import Status
from auditor.testing.contract import SCENARIOS, check_rule

__all__ = ["SCENARIOS", "assert_passes", "check_rule"]


def assert_passes(audit: Any, **options: Any) -> Audit:
    """Fail with the findings unless the gate passes.

    `audit` is a result of `check` or `run`, or else a config, which is run with `options`.
    """
    __tracebackhide__ = True
    if isinstance(audit, Audit) and options:
        raise TypeError("Options go with a config; this audit has already run.")
    result = audit if isinstance(audit, Audit) else run(audit, **options)
    if result.passed:
        return result
    record = result.record
    lines = [f"{record.name}: {record.decision}"]
    lines += [
        f"  {finding.status.upper()} {finding.rule}: {finding.message}"
        for finding in record.findings
        if finding.status is not Status.PASS
        and (finding.status is not Status.SKIP or finding.rule in record.config["gate"]["require"])
    ]
    lines += [f"  {use.message}" for use in record.waivers]
    lines += [f"  Fix: {record.prescription.message}"] if record.prescription else []
    raise AssertionError("\n".join(lines))
