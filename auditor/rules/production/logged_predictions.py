from typing import NamedTuple

import numpy as np

from auditor.arrays import Floats
from auditor.engine.summaries import Top
from auditor.model.evaluate import evaluate, numeric
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule, Share, Size, graded, limits, option
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.text import count, number, percent, rows_named

OWN = "the model's predictions"
COARSEST_ROUNDING = 0.25  # of the training RMSE


class Plan(NamedTuple):
    version: str
    tolerance: float


class Gaps(NamedTuple):
    absent: int
    differing: int
    widest: Top


class LoggedPredictions(Rule):
    """The predictions that were logged in use are the frozen model's own."""

    title = "Logged predictions"
    matters = (
        "If the system in use computes something else, through another version, unit or default, "
        "then every other finding describes a model that nobody runs."
    )
    method = (
        "Each value of model.predictions is compared with the frozen model's prediction for that "
        "row, allowing for the digits to which the column is rounded. For a transformed response "
        "the column may also hold the plain inverse transform, or the transformed scale; the "
        "message says which. A row with no logged value counts as different."
    )
    advice = "Compare the deployed code and its inputs with the frozen model on the named rows."
    needs = (Need.LOGGED,)
    on_inputs = True

    tolerance: Size = option(0.01, "A gap under this share of the training RMSE harms nobody.")
    warn: Share = option(0.0, "Share of rows that differ. The same formula gives the same number.")
    fail: Share = option(0.01, "More than a stray row: the system computes something else.")

    def prepare(self, context: Context) -> Plan:
        sample, errors = context.sample, evidence.reference(context).document.errors
        logged = _logged(sample)
        known = np.isfinite(logged)
        versions = _versions(sample)
        gaps = {name: np.abs(values - logged)[known] for name, values in versions.items()}
        version = min(gaps, key=lambda name: np.median(gaps[name]) if known.any() else 0)
        spread = errors.variance**0.5 if version == "the transformed scale" else errors.rmse
        rounded = (
            d for d in range(-6, 12) if np.allclose(logged[known].round(d), logged[known], 1e-14, 0)
        )
        rounding = min(0.500001 * 10.0 ** -next(rounded, 12), COARSEST_ROUNDING * spread)
        return Plan(version, max(self.tolerance * spread, rounding))

    def summarize(self, block: Block) -> Gaps:
        logged, own = _logged(block), _versions(block)[self.plan.version]
        gaps = np.abs(logged - own)
        # Services often compute in single precision.
        differs = gaps > np.maximum(self.plan.tolerance, 1e-6 * np.abs(own))
        widest = Top.of(np.where(differs, gaps, np.nan), block.rows, 5)
        return Gaps(int(np.isnan(logged).sum()), int(differs.sum()), widest)

    def judge(self, gaps: Gaps, context: Context) -> Finding:
        n, column = context.survey.n, context.config.model.predictions
        share = (gaps.differing + gaps.absent) / n
        status = graded(share, self.warn, self.fail) if share else Status.PASS
        widest = float(gaps.widest.values.max(initial=0))
        sentences = [f"{column} equals {OWN} in all {count(n, 'row')}."] * (not share)
        if gaps.differing:
            sentences.append(
                f"{column} differs from {OWN} in {gaps.differing:,} of {count(n, 'row')}, by up to "
                f"{number(widest)}, as in {rows_named(gaps.widest.rows[:3])}."
            )
        sentences += [f"{column} is missing in {count(gaps.absent, 'row')}."] * bool(gaps.absent)
        sentences += [f"It is compared on {self.plan.version}."] * (self.plan.version != OWN)
        limit = limits("any" if not self.warn else percent(self.warn), percent(self.fail))
        figures = [
            Figure("Rows that differ", percent(share), limit),
            Figure("Gap allowed", number(self.plan.tolerance)),
        ]
        metrics = {"differing_share": share, "max_gap": widest}
        return Finding(status, " ".join(sentences), metrics, gaps.widest.rows.tolist(), figures)


def _logged(block: Block) -> Floats:
    node = block.model.design.variables.predictions
    assert node
    return numeric(evaluate(node, block.frame), node)


def _versions(block: Block) -> dict[str, Floats]:
    versions = {OWN: block.predicted}
    if block.model.scale.steps:
        versions["the plain inverse transform, without smearing"] = block.model.scale.undo(
            block.fitted
        )
        versions["the transformed scale"] = block.fitted
    if block.cases.trials is not None:
        versions["the chance of one success"] = block.fitted
    return versions
