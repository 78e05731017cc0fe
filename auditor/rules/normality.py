from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from auditor.arrays import Floats
from auditor.describe.residuals import normality_charts
from auditor.engine.hashing import thinned
from auditor.engine.summaries import Moments
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Share, Weighed, limits, option
from auditor.rules.context import Context
from auditor.stats.normality import SHAPIRO_ROWS, anderson_darling, shapiro_wilk
from auditor.text import number, p_value, percent


class Miss(NamedTuple):
    """How often one end of a prediction interval is passed."""

    level: float
    side: str
    rows: int
    share: float

    @property
    def promised(self) -> float:
        return (1 - self.level) / 2


class Normality(Weighed):
    """The errors follow the assumed distribution well enough for prediction intervals to hold."""

    title = "Normality"
    matters = (
        "Skewed or heavy-tailed errors make prediction intervals miss more often than they "
        "promise. Coefficients and their intervals hardly suffer, except in very small samples."
    )
    method = (
        "The evidence is the Shapiro-Wilk test (Royston, 1995) on at most 5,000 residuals, or "
        "Jarque-Bera on more. The consequence is how often the 95%, 99% and 99.9% prediction "
        "intervals miss, on each side; intervals that miss too rarely pass. Generalized models use "
        "seeded randomized quantile residuals. Anderson-Darling is shown as well."
    )
    advice = "Transform the response, choose a better-suited family, or use robust regression."
    needs = (Need.RESIDUALS, Need.DISTRIBUTION)
    charts = staticmethod(normality_charts)
    uses_sample = True

    warn: dict[Share, Share] = option(
        {0.95: 0.04, 0.99: 0.0125, 0.999: 0.003},
        "For each interval, the share of rows beyond one end. These are 1.6, 2.5 and 6 times what "
        "is promised; slightly heavy tails, as in t(15), stay below them.",
    )
    fail: dict[Share, Share] = option(
        {0.95: 0.075, 0.99: 0.04}, "Three and eight times what is promised."
    )

    def summarize(self, block: Block) -> Moments | None:
        # Quantile residuals are costly, and the sample has enough of them.
        return Moments.of(block.residuals) if block.model.family.normal else None

    def judge(self, moments: Moments | None, context: Context) -> Finding:
        sample, family = context.sample, context.model.family
        if family.probabilities and sample.sizes.max() == 1:
            return Finding(Status.SKIP, "A yes-or-no response has no other distribution to follow.")
        scores = sample.scores
        moments = moments or Moments.of(scores)
        w, shapiro_p = shapiro_wilk(scores[thinned(sample.rows, SHAPIRO_ROWS)])
        jarque_bera = moments.n * (moments.skew**2 / 6 + moments.excess_kurtosis**2 / 24)
        jarque_bera_p = float(chdtrc(2, jarque_bera))
        p = min(shapiro_p, jarque_bera_p) if moments.n > SHAPIRO_ROWS else shapiro_p
        if family.normal and context.sampled:
            scores = context.residuals / np.sqrt(np.mean(context.residuals**2))
        misses = _misses(scores, {0.95, *self.warn, *self.fail})
        status, miss = self._worst(misses, p)
        usual = [each for each in misses if each.level == 0.95]
        metrics = {
            "shapiro_wilk": w,
            "shapiro_wilk_p": shapiro_p,
            "jarque_bera": jarque_bera,
            "jarque_bera_p": jarque_bera_p,
            "anderson_darling": anderson_darling(sample.scores),
            "skew": moments.skew,
            "excess_kurtosis": moments.excess_kurtosis,
            **{f"miss_{each.side}": each.share for each in usual},
        }
        limit = limits(
            *(
                f"{100 * each[miss.level]:g}%" if miss.level in each else "no share"
                for each in (self.warn, self.fail)
            )
        )
        figures = [
            Figure(
                f"Rows {miss.side} the {100 * miss.level:g}% prediction interval",
                f"{miss.share:.1%}",
                limit.replace(", fail at no share", ""),
            ),
            Figure(
                "Skew and excess kurtosis", f"{moments.skew:.2f} and {moments.excess_kurtosis:.2f}"
            ),
            Figure("Shapiro-Wilk test", f"{w:.4f}, {p_value(shapiro_p)}"),
            Figure("Jarque-Bera test", f"{number(jarque_bera)}, {p_value(jarque_bera_p)}"),
            Figure("Anderson-Darling A²", f"{number(metrics['anderson_darling'])}"),
        ]
        self.qualify(figures, p, miss.share >= self.warn.get(miss.level, 1))
        why = self.why_not(p)
        if status.flagged:
            shape = "have heavy tails"
            same_side = (moments.skew > 0) == (miss.side == "above")
            if abs(moments.skew) > 0.5 and moments.skew**2 > moments.excess_kurtosis / 4:
                shape = f"are skewed to the {'right' if moments.skew > 0 else 'left'}"
                shape = shape if same_side else "spread more widely than assumed"
            message = (
                f"The errors {shape}: {miss.share:.1%} of rows fall {miss.side} the "
                f"{100 * miss.level:g}% prediction interval, where {100 * miss.promised:.2g}% "
                "should."
            )
            if status is Status.FAIL and context.purpose == "inference":
                status, why = Status.WARN, "a model used only for inference does not rest on it"
        else:
            message = (
                f"95% prediction intervals miss {percent(usual[0].share)} of rows below and "
                f"{percent(usual[1].share)} above, against 2.5% each."
            )
            if len(sample) < 100:
                message += f" With {len(sample)} rows, skew or heavy tails could have been missed."
        finding = Finding(status, message, metrics, figures=figures)
        return self.with_textbook(finding, "Shapiro-Wilk", shapiro_p, why)

    def _worst(self, misses: list[Miss], p: float) -> tuple[Status, Miss]:
        def verdict(miss: Miss) -> Status:
            # One row is an outlier, not a tail.
            size = miss.share if miss.rows > 1 else 0
            return self.weigh(p, size, self.warn.get(miss.level, 1), self.fail.get(miss.level, 1))

        miss = max(misses, key=lambda each: (verdict(each).severity, -each.level, each.share))
        return verdict(miss), miss


def _misses(scores: Floats, levels: set[float]) -> list[Miss]:
    counts = (
        (level, side, int(np.count_nonzero(sign * scores > ndtri((1 + level) / 2))))
        for level in sorted(levels)
        for side, sign in (("below", -1), ("above", 1))
    )
    return [Miss(level, side, rows, rows / len(scores)) for level, side, rows in counts]
