from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtri

from auditor.arrays import Floats
from auditor.describe.residuals import linearity_charts
from auditor.model.fitted import Block, Need
from auditor.model.links import RELATIVE_LINKS
from auditor.results import Figure, Finding, Status, worst
from auditor.rules.base import Share, Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.curves import Shape, search
from auditor.stats.algebra import whitening
from auditor.text import listed, number, p_value, percent


class Powers(NamedTuple):
    """Cross-products of the squared and cubed fitted values, and the residuals."""

    among: Floats
    with_design: Floats


class Linearity(Weighed):
    """The formula has the right shape: no curve or interaction is left in the residuals."""

    title = "Linearity"
    matters = (
        "A missed curve biases predictions over whole ranges of the data, and the coefficients "
        "then describe an average slope that may hold nowhere."
    )
    method = (
        "Squares and linear splines of each predictor and of the fitted values, and products of "
        "pairs of predictors, are added to the model. Each must pass both the F test and its HC3 "
        "form, allowing for the number of candidates and for likeness within groups. The "
        "consequence is the share of residual variance that they explain; for a generalized model, "
        "also their typical size on the scale of the link. The textbook figure is Ramsey's (1969) "
        "RESET with powers 2 and 3 of the fitted values, which for a generalized model is a score "
        "form of Pregibon's link test."
    )
    advice = (
        "Transform the predictor or the response, or add a polynomial, a spline or the interaction."
    )
    needs = (Need.RESIDUALS,)
    charts = staticmethod(linearity_charts)
    uses_sample = True

    warn: Share = option(0.02, "Share of residual variance. Fixing less cuts errors by under 1%.")
    fail: Share = option(
        0.05, "At this share the typical bias is a quarter of the noise, and more at the ends."
    )
    link_warn: Size = option(
        0.1, "Typical bias on a log or logit scale: about 10% of a rate or of the odds."
    )
    link_fail: Size = option(0.2, "About 22% of a rate or of the odds.")

    def prepare(self, context: Context) -> tuple[float, float]:
        linear = context.sample.linear - context.sample.cases.offset
        # Without a constant, centring would change the test.
        centre = linear.mean() if context.model.geometry.spans_constant else 0.0
        return centre, np.sqrt(np.mean((linear - centre) ** 2)) or 1.0

    def summarize(self, block: Block) -> Powers:
        powers = self._powers(block)
        if block.model.rho:
            powers = block.innovations(powers, self._powers(block.previous))
        columns = np.vstack([powers.T, block.residuals])
        return Powers(columns @ columns.T, columns @ block.q)

    def _powers(self, block: Block) -> Floats:
        z = (block.linear - block.cases.offset - self.plan[0]) / self.plan[1]
        return block.weighted(np.array([z * z, z * z * z]).T)

    def judge(self, powers: Powers, context: Context) -> Finding:
        reset, reset_p = _reset(powers, context.model.df)
        metrics = {"reset": reset, "reset_p": reset_p}
        shapes = search(context, self.doubt_warn)
        if not shapes:
            bendable = any(predictor.distinct > 2 for predictor in context.predictors)
            reason = "There are too few rows to look for a curve."
            reason = reason if bendable else "The model already fits one mean per group."
            return Finding(Status.SKIP, reason, metrics)
        missed, p = sum(shape.squares for shape in shapes), min(shape.p for shape in shapes)
        share = float(missed / (context.residuals @ context.residuals))
        status = self.weigh(p, share, self.warn, self.fail)
        metrics |= {"missed_share": share, "missed_p": p}
        figures = [
            Figure(
                "Missed structure",
                f"{percent(share)} of residual variance",
                limits(percent(self.warn), percent(self.fail)),
            ),
            Figure("Clearest missed shape", f"{shapes[0]}, {p_value(p)}"),
            Figure("RESET F test", f"{number(reset)}, {p_value(reset_p)}"),
        ]
        consequence = f"{percent(share)} of the unexplained variance"
        weights, link = context.sample.root_weights, context.model.family.link.name
        if weights is not None and link in RELATIVE_LINKS:
            bias = metrics["missed_on_link"] = float(np.sqrt(missed / (weights @ weights)))
            if context.model.family.probabilities and context.sample.cases.trials is None:
                figures.pop(0)
            status = worst(status, self.weigh(p, bias, self.link_warn, self.link_fail))
            limit = limits(f"{self.link_warn:g}", f"{self.link_fail:g}")
            figures.insert(0, Figure(f"Missed structure on the {link} scale", f"{bias:.2f}", limit))
            what = "odds" if link == "logit" else "predictions"
            consequence = f"a typical error of {percent(np.expm1(bias))} in the {what}"
        on_link = metrics.get("missed_on_link")
        self.qualify(
            figures, p, share >= self.warn if on_link is None else on_link >= self.link_warn
        )
        message = self._message(status, shapes, consequence, p, context)
        if p >= self.doubt_warn > reset_p and share >= self.fail:
            message = (
                f"There may be {shapes[0]}, worth {consequence}, but it rests on too few rows to "
                "be sure."
            )
        columns = list(dict.fromkeys(n for s in shapes if s.factors for n in s.names))
        finding = Finding(status, message, metrics, figures=figures, clues=shapes)
        finding.columns = columns if status.flagged else []
        return self.with_textbook(finding, "RESET", reset_p, self.why_not(p))

    def _message(
        self, status: Status, shapes: list[Shape], consequence: str, p: float, context: Context
    ) -> str:
        what = listed(dict.fromkeys(map(str, shapes)))
        if status.flagged:
            return f"The model misses {what}, worth {consequence}, so predictions are biased."
        if p < self.doubt_warn:
            return f"The model misses only {what}, worth {consequence}."
        # The share that the test would catch four times in five.
        needed = (0.84 - ndtri(self.doubt_fail / 12 / max(len(context.predictors), 1))) ** 2
        hidden = needed / (needed + len(context.sample) - context.model.geometry.rank)
        message = "No curve or interaction is left in the residuals."
        if hidden > self.fail:
            message += (
                f" With {len(context.sample):,} rows, one worth up to {percent(hidden)} of the "
                "unexplained variance could have been missed."
            )
        return message


def _reset(powers: Powers, df: int) -> tuple[float, float]:
    rest = powers.among - powers.with_design @ powers.with_design.T
    effect = whitening(rest[:2, :2], powers.among.diagonal()[:2]).T @ rest[:2, 2]
    k = len(effect)
    if not k or df <= k:
        return np.nan, np.nan
    left = max(rest[2, 2] - effect @ effect, 1e-16 * rest[2, 2])
    statistic = float(effect @ effect / k / (left / (df - k)))
    return statistic, float(fdtrc(k, df - k, statistic))
