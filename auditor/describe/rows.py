"""Charts of single rows' pull on the fit, and of segments."""

import numpy as np

from auditor.charts import Chart, Plot, bars
from auditor.charts.plot import MOST_BARS
from auditor.describe.scene import Scene
from auditor.results import Finding
from auditor.rules.context import Context
from auditor.text import count, number

NAMED = 3


def influence_charts(finding: Finding, context: Context) -> list[Chart]:
    sample, extremes, rank = context.sample, finding.clues.extremes, context.model.geometry.rank
    tops = (extremes.cooks, extremes.leverage, extremes.standardized)
    # The sample, joined by the extremes of all the rows.
    rows, at = np.unique(np.concatenate([sample.rows, *(t.rows for t in tops)]), return_index=True)
    leverage, residual, cooks = (
        np.concatenate([getattr(sample, name), *(top.extras[name] for top in tops)])[at]
        for name in ("leverage", "standardized", "cooks")
    )
    worst = finding.rows[:6] or extremes.cooks.rows[:NAMED].tolist()
    named = np.searchsorted(rows, [row for row in worst if row in rows])
    others = ~np.isin(rows, worst)
    role, labels = "flagged" if finding.rows else "data", [f"row {row}" for row in rows[named]]
    residual = np.where(np.isnan(residual), 0, residual)  # at leverage one

    plot = Plot("Leverage", "Standardized residual").points(leverage[others], residual[others])
    h = np.linspace(0.02, 1.1, 60) ** 2 * leverage.max()
    h = h[(h > 0) & (h < 1)]
    reach = np.abs(residual).max()
    contours = [d for d in (1, 0.5) if np.sqrt(d * rank * (1 - h) / h).min(initial=np.inf) < reach]
    for distance in contours or [4 / context.model.n]:
        bound = np.sqrt(distance * rank * (1 - h) / h)
        name = f"Cook's distance {distance:g}" if contours else "Cook's distance 4/n"
        for side in (bound, -bound):
            kind = "limit" if distance == 1 else "reference"
            plot.add("line", kind, h, side, frames=False, name=name)  # type: ignore[arg-type]
    plot.points(leverage[named], residual[named], role, labels=labels)  # type: ignore[arg-type]

    index = Plot("Row", "Cook's distance").add("stems", "data", rows, cooks, rows=True)
    index.level(0).level(4 / context.model.n, name="4/n")
    if extremes.over_one:
        index.level(1, "limit", "1")
    index.points(rows[named], cooks[named], role, labels=labels)  # type: ignore[arg-type]
    largest = extremes.cooks.values
    stands_out = f"The largest is {number(largest[0], 2)}"
    if len(largest) > 1:
        stands_out += f", and the next {number(largest[1], 2)}"
    return [
        plot.chart(
            "Leverage and residuals",
            "No row is far out on both axes at once.",
            f"The largest leverage is {number(leverage.max(), 2)}, and "
            f"{count(extremes.over_one, 'row')} {'passes' if extremes.over_one == 1 else 'pass'} "
            f"a Cook's distance of 1.{Scene(context).sampling}",
        ),
        index.chart("Cook's distance by row", "No row towers over the rest.", f"{stands_out}."),
    ]


def segments_charts(finding: Finding, context: Context) -> list[Chart]:
    charts = []
    for column, table in list(finding.metrics["segments"].items())[:4]:
        biases = {level: float(figures["bias"]) for level, figures in table.items()}
        worst = max(biases, key=lambda level: abs(biases[level]))
        shows = f"The longest is for {worst}, with {count(table[worst]['n'], 'row')}."
        if len(biases) > MOST_BARS:
            shows += f" Shown: the {MOST_BARS} levels whose bias is clearest."
        plot = bars(biases, "Observed less predicted, on average")
        charts.append(plot.chart(f"Bias by {column}", "Short bars on both sides of zero.", shows))
    return charts
