"""The model and its data, as the report's second and third parts show them."""

import math
from typing import TYPE_CHECKING

import numpy as np

from auditor.arrays import Ints
from auditor.charts import Chart, Plot
from auditor.charts.plot import MOST_BARS, MOST_POINTS
from auditor.data import Coded
from auditor.describe.columns import summaries
from auditor.describe.outcomes import discrimination_charts
from auditor.describe.readings import Reader
from auditor.describe.scene import HELD, Scene, chosen
from auditor.engine.hashing import thinned, uniform
from auditor.model.evaluate import coded
from auditor.model.fitted import Need
from auditor.results import Finding, Overview, Status
from auditor.text import count, number

if TYPE_CHECKING:
    from auditor.assess import Assessment

EQUATION_TERMS = 24
PANELS = 6
MOST_GROUPS = 12
MOST_LEVELS = 6
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def overview_of(assessment: "Assessment") -> Overview:
    scene = Scene(assessment.context)
    if scene.context.lacks(Need.OUTCOMES):
        return Overview(columns=summaries(scene, assessment.fit.dataset.store))
    reader, model = Reader(scene), scene.context.model
    with np.errstate(all="ignore"):
        overview = Overview(
            event=reader.event if model.family.probabilities else "",
            columns=summaries(scene, assessment.fit.dataset.store),
            model_charts=_observed_against_predicted(scene),
            data_charts=_response_against_predictors(scene),
        )
        judged = assessment.findings.get("discrimination") or Finding(Status.SKIP, "")
        if model.family.probabilities and judged.status is Status.SKIP:
            overview.model_charts += discrimination_charts(judged, scene.context)
        if Need.FORMULA not in model.lacks:
            overview.equation, overview.ratio = _equation(reader), reader.ratio
            overview.readings = reader.readings()
            overview.leading, charts = _coefficients(scene, reader.ratio)
            overview.model_charts[:0] = charts
    return overview


def _equation(reader: Reader) -> str:
    model, link = reader.model, reader.model.family.link.name
    left = model.design.formula.response.text
    if not model.family.linear:
        left = f"P({reader.event})" if model.family.probabilities else f"E[{left}]"
        left = left if link == "identity" else f"{link}({left})"
    terms = [
        f"{'−' if value < 0 else '+'} {number(abs(value), 4)}"
        + f" × {name}" * bool(j or not model.design.formula.intercept)
        for j, (name, value) in enumerate(zip(model.design.names, model.coefficients, strict=True))
        if math.isfinite(value)
    ]
    if len(terms) > EQUATION_TERMS:
        terms[EQUATION_TERMS // 2 :] = [f"+ {len(terms) - EQUATION_TERMS // 2:,} more terms"]
    if offset := model.design.variables.offset:
        terms.append(f"+ {offset.text}")
    right = " ".join(terms).removeprefix("+ ") or "0"
    right = right.replace("− ", "−", 1) if right[0] == "−" else right
    return f"{left} = {right}" + " + error" * model.family.linear


def _coefficients(scene: Scene, ratio: str) -> tuple[list[str], list[Chart]]:
    """Every slope from the largest effect down, and a plot of the largest."""
    context, design = scene.context, scene.context.model.design
    x = context.sample.cases.x[:: max(len(context.sample) // 4000, 1)]
    two_values = ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)
    steps = np.where(
        two_values & np.isclose(np.ptp(x, axis=0), 1), 1, x.std(axis=0, ddof=len(x) > 1)
    )
    given = context.inference.coefficients.values()
    table = np.array([(c.estimate, c.ci_low, c.ci_high) for c in given], float) * steps[:, None]
    slopes = [j for j in range(design.formula.intercept, design.width) if np.isfinite(table[j, 0])]
    slopes.sort(key=lambda j: -abs(np.float32(table[j, 0])))
    if not slopes:
        return [], []
    shown, names = slopes[:MOST_BARS], [design.names[j] for j in slopes]
    estimate, low, high = np.clip(table[shown] / math.log(10), -9, 9).T if ratio else table[shown].T
    moved = scene.title(design.formula.response)
    what = ratio or f"Change in {moved if context.model.family.linear else 'the linear predictor'}"
    plot = Plot(
        f"{what}, per standard deviation or level",
        x_kind="log" if ratio else "number",
        y_names=names[:MOST_BARS],
    )
    at = np.arange(len(shown))
    plot.upright(0).add("ranges", "data", low, at, high).add("points", "fit", estimate, at)
    shows = f"{names[0]} has the {'largest' if names[1:] else 'only'} effect."
    if known := int(np.isfinite(table[slopes, 1]).sum()):
        clear = int((table[slopes, 1] * table[slopes, 2] > 0).sum())
        shows += f" Clear of the line: {clear:,} of {count(known, 'interval')}."
    good = "Short 95% intervals, clear of the line of no effect."
    return names, [
        plot.chart("Coefficients", good, shows + chosen(len(shown), len(slopes), "largest"))
    ]


def _observed_against_predicted(scene: Scene) -> list[Chart]:
    context, sample, held = scene.context, scene.context.sample, scene.context.holdout
    if context.model.family.probabilities and sample.cases.trials is None:
        return []  # The calibration plot stands in for it.
    name = scene.title(context.model.scale.original)
    plot = Plot(f"Predicted {name}", "Observed").points(sample.predicted, sample.observed)
    if held is not None:
        plot.points(held.predicted, held.observed, "held", HELD)
    miss = np.median(np.abs(sample.observed - sample.predicted))
    shows = f"Half of the rows are missed by less than {number(miss, 2)}.{scene.sampling}"
    good = "Points close to the diagonal, evenly on both sides."
    return [plot.diagonal().chart("Observed against predicted", good, shows)]


def _response_against_predictors(scene: Scene) -> list[Chart]:
    context, design = scene.context, scene.context.model.design
    y, response = context.sample.y, scene.title(design.formula.response)
    candidates: dict[object, tuple[Plot, np.ndarray]] = {}
    for direction in scene.leading()[:PANELS]:
        candidates[direction.factor] = Plot(scene.along(direction), response), direction.values
    for factor, codes in context.factors.items():
        if len(levels := design.levels[factor]) <= MOST_LEVELS:
            jitter = 0.5 * (uniform(context.sample.rows, salt=11) - 0.5)
            candidates[factor] = Plot(scene.title(factor), response, x_names=levels), codes + jitter
    by, names, groups = _groups(scene)
    panels, ties = [], []
    for factor in sorted(candidates, key=lambda f: -np.float32(scene.effects[f]))[:PANELS]:  # type: ignore[index,assignment]
        plot, x = candidates[factor]
        if names:
            ends = [f(v) for v in (x, y) for f in (np.argmin, np.argmax)]
            at = np.union1d(thinned(context.sample.rows, MOST_POINTS - len(ends)), ends)
            for j, name in enumerate(names):
                plot.points(x[at[groups[at] == j]], y[at[groups[at] == j]], "group", name)
        else:
            plot.points(x, y)
        if not plot.x_names:
            plot.smooth(x, y)
            ties.append((float(np.nan_to_num(np.corrcoef(x, y)[0, 1])), plot.x_label))
        panels.append(plot.panel())
    shows = "Each level's rows are spread sideways, so that they can be seen."
    if ties:
        r, name = max(ties, key=lambda tie: abs(tie[0]))
        shows = f"Taken alone, {name} goes most closely with the response (correlation {r:.2f})."
    shows += chosen(len(panels), len(context.predictors) + len(context.factors)) + scene.sampling
    if names:
        shows += f" Marked by {by}" + f", for {MOST_POINTS:,} rows" * (len(y) > MOST_POINTS) + "."
    good = "Smooth trends, with no stray points or separate clouds."
    return [Chart("The response against the predictors", good, shows, panels)] if panels else []


def _groups(scene: Scene) -> tuple[str, list[str], Ints]:
    """The first segment, or else the month, with each row's place among its values."""
    context, frame, clock = scene.context, scene.context.sample.frame, scene.context.clock
    for name in context.config.data.segments[:1]:
        column: Coded = coded(frame.columns[name])
        counts = np.bincount(column.codes + 1)[1:]
        common = np.sort(
            np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_GROUPS - 1)]
        )
        places = np.full(len(column.levels) + 1, len(common))
        places[common] = np.arange(len(common))
        return name, [*(column.levels[j] for j in common), "Other"], places[column.codes]
    if clock and clock.dated and frame.times is not None and np.ptp(frame.times) >= 330:
        months = (
            frame.times.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(int)
            % 12
        )
        if len(np.unique(months)) > 4 and clock.unit not in ("quarter", "half-year", "year"):
            return "month", list(MONTHS), months
    return "", [], np.zeros(0, int)
