"""Remedies that add a term which is missing, or drop one that does not belong."""

from collections.abc import Iterator
from dataclasses import replace

from auditor.data import Coded
from auditor.model.expression import quoted
from auditor.model.formula import factor_name
from auditor.remedies.base import Proposal, Proposer, expression, with_formula
from auditor.results import Finding
from auditor.rules import Context
from auditor.rules.specification import lacking_terms
from auditor.text import listed


class Complete(Proposer):
    rules = ("specification", "segments")

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal]:
        design = context.model.design
        if finding.rule == "specification":
            if "intercept_share" in finding.metrics:
                change = with_formula(replace(design.formula, intercept=True))
                yield Proposal("Add the intercept", change, 0.5, repairs=True)
            terms = [lower for _, lower in lacking_terms(design.formula, set(design.levels))]
        else:
            labels = {
                name: isinstance(context.sample.frame.columns[name], Coded)
                for name in finding.columns
            }
            terms = [
                (expression(quoted(name) if text else f"C({quoted(name)})"),)
                for name, text in labels.items()
            ]
        if terms := list(dict.fromkeys(terms)):
            title = f"Add {listed(':'.join(map(factor_name, term)) for term in terms)}"
            yield Proposal(title, with_formula(design.formula.plus(*terms)), 1.5, repairs=True)


class Remove(Proposer):
    rules = ("data_quality", "separation")

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal]:
        formula = context.model.design.formula
        names = (
            finding.columns if finding.rule == "separation" else finding.metrics.get("leaking", [])
        )
        if factors := [factor for factor in formula.factors if factor_name(factor) in names]:
            for factor in factors:
                formula = formula.without(factor)
            title = f"Drop {listed(map(factor_name, factors))}"
            yield Proposal(title, with_formula(formula), 3, repairs=True)
        for column, value in finding.metrics.get("sentinels", {}).items():
            # Only the data's owner can say that a value means 'missing', so this is not tried.
            yield Proposal(
                f"If {value:.10g} in {column} means 'missing', list it under data.read.missing",
                {},
                0,
            )
