"""Remedies for rows that stray: leave them out, or fit so that they cannot decide."""

from collections.abc import Iterator

import numpy as np

from auditor.arrays import Mask
from auditor.model.expression import quoted
from auditor.remedies.base import Proposal, Proposer
from auditor.results import Finding, Json
from auditor.rules import Context
from auditor.rules.oddities import measured_columns
from auditor.text import count, rows_named

MOST_LISTED = 25  # beyond this, a condition reads better than a list
MOST_SHARE = 0.1
REASON = "Flagged by the influence rule; check at the source"


class LeaveOut(Proposer):
    rules = ("influence",)

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal]:
        rows, total = finding.clues.rows, finding.clues.n
        if not len(rows):
            return
        yield Proposal(f"Check {rows_named(finding.rows)} at the source", {}, 0)
        if total > max(MOST_SHARE * context.survey.n, 1):
            return
        condition = (
            _condition(finding.clues.among(context.sample), context)
            if total > MOST_LISTED
            else None
        )
        exclusion: Json = {"where": condition} if condition else {"rows": np.unique(rows).tolist()}
        title = f"Leave out {rows_named(finding.rows, total=max(total, len(finding.rows)))}"
        if condition:
            title = f"Leave out the {count(total, 'row')} where {condition}"
        if condition or total <= len(rows):
            yield Proposal(
                title, {"data": {"exclude": [exclusion | {"reason": REASON}]}}, 3, repairs=True
            )


def _condition(blamed: Mask, context: Context) -> str | None:
    """A limit on one column that parts the blamed rows from all the others, with room to spare."""
    sample = context.sample
    if not blamed.any():
        return None
    for name, values in measured_columns(sample).items():
        for sign, operator in ((1, ">"), (-1, "<")):
            nearest, others = (sign * values[blamed]).min(), sign * values[~blamed]
            if (
                gap := nearest - others.max()
            ) > 0.5 * others.std() and name in context.model.design.variables.columns:
                cut = round(nearest - gap / 3, 1 - int(np.floor(np.log10(gap))))
                return f"{quoted(name)} {operator} {sign * cut:.12g}"
    return None


class Resist(Proposer):
    rules = ("influence", "normality")

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal]:
        model = context.config.model
        if not context.model.family.linear or model.covariance.type != "classical":
            return
        if model.estimator.type not in ("ols", "huber", "median"):
            return
        if finding.rule == "influence":
            if finding.clues.extremes.lone:
                return  # no estimator can check a row that alone decides a coefficient
            yield Proposal("Use MM regression", {"model": {"estimator": "mm"}}, 6)
            # Huber and median regression resist only outliers in the response.
            usual = 3 * context.model.geometry.rank / context.model.n
            blamed = finding.clues.among(context.sample)
            if not blamed.any() or context.sample.leverage[blamed].max() > usual:
                return
        if model.estimator.type == "ols":
            yield Proposal("Use Huber regression", {"model": {"estimator": "huber"}}, 6.5)
            yield Proposal("Use median regression", {"model": {"estimator": "median"}}, 8)
