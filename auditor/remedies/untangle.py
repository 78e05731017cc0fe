"""Remedies for collinearity: drop, combine, centre or shrink."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from auditor.model.design import Term
from auditor.model.formula import Formula, factor_name
from auditor.remedies.base import Proposal, Proposer, expression, with_formula
from auditor.results import Finding
from auditor.rules import Context
from auditor.rules.collinearity import Tangle, centred_tangle, varying_columns
from auditor.text import listed, number

MOST_DROPPED = 25
REAL = 10.8  # an F statistic with a p-value of 0.001

_SHRINKERS = {
    "ridge": ("Shrink the coefficients with ridge", 7),
    "lasso": ("Select and shrink with the lasso", 8),
    "pcr": ("Regress on principal components", 9),
    "pls": ("Use partial least squares", 9),
}


class Untangle(Proposer):
    rules = ("multicollinearity",)

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal | None]:
        design, geometry = context.model.design, context.model.geometry
        formula, limit = design.formula, finding.clues
        if len(geometry.aliased):
            involved = [
                term for name in finding.columns for term in design.terms if term.name == name
            ]
            redundant = [t for t in involved if np.isin(np.r_[t.span], geometry.aliased).all()]
            # When the redundant term is protected, one of its parts can go instead.
            for terms in [redundant, *([term] for term in involved[len(redundant) :][:3])]:
                if terms:
                    title = f"Drop {listed(term.name for term in terms)}"
                    cost = 1 if terms is redundant else 3
                    yield Proposal(
                        title, with_formula(_without(formula, terms)), cost, repairs=cost == 1
                    )
            return
        yield (dropping := eliminated(limit, False, context))
        if dropping is None and context.purpose == "inference":
            yield Proposal("Keep terms that each have a clear effect, and waive the finding", {}, 0)
            return
        yield eliminated(limit, True, context)
        numeric = {each.name: each.factor for each in context.predictors if each.factor}
        for a, b, r in finding.metrics["correlated_pairs"][:1]:
            if a in numeric and b in numeric:
                index = expression(
                    f"I(scale({numeric[a].text}) {'+-'[r < 0]} scale({numeric[b].text}))"
                )
                changed = formula.without(numeric[b]).swapped(numeric[a], index)
                yield Proposal(f"Combine {a} and {b} into one index", with_formula(changed), 4)
        crossed = [t for t in design.terms if len(t.factors) > 1 and t.name in finding.columns]
        if factors := {
            f: None for t in crossed for f in t.factors if numeric.get(factor_name(f)) == f
        }:
            for factor in factors:
                formula = formula.swapped(factor, expression(f"center({factor.text})"))
            yield Proposal(f"Centre {listed(map(factor_name, factors))}", with_formula(formula), 1)


class Shrink(Proposer):
    rules = ("multicollinearity", "generalization")

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal]:
        model = context.config.model
        plain = model.estimator.type == "ols" and model.covariance.type == "classical"
        # Shrunken coefficients have no standard errors to draw an inference from.
        if (
            plain
            and context.model.family.linear
            and context.purpose != "inference"
            and context.model.design.width > 2
        ):
            for name, (title, cost) in _SHRINKERS.items():
                yield Proposal(title, {"model": {"estimator": name}}, cost)


def eliminated(limit: float, weakest_first: bool, context: Context) -> Proposal | None:
    """Drop terms one at a time until no VIF reaches the limit.

    Each step takes the highest VIF or, as recursive feature elimination does, the tangled term
    that adds least to the fit.
    """
    design, kept = context.model.design, set(context.config.remedies.keep)
    tangle = centred_tangle(context, varying_columns(context.model.geometry))
    formula, steps = design.formula, []
    dropped: list[str] = []
    biasing: list[str] = []
    while len(dropped) < MOST_DROPPED:
        terms = [t for t in design.terms if t.factors in formula.terms and len(tangle.places(t))]
        vifs = {term: np.exp(np.divide(*tangle.inflation(term))) for term in terms}
        free = [
            t
            for t in terms
            if vifs[t] >= limit and not kept & {t.name, *t.columns} and _outermost(t, terms)
        ]
        # Without a term that has an effect of its own, its partners' coefficients are biased.
        real = {
            t for t in free if _usefulness(tangle, context, t) > REAL * context.model.dispersion
        }
        free = [t for t in free if t not in real or context.purpose != "inference"]
        if not free or len(terms) < 2:
            break
        if weakest_first:
            term = min(free, key=partial(_usefulness, tangle, context))
        else:
            term = max(free, key=lambda each: round(float(np.log(vifs[each])), 6))
        steps.append(f"Drop {term.name}, whose VIF is {number(vifs[term])}.")
        biasing += [term.name] * (term in real)
        formula, dropped = _without(formula, [term]), [*dropped, term.name]
        tangle = tangle.without(term)
    if not dropped:
        return None
    steps.append(f"The largest VIF left is {number(max(vifs.values()))}.")
    title = f"Drop {listed(dropped)}" + " (least useful first)" * (
        weakest_first and len(dropped) > 1
    )
    tune = partial(eliminated, limit, weakest_first)
    caveat = (
        f"The terms that remain take on the real effect of {listed(biasing)}, so their "
        "coefficients change meaning."
    )
    cost = 2 + weakest_first / 2
    return Proposal(
        title, with_formula(formula), cost, steps, not weakest_first, tune, caveat * bool(biasing)
    )


def _outermost(term: Term, terms: list[Term]) -> bool:
    """No interaction or power rests on it."""
    inside = {
        node for other in terms if other is not term for f in other.factors for node in f.walk()
    }
    if len(term.factors) == 1:
        return term.factors[0] not in inside
    return not any(set(term.factors) < set(other.factors) for other in terms)


def _usefulness(tangle: Tangle, context: Context, term: Term) -> float:
    """The sum of squares, for each of its columns, that the fit would lose without the term."""
    sample = context.sample
    x = sample.weighted_x[:, tangle.columns]
    x = x - x.mean(axis=0)
    working = sample.weighted_x @ context.model.beta + sample.errors
    effects = tangle.inverse.T @ (working @ x / np.linalg.norm(x, axis=0))
    own = np.linalg.qr(tangle.inverse[tangle.places(term)].T)[0]
    return float(np.mean((own.T @ effects) ** 2))


def _without(formula: Formula, terms: list[Term]) -> Formula:
    gone = [set(term.factors) for term in terms]
    left = tuple(term for term in formula.terms if not any(each <= set(term) for each in gone))
    return Formula(formula.response, left, formula.intercept)
