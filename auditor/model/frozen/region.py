"""Where the training rows lay, and how far beyond that a new row is."""

import numpy as np

from auditor.arrays import Floats
from auditor.data import Coded
from auditor.model.cases import Cases
from auditor.model.design import Design
from auditor.model.evaluate import numbers
from auditor.model.expression import Expression
from auditor.model.formula import without_basis
from auditor.model.frozen.document import Region, Training
from auditor.model.geometry import Geometry

TOGETHER = "the inputs taken together"
TIGHT = 0.5  # a direction's variance, of standardized predictors
ROUNDING = 1e-9


def axes_of(design: Design) -> dict[str, Expression]:
    """Each numeric factor; for a spline or polynomial, its argument."""
    factors = (factor for factor in design.formula.factors if factor not in design.levels)
    return {node.text: node for node in map(without_basis, factors)}


def region_of(cases: Cases, geometry: Geometry, time: str | None) -> Region:
    """Later times are the purpose of a model, so they do not count. Flags have no outskirts."""
    columns = {
        text: numbers(node, cases.frame, cases.design.states)
        for text, node in axes_of(cases.design).items()
        if time not in node.columns
    }
    columns = {k: v for k, v in columns.items() if ((v > v.min()) & (v < v.max())).any()}
    aliases = _aliases(geometry).tolist()
    if len(columns) < 2:
        return Region([], [], [], 0.0, [], aliases)
    x = np.array(list(columns.values()))
    centre = x.mean(axis=1)
    x -= centre[:, None]
    covariance = x @ x.T / x.shape[1]
    scales = np.sqrt(covariance.diagonal())
    sizes, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
    whitener = directions / np.sqrt(np.maximum(sizes, 1e-10)) / scales[:, None]
    whitened = whitener.T @ x
    radius = float(_lengths(whitened).max())
    # Only where the predictors go together: there a row can break ranks with usual values.
    reach = np.where(sizes < TIGHT, np.maximum(np.abs(whitened).max(axis=1), 1), radius)
    return Region(
        list(columns), centre.tolist(), whitener.tolist(), radius, reach.tolist(), aliases
    )


def _lengths(columns: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))


def _aliases(geometry: Geometry) -> Floats:
    """Each aliased column less the combination of the others that it equalled, over a tolerance."""
    x, aliased = geometry.full[:, :-2], geometry.aliased
    if not len(aliased):
        return np.empty((0, x.shape[1]))
    null = -geometry.whitener @ ((x @ geometry.whitener).T @ x[:, aliased])
    null[aliased, np.arange(len(aliased))] = 1
    sizes = np.linalg.norm(x, axis=0) @ np.abs(null) / geometry.total_weight**0.5
    return (null / (1e-6 * np.where(sizes > 0, sizes, 1))).T


def excesses(training: Training, cases: Cases, time: str | None) -> dict[str, Floats]:
    """How far each row lies beyond the training rows, as a share of their width; zero within."""
    found = {}
    for name, profile in training.inputs.items():
        values = cases.frame.columns[name]
        if profile.range and name != time and not isinstance(values, Coded):
            low, high = profile.range
            beyond = np.nan_to_num(np.maximum(low - values, values - high))
            found[name] = beyond / (high - low or abs(high) or 1)
    region, axes = training.region, axes_of(cases.design)
    together = np.zeros(len(cases))
    if region.axes:
        x = np.array(
            [numbers(axes[text], cases.frame, cases.design.states) for text in region.axes]
        )
        whitened = np.array(region.whitener).T @ (x - np.array(region.centre)[:, None])
        boxed = np.abs(whitened / np.array(region.box)[:, None]).max(axis=0)
        together = (np.maximum(_lengths(whitened) / region.radius, boxed) - 1) / 2
    if region.aliases:
        together[(np.abs(cases.x @ np.array(region.aliases).T) > 1).any(axis=1)] = 1
    found[TOGETHER] = together
    return {name: np.where(values > ROUNDING, values, 0) for name, values in found.items()}
