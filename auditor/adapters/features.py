"""A pipeline's features as polynomials in expressions of the raw columns.

Scalers then fold into the coefficients, and what is left reads as an ordinary formula.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from auditor.model.evaluate import label
from auditor.model.expression import parse_expression
from auditor.model.formula import factor_name


class Atom(NamedTuple):
    """A numeric expression or, with a level, the indicator of one level of a factor."""

    text: str
    level: str | None = None


Monomial = tuple[Atom, ...]  # sorted, with repeats for powers


@dataclass(frozen=True)
class Feature:
    parts: Mapping[Monomial, float]

    @staticmethod
    def of(text: str, level: str | None = None) -> "Feature":
        return Feature({(Atom(text, level),): 1.0})

    @staticmethod
    def sum(weighted: Iterable[tuple[float, "Feature"]]) -> "Feature":
        """A part that cancels or has no weight stays, since the model could have used it."""
        parts: defaultdict[Monomial, float] = defaultdict(float)
        for weight, feature in weighted:
            for monomial, value in feature.parts.items():
                parts[monomial] += float(weight) * value
        return Feature(parts)

    def affine(self, slope: float, constant: float) -> "Feature":
        return Feature.sum([(slope, self), *[(constant, ONE)] * bool(constant)])

    def __mul__(self, other: "Feature") -> "Feature":
        pairs = (
            (u * v, _product(a, b)) for a, u in self.parts.items() for b, v in other.parts.items()
        )
        return Feature.sum((value, Feature({m: 1.0})) for value, m in pairs if m is not None)

    @property
    def flag(self) -> str | None:
        """The true-or-false column that it is, if it is just that."""
        match list(self.parts.items()):
            case [((Atom(text, "True"),), 1.0)]:
                return text
        return None

    @property
    def text(self) -> str:
        """As one expression, for the argument of a function."""

        def written(atom: Atom) -> str:
            return atom.text if atom.level is None else f"({atom.text} == {literal(atom.level)})"

        products = (
            " * ".join([repr(value)] * (value != 1 or not monomial) + list(map(written, monomial)))
            for monomial, value in self.parts.items()
        )
        return " + ".join(products).replace("+ -", "- ")


ONE = Feature({(): 1.0})


def _product(left: Monomial, right: Monomial) -> Monomial | None:
    """None for two levels of one factor, which never occur together."""
    levels = {atom for atom in (*left, *right) if atom.level is not None}
    if len({atom.text for atom in levels}) < len(levels):
        return None
    numbers = (atom for atom in (*left, *right) if atom.level is None)
    return tuple(sorted((*levels, *numbers), key=lambda atom: atom.text))


def level_label(value: Any) -> str:
    """As the readers label it."""
    return " ".join(label(value.item() if hasattr(value, "item") else value).split())


def literal(value: Any) -> str:
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return repr(value)
    text = level_label(value)
    return f'"{text}"' if "'" in text else f"'{text}'"


def terms_of(predictor: Feature, order: list[str]) -> tuple[list[str], dict[str, float]]:
    """The formula's terms, and each coefficient under the name that the design will give it."""
    names: dict[str, str] = {}

    def name(text: str) -> str:
        if text not in names:
            names[text] = factor_name(parse_expression(text, "model.formula"))
        return names[text]

    terms: dict[str, tuple[int, int]] = {}
    coefficients = {}
    place = {text: i for i, text in enumerate(order)}
    for monomial, value in predictor.parts.items():
        powers = sorted(Counter(monomial).items(), key=lambda item: place.get(item[0].text, -1))
        factors = [(a.text if n == 1 else f"I({a.text} ** {n})", a.level) for a, n in powers]
        columns = (name(text) + f"[T.{level}]" * (level is not None) for text, level in factors)
        coefficients[":".join(columns) or "Intercept"] = value
        if factors:
            terms.setdefault(":".join(text for text, _ in factors), (len(monomial), len(terms)))
    return sorted(terms, key=terms.__getitem__), coefficients
