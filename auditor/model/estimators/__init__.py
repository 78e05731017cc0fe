"""Estimators: each takes the rows and yields a Model."""

from dataclasses import replace

import numpy as np

from auditor.config.model import Model as ModelConfig
from auditor.model.estimators import autoregressive, glm, least_squares, robust, shrinkage
from auditor.model.estimators.rows import Rows
from auditor.model.families import Family, family_of
from auditor.model.fitted import Model, Need
from auditor.model.scale import smearing

_ESTIMATORS = {
    "gls_ar1": autoregressive.fit,
    **dict.fromkeys(("huber", "mm", "median"), robust.fit),
    **dict.fromkeys(("ridge", "lasso", "pcr", "pls"), shrinkage.fit),
}


def fit(rows: Rows, config: ModelConfig) -> Model:
    family = family_of(config)
    start = Model(rows.design, family, np.zeros(rows.design.width))
    usual = least_squares.fit if family.linear else glm.fit
    return finished(_ESTIMATORS.get(config.estimator.type, usual)(start, rows, config), rows)


def finished(model: Model, rows: Rows) -> Model:
    """Add what follows from any fit: the needs that its family cannot meet, and the smearing."""
    family = model.family
    model = replace(model, lacks=family_lacks(family) | dict(model.lacks))
    if model.scale.steps and family.linear:
        errors = replace(model, rho=0.0).score(rows.sample).errors
        model = replace(model, smear=smearing(errors))
    return model


def family_lacks(family: Family) -> dict[Need, str]:
    absent = {
        Need.GLM: family.linear,
        Need.PROBABILITIES: not family.probabilities,
        Need.COUNTS: not (family.counts and family.has_distribution),
        Need.DISTRIBUTION: not family.has_distribution,
    }
    return {need: need.value for need, lacking in absent.items() if lacking}
