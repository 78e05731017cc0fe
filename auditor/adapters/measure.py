"""Turn coefficients from elsewhere into a Model, with as much of a refit's theory as is valid."""

from dataclasses import replace

import numpy as np
from scipy import special

from auditor.arrays import Floats
from auditor.model.design import Design
from auditor.model.estimators import finished
from auditor.model.estimators.least_squares import with_fixed_coefficients
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Model, Need

UNSEEN = "Set data.holdout to judge it on rows that it never saw."


def shifted(design: Design, coefficients: Floats) -> Floats:
    """Coefficients as they are reported, restated for the design's shifted columns."""
    beta = coefficients.astype(float)
    if design.shift is not None:
        beta[0] += design.shift @ coefficients
    return beta


def distance(refit: Model, beta: Floats, rows: Rows) -> float:
    """The squared length of the step from the refit to `beta`, in standard errors."""
    moves = refit.geometry.full[:, :-2] @ (beta - refit.beta)
    size = np.linalg.norm(refit.geometry.full[:, :-2] @ refit.beta)
    gap = moves @ moves
    if not refit.family.linear:  # rows that the refit separates have no weight in `moves`
        deviances = [
            rows.scan(model, lambda block: block.deviances.sum())
            for model in (replace(refit, beta=beta), refit)
        ]
        gap = np.maximum(gap, np.nan_to_num(deviances[0] - (1 + 1e-12) * deviances[1], nan=np.inf))
    # An exact fit has no standard errors, so rounding noise stands in for them.
    return float(gap / max(refit.dispersion, (1e-9 * size) ** 2, 1e-300))


def as_refit(refit: Model, beta: Floats) -> Model:
    """The refit's standard errors and leverage, around coefficients that are all but its own."""
    geometry = refit.geometry
    x = geometry.full[:, :-2]
    step = (x @ geometry.whitener).T @ (x @ (beta - refit.beta))
    if refit.drift is not None:
        return replace(refit, beta=beta, drift=refit.drift - step)
    return refit.moved(step) if beta[geometry.aliased].any() else replace(refit, beta=beta)


def as_given(start: Model, beta: Floats, rows: Rows, method: str, reason: str) -> Model:
    """`reason` says why the coefficients are not an ordinary fit to these rows."""
    family = start.family
    notes = tuple(start.notes) if family.probabilities else ()
    if not family.linear:
        method += f" ({family.title} family, {family.link.name} link)"
    lacks = {Need.REFIT: reason, Need.FOLDS: f"{reason} {UNSEEN}"}
    settings = {key: getattr(family, key) for key in ("alpha", "power") if hasattr(family, key)}
    model = Model(
        rows.design, family, beta, method=method, lacks=lacks, notes=notes, settings=settings
    )
    return finished(with_fixed_coefficients(replace(model, rho=start.rho), rows, reason), rows)


def gain_of_refit(given: Model) -> tuple[float, float]:
    """The share of the weighted squared error that a refit removes, and its F test's p-value."""
    geometry = given.geometry
    removed = float(geometry.explained @ geometry.explained)
    if Need.RESIDUALS in given.lacks:
        size = np.linalg.norm(geometry.full[:, :-2] @ given.beta)
        return (1.0, 0.0) if removed**0.5 > 1e-9 * size else (0.0, 1.0)
    ratio = removed / geometry.rank / (geometry.unexplained / given.df)
    p = float(special.fdtrc(geometry.rank, given.df, ratio))
    return removed / (removed + geometry.unexplained), p
