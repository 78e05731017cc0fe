"""A model known only by a column of its predictions.

The column joins the formula as a term whose coefficient is one, and every other coefficient is
zero. The rules then see the model's own errors, along the predictions and each named predictor.
"""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from auditor.adapters.measure import as_given, gain_of_refit, shifted
from auditor.arrays import Ints
from auditor.config.model import Model as ModelConfig
from auditor.errors import ConfigError, DataError
from auditor.model.elsewhere import Replication
from auditor.model.estimators import fit
from auditor.model.estimators.rows import Rows
from auditor.model.evaluate import numbers
from auditor.model.expression import Expression, parse_expression
from auditor.model.families import family_of
from auditor.model.fitted import Block, Model, Need
from auditor.model.functions import STATEFUL
from auditor.model.scale import Scale
from auditor.model.variables import Variables
from auditor.text import rows_named

KEY = "model.predictions"
EDGE = 1e-9  # trees and rounded scores predict exactly 0 or 1, where a link is infinite

_LINKS = {"identity": "{}", "inverse": "I(1 / ({}))", "cloglog": "log(-log1p(-({})))"}


def with_predictions(variables: Variables, config: ModelConfig) -> Variables:
    return replace(variables, formula=variables.formula.plus((_term(variables, config),)))


def _term(variables: Variables, config: ModelConfig) -> Expression:
    """The predictions, transformed as the response is and then by the link."""
    assert variables.predictions
    response, family = variables.formula.response, family_of(config)
    if any(node.op in STATEFUL for node in response.walk()):
        raise ConfigError(f"With {KEY}, write the response without center() or scale().", KEY)
    own = re.escape(Scale.of(response, defaultdict(dict)).original.text)
    column = variables.predictions
    if set(response.inputs) <= set(column.inputs):
        raise ConfigError(f"{KEY} uses the response itself. Name the model's own column.", KEY)
    written = column.text if column.op == "column" else f"I({column.text})"
    text, found = re.subn(rf"(?<![\w.]){own}(?![\w.(])", lambda _: written, response.text)
    text = text if found else written
    link = _LINKS.get(family.link.name, family.link.name + "({})")
    node = parse_expression(link.format(text), KEY)
    if family.normal:
        return node
    held = f"clip({text}, {EDGE}, {1 - EDGE})" if family.probabilities else f"pmax({text}, {EDGE})"
    return replace(parse_expression(link.format(held), KEY), text=node.text)


def model(rows: Rows, config: ModelConfig) -> Model:
    design, origin = rows.design, config.origin
    node, column = _term(design.variables, config), design.variables.predictions
    assert column
    start = Model(design, family_of(config), np.zeros(design.width))
    if outside := rows.scan(start, partial(_outside, column)):
        wanted = "a probability, from 0 to 1" if start.family.probabilities else "zero or more"
        named = rows_named(np.sort(np.concatenate(outside))[:10], 10)
        raise DataError(f"{column.text} must be {wanted}, but is not in {named}.")
    if not start.family.linear:  # checks the response's range, and estimates the family's shape
        start = fit(rows, config)
    ones = np.zeros(design.width)
    ones[next(term.span for term in design.terms if term.factors == (node,))] = 1
    method = origin.name if origin else f"Predictions from the column {column.text}"
    reason = "Only the model's predictions are known."
    given = as_given(start, shifted(design, ones), rows, method, reason)
    note = (
        f"{node.text} stands for the model. The rules look for what its errors have in common "
        "with the predictions and with the formula's other terms."
    )
    return replace(
        given,
        smear=None,  # the predictions are on the response's own scale already
        notes=(*given.notes, note),
        lacks={**given.lacks, Need.COEFFICIENTS: reason, Need.FORMULA: Need.FORMULA.value},
        replication=Replication("predictions", *gain_of_refit(given)),
    )


def _outside(column: Expression, block: Block) -> list[Ints]:
    values, family = numbers(column, block.frame), block.model.family
    bad = (values < 0) & (not family.normal) | (values > 1) & family.probabilities
    return [np.sort(block.rows[bad])[:10]] if bad.any() else []
