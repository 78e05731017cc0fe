"""Changes to the predictors: logs, roots, powers, splines and interactions."""

from collections.abc import Iterator

import numpy as np

from auditor.engine.summaries import Triangle
from auditor.model.expression import Expression
from auditor.model.formula import Formula, without_basis
from auditor.model.functions import BASES
from auditor.remedies.base import Proposal, Proposer, expression, with_formula
from auditor.results import Finding
from auditor.rules import Context
from auditor.rules.context import Direction
from auditor.rules.curves import Shape
from auditor.stats.algebra import added_directions
from auditor.text import listed

SPLINE_COST = 4

Option = tuple[str, Formula, float]  # the title, the formula and its cost


class Reshape(Proposer):
    rules = ("linearity", "calibration")

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal]:
        formula, family = context.model.design.formula, context.model.family
        shapes: list[Shape] = finding.clues if finding.rule == "linearity" and finding.clues else []
        aimed = [shape for shape in shapes if shape.factors]
        for shape in aimed[:2]:
            for place, (title, changed, cost) in enumerate(_options(shape, formula, context)):
                thorough = len(aimed) == 1 and (place == 0 or cost == SPLINE_COST)
                yield Proposal(title, with_formula(changed), cost, repairs=thorough)
        if len(aimed) > 1:
            titles: list[str] = []
            changed, total = formula, 0.0
            for shape in aimed:
                if options := _options(shape, changed, context):
                    title, changed, cost = options[0]
                    titles, total = [*titles, title[0].lower() + title[1:]], total + cost
            if titles:
                title = listed(titles)
                yield Proposal(
                    title[0].upper() + title[1:], with_formula(changed), total, repairs=True
                )
        if len(aimed) < len(shapes) or len(aimed) > 1:
            yield Proposal("Give each predictor a spline", with_formula(additive(context)), 7)
        if not family.linear and (len(aimed) < len(shapes) or not shapes):
            for link in (link for link in family.links[:3] if link != family.link.name):
                yield Proposal(f"Use the {link} link", {"model": {"link": link}}, 2, repairs=True)


def additive(context: Context) -> Formula:
    """A natural spline in place of each main effect that has enough values."""
    formula = context.model.design.formula
    df = 4 if len(context.sample) >= 30 * len(context.predictors) else 2
    for each in context.predictors:
        if each.factor and each.distinct > 2 * df and (each.factor,) in formula.terms:
            alone = sum(bool(set(each.factor.inputs) & {*f.inputs}) for f in formula.factors) == 1
            if alone and each.factor.op not in BASES:
                formula = formula.swapped(each.factor, expression(f"ns({each.factor.text}, {df})"))
    return formula


def _options(shape: Shape, formula: Formula, context: Context) -> list[Option]:
    """The ways to fit one shape; first the simplest that fits nearly as well as any."""
    if len(shape.factors) == 2:
        # An earlier change may have replaced a factor, and with it the need.
        if not all((factor,) in formula.terms for factor in shape.factors):
            return []
        return [
            (
                f"Add the interaction {':'.join(f.text for f in shape.factors)}",
                formula.plus(shape.factors),
                2,
            )
        ]
    factor = shape.factors[0]
    direction = next(each for each in context.predictors if each.factor == factor)
    inner = without_basis(factor)
    if factor.op not in BASES and factor.op != "column" and len(factor.inputs) == 1:
        plain = [each for each in context.predictors if each.name == factor.inputs[0]]
        if plain and plain[0].factor:  # a curve in x² is a curve in x
            direction, factor, inner = plain[0], plain[0].factor, plain[0].factor
    df = min(
        max(factor.option("df", 0) + 3, 4 if len(direction.values) < 1000 else 6),
        direction.distinct - 1,
    )
    spline = expression(f"ns({inner.text}, {df})")
    splined = formula.swapped(factor, spline)
    for other in formula.factors:
        if other != factor and other.inputs == factor.inputs:
            splined = splined.without(other)
    last: Option = (f"Fit a spline in {direction.name}", splined, SPLINE_COST)
    if factor.op in BASES:
        return [last]
    ranked = sorted(_simple(direction, factor, formula, context), key=lambda each: -each[0])
    best = [option for _, option in ranked[:3]]
    enough = ranked and ranked[0][0] >= 0.8 * shape.squares - 5 * context.model.dispersion
    return [*best, last] if enough else [last, *best[:2]]


def _simple(
    direction: Direction, factor: Expression, formula: Formula, context: Context
) -> Iterator[tuple[float, Option]]:
    """Each one-line change, with the sum of squares that it gains less a price for its cost."""
    x, text = direction.values, factor.text
    inside = text if factor.op == "column" else f"({text})"
    price = max(2 * context.model.dispersion, 0.003 * float(context.residuals @ context.residuals))

    def gain(*columns: np.ndarray) -> float:
        added = added_directions(context.basis, context.as_design(np.array(columns).T))
        return float(np.sum((added.T @ context.residuals) ** 2))

    square, cube = (expression(f"I({inside} ** {power})") for power in (2, 3))
    yield gain(direction.z**2) - 2 * price, (f"Add {square.text}", formula.plus((square,)), 2)
    cubic = formula.plus((square,), (cube,))
    yield (
        gain(direction.z**2, direction.z**3) - 4 * price,
        (f"Add {square.text} and {cube.text}", cubic, 3),
    )
    if cut := _best_cut(direction, context):
        step = expression(f"I({inside} > {cut[0]:.12g})")
        yield cut[1] - 6 * price, (f"Add a step, {step.text}", formula.plus((step,)), 3)
    extent = context.survey.extents.get(factor.inputs[0]) if factor.op == "column" else None
    low = extent.low if extent else x.min()
    transforms = {f"log({text})": np.log, f"I(1 / {inside})": np.reciprocal} if low > 0 else {}
    transforms |= {f"log1p({text})": np.log1p} if low == 0 else {}
    transforms |= {f"sqrt({text})": np.sqrt} if low >= 0 else {}
    own = [
        j
        for term in context.model.design.terms
        if term.factors == (factor,)
        for j in np.r_[term.span]
    ]
    for name, transform in transforms.items():
        new, values = expression(name), transform(x)
        values = values - values.mean() * formula.intercept
        gained, cost = gain(values), {"log": 1, "sqr": 2}.get(name[:3], 2.5)
        yield gained - (cost + 1.5) * price, (f"Add {name}", formula.plus((new,)), cost + 1.5)
        if own:
            lost = _loss(context, own[0], values)
            option = f"Use {name} in place of {direction.name}", formula.swapped(factor, new), cost
            yield gained - lost - cost * price, option


def _best_cut(direction: Direction, context: Context) -> tuple[float, float] | None:
    """Where a step in the predictor gains most, and the sum of squares that it gains."""
    order, x = np.argsort(direction.values), direction.ordered
    ones = context.as_design(np.ones((len(x), 1)))[order]
    known = np.cumsum(context.basis[order] * ones, axis=0)
    free = np.cumsum(ones**2) - np.einsum("ij,ij->i", known, known)
    gains = np.cumsum(context.residuals[order] * ones[:, 0]) ** 2 / np.maximum(
        free, 1e-9 * free.max()
    )
    inner = np.arange(len(x) // 20 + 2, len(x) - len(x) // 20 - 3)
    if not len(inner := inner[x[inner] < x[inner + 1]]):
        return None
    k = inner[gains[inner].argmax()]
    gap = max(x[k + 1] - x[k], 0.002 * x.std())
    return round(float(x[k] + x[k + 1]) / 2, -int(np.floor(np.log10(gap)))), float(gains[k])


def _loss(context: Context, column: int, added: np.ndarray) -> float:
    """What dropping a column costs in squares, once `added` is in the model."""
    sample, kept = context.sample, context.model.geometry.kept
    if column not in kept:
        return 0.0
    working = sample.weighted_x @ context.model.beta + sample.errors
    rest = np.column_stack(
        [sample.weighted_x[:, kept[kept != column]], context.as_design(added[:, None])]
    )
    r = Triangle.of(np.column_stack([rest, sample.weighted_x[:, column], working])).r
    return float(r[-2, -1] ** 2) if len(sample) >= len(r) else np.inf
