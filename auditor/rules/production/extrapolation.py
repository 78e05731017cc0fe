from typing import NamedTuple

import numpy as np

from auditor.charts import Chart, bars
from auditor.engine.summaries import Top
from auditor.model.fitted import Block, Need
from auditor.model.frozen.document import Training
from auditor.model.frozen.region import TOGETHER, excesses
from auditor.results import Figure, Finding, Status, worst
from auditor.rules.base import Share, Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.text import listed, number, p_value, percent


class Outside(NamedTuple):
    rows: int
    far: int
    by_cause: dict[str, int]
    furthest: Top


class Extrapolation(Weighed):
    """New rows lie where the training rows lay, in each input and in their combinations."""

    title = "Extrapolation"
    matters = (
        "Beyond the training rows nothing supports the model's shape, and its intervals do not "
        "allow for that. Usual values in an unusual combination are beyond them too."
    )
    method = (
        "A row is outside when a numeric input is beyond its training range, when its Mahalanobis "
        "distance over the numeric predictors exceeds every training row's, in all or across a "
        "correlation that they share, or when its combination "
        "of levels could not be estimated. A new row does that by chance about as often as the "
        "training had extreme rows, and a conditional binomial test allows for it. Rows only a "
        "little outside can warn but not fail. The time column is left out."
    )
    advice = (
        "Check the named inputs for a changed unit. Otherwise review those rows by hand, using the "
        "flag of `auditor predict`, and refit on data that covers them."
    )
    needs = (Need.DEPLOYED, Need.TRAINING)
    on_inputs = True

    warn: Share = option(0.05, "Share of rows outside: as many again as the intervals may miss.")
    fail: Share = option(0.2, "Share of rows far outside: one prediction in five is a guess.")
    far: Size = option(0.1, "Beyond the range by this share of its width is far outside.")
    ignore: tuple[str, ...] = option((), "Inputs that are meant to grow, such as a trend.")

    def prepare(self, context: Context) -> tuple[Training, str | None]:
        evidence.watched(context, self.ignore, "extrapolation")
        frozen = evidence.reference(context)
        return frozen.training, frozen.document.reading.time

    def summarize(self, block: Block) -> Outside:
        found = excesses(self.plan[0], block.cases, self.plan[1])
        # Combinations were learnt with the ignored inputs among them.
        together = found.pop(TOGETHER) * (not self.ignore)
        found = {name: values for name, values in found.items() if name not in self.ignore}
        alone = np.max([np.zeros(len(block)), *found.values()], axis=0)
        causes = {name: int(np.count_nonzero(values)) for name, values in found.items()}
        causes[TOGETHER] = int(np.count_nonzero(together * (alone == 0)))
        beyond = np.maximum(alone, together)
        furthest = Top.of(np.where(beyond > 0, beyond, np.nan), block.rows, 5)
        return Outside(
            int(np.count_nonzero(beyond)), int(np.sum(beyond > self.far)), causes, furthest
        )

    def judge(self, outside: Outside, context: Context) -> Finding:
        training, n = self.plan[0], context.survey.n
        shares = {
            name: rows / n
            for name, rows in sorted(outside.by_cause.items(), key=lambda each: -each[1])
        }
        share, far = outside.rows / n, outside.far / n
        extremes = min(2 * len(shares) - 1 + len(training.region.axes) // 2, training.rows)
        p = evidence.rise(share, n, extremes / training.rows, training.rows)
        status = worst(
            self.weigh(p, share, self.warn, np.inf), self.weigh(p, far, self.warn, self.fail)
        )
        causes = [name for name, each in shares.items() if each > share / 5]
        message = f"{percent(share)} of rows lie outside the training data"
        if status.flagged:
            told = listed((_told(name, context) for name in causes), 3)
            message += f", and {percent(far)} far outside: {told}."
        else:
            message += ", as chance would have it." if share and p >= self.doubt_warn else "."
        figures = [
            Figure(
                "Rows outside the training data", percent(share), f"warn at {percent(self.warn)}"
            ),
            Figure(
                "Rows far outside", percent(far), limits(percent(self.warn), percent(self.fail))
            ),
            Figure("Test against chance", p_value(p)),
        ]
        metrics = {"outside_share": share, "far_share": far, "outside_p": p, "outside": shares}
        finding = Finding(status, message, metrics, figures=figures)
        if status is not Status.PASS:
            finding.rows = outside.furthest.rows.tolist()
            finding.columns = [name for name in causes if name != TOGETHER]
        return self.with_textbook(finding, "binomial", p, self.why_not(p))

    def charts(self, finding: Finding, context: Context) -> list[Chart]:
        shares = {name: 100 * share for name, share in finding.metrics["outside"].items()}
        plot = bars(shares, "Rows outside the training data, %", {"warn": 100 * self.warn})
        shows = f"{percent(finding.metrics['outside_share'])} of rows are outside in some way."
        return [plot.chart("Extrapolation by input", "Short bars.", shows)]


def _told(name: str, context: Context) -> str:
    if name == TOGETHER:
        return "usual values come in combinations that training lacked"
    assert context.deployment
    low, high = context.deployment.frozen.training.inputs[name].range or (np.nan, np.nan)
    now = context.deployment.inputs.extents[name]
    return (
        f"{name} runs from {number(now.low)} to {number(now.high)} "
        f"({number(low)} to {number(high)} in training)"
    )
