"""Charts of how well predicted chances and counts match what happened."""

import numpy as np

from auditor.charts import Chart, Plot
from auditor.charts.summaries import run_means
from auditor.describe.scene import HELD, Scene
from auditor.model.fitted import Block
from auditor.results import Finding
from auditor.rules.context import Context
from auditor.text import count, percent

MOST_COUNTS = 40
ROOTOGRAM_ROWS = 2_000


def calibration_charts(finding: Finding, context: Context) -> list[Chart]:
    scene, sample = Scene(context), context.sample
    chances = context.model.family.probabilities
    plot = Plot(
        "Predicted chance" if chances else "Predicted mean",
        "Observed share" if chances else "Observed mean",
    )
    predicted, observed, margin = _binned(sample)
    plot.band(
        predicted,
        np.maximum(predicted - margin, 0) if chances else predicted - margin,
        np.minimum(predicted + margin, 1 if chances else np.inf),
        "95% band",
    )
    plot.diagonal().add("points", "data", predicted, observed)
    if context.holdout is not None:
        plot.add("points", "held", *_binned(context.holdout)[:2], name=HELD)
    outside = int((np.abs(observed - predicted) > margin).sum())
    shows = (
        f"{outside} of {count(len(margin), 'group')} of rows {'lies' if outside == 1 else 'lie'} "
        "outside it."
    )
    good = "Points along the line, inside the band."
    return [plot.chart("Calibration", good, shows + scene.sampling)]


def _binned(block: Block) -> tuple[np.ndarray, ...]:
    """Mean predicted and observed in groups of like prediction, and the gap that chance allows."""
    # Ties are broken by a hash-like order, since files are often sorted by the outcome.
    order = np.lexsort((block.rows * 2_654_435_761 % 2**32, block.fitted.astype(np.float32)))
    groups = int(np.clip(len(block) // 30, min(3, len(block)), 10))
    weights = np.ones(len(block)) if block.cases.weights is None else block.cases.weights
    variances = block.model.dispersion * block.model.family.variance(block.fitted)
    total, predicted, observed, variance = (
        run_means((weights * v)[order], groups) for v in (1, block.fitted, block.y, variances)
    )
    margin = 1.96 * np.sqrt(variance * groups / len(block)) / total
    return predicted / total, observed / total, margin


def discrimination_charts(finding: Finding, context: Context) -> list[Chart]:
    plot = Plot("Share of non-events flagged", "Share of events flagged").diagonal("Guessing")
    areas = []
    for block, role, name in (
        (context.sample, "fit", "Audited rows"),
        (context.holdout, "held", HELD),
    ):
        if block is None:
            continue
        weights = np.ones(len(block)) if block.cases.weights is None else block.cases.weights
        at = np.unique(-block.fitted.astype(np.float32), return_inverse=True)[1]
        x, y = (np.r_[0, np.bincount(at, weights * v).cumsum()] for v in (1 - block.y, block.y))
        if x[-1] and y[-1]:
            x, y = x / x[-1], y / y[-1]
            areas.append(f"{np.trapezoid(y, x):.3f}" + " held out" * (role == "held"))
            kept = np.linspace(0, len(x) - 1, min(len(x), 200)).astype(int)
            plot.line(x[kept], y[kept], role, name)  # type: ignore[arg-type]
    good = "The curve bows far towards the upper left corner."
    shows = f"The area under it is {', and '.join(areas)}; guessing gives 0.5."
    return [plot.chart("ROC curve", good, shows)] if areas else []


def rootogram_charts(finding: Finding, context: Context) -> list[Chart]:
    """Hanging, as in Kleiber and Zeileis (2016)."""
    sample, family = context.sample, context.model.family
    if not family.has_distribution:
        return []
    # Counts are grouped when they run high; zero always stands alone at the left.
    highest = max(float(np.quantile(sample.y, 0.995)), 3)
    width = int(np.ceil(highest / MOST_COUNTS))
    tops = np.arange(int(np.ceil(highest / width)) + 1) * float(width)
    observed = np.diff(np.searchsorted(np.sort(sample.y), tops, side="right"), prepend=0)
    at = np.argsort(sample.fitted)[
        np.linspace(0, len(sample) - 1, min(len(sample), ROOTOGRAM_ROWS)).astype(int)
    ]
    below = [
        family.cdf(np.full(len(at), top), sample.fitted[at], sample.sizes[at]).mean()
        for top in tops
    ]
    expected = np.maximum(np.diff(below, prepend=0), 0) * len(sample)
    label = "Count" if width == 1 else f"Count, in groups of {width} after zero"
    plot = Plot(label, "Root of the number of rows")
    plot.add("columns", "data", tops, expected**0.5, expected**0.5 - observed**0.5, name="Observed")
    plot.level(0).line(tops, expected**0.5, name="Expected")
    shows = (
        f"{percent(observed[0] / len(sample))} of rows are zero, where the model expects "
        f"{percent(expected[0] / len(sample))}."
    )
    good = "Each bar, hung from the expected curve, ends at the zero line."
    return [plot.chart("Rootogram", good, shows)]
