"""Each coefficient, read out in plain words."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from auditor.data import Coded
from auditor.describe.scene import Scene
from auditor.lazy import lazy
from auditor.model.design import Coding
from auditor.model.expression import Expression, column_named
from auditor.model.formula import factor_name
from auditor.text import listed, number

LOG_OF_BASE = {"log": 1.0, "log2": math.log(2), "log10": math.log(10), "log1p": 1.0}
RATIOS = {"logit": "Odds ratio", "cloglog": "Hazard ratio"}


class Move(NamedTuple):
    """A change in a predictor, and how far it moves the predictor's column."""

    words: str
    size: float


@dataclass(eq=False)
class Reader:
    scene: Scene

    def __post_init__(self) -> None:
        self.model = self.scene.context.model
        self.design = self.model.design

    @property
    def ratio(self) -> str:
        """What the exponential of a coefficient is called, where it has a name."""
        family = self.model.family
        if family.link.name != "log":
            return RATIOS.get(family.link.name, "")
        return (
            "Risk ratio"
            if family.probabilities
            else "Rate ratio"
            if family.counts
            else "Ratio of means"
        )

    @lazy
    def event(self) -> str:
        name = self.scene.name(self.design.formula.response)
        if self.design.variables.trials:
            return f"{name} in a trial"
        return name if self.design.formula.response.args else f"{name} = {self.design.event or 1}"

    @lazy
    def subject(self) -> tuple[str, float | None]:
        """What a coefficient moves ("the odds of ... are"), and the log of any base it raises."""
        response, family = self.design.formula.response, self.model.family
        name, link = self.scene.name(response), family.link.name
        if link == "identity" and response.op in LOG_OF_BASE:
            return f"{self._logged(response)} is", LOG_OF_BASE[response.op]
        mean = f"the chance of {self.event}" if family.probabilities else f"the mean of {name}"
        return {
            "identity": (f"{name} is", None),
            "log": (f"{mean} is", 1.0),
            "logit": (f"the odds of {self.event} are", 1.0),
            "cloglog": (f"the hazard of {self.event} is", 1.0),
            "probit": (f"the z-score of {mean} is", None),
            "inverse": (f"one over {mean} is", None),
            "sqrt": (f"the square root of {mean} is", None),
        }[link]

    def readings(self) -> dict[str, str]:
        estimates, names = self.model.coefficients, self.design.names
        sentences = [self._baseline("", estimates[0], [])] * self.design.formula.intercept
        for coding in self.codings:
            labels = [self._labels(factor)[reduced:] for factor, reduced in coding]
            # The first factor varies fastest, as in the design's columns.
            for i, combination in enumerate(itertools.product(*labels[::-1])):
                sentences.append(
                    self._reading(coding, combination[::-1], estimates[len(sentences)], i == 0)
                )
        return dict(zip(names, sentences, strict=True))

    @lazy
    def codings(self) -> list[Coding]:
        return [coding for term in self.design.terms for coding in term.codings]

    @lazy
    def by_input(self) -> dict[str, list[Expression]]:
        found: dict[str, list[Expression]] = {}
        for factor in self.design.formula.factors:
            for name in factor.inputs:
                found.setdefault(name, []).append(factor)
        return found

    def _labels(self, factor: Expression) -> list[str]:
        return self.design.levels.get(factor) or self.design.bases.get(factor) or [""]

    def _reading(
        self, coding: Coding, labels: tuple[str, ...], estimate: float, first: bool
    ) -> str:
        if not math.isfinite(estimate):
            return "It cannot be estimated apart from the other terms."
        within, moving = [], {}
        for (factor, reduced), label in zip(coding, labels, strict=True):
            if factor in self.design.levels and not reduced:
                within.append(f"{self.scene.name(factor)} is {label}")
            else:
                moving[factor] = label
        if not moving:
            return self._baseline(listed(within), estimate, [factor for factor, _ in coding])
        for factor in moving:
            kin = [f for name in factor.inputs for f in self.by_input[name] if f != factor]
            if kin or factor in self.design.bases:
                return self._curve(factor, list(dict.fromkeys(kin)), coding, first)
        moves = [
            self._move(f, label, estimate if len(moving) == 1 else None)
            for f, label in moving.items()
        ]
        effect = self._effect(estimate * math.prod(move.size for move in moves), len(moves) > 1)
        where = listed([*within, *self._conditions(coding, set(moving))], 4)
        together = " together" * (len(moves) > 1)
        beyond = " than their lower-order effects give" * (len(moves) > 1)
        return (
            f"With {listed(m.words for m in moves)}{together}, {effect}{beyond}"
            + f", where {where}" * bool(where)
            + "."
        )

    def _conditions(self, coding: Coding, moving: set[Expression]) -> Iterator[str]:
        """A term that also enters an interaction holds only where its partners are zero."""
        own = {factor for factor, _ in coding}
        larger = (other for other in self.products if moving <= {factor for factor, _ in other})
        for factor, reduced in dict.fromkeys(pair for other in larger for pair in other):
            if factor not in own and factor not in self.design.levels:
                yield f"{self.scene.name(factor)} is 0"
            elif factor not in own and reduced:
                yield f"{self.scene.name(factor)} is {self.design.levels[factor][0]}"

    @lazy
    def products(self) -> list[Coding]:
        return [coding for coding in self.codings if len(coding) > 1]

    def _move(self, factor: Expression, label: str, estimate: float | None) -> Move:
        name = self.scene.name(factor)
        if factor in self.design.levels:
            return Move(f"{name} at {label} rather than {self.design.levels[factor][0]}", 1)
        if factor.op in LOG_OF_BASE:
            return Move(
                f"{self._logged(factor)} 1% higher", math.log(1.01) / LOG_OF_BASE[factor.op]
            )
        values = self.values.get(factor, np.zeros(1))
        if values.min() == 0 and values.max() == 1 and not (values % 1).any():
            return Move(f"{name} at 1 rather than 0", 1)
        step, spread = 1.0, float(values.std())
        # One unit is no use if it lies beyond the data, or if its effect rounds to nothing.
        slight = estimate is not None and self.subject[1] and abs(estimate) < 1e-3 and spread >= 10
        if spread and (np.ptp(values) < 1 or slight):
            step = 10.0 ** math.floor(math.log10(spread))
        return Move(f"{name} higher by {self._amount(step, factor)}", step)

    @lazy
    def values(self) -> dict[Expression | None, np.ndarray]:
        return {each.factor: each.values for each in self.scene.context.predictors}

    def _logged(self, node: Expression) -> str:
        return "1 + " * (node.op == "log1p") + self.scene.name(node.args[0])

    def _amount(self, size: float, node: Expression) -> str:
        unit = self.scene.unit(node)
        return (
            f"1 ({unit})" if size == 1 and unit.endswith("s") else f"{number(size)} {unit}".strip()
        )

    def _effect(self, change: float, further: bool = False) -> str:
        (subject, base), side = self.subject, "higher" if change >= 0 else "lower"
        subject += " a further" * further
        if base is None:
            linear = self.model.family.link.name == "identity"
            size = (
                self._amount(abs(change), self.design.formula.response)
                if linear
                else number(abs(change))
            )
            return f"{subject} {size} {side}"
        ratio = math.exp(max(min(change * base, 700), -700))
        if not 0.01 < ratio < 10:
            return f"{subject} {number(ratio)} times as high".replace(" a further", " again")
        return f"{subject} {number(abs(100 * math.expm1(change * base)))}% {side}"

    def _baseline(self, where: str, estimate: float, factors: list[Expression]) -> str:
        if self.design.formula.intercept and factors:
            return f"The shift where {where}."
        with np.errstate(all="ignore"):
            value = float(
                self.model.scale.undo(self.model.family.link.inverse(np.array([estimate])))[0]
            )
        family, original = self.model.family, self.model.scale.original
        typical = "a typical " if self.model.scale.steps else "the mean of "
        outcome = f"{typical}{self.scene.name(original)} is {self._amount(value, original)}"
        if family.probabilities:
            outcome = f"the chance of {self.event} is {number(100 * value)}%"
        zero = "every other term" + " and the offset" * bool(self.design.variables.offset)
        reference = " or its reference level" * (len(self.design.levels) > len(factors))
        return f"With {zero} at zero{reference}, {outcome}" + f", where {where}" * bool(where) + "."

    def _curve(self, factor: Expression, kin: list[Expression], coding: Coding, first: bool) -> str:
        """Columns that move together are read together, between the predictor's quartiles."""
        family, source = [factor, *kin], factor.inputs[0]
        if any(each.inputs != [source] or each in self.design.levels for each in family):
            others = listed(map(factor_name, kin), 3) or "its other columns"
            return f"It cannot be read apart from {others}."
        node, frame = column_named(source), self.scene.context.sample.frame
        words = f"Part of the curve in {self.scene.name(node)}"
        mains = [t for t in self.design.terms if len(t.factors) == 1 and t.factors[0] in family]
        values = frame.columns[source]
        if (
            len(coding) > 1
            or not first
            or not mains
            or mains[0].factors != (factor,)
            or isinstance(values, Coded)
        ):
            return f"{words}."
        ends = np.array([float(f"{q:.3g}") for q in np.quantile(values, [0.25, 0.75])])
        if not values.min() <= ends[0] < ends[1] <= values.max():
            return f"{words}."
        two = frame[np.zeros(2, int)]
        x = self.design.matrix(replace(two, columns=two.columns | {source: ends}))
        change = sum(float((x[1] - x[0])[t.span] @ self.model.beta[t.span]) for t in mains)
        conditions = (c for t in mains for c in self._conditions(t.codings[0], set(t.factors)))
        where = listed(dict.fromkeys(conditions), 4)
        span = f"{self._amount(ends[1], node)} rather than {number(ends[0])}"
        return (
            f"{words}. At {span} (its quartiles), {self._effect(change)}"
            + f", where {where}" * bool(where)
            + "."
        )
