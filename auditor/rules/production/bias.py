from typing import NamedTuple

import numpy as np

from auditor.arrays import Floats
from auditor.charts import Chart, Plot
from auditor.model.fitted import Block
from auditor.model.frozen.released import Frozen
from auditor.results import Figure, Finding
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.rules.production.evidence import Systematic
from auditor.text import count, number, p_value


class Totals(NamedTuple):
    pull: float
    weight: float
    direction: Floats  # how the pull depends on the coefficients
    observed: float
    predicted: float


class Bias(Systematic):
    """On new rows the predictions are right on average."""

    title = "Bias"
    matters = "Errors on one side do not cancel, so every total built on the predictions is off."
    method = (
        "A t test of the weighted mean error. Its variance includes that of the training "
        "coefficients, and allows for serial correlation and for likeness within groups and dates. "
        "The consequence is the mean error over the errors' spread in training and, for rates and "
        "odds, its size on the scale of the link."
    )
    advice = "Find what moved the level. Until a refit, correct the intercept."

    def prepare(self, context: Context) -> Frozen | None:
        return context.frozen

    def summarize(self, block: Block) -> Totals:
        block = evidence.unwhitened(block)
        roots = evidence.root_weights(block)
        return Totals(
            float(roots @ evidence.surprises(block, self.plan)),
            float(roots @ roots),
            roots @ block.weighted_x,
            float(block.observed.sum()),
            float(block.predicted.sum()),
        )

    def judge(self, totals: Totals, context: Context) -> Finding:
        n, spread = context.survey.n, evidence.usual_spread(context)
        sample = evidence.unwhitened(context.sample)
        variance = evidence.noise(context, sample, evidence.root_weights(sample)) * totals.weight
        variance += float(evidence.estimation_variance(context.frozen, totals.direction))
        p = evidence.two_sided(totals.pull, variance, evidence.degrees(context))
        unit = np.sqrt(totals.weight * n) * spread
        size, step = abs(totals.pull) / unit, totals.pull / totals.weight
        relative = evidence.is_relative(context)
        status = self.verdict(p, size, abs(step) * relative)
        miss = (totals.observed - totals.predicted) / n
        observed, predicted = totals.observed / n, totals.predicted / n
        means = (
            f"the mean outcome is {number(observed, 4)} against {number(predicted, 4)} predicted"
        )
        if status.flagged:
            side = "low" if totals.pull > 0 else "high"
            amount = f" by {number(abs(miss))} on average" * (miss * totals.pull > 0)
            message = f"Predictions are too {side}{amount}: {means}."
        else:
            message = f"No bias that matters: {means}."
            if (hidden := evidence.DETECTABLE * variance**0.5 / unit) > self.fail:
                message += (
                    f" With {count(n, 'row')}, a bias of {hidden:.1f} error spreads could have "
                    "been missed."
                )
        figures = self.sizes("Mean error", size, abs(step) if relative else None)
        figures.append(Figure("t test, with the training's uncertainty", p_value(p)))
        metrics = {
            "bias": miss,
            "bias_size": size,
            "bias_p": p,
            "observed": observed,
            "predicted": predicted,
        }
        finding = Finding(status, message, metrics, figures=figures)
        return self.with_textbook(finding, "mean error t", p, self.why_not(p))

    def charts(self, finding: Finding, context: Context) -> list[Chart]:
        sample, clock = context.sample, context.clock
        times, dated = sample.frame.times, bool(clock and clock.dated)
        x, misses = sample.rows if times is None else times, sample.observed - sample.predicted
        label = "Row" if times is None else context.config.data.time or ""
        plot = Plot(label, "Outcome less prediction", x_kind="date" if dated else "number")
        shows = f"The mean error is {number(finding.metrics['bias'])}."
        plot.points(x, misses).smooth(x, misses).level(0)
        return [plot.chart("Errors through the period", "A smoother that stays near zero.", shows)]
