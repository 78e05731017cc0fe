"""Predictions for the sample's rows from fits that did not see them."""

import numpy as np

from auditor.arrays import Floats
from auditor.config.model import Model as ModelConfig
from auditor.model.estimators import fit
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Block
from auditor.model.folds import Folds


def cross_fitted(sample: Block, folds: Folds, config: ModelConfig) -> Floats:
    """Each row's fitted value from the other folds, on the scale on which it is modelled.

    Least squares has a closed form, which is one step for a generalized model. A level that only
    one fold holds keeps its estimate from all rows.
    """
    model, fold = sample.model, folds.assign(sample.frame)
    parts = [np.flatnonzero(fold == k) for k in np.unique(fold)]
    fitted = np.empty(len(sample))
    if model.drift is not None:
        for part in parts:
            rest = Rows.held(model.design, sample.frame[fold != fold[part[0]]])
            fitted[part] = fit(rest, config).score(sample.frame[part]).fitted
        return fitted
    sums = [((q := sample.q[part]).T @ q, q.T @ sample.residuals[part]) for part in parts]
    gram, pull = (sum(items) for items in zip(*sums, strict=True))
    ridge = 1e-10 * np.trace(gram) / len(gram) * np.eye(len(gram))
    steps = [np.linalg.solve(gram - own + ridge, pull - own_pull) for own, own_pull in sums]
    moves = sample.cases.x @ (model.geometry.whitener @ np.column_stack(steps))
    for k, part in enumerate(parts):
        fitted[part] = model.family.link.inverse(sample.linear[part] + moves[part, k])
    return fitted
