"""Ridge, lasso, principal components and partial least squares, from one pass over the rows.

Columns are standardized. Ridge and lasso minimize RSS / 2n plus the penalty times ‖b‖² / 2 or
‖b‖₁, as glmnet and statsmodels do. Each fold keeps its own R factor, so cross-validation needs no
further pass.
"""

import warnings
from dataclasses import replace
from functools import reduce

import numpy as np

from auditor.arrays import Floats
from auditor.config.model import Model as ModelConfig
from auditor.engine.summaries import Triangle, merge
from auditor.errors import ConfigError
from auditor.model.estimators import least_squares
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Block, Model
from auditor.model.folds import Folds

_METHODS = {
    "ridge": "Ridge regression",
    "lasso": "Lasso regression",
    "pcr": "Principal components regression",
    "pls": "Partial least squares",
}


def fit(start: Model, rows: Rows, config: ModelConfig) -> Model:
    kind = config.estimator.type
    if not start.design.formula.intercept or start.design.width < 2:
        raise ConfigError(f"{kind} needs an intercept and a predictor.", "model.estimator")
    folds = Folds.of(rows.sample)

    def by_fold(block: Block) -> dict[int, Triangle]:
        fold = folds.assign(block.frame)
        return {k: least_squares.factorize(block[fold == k]) for k in np.unique(fold).tolist()}

    parts = rows.scan(start, by_fold)
    whole = reduce(merge, parts.values())
    name = "penalty" if kind in ("ridge", "lasso") else "components"
    chosen = getattr(config.estimator, name)
    if tuned := chosen in (None, "cv"):
        grid = _grid(kind, whole)
        errors = np.zeros(len(grid))
        for k, held in parts.items():
            rest = reduce(merge, [part for j, part in parts.items() if j != k] or [whole])
            errors += ((held.r[:, -2:-1] - held.r[:, :-2] @ _path(kind, rest, grid)) ** 2).sum(0)
        chosen = grid[errors.argmin()].item()
    method = _METHODS[kind]
    how = f", chosen by cross-validation on {folds}" if tuned else ""
    model = replace(
        start,
        beta=_path(kind, whole, np.array([chosen]))[:, 0],
        method=method,
        settings={name: chosen},
        notes=(f"{name.capitalize()}: {chosen:.4g} on standardized columns{how}.",),
    )
    reason = f"{method} shrinks its coefficients, so the theory of least squares does not apply."
    return least_squares.with_fixed_coefficients(model, rows, reason)


def _standardized(summary: Triangle) -> tuple[Floats, Floats, Floats]:
    """Stand-ins for x and y whose products are their covariances, and the scales of x."""
    # Column 0 is the intercept, so the rest of R is already centred.
    r = summary.r[1:-1, 1:-1] / abs(summary.r[0, 0])
    scales = np.linalg.norm(r[:, :-1], axis=0)
    scales[scales <= 1e-12 * np.abs(summary.r[0, 1:-2] / summary.r[0, 0])] = np.inf
    return r[:, :-1] / scales, r[:, -1], scales


def _grid(kind: str, summary: Triangle) -> Floats:
    x, y, _ = _standardized(summary)
    if kind == "ridge":
        return np.geomspace(1e3, 1e-6, 46)
    if kind == "lasso":
        return (np.abs(x.T @ y).max() or 1.0) * np.geomspace(1, 1e-4, 41)
    return np.arange(1, min(np.linalg.matrix_rank(x), 50) + 1)


def _path(kind: str, summary: Triangle, grid: Floats) -> Floats:
    """One column of coefficients for each value of the grid."""
    x, y, scales = _standardized(summary)
    if kind == "lasso":
        from sklearn.linear_model import lasso_path

        with warnings.catch_warnings(action="ignore"):
            precision = 1e-12 if len(grid) == 1 else 1e-6
            path = lasso_path(x, y, alphas=grid / len(y), tol=precision, max_iter=50_000)[1]
    elif kind == "pls":
        path = _krylov(x, y, int(grid.max()))[:, np.minimum(grid, x.shape[1]).astype(int) - 1]
    else:
        left, sizes, right = np.linalg.svd(x, full_matrices=False)
        sizes = np.where(sizes > 1e-10 * sizes[0], sizes, 0)[:, None]
        kept = np.arange(len(sizes))[:, None] < grid
        factors = (
            sizes / (sizes**2 + grid) if kind == "ridge" else kept / np.where(sizes, sizes, np.inf)
        )
        path = right.T @ (factors * (left.T @ y)[:, None])
    slopes = path / scales[:, None]
    means = summary.r[0, 1:-1] / summary.r[0, 0]
    return np.vstack([means[-1] - means[:-1] @ slopes, slopes])


def _krylov(x: Floats, y: Floats, most: int) -> Floats:
    """PLS with k components is least squares on the first k directions of steepest descent."""
    directions, path, left = np.empty((x.shape[1], 0)), [], y
    for _ in range(min(most, x.shape[1])):
        direction = x.T @ left
        directions = np.column_stack([directions, direction / (np.linalg.norm(direction) or 1)])
        path.append(directions @ np.linalg.lstsq(x @ directions, y)[0])
        left = y - x @ path[-1]
    return np.column_stack(path)
