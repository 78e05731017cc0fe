"""Ordinary and weighted least squares, and the step that every other estimator repeats."""

from dataclasses import replace

import numpy as np

from auditor.arrays import Floats
from auditor.config.model import Model as ModelConfig
from auditor.engine.summaries import Triangle
from auditor.errors import DataError
from auditor.model.design import too_few_rows
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Block, Model, Need
from auditor.model.geometry import Geometry, triangle

EXACT_FIT = 1e-13  # residuals this small beside the values are rounding noise


def factorize(block: Block, extra_root_weights: Floats | None = None) -> Triangle:
    constant = np.ones(len(block)) if block.root_weights is None else block.root_weights
    if block.model.rho:
        constant = block.innovations(constant, block.previous_root_weights)
    return triangle(block.weighted_x, block.errors, extra_root_weights, constant)


def geometry_at(model: Model, rows: Rows) -> Geometry:
    return estimable(Geometry.of(model.design, rows.scan(model, factorize)), rows.n)


def finite(geometry: Geometry) -> Geometry:
    if not np.isfinite(geometry.r).all():
        raise DataError("Some values are too large to square. Rescale or correct them.")
    return geometry


def estimable(geometry: Geometry, n: int) -> Geometry:
    finite(geometry)
    if not geometry.rank:
        raise DataError("Every predictor is zero, so there is nothing to fit.")
    if n <= geometry.rank:
        raise too_few_rows(geometry.design.width, n)
    return geometry


def fit(start: Model, rows: Rows, config: ModelConfig) -> Model:
    if start.design.formula.intercept:
        # Centring the response keeps its level from swamping small differences.
        level = np.median(start.score(rows.sample).y)
        start = replace(start, beta=np.r_[level, start.beta[1:]])
    geometry = geometry_at(start, rows)
    model = replace(
        start,
        beta=start.beta + geometry.solve(),
        geometry=geometry,
        n=rows.n,
        dispersion=geometry.unexplained / (rows.n - geometry.rank),
        method=f"{'Weighted' if start.design.variables.weights else 'Ordinary'} least squares",
    )
    return noting_exact_fit(model)


def noting_exact_fit(model: Model) -> Model:
    geometry, shift = model.geometry, model.design.shift
    columns = geometry.full[:, :-2] + geometry.full[:, -1:] * (0 if shift is None else shift)
    contributions = np.linalg.norm(columns, axis=0) * np.nan_to_num(model.coefficients)
    if geometry.unexplained**0.5 > EXACT_FIT * min(
        np.abs(contributions).sum(), 1e3 * np.linalg.norm(geometry.full[:, :-2] @ model.beta)
    ):
        return model
    return replace(model, lacks={**model.lacks, Need.RESIDUALS: Need.RESIDUALS.value})


def with_fixed_coefficients(model: Model, rows: Rows, reason: str) -> Model:
    """Measure a model whose coefficients did not come from least squares on these rows."""
    lacks = {Need.LEVERAGE: reason, Need.COVARIANCE: reason, **model.lacks}
    measured = measured_by(model, geometry_at(model, rows), rows.n)
    return noting_exact_fit(replace(measured, lacks=lacks))


def measured_by(model: Model, geometry: Geometry, n: int) -> Model:
    """The same coefficients, with what the geometry of `n` rows says about their errors."""
    spare = n - geometry.rank
    variance = geometry.unexplained / spare if spare > 0 else model.dispersion
    dispersion = 1.0 if model.family.fixed_dispersion else variance
    return replace(model, geometry=geometry, n=n, dispersion=dispersion, drift=geometry.explained)
