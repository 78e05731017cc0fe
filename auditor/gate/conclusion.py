"""The gate's last word on a record: waivers, rows left out, the policy and the baseline."""

from dataclasses import replace

from auditor.compare import compare
from auditor.config.gate import Gate
from auditor.config.validation import validated
from auditor.gate.decision import decide
from auditor.gate.waivers import review, waived
from auditor.results import Comparison, Imposed, Record

# These say that the model went unwatched, which is no better for having happened before.
NOT_JUDGED = {"freshness", "outcomes"}


def concluded(
    record: Record,
    policy: Imposed | None = None,
    baseline: Record | None = None,
    only_worse: bool = False,
) -> Record:
    gate = validated(Gate, record.config.get("gate", {}), "gate")
    record = replace(
        record,
        findings=waived(record.findings, gate),
        waivers=review(record.findings, gate),
        policy=policy,
    )
    known: set[str] = set()
    if baseline:
        record.baseline = compare(baseline, record, "the baseline")
        known = inherited(baseline, record, record.baseline) if only_worse else set()
    if not record.decided:
        return record
    share = left_out_share(record)
    decision = decide(record.findings, gate, share, known)
    return replace(
        record, passed=decision.passed, decision=decision.sentence, blocking=list(decision.blocking)
    )


def inherited(old: Record, new: Record, comparison: Comparison) -> set[str]:
    """Flagged before and no worse now. What rests or rested on a waiver goes on needing one."""
    flagged = {f.rule for f in old.findings if f.status.flagged}
    no_worse = {c.subject for c in comparison.verdicts if c.direction in ("same", "better")}
    return (flagged & no_worse) - {use.rule for use in (*old.waivers, *new.waivers)} - NOT_JUDGED


def left_out_share(record: Record) -> float:
    """Of the rows that the model's own config or data keeps from the rules."""
    data, pinned = record.data, record.policy.pinned if record.policy else []
    given = record.config["model"] | record.config["data"]
    fitted_here = not any(map(given.get, ("frozen", "coefficients", "predictions", "training")))
    # A lag costs every series its first rows, and a scheduled audit is about one period.
    not_chosen = {"lag"} | (set() if fitted_here else {"period"})
    by_policy = {"data.holdout": "holdout", "data.filter": "filter", "data.window": "period"}
    not_chosen |= {kind for key, kind in by_policy.items() if key in pinned}
    apart = sum(item.count for item in data.left_out if item.kind in not_chosen)
    lost = sum(item.count for item in data.left_out) - apart
    return lost / max(data.rows_read - apart, lost, 1)
