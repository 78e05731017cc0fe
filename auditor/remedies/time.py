"""Remedies for series: correlated errors, spurious fits and breaks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditor.model.expression import Expression, quoted
from auditor.model.formula import Formula, factor_name
from auditor.model.functions import STATEFUL
from auditor.model.inference import usual_lags
from auditor.remedies.base import Proposal, Proposer, expression, with_formula
from auditor.results import Finding
from auditor.rules import Context
from auditor.rules.autocorrelation import Correlogram
from auditor.stats.algebra import added_directions, standardized
from auditor.text import count

_FILE_ORDER = (
    "HAC errors rest on the order of the file here; if that order means nothing, turn "
    "rules.autocorrelation off instead."
)
_CALENDAR = {
    ("month", 12): "month",
    ("quarter", 4): "quarter",
    ("day", 7): "weekday",
    ("hour", 24): "hour",
}


class Dynamics(Proposer):
    rules = ("autocorrelation", "stationarity")

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal | None]:
        clock, model, formula = context.clock, context.config.model, context.model.design.formula
        lag, wandering = finding.metrics.get("lag", 1), finding.rule == "stationarity"
        if clock is None:
            yield Proposal("Set data.time, so that the true order is tested", {}, 0)
        elif not clock.repeated and context.model.family.linear:
            if model.estimator.type == "ols" and lag == 1:
                change = {"model": {"estimator": "gls_ar1"}}
                yield Proposal(
                    "Fit AR(1) errors by GLS", change, 5 if wandering else 2, repairs=not wandering
                )
            if not any(node.op in STATEFUL for node in formula.response.walk()):
                yield _with_lags(formula, lag, context)
                if lag == 1 and (wandering or finding.metrics.get("max_correlation", 0) > 0.7):
                    yield _differenced(formula, context, 1.5 if wandering else 5)
        if clock and not wandering:
            yield _seasonal(formula, finding.clues, context)
        if clock:
            yield _trend(formula, context)
        if not wandering and model.estimator.type in ("ols", "gls_ar1"):
            if context.config.data.group and model.covariance.type != "cluster":
                yield Proposal(
                    "Use cluster standard errors", {"model": {"covariance": "cluster"}}, 4
                )
            lags = max(2 * lag, usual_lags(context.survey.n, clock))
            change = {"model": {"covariance": {"type": "hac", "lags": lags}}}  # type: ignore[dict-item]
            title = f"Use HAC standard errors with {count(lags, 'lag')}"
            yield Proposal(title, change, 5, caveat=_FILE_ORDER * (clock is None))


def _lagable(formula: Formula, context: Context) -> list[Expression]:
    """The numeric main effects that are neither lags already nor functions of time itself."""
    return [
        each.factor
        for each in context.predictors
        if each.factor and (each.factor,) in formula.terms and not each.factor.reach
        if not any(node.op in STATEFUL for node in each.factor.walk())
        if context.config.data.time not in each.factor.columns
    ]


def _with_lags(formula: Formula, lag: int, context: Context) -> Proposal:
    """The autoregressive distributed lag form, of which AR errors are a special case."""
    suffix = f", {lag}" if lag > 1 else ""
    series = [formula.response, *_lagable(formula, context)]
    terms = [(expression(f"lag({node.text}{suffix})"),) for node in series]
    title = f"Add the response and the predictors from {count(lag, 'period')} earlier"
    return Proposal(title, with_formula(formula.plus(*terms)), 5.5)


def _differenced(formula: Formula, context: Context, cost: float) -> Proposal | None:
    if formula.response.reach:
        return None
    changed = replace(formula, response=expression(f"diff({formula.response.text})"))
    for factor in _lagable(formula, context):
        changed = changed.swapped(factor, expression(f"diff({factor.text})"))
    return Proposal(
        "Model the changes from one period to the next",
        with_formula(changed),
        cost,
        repairs=cost < 2,
    )


def _seasonal(formula: Formula, found: Correlogram, context: Context) -> Proposal | None:
    clock, time = context.clock, quoted(context.config.data.time or "")
    assert clock is not None
    # A smooth wave correlates most at lag one, and shows its period only after a trough.
    after = np.where(np.minimum.accumulate(found.tapered) < -0.2, found.tapered, 0)
    peaks = (after > 0.8 * after.max()) & (after >= np.r_[after[1:], 0])
    lag = int(peaks.argmax()) + 1 if after.max() > 0.2 else found.lag
    if part := _CALENDAR.get((clock.unit, clock.season or 0)) if clock.dated else None:
        season = f"C({part}({time}))"
    elif lag > 1 and clock.regular and not clock.dated and clock.unit == "step of 1":
        season = f"C({time} % {lag})"
    else:
        return None
    changed = formula.plus((expression(season),))
    return Proposal(f"Add the season, {season}", with_formula(changed), 1.8, repairs=lag > 1)


def _trend(formula: Formula, context: Context) -> Proposal | None:
    """Only where a straight line in time is most of what the errors remember."""
    time, times = context.config.data.time or "", context.sample.frame.times
    if times is None or time in formula.predictors:
        return None
    line = added_directions(context.basis, context.as_design(standardized(times)[:, None]))
    left = context.residuals - line @ (line.T @ context.residuals)
    if context.serial_correlation(left) > 0.5 * context.serial_correlation(context.residuals):
        return None
    changed = formula.plus((expression(quoted(time)),))
    return Proposal(f"Add a trend in {time}", with_formula(changed), 1, repairs=True)


class Break(Proposer):
    rules = ("stability",)

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal | None]:
        clock, formula = context.clock, context.model.design.formula
        assert clock is not None
        yield _trend(formula, context)
        date = finding.metrics["break_time"]
        after = expression(
            f"I({quoted(context.config.data.time or '')} >= {repr(date) if clock.dated else date})"
        )
        stepped = formula.plus((after,))
        moved = [t for t in formula.terms if len(t) == 1 and factor_name(t[0]) in finding.columns]
        yield Proposal(f"Add a step at {date}", with_formula(stepped), 3.5, repairs=not moved)
        if moved:
            changed = stepped.plus(*((*term, after) for term in moved))
            yield Proposal(
                f"Let the effects change at {date}", with_formula(changed), 4.5, repairs=True
            )
