"""Charts of the residuals' shape, spread and distribution."""

import numpy as np
from scipy.special import betaincinv, ndtri

from auditor.charts import Chart, Plot
from auditor.charts.shapes import Panel
from auditor.describe.scene import HELD, Scene, chosen
from auditor.results import Finding
from auditor.rules.context import Context, Direction
from auditor.text import listed, number, percent

QQ_POINTS = 300


def linearity_charts(finding: Finding, context: Context) -> list[Chart]:
    scene = Scene(context)
    spread = float(scene.residuals(context.sample).std()) or 1.0
    panel = scene.residual_plot(context.fitted).panel()
    shows = f"The smoother strays up to {_stray(panel) / spread:.2f} error spreads from zero."
    overall = Chart(
        "Residuals against fitted values",
        "A level, shapeless band around zero.",
        (shows if _stray(panel) else "There are too few rows for a smoother.") + scene.sampling,
        [panel],
    )
    directions = scene.leading(finding.columns)
    directions = directions[: 6 if len(directions) <= 6 or len(finding.columns) > 3 else 3]
    if not directions:
        return [overall]
    panels = [scene.residual_plot(direction).panel() for direction in directions]
    stray, name = max((_stray(each), each.x.label) for each in panels)
    which = chosen(len(panels), len(context.predictors), "that are blamed or matter most")
    shows = f"It strays furthest along {name}, by {stray / spread:.2f} error spreads."
    by_predictor = Chart(
        "Residuals against each predictor",
        "The smoother stays near zero in every panel.",
        (shows if stray else "There are too few rows for a smoother.") + which,
        panels,
    )
    charts = [by_predictor, overall] if finding.columns else [overall, by_predictor]
    return charts + _partial_residuals(scene, directions[:3])


def _partial_residuals(scene: Scene, directions: list[Direction]) -> list[Chart]:
    """Component plus residual (Larsen and McCleary, 1972); a GLM uses working residuals."""
    sample, model = scene.context.sample, scene.context.model
    working = (sample.y - sample.fitted) / model.family.link.slope(sample.fitted)
    weights = 1 if sample.root_weights is None else sample.root_weights**2
    panels, gaps = [], []
    for direction in directions:
        assert direction.factor
        inputs = set(direction.factor.inputs)
        terms = [t for t in model.design.terms if any(inputs & {*f.inputs} for f in t.factors)]
        if any(set(f.inputs) != inputs for term in terms for f in term.factors):
            continue  # With an interaction, the predictor has no one curve.
        part = sum(sample.cases.x[:, term.span] @ model.beta[term.span] for term in terms)
        assert isinstance(part, np.ndarray)
        x, part = direction.values, part - part.mean()
        order = np.argsort(x)[np.linspace(0, len(x) - 1, min(len(x), 80)).astype(int)]
        plot = Plot(scene.along(direction), "Effect plus residual")
        if not model.family.probabilities:  # a rare event's working residual dwarfs the curve
            plot.points(x, part + working)
        plot.line(x[order], part[order], "reference", "The model's shape", rows=True)
        panel = plot.smooth(x, part + working, weights).panel()
        panels.append(panel)
        for curve in (layer for layer in panel.layers if layer.role == "fit"):
            gap = np.abs(curve.y - np.interp(curve.x, x[order], part[order])).max()
            gaps.append((float(gap), panel.x.label))
    shows = "There are too few rows for a smoother."
    if gaps:
        shows = f"The two part most along {max(gaps)[1]}, by {number(max(gaps)[0], 2)}."
    good = "The smoother follows the shape that the model gives the predictor."
    return [Chart("Partial residuals", good, shows, panels)] if panels else []


def _stray(panel: Panel) -> float:
    return max(
        (abs(y) for layer in panel.layers if layer.role == "fit" for y in layer.y), default=0
    )


def homoscedasticity_charts(finding: Finding, context: Context) -> list[Chart]:
    scene, held = Scene(context), context.holdout
    sizes = np.sqrt(np.abs(context.sample.scores))
    blamed = [d for d in context.predictors if d.name in finding.columns][:1]
    panels = []
    alone = len(context.model.design.formula.factors) == 1  # then both show the same
    for direction in blamed if blamed and alone else [*blamed, context.fitted]:
        plot = Plot(scene.along(direction), "√|standardized residual|")
        plot.points(direction.values, sizes)
        if held is not None:
            plot.points(scene.values(direction, held), np.abs(held.scores) ** 0.5, "held", HELD)
        panels.append(plot.smooth(direction.values, sizes).panel())
    curve = [y for layer in panels[0].layers if layer.role == "fit" for y in layer.y]
    shows = "There are too few rows for a smoother."
    if curve:
        shows = f"The smoother runs between {max(min(curve), 0):.2f} and {max(curve):.2f}."
    good = "A level smoother, near 0.82: errors are as large at one end as at the other."
    return [Chart("Scale and location", good, shows + scene.sampling, panels)]


def normality_charts(finding: Finding, context: Context) -> list[Chart]:
    scene, scores = Scene(context), np.sort(context.sample.scores)
    n = len(scores)
    ranks = _ranks(n)
    expected = ndtri((ranks + 0.625) / (n + 0.25))  # Blom's plotting positions
    low, high = (ndtri(betaincinv(ranks + 1, n - ranks, chance)) for chance in (0.025, 0.975))
    label = "Standardized residual" if scene.in_own_units else "Quantile residual"
    qq = Plot("Normal quantile", label).band(expected, low, high, "95% band").diagonal()
    qq.points(expected, scores[ranks])
    if context.holdout is not None:
        held = np.sort(context.holdout.scores)
        at = _ranks(len(held))
        qq.points(ndtri((at + 0.625) / (len(held) + 0.25)), held[at], "held", HELD)
    outside = np.interp(np.arange(n), ranks, (scores[ranks] < low) | (scores[ranks] > high)).mean()
    tails = [
        f"the {side} tail is {'longer' if beyond else 'shorter'} than normal"
        for side, j in (
            ("lower", min(n // 100, len(ranks) // 10)),
            ("upper", -1 - min(n // 100, len(ranks) // 10)),
        )
        if not low[j] <= scores[ranks[j]] <= high[j]
        for beyond in [abs(scores[ranks[j]]) > abs(expected[j])]
    ]
    shows = f"{percent(float(outside))} of the points lie outside it" + f"; {listed(tails)}" * bool(
        tails and outside > 0.1
    )
    grid = np.linspace(min(scores[0], -3), max(scores[-1], 3), 120)
    histogram = Plot(label, "Density").histogram(scores)
    histogram.line(grid, np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi), name="Normal curve")
    beyond = (
        f"{percent(float(np.mean(scores < -2)))} lie below -2 and "
        f"{percent(float(np.mean(scores > 2)))} above 2."
    )
    return [
        qq.chart("Normal QQ plot", "Points along the line, mostly inside the band.", f"{shows}."),
        histogram.chart(
            "Histogram of residuals", "A bell, with 2.3% beyond 2 on each side.", beyond
        ),
    ]


def _ranks(n: int) -> np.ndarray:
    """Every rank in the tails, and in the middle as many as a drawing can tell apart."""
    if n <= QQ_POINTS:
        return np.arange(n)
    half = np.unique(np.geomspace(1, n / 2, QQ_POINTS // 2).astype(int)) - 1
    return np.union1d(half, n - 1 - half)
