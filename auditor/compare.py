"""What got better or worse between two audits of the same outcome."""

from collections.abc import Iterator
from typing import Any

from auditor.measures import badness, numbers_in, sizes
from auditor.results import Change, Comparison, Finding, Record, Status
from auditor.text import count, listed, number

# A refit on other rows moves every figure a little; these margins keep that from being news.
SIZE_MARGIN = 1.25
ERROR_MARGIN = 1.02
ERROR_MARGIN_ON_OTHER_ROWS = 1.10
COEFFICIENT_MOVE = 2.0  # in the earlier standard errors


def compare(old: Record, new: Record, against: str) -> Comparison:
    """`against` names the old audit in a sentence."""
    outcomes = [record.model.outcome or record.model.response for record in (old, new)]
    if outcomes[0] != outcomes[1]:
        why = f"that is a model of {outcomes[0]}, and this is a model of {outcomes[1]}"
        return Comparison(against, False, f"This cannot be compared with {against}: {why}.")
    before, after = ({f.rule: f for f in record.findings} for record in (old, new))
    verdicts = [_verdict(rule, before.get(rule), after.get(rule)) for rule in after | before]
    notes = list(_cautions(old, new))
    errors = list(_errors(old, new))
    scales = [(record.model.response, record.model.link) for record in (old, new)]
    if scales[0] != scales[1]:
        notes.append("The coefficients are on different scales, and cannot be compared.")
    coefficients = list(_coefficients(old, new)) if scales[0] == scales[1] else []
    parts = [
        f"{direction} on {listed(subjects)}"
        for direction in ("worse", "better")
        if (subjects := [c.subject for c in verdicts + errors if c.direction == direction])
    ] or ["no better and no worse"]
    if lost := [c.subject for c in verdicts if c.direction == "changed"]:
        parts.append(f"{listed(lost)} no longer checked")
    if moved := sum(change.direction == "changed" for change in coefficients):
        parts.append(f"{count(moved, 'coefficient')} changed")
    summary = f"Against {against}: {'; '.join(parts)}."
    return Comparison(against, True, summary, verdicts, errors, coefficients, notes)


def _verdict(rule: str, old: Finding | None, new: Finding | None) -> Change:
    was, now = (finding.status if finding else Status.SKIP for finding in (old, new))
    rise = max(now.severity, Status.PASS.severity) - max(was.severity, Status.PASS.severity)
    direction: Any = "same"
    if now is Status.SKIP and was is not Status.SKIP:
        direction = "changed"
    elif rise and was is Status.ERROR:  # nothing was known before
        direction = "worse" if now.flagged else "better"
    elif rise:
        direction = "worse" if rise > 0 else "better"
    elif old and new and now.flagged:
        blames_another = old.columns and new.columns and new.columns[0] not in old.columns
        if _grew(old, new) or blames_another or _other_fault(old, new):
            direction = "worse"
        elif _grew(new, old):
            direction = "better"
    return Change(rule, direction, _described(old), _described(new))


def _grew(old: Finding, new: Finding) -> bool:
    before, after = numbers_in(old.metrics), numbers_in(new.metrics)
    return any(
        badness(name, after[name])
        > max(SIZE_MARGIN * (was := badness(name, before[name])), was + least)
        for name, least in sizes(new.rule, new.metrics).items()
        if name in before and name in after
    )


def _other_fault(old: Finding, new: Finding) -> bool:
    """Two rules look for several unrelated faults, and lead with the figure of the worst."""
    labels = [[figure.label for figure in finding.figures[:1]] for finding in (old, new)]
    reversed_bias = (old.metrics.get("bias") or 0) * (new.metrics.get("bias") or 0) < 0
    return reversed_bias or (
        new.rule in ("data_quality", "specification") and labels[0] != labels[1]
    )


def _described(finding: Finding | None) -> str:
    if finding is None or finding.status is Status.SKIP:
        return "not run"
    key = finding.figures[0] if finding.figures else None
    return f"{finding.status}" + (f" ({key.label}: {key.value})" if key else "")


def _same_rows(old: Record, new: Record) -> bool:
    rows = [(r.data.sha256, r.data.rows_used, r.data.period, r.data.left_out) for r in (old, new)]
    holdouts = [r.config.get("data", {}).get("holdout") for r in (old, new)]
    return rows[0] == rows[1] and holdouts[0] == holdouts[1]


def _errors(old: Record, new: Record) -> Iterator[Change]:
    before, after = (
        {name: value for f in record.findings for name, value in f.metrics.items()}
        | record.model.metrics
        for record in (old, new)
    )
    margin = ERROR_MARGIN if _same_rows(old, new) else ERROR_MARGIN_ON_OTHER_ROWS
    labels = {"holdout_rmse": "held-out RMSE", "holdout_mae": "held-out MAE", "rmse": "RMSE"}
    for name, label in labels.items():
        was, now = before.get(name), after.get(name)
        if was is not None and now is not None:
            direction: Any = (
                "worse" if now > margin * was else "better" if was > margin * now else "same"
            )
            yield Change(label, direction, number(was, 4), number(now, 4))


def _coefficients(old: Record, new: Record) -> Iterator[Change]:
    before, after = old.model.coefficients, new.model.coefficients
    for name in after | before:
        was, now = (side[name].estimate if name in side else None for side in (before, after))
        moved = (was is None) != (now is None)
        if was is not None and now is not None:
            se = before[name].se_reported or before[name].se
            moved = abs(now - was) > (COEFFICIENT_MOVE * se if se else 0.1 * abs(was))
        shown = ["absent" if value is None else number(value, 4) for value in (was, now)]
        yield Change(name, "changed" if moved else "same", *shown)


def _cautions(old: Record, new: Record) -> Iterator[str]:
    if not _same_rows(old, new):
        yield "The audits used different rows, so a change may come from the data, not the model."
    before, after = (record.config.get("rules", {}) for record in (old, new))
    if differ := [name for name in after if before.get(name, after[name]) != after[name]]:
        yield f"The options of {listed(differ)} differ, so a verdict may change by that alone."
    if old.model.purpose != new.model.purpose:
        yield f"The purpose changed from {old.model.purpose} to {new.model.purpose}."
    if old.model.coefficients.keys() != new.model.coefficients.keys():
        yield "The terms or levels differ, which also changes what shared coefficients mean."
