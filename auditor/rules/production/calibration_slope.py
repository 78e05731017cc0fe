import numpy as np

from auditor.charts import Chart, Plot
from auditor.results import Figure, Finding, Status
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.rules.production.evidence import Systematic
from auditor.text import count, p_value, percent

LEAST_ROWS = 5


class CalibrationSlope(Systematic):
    """Outcomes differ between rows by as much as the predictions say."""

    title = "Calibration slope"
    matters = (
        "With a slope under one, high predictions are too high and low ones too low, though the "
        "mean is right. Over one, the model is too timid."
    )
    method = (
        "The errors are regressed on the linear predictor, with the working weights; for a "
        "generalized model that is one step of Cox's (1958) recalibration, after the level. The t "
        "test includes the variance of the training coefficients. The consequence is the typical "
        "error that the wrong slope causes, over the errors' spread in training."
    )
    advice = "Rescale the predictions by the slope for now, and refit with more rows or shrinkage."
    uses_sample = True

    def judge(self, summary: None, context: Context) -> Finding:
        sample = evidence.relevelled(evidence.unwhitened(context.sample))
        roots, score = evidence.root_weights(sample), sample.linear - sample.cases.offset
        lever = (score - np.average(score, weights=roots**2)) * roots
        squares, n = float(lever @ lever), len(sample)
        if n < LEAST_ROWS or np.ptp(score) <= 1e-12 * np.abs(score).max():
            return Finding(
                Status.SKIP, "Too few distinct predictions have outcomes to fit a slope."
            )
        tilt = float(lever @ evidence.surprises(sample, context.frozen)) / squares
        variance = evidence.noise(context, sample, lever) / squares
        direction = lever @ sample.weighted_x / squares
        variance += float(evidence.estimation_variance(context.frozen, direction))
        p = evidence.two_sided(tilt, variance, evidence.degrees(context))
        reach = np.sqrt(squares / n) / evidence.usual_spread(context)
        on_link = abs(tilt) * float(squares / (roots @ roots)) ** 0.5
        relative = evidence.is_relative(context)
        status = self.verdict(p, abs(tilt) * reach, on_link * relative)
        message = f"The calibration slope is {1 + tilt:.2f}"
        if status.flagged:
            high, low = ("high", "low") if tilt < 0 else ("low", "high")
            message += f", so high predictions are too {high} and low ones too {low}."
        elif (hidden := evidence.DETECTABLE * variance**0.5) * reach > self.fail:
            message += (
                f". With {count(n, 'row')}, one {percent(hidden)} off could have been missed."
            )
        else:
            message += ", close enough to one."
        figures = [
            Figure("Calibration slope", f"{1 + tilt:.3f}", "1 is ideal"),
            *self.sizes("Error from the slope", abs(tilt) * reach, on_link if relative else None),
            Figure("t test, with the training's uncertainty", p_value(p)),
        ]
        metrics = {"slope": 1 + tilt, "slope_size": abs(tilt) * reach, "slope_p": p}
        finding = Finding(status, message, metrics, figures=figures)
        return self.with_textbook(finding, "slope t", p, self.why_not(p))

    def charts(self, finding: Finding, context: Context) -> list[Chart]:
        sample = context.sample
        parts = np.array_split(np.argsort(sample.predicted), int(np.clip(len(sample) // 10, 2, 10)))
        x, y = (
            [values[part].mean() for part in parts]
            for values in (sample.predicted, sample.observed)
        )
        plot = Plot("Mean prediction", "Mean outcome").add("points", "data", x, y).diagonal()
        shows = f"The slope is {finding.metrics['slope']:.2f}."
        return [plot.chart("Outcomes by size of prediction", "Points on the diagonal.", shows)]
