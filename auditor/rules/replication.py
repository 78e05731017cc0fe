from collections.abc import Sequence

from auditor.model.elsewhere import Comparison, Replication
from auditor.model.fitted import Need
from auditor.model.functions import STATEFUL
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Share, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.parts import combined
from auditor.text import count, listed, p_value, percent


class Replicates(Weighed):
    """A model that was fitted elsewhere is what its stated formula and data give."""

    title = "Replication"
    matters = (
        "Coefficients that a refit cannot reproduce were mistyped, or came from other rows, other "
        "definitions or another method than the documents say. Their standard errors are then "
        "unknown."
    )
    method = (
        "It refits the formula. A given coefficient or standard error agrees when it is within "
        "half a unit of its last printed digit, and a coefficient that does not agree fails. For a "
        "fitted object or a column of predictions, it weighs the share of the squared error that a "
        "refit on the predictions and predictors removes, with an F test as evidence."
    )
    advice = (
        "Check the sheet, the rows, the transforms, the weights and model.covariance against the "
        "model's documents. If these rows are new, name the development data in data.training."
    )
    needs = (Need.GIVEN,)

    warn: Share = option(0.02, "Share of the squared error that a refit removes: 1% of the RMSE.")
    fail: Share = option(0.1, "Here a refit would lower the RMSE by 5%.")
    errors_fail: Share = option(
        0.1,
        "A standard error that is off by this share fails. A smaller gap warns: tools differ in "
        "their corrections for small samples.",
    )

    def judge(self, summary: None, context: Context) -> Finding:
        found = context.model.replication
        assert found
        if found.skipped:
            return Finding(Status.SKIP, found.skipped)
        data = context.config.data
        if found.source == "sheet" and (data.window or data.as_of) and not data.training:
            message = "One period is not the development data; name that in data.training."
            return Finding(Status.SKIP, message)
        if found.source != "sheet":
            return self._gain(found)
        parts = [self._estimates(found, context), self._errors(found), self._rounding(found)]
        agreeing = [count(len(found.estimates), "coefficient")]
        agreeing += [count(len(found.errors), "standard error")] * bool(found.errors)
        all_well = f"A refit gives the same {listed(agreeing)}, to their printed digits."
        return combined(
            parts, all_well if found.estimates else "A refit gives the same predictions."
        )

    def _gain_figure(self, found: Replication) -> Figure:
        limit = limits(percent(self.warn), percent(self.fail))
        return Figure("Squared error that a refit removes", percent(found.gain), limit)

    def _gain(self, found: Replication) -> Finding:
        status = self.weigh(found.p, found.gain, self.warn, self.fail)
        gain = f"{percent(found.gain)} of the squared error ({p_value(found.p)})"
        if found.source == "object":
            status = status if status.flagged else Status.WARN
            message = (
                f"A refit to these rows gives other coefficients, and removes {gain}. The model "
                "was fitted to other rows or under a constraint, or its solver stopped early."
            )
        else:
            message = f"Refitting the response on the predictions and predictors removes {gain}" + (
                ", so the predictions are biased or miss a predictor's effect."
                if status.flagged
                else ", too little to suggest bias or a missed effect."
            )
        metrics = {"refit_gain": found.gain, "refit_gain_p": found.p}
        finding = Finding(status, message, metrics, figures=[self._gain_figure(found)])
        return self.with_textbook(finding, "F", found.p, self.why_not(found.p))

    def _estimates(self, found: Replication, context: Context) -> Finding:
        wrong = _worst_first(found.estimates)
        message = (
            f"A refit does not give {_told(wrong) or 'these coefficients'}. It has "
            f"{percent(found.gain)} less squared error."
        )
        factors = context.model.design.formula.factors
        if learnt := [
            node.text for factor in factors for node in factor.walk() if node.op in STATEFUL
        ]:
            message += f" The other tool may build {listed(learnt, 2)} in another way."
        return Finding(
            Status.PASS if found.agrees else Status.FAIL,
            message,
            {"mismatched_estimates": [each.term for each in wrong]},
            figures=_figures("Coefficients", "", found.estimates),
            columns=[each.term for each in wrong],
        )

    def _errors(self, found: Replication) -> Finding | None:
        if not found.errors:
            return None
        wrong = _worst_first(found.errors)
        far = wrong and _gap(wrong[0]) >= self.errors_fail
        return Finding(
            Status.FAIL if far else Status.WARN if wrong else Status.PASS,
            f"A refit does not give the standard error of {_told(wrong)}."
            + " Check model.covariance." * found.agrees,
            {"mismatched_errors": [each.term for each in wrong]},
            figures=_figures("Standard errors", "Standard error of ", found.errors),
            columns=[each.term for each in wrong],
        )

    def _rounding(self, found: Replication) -> Finding:
        # The rounded coefficients are the model, so this loss is known and needs no evidence.
        status = self.weigh(0.0, found.gain, self.warn, self.fail) if found.agrees else Status.PASS
        return Finding(
            status,
            "A refit agrees with every printed digit, but there are too few: rounding causes "
            f"{percent(found.gain)} of the squared error. Give more digits.",
            {"refit_gain": found.gain},
            figures=[self._gain_figure(found)],
        )


def _gap(each: Comparison) -> float:
    return abs(each.given - each.refitted) / (abs(each.refitted) or abs(each.given) or 1)


def _worst_first(comparisons: Sequence[Comparison]) -> list[Comparison]:
    return sorted((each for each in comparisons if not each.agrees), key=_gap, reverse=True)


def _told(wrong: Sequence[Comparison]) -> str:
    return listed((f"{e.term} (given {e.printed}, refit {_digits(e)})" for e in wrong), 3)


def _digits(each: Comparison) -> str:
    """The refit's value, with enough digits to differ from the given one."""
    differing = (n for n in range(4, 17) if f"{each.refitted:.{n}g}" != f"{each.given:.{n}g}")
    return f"{each.refitted:.{next(differing, 4)}g}"


def _figures(title: str, prefix: str, comparisons: Sequence[Comparison]) -> list[Figure]:
    wrong = _worst_first(comparisons)
    agreeing = f"{len(comparisons) - len(wrong)} of {len(comparisons)}"
    return [Figure(f"{title} replicated", agreeing, "all")] * bool(comparisons) + [
        Figure(f"{prefix}{each.term}, refitted", _digits(each), f"given as {each.printed}")
        for each in wrong[:20]
    ]
