"""Generalized linear models, by iteratively reweighted least squares on the block engine."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from auditor.arrays import Floats, Ints
from auditor.config.model import Model as ModelConfig
from auditor.engine.summaries import Triangle
from auditor.errors import DataError
from auditor.model.estimators.least_squares import estimable, factorize
from auditor.model.estimators.rows import Rows
from auditor.model.families import NegativeBinomial
from auditor.model.fitted import Block, Model, Need
from auditor.model.geometry import Geometry, triangle
from auditor.text import rows_named

MAX_ITERATIONS = 60
TOLERANCE = 1e-12  # the squared length of a step, in standard errors
LEAST_ALPHA = 1e-6
NUDGE = 1e-4


class _Pass(NamedTuple):
    triangle: Triangle
    deviance: float
    pearson: float
    alpha_scores: Floats | None
    invalid: list[Ints]


def fit(start: Model, rows: Rows, config: ModelConfig) -> Model:
    free_alpha = isinstance(start.family, NegativeBinomial) and config.alpha is None
    model = guess = _first_guess(start, rows)
    if rows.sampled:
        warm = _iterate(
            model, Rows.held(rows.design, rows.sample), free_alpha, 1e-3, 0 * model.beta, np.inf
        )
        # A rare level can separate in the sample alone, which would be a poor start.
        assert warm.last_step is not None
        if np.abs(warm.score(rows.sample).cases.x @ warm.last_step).max() < 0.5:
            model = warm
    # A wild row outside the sample can make the warm start far worse than the constant model.
    bar = 2 * replace(guess, family=model.family).score(rows.sample).deviances.mean() * rows.n
    model = _iterate(model, rows, free_alpha, TOLERANCE, model.beta - guess.beta, bar)
    family = model.family
    settings = {key: getattr(family, key) for key in ("alpha", "power") if hasattr(family, key)}
    notes = []
    if family.probabilities:
        response, trials = rows.design.formula.response.text, rows.design.variables.trials
        event = f"one success of {response}" if trials else f"{response} = {rows.design.event or 1}"
        notes.append(f"The event that the model predicts is {event}.")
    method = f"{family.title} regression with a {family.link.name} link"
    sample = model.score(rows.sample)
    rounding = 1e-11 * np.abs(sample.y * sample.precision).mean()
    lacks = {Need.RESIDUALS: Need.RESIDUALS.value} if model.sigma <= rounding else {}
    return replace(model, method=method, settings=settings, notes=tuple(notes), lacks=lacks)


def refitted(model: Model, rows: Rows) -> Model:
    """Roughly, from its own coefficients and with its own shape."""
    return _iterate(model, rows, False, 1e-3, np.zeros_like(model.beta), np.inf)


def _first_guess(start: Model, rows: Rows) -> Model:
    """The constant model, as nearly as the design can state it."""
    block = start.score(rows.sample)
    _require_range(start, _invalid(block))
    link, offset = start.family.link, block.cases.offset
    mean = np.average(block.y, weights=block.cases.weights)
    if not start.family.normal or link.name != "inverse":
        mean = np.clip(mean, 1e-6, 1 - 1e-6 if start.family.probabilities else None)
    typical = (
        special.logsumexp(offset) - np.log(np.size(offset))
        if link.name == "log"
        else np.mean(offset)
    )
    level = link.apply(np.array(mean)) - typical
    if start.design.formula.intercept:
        return replace(start, beta=np.r_[level, start.beta[1:]])
    constant = triangle(block.cases.x, np.full(len(block), level), None)
    return replace(start, beta=Geometry.of(start.design, constant).solve())


def _iterate(
    model: Model, rows: Rows, free_alpha: bool, tolerance: float, step: Floats, deviance: float
) -> Model:
    """`step` led to `model` from one with that `deviance`, and is halved if it overshot."""
    gain, solved = 0.0, None
    for _ in range(MAX_ITERATIONS):
        found = rows.scan(model, partial(_summarize, free_alpha))
        _require_range(model, found.invalid)
        r = found.triangle.r
        with np.errstate(all="ignore"):
            uphill = (r[:, :-2] @ step) @ r[:, -2]
        overshot = found.deviance > deviance and uphill < -0.1 * gain
        if overshot or not np.isfinite(found.deviance + uphill):
            step, gain = step / 2, gain / 2
            model = replace(model, beta=model.beta - step)
            continue
        geometry = estimable(Geometry.of(model.design, found.triangle), rows.n)
        step, gain = geometry.solve(), float(geometry.explained @ geometry.explained)
        deviance, family = found.deviance, model.family
        dispersion = 1.0 if family.fixed_dispersion else found.pearson / (rows.n - geometry.rank)
        settled = gain <= tolerance * dispersion * max(1, rows.n / 1000) ** 1.5
        if free_alpha:
            assert isinstance(family, NegativeBinomial) and found.alpha_scores is not None
            alpha = _next_alpha(family.alpha, found.alpha_scores)
            if abs(alpha - family.alpha) > tolerance**0.5 * max(alpha, 0.01):
                family, settled, deviance = replace(family, alpha=alpha), False, np.inf
        model = solved = replace(
            model,
            family=family,
            beta=model.beta + step,
            geometry=geometry,
            n=rows.n,
            dispersion=dispersion,
            converged=settled,
            last_step=step,
        )
        if settled:
            return model
    if solved is None:
        raise DataError(
            f"The {model.family.link.name} link gives impossible means for this data. Remove "
            "model.link to use the family's usual one."
        )
    return replace(solved, beta=solved.beta - solved.last_step)  # type: ignore[operator]


def _summarize(free_alpha: bool, block: Block) -> _Pass:
    with np.errstate(all="ignore"):
        scores = None
        if free_alpha:
            alpha = block.model.family.alpha  # type: ignore[attr-defined]
            scores = np.array([_alpha_score(block, alpha * np.exp(h)) for h in (0, NUDGE)])
        deviance, pearson = float(block.deviances.sum()), float(block.errors @ block.errors)
        return _Pass(factorize(block), deviance, pearson, scores, _invalid(block))


def _alpha_score(block: Block, alpha: float) -> float:
    """The slope of the negative binomial log likelihood in log alpha."""
    k, y, mu = 1 / alpha, block.y, block.fitted
    slopes = special.digamma(y + k) - special.digamma(k) - np.log1p(mu / k) + (mu - y) / (mu + k)
    return float(-k * np.sum(slopes * (1 if block.cases.weights is None else block.cases.weights)))


def _next_alpha(alpha: float, scores: Floats) -> float:
    curvature = (scores[1] - scores[0]) / NUDGE
    step = -scores[0] / curvature if curvature < 0 else np.sign(scores[0])
    if (alpha < 1e-3 and scores[0] < 0 and step < -0.9) or alpha <= LEAST_ALPHA:
        return LEAST_ALPHA  # no more spread than a Poisson has
    return float(alpha * np.exp(np.clip(step, -2, 2)))


def _invalid(block: Block) -> list[Ints]:
    allowed = block.model.family.allows(block.y, block.cases.trials)
    return [] if allowed.all() else [np.unique(block.rows[~allowed])[:50]]


def require_range(model: Model, rows: Rows) -> None:
    _require_range(model, rows.scan(model, _invalid))


def _require_range(model: Model, invalid: list[Ints]) -> None:
    if invalid:
        response, family = model.design.formula.response.text, model.family
        raise DataError(
            f"In the {family.name} family {response} must be {family.range}, but is not in "
            f"{rows_named(np.unique(np.concatenate(invalid))[:10], 10)}. Correct the rows or "
            "choose another family."
        )


def null_deviance(model: Model, rows: Rows) -> float:
    """The deviance with only the intercept, if there is one, and the offset."""
    variables = model.design.variables
    formula = replace(variables.formula, terms=(), intercept=True)
    design = replace(model.design, variables=replace(variables, formula=formula), shift=np.zeros(1))
    null, rows = Model(design, model.family, np.zeros(1)), replace(rows, design=design)
    if model.geometry.spans_constant:
        null = _first_guess(null, rows)
        for _ in range(MAX_ITERATIONS):
            pull, weight, deviance = rows.scan(null, _level_sums)
            # A last Newton step lowers the deviance by a known amount.
            if (gain := pull**2 / weight) <= 1e-6 * deviance:
                return float(deviance - gain)
            null = replace(null, beta=null.beta + pull / weight)
    return float(rows.scan(null, _level_sums)[2])


def _level_sums(block: Block) -> Floats:
    weights = block.weighted_x[:, 0]
    return np.array([weights @ block.errors, weights @ weights, block.deviances.sum()])
