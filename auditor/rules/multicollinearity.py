from collections import defaultdict

import numpy as np

from auditor.charts import Chart
from auditor.describe.tangles import multicollinearity_charts
from auditor.model.design import Term
from auditor.model.fitted import Need
from auditor.model.geometry import Geometry
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule, Share, Size, graded, limits, option
from auditor.rules.collinearity import (
    Tangle,
    centred_tangle,
    dependencies,
    structural,
    varying_columns,
)
from auditor.rules.context import Context
from auditor.text import listed, number


class Multicollinearity(Rule):
    """Each term carries information of its own, so its effect can be told from the others'."""

    title = "Separable effects"
    matters = (
        "Tangled terms have unstable coefficients with wide intervals, and their signs can flip "
        "from one sample to the next. Predictions do not suffer while the tangle persists."
    )
    method = (
        "Each term gets Fox and Monette's (1992) generalized variance inflation factor, with the "
        "model's weights. The limits apply to GVIF^(1/df) after centring powers and interactions, "
        "and terms of one predictor are judged together if only they tangle. Belsley's condition "
        "index and variance shares name the tangled terms. Exact dependencies and constant columns "
        "fail. A model used only to predict gets a warning at most."
    )
    advice = "Drop or combine the tangled terms, or shrink the coefficients with ridge or lasso."
    needs = (Need.COVARIANCE,)

    warn: Size = option(5.0, "The VIF. Here a standard error is 2.2 times what it could be.")
    fail: Size = option(10.0, "Here it is 3.2 times; this is the limit that reviewers know.")
    correlation: Share = option(0.9, "Pairs beyond this are named; alone it gives a VIF over 5.")

    def charts(self, finding: Finding, context: Context) -> list[Chart]:
        return multicollinearity_charts(finding, context, self.warn, self.fail)

    def judge(self, summary: None, context: Context) -> Finding:
        design, geometry = context.model.design, context.model.geometry
        columns = varying_columns(geometry)
        exact, involved = _exact(geometry)
        if not len(columns) and not exact:
            return Finding(Status.SKIP, "The model has no predictors.")
        finding = self._inflation(context, involved) if len(columns) else Finding(Status.PASS, "")
        if exact:
            finding.status, finding.columns = Status.FAIL, involved
            finding.message = " ".join(exact[:4]) + " Those coefficients cannot be estimated."
            finding.metrics |= {
                "max_vif": None,
                "aliased": [design.names[j] for j in geometry.aliased],
            }
            finding.figures[:1] = [Figure("Largest VIF", "infinite", self._limits)]
        finding.clues = (
            self.warn
            if finding.status is Status.WARN or context.config.gate.fail_on == "warn"
            else self.fail
        )  # the VIF that a remedy must get under
        if finding.status is Status.FAIL and context.purpose == "prediction":
            finding.status = Status.WARN
            finding.message += " That does not fail a model used only to predict."
        return finding

    @property
    def _limits(self) -> str:
        return limits(f"{self.warn:g}", f"{self.fail:g}")

    def _inflation(self, context: Context, involved: list[str]) -> Finding:
        design, geometry = context.model.design, context.model.geometry
        raw = Tangle.of(design, geometry.centred, varying_columns(geometry))
        terms = [term for term in design.terms if len(raw.places(term))]
        with np.errstate(over="ignore"):
            vif = {term.name: float(np.exp(raw.inflation(term)[0])) for term in terms}
        tangle = centred_tangle(context, raw.columns) if any(structural(design)) else raw
        judged = self._judged(tangle, [term for term in terms if len(tangle.places(term))])
        name = max(judged, key=judged.__getitem__)
        status, largest = graded(judged[name], self.warn, self.fail), judged[name]
        index, shares = tangle.weakest()
        pairs = tangle.pairs(self.correlation)[:10]
        metrics = {
            "vif": vif | dict.fromkeys(involved),
            "judged_vif": judged | dict.fromkeys(involved),
            "max_vif": largest,
            "condition_index": index,
            "variance_shares": {term: share for term, share in shares.items() if share >= 0.5},
            "correlated_pairs": pairs,
        }
        figures = [
            Figure("Largest VIF", f"{number(largest)} ({name})", self._limits),
            Figure("Largest condition index", number(index)),
            *(Figure(f"Correlation of {a} and {b}", f"{r:.3f}") for a, b, r in pairs[:3]),
        ]
        if not status.flagged:
            message = f"No term is tangled with the others: the largest VIF is {number(largest)}."
            if tangle is not raw and max(vif.values()) >= self.warn:
                message += (
                    " Higher uncentred VIFs are structural: they only reflect where zero lies."
                )
            return Finding(status, message, metrics, figures=figures)
        partners = _partners(tangle, next(term for term in terms if term.name == name))
        others = [
            t
            for t in sorted(judged, key=judged.__getitem__, reverse=True)
            if judged[t] >= self.warn
        ]
        message = (
            f"{name} is tangled with {listed(partners)} (VIF {number(largest)}), so its standard "
            f"error is {number(largest**0.5, 2)} times what it could be."
        )
        if others := [term for term in others if term not in (name, *partners)]:
            message += f" The VIF is also high for {listed(others)}."
        columns = [name, *partners, *others]
        return Finding(status, message, metrics, figures=figures, columns=columns)

    def _judged(self, tangle: Tangle, terms: list[Term]) -> dict[str, float]:
        def per_df(*group: Term) -> float:
            log_gvif, df = tangle.inflation(*group)
            return float(np.exp(log_gvif / df))

        judged = {term.name: per_df(term) for term in terms}
        by_input = defaultdict(list)
        for term in terms:
            by_input[frozenset(name for factor in term.factors for name in factor.inputs)].append(
                term
            )
        for group in by_input.values():
            # x, its cube and its log describe one curve, whose parts nobody reads apart.
            if len(group) > 1 and max(judged[term.name] for term in group) >= self.warn:
                judged |= dict.fromkeys((term.name for term in group), per_df(*group))
        return judged


def _partners(tangle: Tangle, term: Term) -> list[str]:
    """The terms that weigh most in the regression of this term on all the others."""
    weights = np.abs(tangle.inverse[tangle.places(term)] @ tangle.inverse.T).max(axis=0)
    weights[tangle.places(term)] = 0
    heaviest = [j for j in np.argsort(-weights, kind="stable") if weights[j] >= 0.3 * weights.max()]
    names = (tangle.design.term_of(tangle.columns[j]) for j in heaviest)
    return list(dict.fromkeys(name for name in names if name != term.name))


def _exact(geometry: Geometry) -> tuple[list[str], list[str]]:
    """A sentence for each exact dependency, and the terms involved, the redundant ones first."""
    if not len(geometry.aliased):
        return [], []
    design, found = geometry.design, dependencies(geometry)
    sentences = [
        f"{design.names[column]} is an exact combination of "
        f"{listed(design.names[j] for j in parts)}."
        if parts
        else f"{design.names[column]} is constant."
        for column, parts in found
    ]
    columns = [column for column, _ in found] + [j for _, parts in found for j in parts]
    return sentences, list(dict.fromkeys(map(design.term_of, columns)))
