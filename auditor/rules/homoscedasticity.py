from typing import Literal

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from auditor.describe.residuals import homoscedasticity_charts
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status, worst
from auditor.rules import variance_tests
from auditor.rules.base import Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.parts import combined
from auditor.rules.spread import Spread, spreads
from auditor.rules.variance_tests import Squares, Test
from auditor.text import number, p_value, percent

NamedTest = Literal["breusch_pagan", "breusch_pagan_original", "white", "goldfeld_quandt"]

_OWN_TESTS = {"Brown-Forsythe": "spread_p", "Pearson": "dispersion_p"}
_TITLES = {
    "breusch_pagan": "Breusch-Pagan (Koenker)",
    "breusch_pagan_original": "Breusch-Pagan (original)",
    "white": "White",
    "goldfeld_quandt": "Goldfeld-Quandt",
}


class Homoscedasticity(Weighed):
    """The errors are equally large everywhere, or as large as the weights or family imply."""

    title = "Constant variance"
    matters = (
        "With unequal spread the standard errors are wrong, and prediction intervals are too "
        "narrow in one place and too wide in another."
    )
    method = (
        "The size of the residuals is compared across fifths of each predictor, any weights, the "
        "fitted values and time, and across the levels of each factor (Brown-Forsythe, with trend "
        "and bow-tie contrasts, allowing for their number). The consequences are the widest spread "
        "over the narrowest, and HC3 over classical standard errors. Generalized models use "
        "quantile residuals, and families with a fixed dispersion are also checked by Pearson's. "
        "The textbook figure is Koenker's (1981) studentized Breusch-Pagan test."
    )
    advice = (
        "Transform the response, model the variance with weights or another family, or use HC3 "
        "standard errors."
    )
    needs = (Need.RESIDUALS,)
    charts = staticmethod(homoscedasticity_charts)
    uses_sample = True

    warn: Size = option(1.5, "Widest over narrowest spread. Here 95% intervals cover about 90%.")
    fail: Size = option(2.0, "Here they cover about 86% where the spread is widest.")
    error_warn: Size = option(
        1.25, "True over stated standard errors. Here a 5% test rejects 12% of the time."
    )
    error_fail: Size = option(1.5, "Here it rejects 19% of the time.")
    dispersion_warn: Size = option(
        1.25, "Variance over what a Poisson or binomial allows. Standard errors are 11% too small."
    )
    dispersion_fail: Size = option(1.5, "They are 18% too small, for every coefficient at once.")
    dispersion_low: Size = option(
        0.4, "Warn below this. Standard errors are then 58% too large, which hides real effects."
    )
    tests: tuple[NamedTest, ...] = option(
        ("breusch_pagan",),
        "The named tests to show, and to decide by under `significance`: breusch_pagan, "
        "breusch_pagan_original, white, goldfeld_quandt.",
    )

    def summarize(self, block: Block) -> Squares | None:
        return Squares.of(block) if block.model.family.normal else None

    def judge(self, squares: Squares | None, context: Context) -> Finding:
        family = context.model.family
        if family.probabilities and context.sample.sizes.max() == 1:
            return Finding(Status.SKIP, "A yes-or-no response has no variance apart from its mean.")
        parts = [self._of_dispersion(context)] if family.fixed_dispersion else []
        parts += [self._of_spread(found, context)] if (found := spreads(context)) else []
        finding = Finding(Status.SKIP, "There are too few rows or predictors to compare spreads.")
        if parts:
            finding = combined(parts, " ".join(part.message for part in parts))
            finding.clues = found
        self._excuse(finding, context)
        metrics = finding.metrics
        doubt = min(metrics.get(name, 1) for name in _OWN_TESTS.values())
        why = "the model allows for it" if metrics.get("excused") else self.why_not(doubt)
        ps = {title: metrics.get(name, 1) for title, name in _OWN_TESTS.items()}
        if squares is not None:
            for name in dict.fromkeys(("breusch_pagan", *self.tests)):
                statistic, p = _named_test(name, squares, context)
                metrics |= {name: statistic, f"{name}_p": p}
                finding.figures.append(
                    Figure(f"{_TITLES[name]} test", f"{number(statistic)}, {p_value(p)}")
                )
            ps = {_TITLES[name]: metrics[f"{name}_p"] for name in self.tests or ["breusch_pagan"]}
        test = min(ps, key=lambda title: np.nan_to_num(ps[title], nan=1))
        return self.with_textbook(finding, test, ps[test], why) if parts else finding

    def _of_spread(self, found: list[Spread], context: Context) -> Finding:
        def rank(spread: Spread) -> tuple[int, float]:
            status = self.weigh(spread.p, spread.ratio, self.warn, self.fail)
            return status.severity, spread.ratio if spread.p < self.doubt_warn else -spread.p

        found.sort(key=rank, reverse=True)
        widest = found[0]
        status = self.weigh(widest.p, widest.ratio, self.warn, self.fail)
        metrics = {"spread_ratio": widest.ratio, "spread_p": widest.p}
        limit = limits(f"{self.warn:g}", f"{self.fail:g}")
        figures = [
            Figure("Widest over narrowest spread", f"{widest.ratio:.2f}", limit),
            Figure(f"Brown-Forsythe test along {widest.name}", p_value(widest.p)),
        ]
        self.qualify(figures, widest.p, widest.ratio >= self.warn)
        consequence = "prediction intervals are too narrow in places"
        if error_ratios := _error_ratios(context):
            low, high = error_ratios
            metrics["se_ratio"] = max(high, 1 / low)
            limit = limits(f"{self.error_warn:g}", f"{self.error_fail:g}")
            figures.append(
                Figure("HC3 over classical standard errors", f"{low:.2f} to {high:.2f}", limit)
            )
            if widest.ratio >= self.warn:
                status = worst(status, self.weigh(widest.p, high, self.error_warn, self.error_fail))
            if high >= 1.1:
                consequence = (
                    f"the classical standard errors are up to {percent(1 - 1 / high)} too small"
                )
        along = (
            "between the levels of"
            if widest.factor
            else "over"
            if widest.name == "time"
            else "with"
        )
        change = f"{widest.pattern} {widest.ratio:.1f}-fold {along} {widest.name}"
        if status.flagged:
            message = f"The spread of errors {change}, so {consequence}."
        elif widest.p < self.doubt_warn:
            message = f"The spread of errors is nearly even: it {change}."
        else:
            message = "The spread of errors is even along every predictor."
            # The ratio that a trend test would catch four times in five.
            z = 0.84 - ndtri(self.doubt_fail / 6 / len(found))
            if (hidden := np.exp(2.4 * z / np.sqrt(len(context.sample)))) > self.fail:
                message += (
                    f" With {len(context.sample):,} rows, a {hidden:.1f}-fold change could have "
                    "been missed."
                )
        columns = (
            [widest.name]
            if status.flagged and (widest.factor or (widest.direction and widest.direction.factor))
            else []
        )
        return Finding(status, message, metrics, figures=figures, columns=columns)

    def _of_dispersion(self, context: Context) -> Finding:
        model, squares = context.model, context.sample.residuals**2
        dispersion = context.inference.sums.pearson / model.df
        # Small expected counts give Pearson's statistic longer tails than chi-square has.
        noise = squares.std() / max(dispersion, 1) / np.sqrt(model.df)
        p = float(
            max(chdtrc(model.df, dispersion * model.df), ndtr((1 - dispersion) / (noise or 1)))
        )
        ratio = dispersion**0.5
        status = self.weigh(p, dispersion, self.dispersion_warn, self.dispersion_fail)
        message = (
            f"The variance is {dispersion:.2f} times what the {model.family.title} family allows"
        )
        message += (
            f", so the standard errors are {percent(1 - 1 / ratio)} too small."
            if status.flagged
            else "."
        )
        if (
            dispersion < self.dispersion_low
            and ndtr((dispersion - 1) / (noise or 1e-9)) < self.doubt_fail
            and model.df >= 30
        ):
            status = Status.WARN
            message = f"{message[:-1]}, so the standard errors are too large."
        limit = limits(f"{self.dispersion_warn:g}", f"{self.dispersion_fail:g}")
        figures = [Figure("Pearson dispersion", f"{dispersion:.2f}", limit)]
        return Finding(
            status, message, {"dispersion": dispersion, "dispersion_p": p}, figures=figures
        )

    def _excuse(self, finding: Finding, context: Context) -> None:
        if finding.status is not Status.FAIL:
            return
        kind: str = context.config.model.covariance.type
        if kind != "classical":
            shortfall = context.robust_errors_fall_short()
            kind = "model's own" if context.model.stated else kind
            excuse = (
                f"The {kind} standard errors allow for this, but prediction intervals remain wrong."
            )
        elif context.purpose == "inference" and finding.metrics.get("se_ratio", np.inf) < 1.1:
            shortfall, excuse = (
                None,
                "The standard errors, which inference rests on, barely change.",
            )
        else:
            return
        finding.message += f" {shortfall or excuse}"
        if not shortfall:
            finding.status, finding.metrics["excused"] = Status.WARN, True


def _error_ratios(context: Context) -> tuple[float, float] | None:
    """The least and greatest of the slopes' HC3 over classical standard errors."""
    inference = context.inference
    ratios = inference.errors(inference.hc3) / inference.errors(inference.classical)
    ratios = ratios[context.model.design.formula.intercept :]
    ratios = ratios[ratios > 0]
    return (float(ratios.min()), float(ratios.max())) if len(ratios) else None


def _named_test(name: str, squares: Squares, context: Context) -> Test:
    if name.startswith("breusch_pagan"):
        return variance_tests.breusch_pagan(squares, studentized=name == "breusch_pagan")
    return (
        variance_tests.white(context)
        if name == "white"
        else variance_tests.goldfeld_quandt(context)
    )
