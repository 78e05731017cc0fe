"""The design matrix: learnt once from the data, then applied to any block of rows."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import formulaic
import numpy as np
import pandas as pd

from auditor.arrays import Floats, Ints
from auditor.config import Config
from auditor.data import Frame
from auditor.errors import ConfigError, DataError
from auditor.lazy import lazy
from auditor.model.dataset import Dataset, sampled
from auditor.model.evaluate import States, coded, evaluate, label, numbers
from auditor.model.expression import Expression
from auditor.model.formula import Formula, Product, factor_name
from auditor.model.functions import BASES, STATEFUL
from auditor.model.survey import Survey, too_many_levels
from auditor.model.variables import Variables
from auditor.text import count, listed, nearest, rows_named

MAX_COLUMNS = 2_500
LEARNING_ROWS = 1_000_000  # knots, centres and scales are exact up to this many rows

Coding = tuple[
    tuple[Expression, bool], ...
]  # factors, each with whether its first column is dropped


@dataclass(frozen=True, eq=False)
class Term:
    name: str
    factors: Product
    span: slice  # its columns in the matrix
    codings: tuple[Coding, ...]

    @property
    def columns(self) -> list[str]:
        """The data's columns that it uses."""
        return list(dict.fromkeys(name for factor in self.factors for name in factor.columns))


@dataclass(frozen=True, eq=False)
class Design:
    """Everything learnt from the training rows is in `levels`, `bases`, `states` and `shift`."""

    variables: Variables
    levels: Mapping[Expression, list[str]]  # the reference level comes first
    bases: Mapping[Expression, list[str]]  # the column labels of each polynomial and spline
    states: States
    shift: Floats | None = None  # subtracted from the columns, for accuracy
    event: str | None = None  # the response's label that counts as 1

    @staticmethod
    def learn(dataset: Dataset, found: Survey, config: Config) -> "Design":
        variables = dataset.selection.variables
        formula = variables.formula
        levels = {}
        for factor in (factor for factor in formula.factors if factor in found.levels):
            if len(found.levels[factor]) > max(0.9 * found.n, 2):
                raise too_many_levels(factor, len(found.levels[factor]), found.n)
            levels[factor] = _reference_first(factor, list(found.levels[factor]), config)
        states, bases = _learn_transforms(dataset, found)
        design = Design(variables, levels, bases, states, event=_event(formula, found, config))
        design._require_narrow()
        # The fit would say the same, but only after dropping the surplus columns one by one.
        if (
            found.n <= design.width
            and np.linalg.matrix_rank(design.matrix(found.sample)) >= found.n
        ):
            raise too_few_rows(design.width, found.n)
        if not formula.intercept:
            return design
        shift = design.matrix(found.sample[:: max(len(found.sample) // 1000, 1)]).mean(axis=0)
        shift[0] = 0
        return replace(design, shift=shift)

    @property
    def formula(self) -> Formula:
        return self.variables.formula

    @lazy
    def terms(self) -> list[Term]:
        """Without the intercept, which is column 0 when there is one."""
        terms, start = [], int(self.formula.intercept)
        for factors, codings in zip(self.formula.terms, self._codings(), strict=True):
            width = sum(
                math.prod(len(self._labels(factor)) - reduced for factor, reduced in coding)
                for coding in codings
            )
            name = ":".join(map(factor_name, factors))
            terms.append(Term(name, factors, slice(start, start + width), codings))
            start += width
        return terms

    @property
    def width(self) -> int:
        return self.terms[-1].span.stop if self.terms else 1

    @lazy
    def names(self) -> list[str]:
        """The matrix's columns, as formulaic names them."""
        names = ["Intercept"] * self.formula.intercept
        for coding in (coding for term in self.terms for coding in term.codings):
            names += map(":".join, _crossed([self._names(*pair) for pair in coding]))
        return names

    def term_of(self, column: int) -> str:
        owners = (t.name for t in self.terms if t.span.start <= column < t.span.stop)
        return next(owners, "Intercept")

    def matrix(
        self, frame: Frame, centred: Mapping[Expression, list[Floats]] | None = None
    ) -> Floats:
        """The columns less `shift`. `centred` stands in for some factors' own columns."""
        x = np.empty((len(frame), self.width), order="F")
        shift = np.zeros(self.width) if self.shift is None else self.shift
        encoded = dict(centred or {})
        j = int(self.formula.intercept)
        x[:, :j] = 1
        for coding in (coding for term in self.terms for coding in term.codings):
            for factor, _ in coding:
                if factor not in encoded:
                    encoded[factor] = self.encode(factor, frame)
            for parts in _crossed([encoded[factor][reduced:] for factor, reduced in coding]):
                np.subtract(math.prod(parts[1:], start=parts[0]), shift[j], out=x[:, j])
                j += 1
        return x

    def encode(self, factor: Expression, frame: Frame) -> list[Any]:
        """All of a factor's columns, before any is dropped."""
        if factor in self.levels:
            codes = self.codes(factor, frame)
            return [codes == level for level in range(len(self.levels[factor]))]
        if factor in self.bases:
            return list(evaluate(factor, frame, self.states).values())
        return [numbers(factor, frame, self.states)]

    def codes(self, factor: Expression, frame: Frame) -> Ints:
        """Each row's position in `levels`. An unseen level is never taken for the reference."""
        values = coded(evaluate(factor, frame, self.states))
        position = {level: j for j, level in enumerate(self.levels[factor])}
        codes = np.array([position.get(level, -1) for level in values.levels] + [-1], np.int16)
        if (unseen := (codes := codes[values.codes]) < 0).any():
            labels = dict.fromkeys(
                [*values.levels, "missing"][c] for c in values.codes[unseen][:50]
            )
            raise DataError(
                f"{factor.text} is {listed(labels)} in {rows_named(frame.rows[unseen])}, which the "
                "model never saw."
            )
        return codes

    def _spans_constant(self, factor: Expression) -> bool:
        """These bases add up to one, so like a set of dummies they must lose a column."""
        spline = factor.op in ("cr", "cc") or factor.option("include_intercept")
        return factor in self.levels or bool(spline)

    def _require_narrow(self) -> None:
        """Counts the columns without coding the terms, which is slow for many interactions."""
        widths: dict[frozenset[int], int] = {frozenset(): 1} if self.formula.intercept else {}
        number = {factor: j for j, factor in enumerate(self.formula.factors)}
        spans = [self._spans_constant(factor) for factor in number]
        sizes = [len(self._labels(factor)) - spans[j] for factor, j in number.items()]
        for term in self.formula.terms:
            choices = ([(j,), ()] if spans[j] else [(j,)] for j in map(number.__getitem__, term))
            for parts in itertools.product(*choices):
                kept = frozenset(itertools.chain(*parts))
                widths[kept] = math.prod(sizes[j] for j in kept)
        if (width := sum(widths.values())) > MAX_COLUMNS:
            terms = self.formula.terms
            widest = max(terms, key=lambda term: math.prod(len(self._labels(f)) for f in term))
            raise DataError(
                f"The model has {width:,} columns, and may have {MAX_COLUMNS:,}. The widest term "
                f"is {':'.join(map(factor_name, widest))}; drop it or combine its levels."
            )

    def _labels(self, factor: Expression) -> list[str]:
        return self.levels.get(factor) or self.bases.get(factor) or [""]

    def _names(self, factor: Expression, reduced: bool) -> list[str]:
        name, mark = factor_name(factor), "T." * (reduced and factor in self.levels)
        if factor not in self.levels and factor not in self.bases:
            return [name]
        return [f"{name}[{mark}{item}]" for item in self._labels(factor)[reduced:]]

    def _codings(self) -> Iterator[tuple[Coding, ...]]:
        factors = self.formula.factors
        number = {factor: j for j, factor in enumerate(factors)}
        spanning = frozenset(number[f] for f in factors if self._spans_constant(f))
        products = [tuple(number[factor] for factor in term) for term in self.formula.terms]
        involved = {j for product in products if spanning.intersection(product) for j in product}
        relevant = tuple(product for product in products if involved.issuperset(product))
        scoped = _scoped(relevant, spanning, self.formula.intercept) if relevant else {}
        for product in products:
            codings = scoped.get(product, [[(j, False) for j in product]])
            yield tuple(tuple((factors[j], reduced) for j, reduced in c) for c in codings)


def too_few_rows(width: int, n: int) -> DataError:
    return DataError(
        f"The model has {count(width, 'coefficient')} and only {count(n, 'usable row')}, so "
        "nothing is left to check it with. Drop terms or add rows."
    )


def _crossed(choices: list[list[Any]]) -> Iterator[tuple[Any, ...]]:
    """Every combination, with the first factor varying fastest, as in R."""
    return (combination[::-1] for combination in itertools.product(*choices[::-1]))


@lru_cache(64)
def _scoped(
    products: tuple[tuple[int, ...], ...], spanning: frozenset[int], intercept: bool
) -> dict[tuple[int, ...], list[list[tuple[int, bool]]]]:
    """Ask formulaic, on a two-row stand-in, which columns each term must drop for full rank."""
    earlier, complete = {frozenset[int]()}, intercept
    for factors in map(frozenset, products):
        complete = complete and all(factors - {j} in earlier for j in factors & spanning)
        earlier.add(factors)
    if complete:  # each term follows its lower terms, so every factor drops its first column
        return {product: [[(j, j in spanning) for j in product]] for product in products}
    stand_in = {
        f"f{j}": pd.Categorical(["a", "b"]) if j in spanning else [0.0, 1.0]
        for j in {j for product in products for j in product}
    }
    terms = ["1"] * intercept + [":".join(f"f{j}" for j in product) for product in products]
    formula = formulaic.Formula(terms, _ordering="none")
    matrix = formula.get_model_matrix(pd.DataFrame(stand_in), context={}, output="numpy")
    structure = matrix.model_spec.structure[intercept:]
    return {
        product: [
            [(int(item.factor.expr[1:]), item.reduced) for item in scoped.factors]
            for scoped in term.scoped_terms
        ]
        for product, term in zip(products, structure, strict=True)
    }


def _reference_first(factor: Expression, levels: list[str], config: Config) -> list[str]:
    column = config.data.columns.get(factor.columns[0])
    reference = factor.option("reference", column and column.reference)
    if reference is None:
        return levels
    if (reference := label(reference)) not in levels:
        raise ConfigError(
            f"{factor.columns[0]} has no level '{reference}' to be the reference. "
            + nearest(reference, levels),
            f"data.columns.{factor.columns[0]}.reference" if column else "model.formula",
        )
    return [reference, *(level for level in levels if level != reference)]


def _learn_transforms(
    dataset: Dataset, found: Survey
) -> tuple[States, dict[Expression, list[str]]]:
    formula = dataset.selection.variables.formula
    nodes = [
        n for n in (formula.response, *formula.factors) if {i.op for i in n.walk()} & {*STATEFUL}
    ]
    frame, names = found.sample, {name for node in nodes for name in node.inputs}
    if nodes and found.share < 1:

        def inputs_of(block: Frame) -> Frame:
            narrow = replace(block, columns={name: block.columns[name] for name in names})
            return sampled(narrow, LEARNING_ROWS / found.n)

        frame = dataset.gather(inputs_of)
    states: States = {}
    values = {node: evaluate(node, frame, states) for node in nodes}
    for node in (node for node in nodes if node.op in BASES):
        if not all(np.isfinite(column).all() for column in values[node].values()):
            raise DataError(f"{node.args[0].text} has too few distinct values for {node.text}.")
    return states, {node: list(values[node]) for node in nodes if node.op in BASES}


def _event(formula: Formula, found: Survey, config: Config) -> str | None:
    response, model = formula.response, config.model
    labels = list(found.levels.get(response, ()))
    if model.family != "binomial" or not (labels or model.event):
        return None
    labels = labels or list(coded(evaluate(response, found.sample)).levels)
    if len(labels) != 2:
        raise DataError(
            f"A binomial response needs two labels, but {response.text} has {len(labels)}: "
            f"{listed(labels)}. Write a condition such as I({response.text} == '{labels[0]}')."
        )
    if model.event is not None and model.event not in labels:
        message = f"{response.text} is never '{model.event}'. {nearest(model.event, labels)}"
        raise ConfigError(message, "model.event")
    return model.event or labels[1]
