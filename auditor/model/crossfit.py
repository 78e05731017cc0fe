"""Predictions for the sample's rows from fits that did not see them."""

import numpy as np

from auditor.arrays import Floats
from auditor.config.model import Model as ModelConfig
from auditor.model.estimators import fit
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Block, Need
from auditor.model.folds import Folds


def why_not_cross_fitted(sample: Block, n: int, config: ModelConfig) -> str | None:
    """Folds say something about a given model only if refitting it to its rows gives it again."""
    if reason := sample.model.lacks.get(Need.FOLDS):
        return reason
    if config.origin and config.origin.refit and Need.REFIT in sample.model.lacks:
        gaps = config.origin.refit(None, sample.rows - 1) - sample.fitted
        if not np.mean(gaps**2) <= 1e-4 * np.mean((sample.y - sample.fitted) ** 2):
            return (
                f"Refitting {config.origin.name} to these {n:,} rows gives another model, so folds "
                "would not describe it: it was fitted to other rows, or has no fixed random_state."
            )
    return None


def cross_fitted(sample: Block, folds: Folds, config: ModelConfig) -> Floats:
    """Each row's fitted value from the other folds, on the scale on which it is modelled.

    Least squares has a closed form, which is one step for a generalized model. A level that only
    one fold holds keeps its estimate from all rows.
    """
    model, fold = sample.model, folds.assign(sample.frame)
    parts = [np.flatnonzero(fold == k) for k in np.unique(fold)]
    fitted = np.empty(len(sample))
    if config.origin and config.origin.refit and Need.REFIT in model.lacks:
        for part in parts:
            others = np.delete(sample.rows, part)
            fitted[part] = config.origin.refit(others - 1, sample.rows[part] - 1)
        return fitted
    if model.drift is not None:
        for part in parts:
            rest = Rows.held(model.design, sample.frame[fold != fold[part[0]]])
            fitted[part] = fit(rest, config).score(sample.frame[part]).fitted
        return fitted
    sums = [((q := sample.q[part]).T @ q, q.T @ sample.residuals[part]) for part in parts]
    gram, pull = (np.sum(items, axis=0) for items in zip(*sums, strict=True))
    ridge = 1e-10 * np.trace(gram) / len(gram) * np.eye(len(gram))
    steps = [np.linalg.solve(gram - own + ridge, pull - own_pull) for own, own_pull in sums]
    moves = sample.cases.x @ (model.geometry.whitener @ np.column_stack(steps))
    for k, part in enumerate(parts):
        if model.rho and model.geometry.spans_constant:
            # Near a unit root the innovations hardly fix the level, so the other folds keep theirs.
            moves[:, k] -= np.delete(moves[:, k], part).mean()
        fitted[part] = model.family.link.inverse(sample.linear[part] + moves[part, k])
    return fitted
