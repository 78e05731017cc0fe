import numpy as np
from scipy.special import chdtrc, expit, logit

from auditor.arrays import Floats
from auditor.describe.outcomes import calibration_charts
from auditor.engine.summaries import Groups
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Share, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.production.new_rows import luck
from auditor.text import number, p_value, percent

BINS = 10
LEAST_EXPECTED = 2  # a bin's variance below this makes chi-square reject too often


class Calibration(Weighed):
    """Of the rows given a probability of 20%, about 20% have the event, and so on throughout."""

    title = "Calibration"
    matters = "Prices, provisions and cut-offs take the probabilities at face value."
    method = (
        "Rows are cut into tenths of the predicted probability, and observed and expected events "
        "are compared (Hosmer-Lemeshow). The evidence pools tenths that expect few events. The "
        "consequence is the typical gap between observed and predicted rates beyond chance, as a "
        "share of the rarer outcome's rate. The calibration intercept and slope come from a "
        "logistic regression on the predicted log odds, using data.holdout when given."
    )
    advice = "Add the missing curve or interaction, change the link, or recalibrate."
    needs = (Need.PROBABILITIES,)
    charts = staticmethod(calibration_charts)

    warn: Share = option(0.08, "The typical gap over the overall rate: 4 points at a rate of 50%.")
    fail: Share = option(0.15, "7.5 points at a rate of 50%, or 0.3 points at 2%.")

    def prepare(self, context: Context) -> Floats:
        return np.unique(np.quantile(context.sample.fitted, np.arange(1, BINS) / BINS))

    def summarize(self, block: Block) -> Groups:
        trials, chance = block.sizes, block.fitted
        columns = trials * block.y, trials * chance, trials * chance * (1 - chance)
        return Groups.of(np.searchsorted(self.plan, chance), *columns, counts=trials)

    def judge(self, bins: Groups, context: Context) -> Finding:
        n, (observed, expected, variance) = bins.counts, bins.sums
        fitted_here = 2 * (context.model.drift is None)
        if len(n) <= fitted_here:
            return Finding(
                Status.SKIP, "The model predicts too few distinct rates to be miscalibrated."
            )
        lemeshow = float(np.sum((observed - expected) ** 2 / (expected * (1 - expected / n))))
        lemeshow_p = float(chdtrc(len(n) - fitted_here, lemeshow))
        pool = _pooled(variance)
        rows, gaps = np.bincount(pool, n), np.bincount(pool, observed - expected)
        noise = np.bincount(pool, variance) * luck(context)
        # A model with few distinct rates leaves more degrees of freedom than two less.
        p = float(chdtrc(max(len(rows) - fitted_here / 2, 1), np.sum(gaps**2 / noise)))
        rate = min(expected.sum(), (n - expected).sum()) / n.sum()
        gap = float(np.sqrt(max(np.sum((gaps**2 - noise) / rows), 0) / n.sum()))
        status = self.weigh(p, gap / rate, self.warn, self.fail)
        intercept, slope = _line(context.holdout or context.sample)
        metrics = {
            "calibration_gap": gap / rate,
            "calibration_p": p,
            "calibration_intercept": intercept,
            "calibration_slope": slope,
            "hosmer_lemeshow": lemeshow,
            "hosmer_lemeshow_p": lemeshow_p,
            "binned_residuals": {"predicted": expected / n, "observed": observed / n, "n": n},
        }
        figures = [
            Figure(
                "Typical gap over the overall rate",
                percent(gap / rate),
                limits(percent(self.warn), percent(self.fail)),
            ),
            Figure("Calibration intercept and slope", f"{intercept:.2f} and {slope:.2f}"),
            Figure("Hosmer-Lemeshow test", f"{number(lemeshow)}, {p_value(lemeshow_p)}"),
        ]
        message = "Observed rates match the predicted probabilities."
        if status.flagged:
            j = np.argmax((observed - expected) ** 2 / np.maximum(variance, LEAST_EXPECTED))
            message = (
                f"Probabilities are typically {100 * gap:.2g} points off: where the model says "
                f"{percent(expected[j] / n[j])}, the event occurs in {percent(observed[j] / n[j])}."
            )
        elif (hidden := np.sqrt(25 * variance.sum()) / n.sum() / rate) > self.fail:
            message += (
                f" With so few events, a gap of {percent(min(hidden, 1))} of the rate could have "
                "been missed."
            )
        finding = Finding(status, message, metrics, figures=figures)
        return self.with_textbook(finding, "Hosmer-Lemeshow", lemeshow_p, self.why_not(p))


def _pooled(variance: Floats) -> list[int]:
    """Join neighbouring bins until each has enough variance."""
    pool, held = [0], variance[0]
    for j in range(1, len(variance)):
        enough = held >= LEAST_EXPECTED and variance[j:].sum() >= LEAST_EXPECTED
        pool.append(pool[-1] + enough)
        held = variance[j] + (0 if enough else held)
    return pool


def _line(block: Block) -> tuple[float, float]:
    """Cox's (1958) logistic regression of the outcome on the predicted log odds."""
    x, line = np.array([np.ones(len(block)), logit(block.fitted)]), np.array([0.0, 1.0])
    for _ in range(25):
        chance = expit(line @ x)
        information = (x * block.sizes * chance * (1 - chance)) @ x.T
        step = np.linalg.lstsq(information, x @ (block.sizes * (block.y - chance)))[0]
        line += step / max(1, 2 * np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            return float(line[0]), float(line[1])
    return np.nan, np.nan
