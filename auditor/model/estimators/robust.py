"""Huber, MM and median regression, by reweighted least squares on the block engine."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from auditor.arrays import Floats
from auditor.config.model import Model as ModelConfig
from auditor.engine.summaries import Triangle
from auditor.model.estimators import least_squares
from auditor.model.estimators.rows import Rows
from auditor.model.estimators.screen import screen
from auditor.model.fitted import Block, Model, Need
from auditor.model.geometry import Geometry
from auditor.text import count

# Tuning constants: 95% efficiency for normal errors, and 50% breakdown for the S-scale.
HUBER, BISQUARE, S_BISQUARE = 1.345, 4.685, 1.547645
MAD_TO_SIGMA = 1 / 0.6744897501960817

Weight = Callable[[Floats], Floats]

_METHODS = {"huber": "Huber regression", "mm": "MM regression", "median": "Median regression"}


def _huber(u: Floats) -> Floats:
    return HUBER / np.maximum(np.abs(u), HUBER)


def _bisquare(u: Floats, c: float = BISQUARE) -> Floats:
    return np.maximum(1 - (u / c) ** 2, 0) ** 2


def _median(u: Floats) -> Floats:
    return 1 / np.maximum(np.abs(u), 1e-6)


def fit(start: Model, rows: Rows, config: ModelConfig) -> Model:
    kind = config.estimator.type
    ordinary = model = least_squares.fit(start, rows, config)
    if Need.RESIDUALS in model.lacks:
        return model
    sample = Rows.held(rows.design, rows.sample)
    rescale: Callable[[Model], float] = partial(_mad, sample)
    if kind == "mm":
        model = screen(sample.scored(model)).model
        rescale = partial(_s_scale, sample)
        model = _iterate(model, sample, partial(_bisquare, c=S_BISQUARE), rescale, 100, 1e-4)
        rescale = partial(lambda fixed, _: fixed, rescale(model))
    weight: Weight = {"huber": _huber, "mm": _bisquare, "median": _median}[kind]
    model = _iterate(model, sample, weight, rescale, 40 if rows.sampled else 500)
    if rows.sampled:
        model = _iterate(model, rows, weight, rescale, 40, tolerance=1e-3)
    return _judged_on_the_rest(model, ordinary, rows, kind, weight, rescale(model))


def _iterate(
    model: Model,
    rows: Rows,
    weight: Weight,
    rescale: Callable[[Model], float],
    iterations: int,
    tolerance: float = 1e-10,
) -> Model:
    ordinary = model.geometry
    for _ in range(iterations):
        scale = rescale(model)
        step = Geometry.of(
            model.design, rows.scan(model, partial(_reweighted, weight, scale))
        ).solve()
        model = replace(model, beta=model.beta + step)
        if np.sum((ordinary.full[:, :-2] @ step) ** 2) < tolerance * scale**2:
            break
    return model


def _reweighted(weight: Weight, scale: float, block: Block) -> Triangle:
    return least_squares.factorize(block, np.sqrt(weight(block.errors / scale)))


def _mad(sample: Rows, model: Model) -> float:
    errors = np.abs(sample.scored(model).errors)
    return max(float(np.median(errors)) * MAD_TO_SIGMA, 1e-9 * model.sigma)


def _s_scale(sample: Rows, model: Model) -> float:
    squares, scale = (sample.scored(model).errors / S_BISQUARE) ** 2, _mad(sample, model)
    for _ in range(30):
        kept = np.maximum(1 - squares / scale**2, 0)
        scale *= (change := float(np.sqrt(2 - 2 * (kept * kept) @ kept / len(kept))))
        if abs(change - 1) < 1e-7:
            break
    return max(scale, 1e-9 * model.sigma)


def _judged_on_the_rest(
    model: Model, ordinary: Model, rows: Rows, kind: str, weight: Weight, scale: float
) -> Model:
    """The rules judge the rows that the fit takes seriously."""

    def summarize(block: Block) -> tuple[Triangle, Floats]:
        u = block.errors / scale
        psi = u * weight(u)
        slope = ((u + 1e-7) * weight(u + 1e-7) - psi) / 1e-7
        inside = np.abs(u) <= BISQUARE
        sums = np.array([inside.sum(), psi @ psi, slope.sum(), slope @ slope])
        return least_squares.factorize(block, inside.astype(float)), sums

    summary, (n, psi_squares, slopes, slope_squares) = rows.scan(model, summarize)
    geometry = least_squares.estimable(Geometry.of(model.design, summary), int(n))
    method, mean_slope = _METHODS[kind], slopes / rows.n
    lacks = {Need.DISTRIBUTION: f"{method} does not assume normal errors."}
    if kind == "mm":
        lacks[Need.LEVERAGE] = "MM regression already gives no weight to rows that stray."
    covariance = None
    if kind == "median":
        lacks[Need.COVARIANCE] = "Median regression has no classical standard errors."
    else:
        # Huber's (1981) first covariance, with its correction for small samples.
        spread = slope_squares / rows.n - mean_slope**2
        correction = 1 + ordinary.geometry.rank / rows.n * spread / mean_slope**2
        variance = (correction * scale / mean_slope) ** 2 * psi_squares / ordinary.df
        covariance = ordinary.geometry.loadings * variance**0.5
    note = (
        f"{count(rows.n - n, 'row')} of {rows.n:,} lie over {BISQUARE} robust standard deviations "
        "from the fit; the rules on residuals judge the others."
    )
    return replace(
        model,
        method=method,
        geometry=geometry,
        n=int(n),
        dispersion=max(geometry.unexplained / (n - geometry.rank), 1e-18 * ordinary.dispersion),
        drift=geometry.explained,
        rejects_beyond=BISQUARE * scale,
        covariance_root=covariance,
        settings={"robust_scale": scale},
        lacks=lacks,
        notes=(note,),
    )
