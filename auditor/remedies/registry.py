"""Every proposal for a finding, less those that would change the question."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points

import numpy as np

from auditor.model.formula import Formula, Product, factor_name, parse_formula
from auditor.remedies.base import Proposal
from auditor.results import Finding, Remedy, Trial, plain
from auditor.rules import Context
from auditor.rules.specification import lacking_terms

# These say which rows and which question the audit is about.
FIXED_DATA = {"path", "sql", "time", "group", "segments", "holdout", "window", "filter", "exclude"}


@cache
def _points() -> list[EntryPoint]:
    return sorted(entry_points(group="auditor.remedies"), key=lambda point: point.name)


def proposals(finding: Finding, context: Context) -> tuple[list[Proposal], list[Remedy]]:
    """The simplest first, and a record of each plug-in that broke."""
    found: dict[str, Proposal] = {}
    broken = []
    for point in _points():
        try:
            with np.errstate(all="ignore"):
                for proposal in _offered(point, finding, context):
                    found.setdefault(repr(plain(proposal.change or proposal.title)), proposal)
        except (Exception, SystemExit) as error:
            problem = f"It broke: {type(error).__name__}: {error}"
            broken.append(Remedy(f"The remedy {point.name}", trial=Trial(problem=problem)))
    return sorted(found.values(), key=lambda proposal: proposal.cost), broken


def _offered(point: EntryPoint, finding: Finding, context: Context) -> Iterator[Proposal]:
    kind = point.load()
    if finding.rule in kind.rules:
        offered = filter(None, kind().propose(finding, context))
        yield from (each for each in offered if _keeps_the_question(each, finding, context))


def _keeps_the_question(proposal: Proposal, finding: Finding, context: Context) -> bool:
    data, model = proposal.change.get("data", {}), proposal.change.get("model", {})
    fixed = FIXED_DATA - ({"exclude"} if finding.rule == "influence" else set())
    if proposal.change.keys() - {"data", "model"} or fixed & data.keys() or "purpose" in model:
        return False
    if "formula" not in model:
        return True
    design = context.model.design
    old, new = design.formula, parse_formula(model["formula"])
    kept = {"".join(name.replace("`", "").split()) for name in context.config.remedies.keep}
    present = {frozenset(term) for term in _all_terms(new)}
    lost = [term for term in _all_terms(old) if frozenset(term) not in present]
    gaps_before, gaps = (len(list(lacking_terms(f, set(design.levels)))) for f in (old, new))
    return old != new and gaps <= gaps_before and not any(_names(term) & kept for term in lost)


def _all_terms(formula: Formula) -> tuple[Product, ...]:
    return ((formula.response,), *formula.terms)


def _names(term: Product) -> set[str]:
    names = [":".join(map(factor_name, term)), *(c for factor in term for c in factor.columns)]
    return {"".join(name.replace("`", "").split()) for name in names}
