"""A fitted Python object as a Model, accepted only if it gives the object's own predictions."""

from dataclasses import replace
from functools import partial

import numpy as np

from auditor.adapters.measure import as_given, as_refit, distance, gain_of_refit, shifted
from auditor.arrays import Floats
from auditor.config.model import Model as ModelConfig
from auditor.config.origin import Origin, OwnCovariance
from auditor.engine.summaries import Triangle
from auditor.errors import DataError
from auditor.model.elsewhere import Replication, Stated
from auditor.model.estimators import finished, fit, least_squares
from auditor.model.estimators.rows import Rows
from auditor.model.families import family_of
from auditor.model.fitted import Block, Model
from auditor.model.geometry import Geometry, triangle

# Root mean square gaps over the spread of the values. scikit-learn computes in single precision
# when the data is stored that way.
SAME_COEFFICIENTS, SAME_VALUES = 1e-10, 1e-5
# Squared distances from the refit, in standard errors.
IDENTICAL, CONVERGED = 1e-14, 0.01
CONVERGED_SHARE = 1e-4  # of the error variance: predictions move by 1% of a residual


class Untranslated(DataError):
    """The formula that was made for a fitted object does not give its predictions."""


def model(rows: Rows, config: ModelConfig, origin: Origin) -> Model:
    start = Model(rows.design, family_of(config), np.zeros(rows.design.width), rho=origin.rho)
    beta = _coefficients(replace(start, rho=0.0), rows, origin)
    if origin.not_plain:
        given = as_given(start, beta, rows, origin.name, origin.not_plain)
        return replace(given, replication=Replication("object", skipped=origin.not_plain))
    if config.estimator.type == "gls_ar1":
        refit = finished(least_squares.fit(start, rows, config), rows)
        method = "Generalized least squares with AR(1) errors"
        refit = replace(refit, method=method, settings={"rho": origin.rho})
    else:
        refit = fit(rows, config)
    gap = distance(refit, beta, rows)
    if gap <= max(CONVERGED, CONVERGED_SHARE * refit.n) or origin.variant:
        given = refit if gap <= IDENTICAL else as_refit(refit, beta)
    else:
        reason = f"The coefficients of {origin.name} are not what a fit to these rows gives."
        given = as_given(refit, beta, rows, origin.name, reason)
        return replace(given, replication=Replication("object", *gain_of_refit(given)))
    given = replace(given, notes=(*given.notes, f"The model was fitted by {origin.name}."))
    return _with_covariance(given, rows, origin.covariance) if origin.covariance else given


def _coefficients(start: Model, rows: Rows, origin: Origin) -> Floats:
    """Those known by name, corrected by least squares for any that are coded in another way."""
    named = [origin.coefficients.get(name, 0.0) for name in rows.design.names]
    guess = replace(start, beta=shifted(rows.design, np.array(named)))
    summary, wrong_responses = rows.scan(guess, partial(_gaps, origin))
    if not wrong_responses and np.isfinite(summary.r).all():
        geometry = Geometry.of(rows.design, summary)
        spread = np.nanstd(origin.linear) + 1e-2 * np.nanmax(np.abs(origin.linear))
        size = spread * rows.n**0.5
        if np.linalg.norm(geometry.full[:, -2]) <= SAME_COEFFICIENTS * size:
            return guess.beta
        if geometry.unexplained**0.5 <= SAME_VALUES * size:
            return guess.beta + geometry.solve()
    raise Untranslated(
        f"The predictions of {origin.name} cannot be reproduced from its data. Audit a column of "
        "them with model.predictions."
    )


def _gaps(origin: Origin, block: Block) -> tuple[Triangle, int]:
    at = block.rows - 1
    wrong = ~np.isclose(block.y, origin.response[at], rtol=SAME_VALUES, atol=1e-6 * block.y.std())
    return triangle(block.cases.x, origin.linear[at] - block.linear, None), int(wrong.sum())


def _with_covariance(model: Model, rows: Rows, own: OwnCovariance) -> Model:
    """The object's columns are combinations of ours, which carry its covariance over."""
    width = model.design.width

    def summarize(block: Block) -> Triangle:
        return Triangle.of(np.asfortranarray(np.c_[block.cases.x, own.design[block.rows - 1]]))

    r, kept = rows.scan(model, summarize).r, model.geometry.kept
    sizes = np.linalg.norm(r[:, kept], axis=0)
    theirs: Floats = np.zeros((width, len(own.matrix)))
    theirs[kept] = np.linalg.lstsq(r[:, kept] / sizes, r[:, width:], rcond=0)[0] / sizes[:, None]
    theirs = model.geometry.reported(theirs)
    return replace(model, stated=Stated(theirs @ own.matrix @ theirs.T, own.described, own.df))
