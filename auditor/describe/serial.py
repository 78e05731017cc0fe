"""Charts along time."""

import numpy as np

from auditor.arrays import Floats
from auditor.charts import Chart, Plot
from auditor.describe.scene import HELD, Scene
from auditor.results import Finding
from auditor.rules.context import Context
from auditor.text import count, listed, number, percent

CUSUM_5_PERCENT = 1.358


def autocorrelation_charts(finding: Finding, context: Context) -> list[Chart]:
    scene, sample, held = Scene(context), context.sample, context.holdout
    correlations, pairs, _ = finding.clues
    lags, margin = np.arange(1, len(pairs) + 1), np.minimum(1.96 / np.sqrt(pairs.clip(1)), 1)
    outside, largest = np.abs(correlations) > margin, int(np.abs(correlations).argmax())
    acf = Plot("Lag", "Correlation").band(lags, -margin, margin, "95% band")
    acf.columns(lags, correlations).level(0)
    times = sample.rows if sample.frame.times is None else sample.frame.times
    residuals = scene.residuals(sample)
    series = scene.time_plot(scene.residual_label).points(times, residuals)
    if held is not None and held.frame.times is not None:
        series.points(held.frame.times, scene.residuals(held), "held", HELD)
    series.level(0).smooth(times, residuals)
    earlier = context.previous[follows := context.previous >= 0]
    same = (
        np.mean(np.sign(residuals[follows]) == np.sign(residuals[earlier])) if len(earlier) else 0
    )
    chance = np.mean(residuals > 0) ** 2 + np.mean(residuals <= 0) ** 2
    return [
        acf.chart(
            "Autocorrelation of residuals",
            "About 19 bars in 20 stay inside the band.",
            f"{outside.sum()} of {count(len(lags), 'bar')} leave{'s' * bool(outside.sum() == 1)} "
            f"it; the longest is {correlations[largest]:.2f}, at lag {largest + 1}.",
        ),
        series.chart(
            "Residuals over time" if context.clock else "Residuals in the file's order",
            "No runs, waves or drift.",
            f"{percent(same)} of neighbours miss on the same side, against {percent(chance)} by "
            f"chance.{scene.sampling}",
        ),
    ]


def stability_charts(finding: Finding, context: Context) -> list[Chart]:
    times, path, date = finding.clues
    plot = Scene(context).time_plot("Scaled sum of residuals").line(times, path, "data", rows=True)
    plot.level(CUSUM_5_PERCENT, "limit", "5% limits").level(-CUSUM_5_PERCENT, "limit").level(0)
    if finding.status.flagged:
        plot.upright(date, "flagged", "Likeliest break")
    shows = f"It reaches {np.abs(path).max():.2f}, and the limit is {CUSUM_5_PERCENT:.2f}."
    good = "The running sum wanders near zero and stays between the limits."
    return [plot.chart("Cumulative sum of residuals", good, shows, wide=True)]


def stationarity_charts(finding: Finding, context: Context) -> list[Chart]:
    scene, times = Scene(context), context.sample.frame.times
    if not finding.status.flagged or times is None:
        return []
    series = {scene.name(context.model.design.formula.response): context.sample.y}
    drifting = [each for each in context.predictors if each.name in finding.columns][:3]
    series |= {scene.along(each): each.values for each in drifting}
    plot = scene.time_plot("Standardized value")
    for name, values in series.items():
        plot.line(*_by_time(times, (values - values.mean()) / values.std()), "group", name, True)
    good = "Each series keeps returning to its mean."
    return [plot.level(0).chart("The series", good, f"{listed(series)} drift.", wide=True)]


def backtest_charts(finding: Finding, context: Context) -> list[Chart]:
    scene, sample, held = Scene(context), context.sample, context.holdout
    if held is None or held.frame.times is None or sample.frame.times is None:
        return []
    start, end = held.frame.times.min(), held.frame.times.max()
    recent = sample[
        np.flatnonzero(
            sample.frame.times
            >= start - 3 * (end - start) - (end == start) * np.ptp(sample.frame.times)
        )
    ]
    assert recent.frame.times is not None
    times = np.r_[recent.frame.times, held.frame.times]
    plot = scene.time_plot(scene.title(context.model.scale.original))
    plot.line(*_by_time(times, np.r_[recent.observed, held.observed]), "data", "Observed", True)
    plot.line(*_by_time(times, np.r_[recent.predicted, held.predicted]), "held", "Predicted", True)
    plot.upright(start, name="Start of the held-out rows")
    bias = float(np.mean(held.predicted - held.observed))
    shows = (
        f"There, predictions are {number(abs(bias))} too {'high' if bias > 0 else 'low'} on "
        "average."
    )
    if len(np.unique(times)) < len(times):
        shows += " Rows of one time are averaged."
    good = "The lines stay as close over the held-out rows as they were before."
    return [plot.chart("Backtest", good, shows, wide=True)]


def _by_time(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    distinct, at = np.unique(times, return_inverse=True)
    return distinct, np.bincount(at, values) / np.bincount(at)
