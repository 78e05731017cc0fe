"""An R-style formula, as a response and a list of terms."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import formulaic
from formulaic.errors import FormulaicError

from auditor.errors import ConfigError
from auditor.model.expression import (
    MAX_LENGTH,
    MAX_NESTING,
    NAME,
    STRING,
    Expression,
    column_named,
    parse_expression,
)
from auditor.model.functions import BASES

KEY = "model.formula"
MAX_TERMS = 2_000
MAX_ORDER = 6

Product = tuple[Expression, ...]

_TOKEN = re.compile(rf"{STRING}|{NAME}|\d+\.?\d*|\*\*|%in%|\S")
_CLOSERS = {"(": ")", "{": "}"}


@dataclass(frozen=True)
class Formula:
    response: Expression
    terms: tuple[Product, ...]
    intercept: bool = True

    @property
    def factors(self) -> list[Expression]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.columns))

    def __str__(self) -> str:
        terms = [":".join(factor.text for factor in term) for term in self.terms]
        right = " + ".join(["0"] * bool(terms and not self.intercept) + terms) or "1"
        return f"{self.response.text} ~ {right}"

    def plus(self, *terms: Product) -> "Formula":
        known = {frozenset(term) for term in self.terms}
        return replace(
            self, terms=self.terms + tuple(t for t in terms if frozenset(t) not in known)
        )

    def without(self, factor: Expression) -> "Formula":
        """Its interactions go too, which keeps the hierarchy of terms."""
        return replace(self, terms=tuple(term for term in self.terms if factor not in term))

    def swapped(self, old: Expression, new: Expression) -> "Formula":
        terms = (tuple(new if factor == old else factor for factor in t) for t in self.terms)
        return replace(self, terms=tuple(dict.fromkeys(terms)))


def without_basis(factor: Expression) -> Expression:
    """The argument of a spline or polynomial; any other factor as it is."""
    return factor.args[0] if factor.op in BASES else factor


def factor_name(factor: Expression) -> str:
    """As formulaic names it: a plain column has no backquotes."""
    return factor.value if factor.op == "column" and factor.text[:2] != "Q(" else factor.text


def parse_formula(text: str, others: Sequence[str] = ()) -> Formula:
    """`others` are the columns that `.` may stand for."""
    if len(text) > MAX_LENGTH:
        raise _refuse(f"it is over {MAX_LENGTH:,} characters long.")
    tildes = [token.start() for token in _TOKEN.finditer(text) if token[0] == "~"]
    if len(tildes) != 1 or not text[: tildes[0]].strip() or not text[tildes[0] + 1 :].strip():
        raise _refuse("write one response, a ~ and the predictors, as in y ~ x1 + x2.")
    response = parse_expression(text[: tildes[0]], KEY)
    if not response.columns:
        raise _refuse("the response must use a column.")
    rest = [column_named(name) for name in others if name not in response.columns]
    algebra, factors = _placeholders(text[tildes[0] + 1 :], rest)
    if _most_terms(algebra) > MAX_TERMS:
        raise _too_many_terms()
    try:
        products = _expanded(" ".join(algebra))
    except (FormulaicError, RecursionError, TypeError) as error:
        raise _refuse(
            f"cannot read '{text:.200}'. Join terms with + - * : or /, and put `backquotes` around "
            "a name with spaces or symbols."
        ) from error
    if any(len(product) > MAX_ORDER for product in products):
        raise _too_many_factors()
    if not products:
        raise _refuse("it has no term left to fit.")
    terms = [tuple(factors[int(name[1:])] for name in p) for p in products if p != ("1",)]
    return Formula(response, tuple(terms), ("1",) in products)


def _refuse(problem: str) -> ConfigError:
    return ConfigError(f"{KEY}: {problem}", KEY)


def _too_many_terms() -> ConfigError:
    return _refuse(f"it expands to over {MAX_TERMS:,} terms. Name the interactions you need.")


def _too_many_factors() -> ConfigError:
    return _refuse(f"an interaction may have {MAX_ORDER} factors at most.")


@lru_cache(64)
def _expanded(algebra: str) -> list[tuple[str, ...]]:
    terms = formulaic.Formula(algebra)
    return [tuple(f.expr for f in term.factors) for term in terms]


def _placeholders(text: str, rest: list[Expression]) -> tuple[list[str], list[Expression]]:
    """Formulaic runs any Python it is given, so it sees only operators and names like f0."""
    numbered: dict[Expression, str] = {}
    algebra: list[str] = []
    tokens = list(_TOKEN.finditer(text))
    at = 0
    while at < len(tokens):
        first, word = tokens[at], tokens[at][0]
        named = bool(re.fullmatch(NAME, word))
        if word == "{" or (named and at + 1 < len(tokens) and tokens[at + 1][0] == "("):
            at = _closing(tokens, at + named)
        source = text[first.start() : tokens[at].end()]
        after_power = algebra[-1:] == ["**"]
        if named or word == "{":
            factor = parse_expression(source if named else f"I({source[1:-1]})", KEY)
            if not factor.columns:
                raise _refuse(f"'{source}' uses no column.")
            algebra.append(numbered.setdefault(factor, f"f{len(numbered)}"))
        elif word == ".":
            names = [numbered.setdefault(factor, f"f{len(numbered)}") for factor in rest]
            algebra += ["(", *" + ".join(names or ["1"]).split(), ")"]
        elif word in ("**", "^"):
            if algebra[-1:] != [")"]:
                raise _refuse(f"outside I(), x{word}2 would mean just x. Write I(x{word}2).")
            algebra.append("**")
        elif word in (*"+-*:/()01", "%in%") or (after_power and word in (*"23456",)):
            algebra.append(word)
        else:
            raise _refuse(
                f"'{word:.200}' is not allowed between terms. Arithmetic goes inside I(), and a "
                "name with spaces or symbols in `backquotes`."
            )
        at += 1
        if len(algebra) > 2 * MAX_TERMS * (MAX_ORDER + 1):
            raise _too_many_terms()
    for before, word in zip(["+", *algebra], algebra, strict=False):
        if (word in "01" and before not in "+-(") or (before in "01" and word not in "+-)"):
            raise _refuse("a number cannot be part of a term. Arithmetic goes inside I().")
    return algebra, list(numbered)


def _closing(tokens: list[re.Match[str]], start: int) -> int:
    opener, depth = tokens[start][0], 0
    for at in range(start, len(tokens)):
        depth += (tokens[at][0] == opener) - (tokens[at][0] == _CLOSERS[opener])
        if not depth:
            return at
    raise _refuse(f"a '{opener}' is never closed.")


def _most_terms(algebra: list[str]) -> float:
    """An upper bound on the expansion, found without expanding."""
    stack: list[list[float]] = [[]]  # per open bracket, the size of each summand
    joins = ["+"]
    orders: list[list[int]] = [[]]  # likewise, the most factors in a term, repeats included
    for word in algebra:
        if word == "(":
            stack.append([])
            joins.append("+")
            orders.append([])
            if len(stack) > MAX_NESTING + 1:
                raise _refuse(f"brackets may nest {MAX_NESTING} deep.")
        elif word in ("+", "-", "*", ":", "/", "%in%", "**"):
            joins[-1] = word
        else:
            size, order = 1.0, 1
            if word == ")" and len(stack) > 1:
                size, order = sum(stack.pop()), max(orders.pop(), default=1)
                joins.pop()
            sizes = stack[-1]
            if joins[-1] in "+-" or not sizes:
                sizes.append(size)
            elif joins[-1] == "**" and word.isdigit():
                # Formulaic multiplies the power out in full before it drops repeats.
                distinct = sum(math.comb(int(sizes[-1]), k + 1) for k in range(int(word)))
                sizes[-1] = max(distinct, sizes[-1] ** int(word) / 100)
            else:
                sizes[-1] = sizes[-1] * size + (sizes[-1] + size) * (joins[-1] != ":")
            if sizes[-1] > MAX_TERMS:
                return sizes[-1]
            orders[-1].append(order + (orders[-1].pop() if len(orders[-1]) == len(sizes) else 0))
            if orders[-1][-1] > 4 * MAX_ORDER:
                raise _too_many_factors()
    return sum(map(sum, stack))
