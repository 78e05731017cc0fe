"""Changes to the response: a transform, or a family that suits it better."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import boxcox

from auditor.arrays import Floats
from auditor.model.families import FAMILIES
from auditor.remedies.base import Proposal, Proposer, expression, with_formula
from auditor.results import Finding
from auditor.rules import Context
from auditor.stats.algebra import standardized
from auditor.text import listed

FEW_VALUES = 11
POWERS = np.arange(-2, 2.01, 0.25)
_FAMILY_NAMES = {name: kind.title for name, kind in FAMILIES.items()} | {
    "negative_binomial": "negative binomial",
    "quasipoisson": "quasi-Poisson",
}


def _least(context: Context) -> float:
    """The response's least value over all rows; minus infinity if it is not a plain column."""
    response = context.model.design.formula.response
    extent = context.survey.extents.get(response.value) if response.op == "column" else None
    return extent.low if extent else -np.inf


def _transformed(context: Context, template: str, cost: float, repairs: bool = False) -> Proposal:
    formula = context.model.design.formula
    response = expression(template.format(formula.response.text))
    change = with_formula(replace(formula, response=response))
    return Proposal(f"Use {response.text}", change, cost, repairs=repairs)


def best_power(context: Context) -> float:
    """Box and Cox's maximum likelihood power, to the nearest quarter."""
    y = context.sample.y + (_least(context) == 0)
    scaled = context.as_design(boxcox((y / np.exp(np.log(y).mean()))[:, None], POWERS))
    left = scaled - context.basis @ (context.basis.T @ scaled)
    return float(POWERS[np.argmin((left**2).sum(axis=0))])


def box_cox(context: Context) -> Proposal | None:
    power, argument = best_power(context), "{} + 1" if _least(context) == 0 else "{}"
    found = _transformed(context, f"boxcox({argument}, {power:g})", 3.5, repairs=True)
    return replace(found, tune=box_cox)


def _log_log(context: Context) -> Proposal | None:
    """Elasticities: logs of the response and of each predictor that is a widely varying amount."""
    formula, extents = context.model.design.formula, context.survey.extents
    logged = standardized(np.log(context.sample.y))

    def closeness(values: Floats) -> float:
        return abs(float(np.mean(standardized(values) * logged)))

    amounts = [
        each.factor
        for each in context.predictors
        if each.factor and each.factor.op == "column" and each.distinct > FEW_VALUES
        if 0 < 3 * extents[each.name].low < extents[each.name].high
        if (each.z**3).mean() > 0.5
        or closeness(np.log(each.values)) > max(closeness(each.values), 0.7)
    ]
    logs = [expression(f"log({node.text})") for node in (formula.response, *amounts)]
    for amount, log in zip(amounts, logs[1:], strict=True):
        formula = formula.swapped(amount, log)
    change = with_formula(replace(formula, response=logs[0]))
    return Proposal(f"Use {listed(log.text for log in logs)}", change, 2) if amounts else None


class TransformResponse(Proposer):
    rules = ("linearity", "homoscedasticity", "normality")

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal | None]:
        model, least = context.model, _least(context)
        if not model.family.linear or least < 0 or model.design.variables.offset:
            return
        if len(np.unique(context.sample.y)) <= FEW_VALUES and least > 0:
            return  # no transform turns a rating scale into a measurement
        power = best_power(context)
        if power < 0.75:
            yield _transformed(context, "log({})" if least else "log1p({})", 1, abs(power) < 0.3)
        if least and (both := _log_log(context)):
            yield both
        if 0 < power < 1:
            yield _transformed(context, "sqrt({})", 2, power == 0.5)
        if abs(power) > 0.3 and power not in (0.5, 1) and abs(power - 1) > 0.3:
            yield box_cox(context)


class ChangeFamily(Proposer):
    rules = ("homoscedasticity", "normality", "specification", "excess_zeros")

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal]:
        family, y, least = context.model.family, context.sample.y, _least(context)
        kind = finding.metrics.get("response_kind")
        if context.config.model.estimator.type != "ols" or family.probabilities:
            return
        if kind == "scores":
            name, middle = context.model.design.formula.response.text, np.median(y)
            yield Proposal(f"Read the fit as a ranking, or use an ordinal model of {name}", {}, 0)
            yield Proposal(
                f"If the decision is a cut-off, model I({name} > {middle:g}) as binomial", {}, 0
            )
        if finding.rule == "specification" and kind not in ("binary", "count"):
            return
        whole = least >= 0 and bool((y == np.round(y)).all())
        costs: dict[str, float] = {}
        if len(values := np.unique(y)) == 2 and least > -np.inf:
            change = {"family": "binomial"} | (
                {} if {*values} == {0, 1} else {"event": f"{values[1]:g}"}
            )
            yield Proposal("Use the binomial family", {"model": change}, 1.5, repairs=True)
        elif whole and (family.counts or (least <= 5 and y.var() > y.mean() / 2)):
            costs = (
                {"poisson": 2, "negative_binomial": 2.5}
                if not family.counts
                else {"negative_binomial": 1.5, "quasipoisson": 3}
            )
        elif least >= 0 and y.std() > 0.2 * y.mean():
            costs = {"gamma" if least else "tweedie": 3.5}
        for name, cost in costs.items():
            if name != family.name:
                stale = context.config.model.model_dump(
                    include={"link", "alpha", "power"}, exclude_none=True
                )
                change = {"family": name} | dict.fromkeys(stale)  # type: ignore[assignment]
                title = f"Use the {_FAMILY_NAMES[name]} family"
                yield Proposal(title, {"model": change}, cost, repairs=name == "negative_binomial")
