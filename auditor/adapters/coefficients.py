"""A model given by a sheet of coefficients, compared with a refit."""

from dataclasses import replace

import numpy as np

from auditor.adapters.measure import as_given, as_refit, distance, gain_of_refit, shifted
from auditor.adapters.names import matched
from auditor.adapters.sheet import Line, Printed, read_sheet
from auditor.arrays import Floats
from auditor.config import Config
from auditor.data import Clock
from auditor.model.elsewhere import Comparison, Replication
from auditor.model.estimators import fit
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Model
from auditor.model.inference import Inference, Plan

HARMLESS_ROUNDING = 0.0025  # of the error variance: predictions move by 5% of a residual
# In standard errors. Tools stop an iterative fit at different points; least squares is exact.
CLOSED_FORM, ITERATIVE = 1e-6, 2e-3

METHOD = "Given coefficients"
DIFFERENT = "The given coefficients are not what a fit to these rows gives."


def model(rows: Rows, config: Config, clock: Clock | None) -> Model:
    assert config.model.coefficients is not None
    design, lines = matched(read_sheet(config.model.coefficients), config.model.terms, rows.design)
    rows = replace(rows, design=design)
    beta = shifted(design, np.array([line.value for line in lines]))
    refit = fit(rows, config.model)
    gap = distance(refit, beta, rows)
    close = gap <= HARMLESS_ROUNDING * refit.n
    estimates, errors = _compared(lines, refit, rows, config, clock)
    agrees = all(each.agrees for each in estimates) if estimates else close
    if agrees and close:
        note = "The coefficients are the given ones, which a refit to these rows replicates."
        given = replace(as_refit(refit, beta), notes=(*refit.notes, note))
        gain, p = gap / (gap + refit.n), 1.0
    else:
        given = as_given(refit, beta, rows, METHOD, DIFFERENT)
        gain, p = gain_of_refit(given)
        if agrees and refit.drift is None:
            # Only rounding is at fault, so the projected residuals are the refit's own.
            given = replace(given, lacks=refit.lacks)
    return replace(given, replication=Replication("sheet", gain, p, agrees, estimates, errors))


def _compared(
    lines: list[Line], refit: Model, rows: Rows, config: Config, clock: Clock | None
) -> tuple[tuple[Comparison, ...], tuple[Comparison, ...]]:
    """Nothing is compared when the sheet shares an effect among columns that the rows tie."""
    if refit.drift is None and any(lines[j].value for j in refit.geometry.aliased):
        return (), ()
    exact = refit.family.linear and config.model.estimator.type == "ols"
    tolerance = np.linalg.norm(refit.geometry.loadings, axis=1) * refit.sigma
    tolerance = np.nan_to_num(tolerance) * (CLOSED_FORM if exact else ITERATIVE)

    def compared(printed: list[Printed | None], values: Floats) -> tuple[Comparison, ...]:
        columns = zip(refit.design.names, printed, values.tolist(), tolerance, strict=True)
        return tuple(
            Comparison(name, each.text, each.value, value, bool(each.agrees(value, allowed)))
            for name, each, value, allowed in columns
            if each and np.isfinite(value)
        )

    unused = Printed("nothing", 0.0, 0.0)
    estimates = compared([line.estimate or unused for line in lines], refit.coefficients)
    if not any(line.se for line in lines):
        return estimates, ()
    plan = Plan.of(config, refit, clock)
    inference = Inference(refit, plan, rows.scan(refit, plan.summarize))
    return estimates, compared([line.se for line in lines], inference.errors(inference.covariance))
