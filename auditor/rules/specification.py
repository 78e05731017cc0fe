from collections.abc import Iterator
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import fdtrc

from auditor.errors import ConfigError
from auditor.model.expression import Expression
from auditor.model.fitted import Need
from auditor.model.formula import Formula, Product, factor_name
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule, Share, option
from auditor.rules.context import Context
from auditor.rules.parts import combined
from auditor.text import listed, nearest, number, percent

Expectation = Literal["positive", "negative"] | tuple[float | None, float | None]

DOUBT = 0.001
_SIGNS = {"positive": (0.0, None), "negative": (None, 0.0)}


class Specification(Rule):
    """The model suits its response, keeps the hierarchy of terms, and agrees with what is known."""

    title = "Specification"
    matters = (
        "A model of the wrong kind predicts values that cannot occur. An interaction without its "
        "main effects changes with the units' zero, and a wrong sign shows a confounded effect."
    )
    method = (
        "It reads the formula for interactions and powers whose lower terms are absent, and the "
        "response of a Gaussian model for two values, a few whole scores or small counts. A model "
        "with no intercept fails if an F test at 0.001 shows that it needs one. An expected sign "
        "or range fails when the whole 95% interval lies outside it, and warns when only the "
        "estimate does."
    )
    advice = "Add the main effects, or choose the binomial or a count family."
    uses_sample = True

    scores: int = option(
        11, "A whole-number response with at most this many values is a rating scale."
    )
    intercept: Share = option(
        0.05, "Share of residual variance that an absent intercept may explain, as in linearity."
    )
    expect: dict[str, Expectation] = option(
        {}, "Each coefficient's expected sign (positive, negative) or range ([low, high])."
    )

    def judge(self, summary: None, context: Context) -> Finding:
        parts = [
            *self._expectations(context),
            self._intercept(context),
            self._response(context),
            _hierarchy(context),
        ]
        return combined(parts, "The model suits its response, and its terms are complete.")

    def _intercept(self, context: Context) -> Finding | None:
        model, geometry = context.model, context.model.geometry
        if (
            geometry.spans_constant
            or model.df < 3
            or context.lacks(Need.RESIDUALS)
            or context.frozen
        ):
            return None
        share = float(geometry.r[-2, -1] ** 2 / (geometry.r[-2:, -1] @ geometry.r[-2:, -1]))
        p = fdtrc(1, model.df - 1, (model.df - 1) * share / max(1 - share, 1e-15))
        return (
            Finding(
                Status.FAIL if p < DOUBT and share >= self.intercept else Status.PASS,
                f"The model has no intercept, and one would explain {percent(share)} of the "
                "unexplained variance, so the slopes are biased.",
                {"intercept_share": share, "intercept_p": float(p)},
                figures=[
                    Figure(
                        "An intercept would explain",
                        percent(share),
                        f"fail at {percent(self.intercept)}",
                    )
                ],
            )
            if p < DOUBT
            else None
        )

    def _response(self, context: Context) -> Finding | None:
        model, y = context.model, context.sample.observed
        if not model.family.normal or len(y) < 20:
            return None
        name, values = factor_name(model.scale.original), np.unique(y)
        whole = bool((values == np.round(values)).all())
        kind = None
        if len(values) == 2:
            kind, message = "binary", f"{name} takes only two values; the binomial family suits it."
        elif (
            whole
            and values[0] == 0
            and np.median(y) <= 10
            and y.mean() - values[0] < values[-1] - y.mean()
            and np.mean((y - y.mean()) ** 3) > 0.3 * y.std() ** 3
        ):
            kind, message = (
                "count",
                f"{name} looks like a count; a Poisson or negative binomial model suits it.",
            )
        elif (
            whole
            and 2 < len(values) <= min(self.scores, len(y) / 10)
            and np.ptp(values) < self.scores
        ):
            kind = "scores"
            message = (
                f"{name} takes only {len(values)} whole values, from {values[0]:g} to "
                f"{values[-1]:g}. A linear model treats these ordered scores as evenly spaced "
                "amounts, and its prediction intervals are rough."
            )
        figures = [Figure("Kind of response", kind or "continuous", "continuous")]
        if kind is None:
            return Finding(Status.PASS, "", figures=figures)
        return Finding(
            Status.WARN, message, {"response_kind": kind}, figures=figures, columns=[name]
        )

    def _expectations(self, context: Context) -> Iterator[Finding]:
        coefficients = context.inference.coefficients
        by_letters = {"".join(name.split()): name for name in coefficients}
        for given, expected in self.expect.items():
            name = by_letters.get("".join(given.replace("`", "").split()), given)
            if name not in coefficients:
                message = f"The model has no coefficient '{given}'. {nearest(given, coefficients)}"
                raise ConfigError(message, f"rules.specification.expect.{given}")
            low, high = _SIGNS[expected] if isinstance(expected, str) else expected
            low, high = -np.inf if low is None else low, np.inf if high is None else high
            found = coefficients[name]
            estimate = np.nan if found.estimate is None else found.estimate
            least, most = (estimate if v is None else v for v in (found.ci_low, found.ci_high))
            status = Status.PASS if low <= estimate <= high else Status.WARN
            status = status if most >= low and least <= high else Status.FAIL
            wanted = expected if isinstance(expected, str) else f"from {low:g} to {high:g}"
            message = (
                f"The coefficient of {name} is {number(estimate)}, but is expected to be {wanted}."
            )
            figures = [Figure(f"Coefficient of {name}", number(estimate), wanted)]
            yield Finding(status, message, figures=figures, columns=[name])


def lacking_terms(
    formula: Formula, categorical: set[Expression]
) -> Iterator[tuple[Product, Product]]:
    """Each term with a lower term that it needs and the formula lacks."""
    present = {frozenset(term) for term in formula.terms}
    for term in formula.terms:
        for lower in combinations(term, len(term) - 1) if len(term) > 1 else ():
            # One slope for each level of a factor already includes the common slope.
            if frozenset(lower) not in present and not set(term) - set(lower) <= categorical:
                yield term, lower
        node = term[0].args[0] if term[0].op == "I" else term[0]
        if len(term) == 1 and node.op == "Pow" and node.args[1].value in range(2, 20):
            base = node.args[0]
            if not any(base in (f, *f.args) for f in formula.factors if f != term[0]):
                yield term, (base,)


def _hierarchy(context: Context) -> Finding:
    design = context.model.design
    gaps = [
        [":".join(map(factor_name, term)) for term in pair]
        for pair in lacking_terms(design.formula, set(design.levels))
    ]
    message = (
        f"The formula has {listed((f'{term} without {lower}' for term, lower in gaps), 4)}, so the "
        "fit depends on where zero lies."
    )
    return Finding(
        Status.WARN if gaps else Status.PASS,
        message,
        {"lacking_terms": [lower for _, lower in gaps]},
        figures=[Figure("Lower terms missing", str(len(gaps)), "none")],
        columns=[term for term, _ in gaps],
    )
