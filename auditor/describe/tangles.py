"""Charts of how the predictors depend on each other."""

from itertools import combinations

import numpy as np

from auditor.charts import Chart, Plot, bars
from auditor.charts.plot import MOST_BARS
from auditor.describe.scene import chosen
from auditor.results import Finding
from auditor.rules.collinearity import varying_columns
from auditor.rules.context import Context
from auditor.text import count

MOST_TILES = 12
HIGH = 0.5  # correlations beyond this are written on their tiles


def multicollinearity_charts(
    finding: Finding, context: Context, warn: float, fail: float
) -> list[Chart]:
    varying = varying_columns(context.model.geometry)
    if len(context.model.design.terms) < 2 or len(varying) < 2:
        return []
    vifs = {name: vif for name, vif in finding.metrics["judged_vif"].items() if vif is not None}
    vifs = dict(sorted(vifs.items(), key=lambda item: -np.float32(item[1])))
    inflation = bars(vifs, "VIF, as judged", {f"Warn at {warn:g}": warn, f"Fail at {fail:g}": fail})
    over = sum(vif >= warn for vif in vifs.values())
    shows = (
        f"{count(over, 'term')} of {len(vifs):,} {'reaches' if over == 1 else 'reach'} {warn:g}."
    )
    if exact := finding.metrics.get("aliased"):
        shows += (
            " Not drawn: the terms behind "
            f"{count(len(exact), 'exact dependency', 'exact dependencies')}."
        )
    shows += chosen(min(len(vifs), MOST_BARS), len(vifs), "largest")
    charts = [inflation.chart("Variance inflation", "Every bar is near 1.", shows)] if vifs else []

    centred = context.model.geometry.centred[:, varying]
    unit = centred / np.linalg.norm(centred, axis=0)
    correlations = unit.T @ unit
    closest = np.abs(correlations - np.eye(len(correlations))).max(axis=1).astype(np.float32)
    order = np.argsort(-closest, kind="stable")[:MOST_TILES]
    names = [context.model.design.names[varying[j]] for j in order]
    correlations = correlations[np.ix_(order, order)]
    pairs = sorted(combinations(range(len(order)), 2), key=lambda ij: -abs(correlations[ij]))
    x, y = np.array(pairs).T
    numbered = [f"{name} · {i}" for i, name in enumerate(names, 1)]
    heat = Plot(x_names=[str(i + 1) for i in range(len(names))], y_names=numbered)
    texts = [
        f"{r:.2f}".replace("0.", ".") if abs(r) >= HIGH or len(names) <= 7 else ""
        for r in correlations[x, y]
    ]
    heat.add("tiles", "data", x, y, correlations[x, y], labels=texts).add(
        "tiles", "data", y, x, correlations[x, y]
    )
    a, b = pairs[0]
    strongest = f"The strongest is {correlations[a, b]:.2f}, between {names[a]} and {names[b]}."
    charts.append(
        heat.chart(
            "Correlations",
            "Pale tiles. Darker is stronger; squares are positive and discs negative.",
            strongest + chosen(len(names), len(closest), "most correlated columns"),
        )
    )

    design, columns = context.model.design, varying[order]
    measured = {
        j
        for t in design.terms
        if not any(f in design.levels for f in t.factors)
        for j in range(t.span.start, t.span.stop)
    }
    pairs = [(a, b) for a, b in pairs if {columns[a], columns[b]} <= measured]
    shift = np.zeros(design.width) if design.shift is None else design.shift
    panels = []
    for pair in pairs[: 6 if len(finding.columns) > 4 else 3]:
        values = [context.sample.cases.x[:, columns[i]] + shift[columns[i]] for i in pair]
        panels.append(Plot(names[pair[0]], names[pair[1]]).points(*values).panel())
    if panels:
        a, b = pairs[0]
        shows = f"{names[a]} and {names[b]} lie closest to a line."
        shows += chosen(len(panels), len(measured) * (len(measured) - 1) // 2, "closest pairs")
        charts.append(Chart("Pairs of predictors", "Round clouds, not thin lines.", shows, panels))
    return charts
