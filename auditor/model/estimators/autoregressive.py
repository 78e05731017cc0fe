"""Feasible generalized least squares with AR(1) errors, by iterated Prais-Winsten."""

from dataclasses import replace

import numpy as np

from auditor.arrays import Floats
from auditor.config.model import Model as ModelConfig
from auditor.errors import DataError
from auditor.model.estimators import least_squares
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Block, Model
from auditor.model.selection import HAS_PREVIOUS

MAX_RHO = 0.999
MAX_ITERATIONS = 50


def fit(start: Model, rows: Rows, config: ModelConfig) -> Model:
    model = least_squares.fit(start, rows, config)
    for _ in range(MAX_ITERATIONS):
        products, squares, pairs = rows.scan(replace(model, rho=0.0), _lag_sums)
        if not pairs:
            raise DataError("gls_ar1 needs rows from consecutive periods, and there are none.")
        rho = float(np.clip(products / squares, -MAX_RHO, MAX_RHO)) if squares else 0.0
        if abs(rho - model.rho) < 1e-6:
            break
        model = least_squares.fit(replace(start, rho=rho), rows, config)
    note = f"Errors follow an AR(1) process with rho {model.rho:.3f}; the rules judge what is left."
    method = "Generalized least squares with AR(1) errors"
    return replace(model, method=method, settings={"rho": model.rho}, notes=(note,))


def _lag_sums(block: Block) -> Floats:
    follows = np.asarray(block.frame.columns[HAS_PREVIOUS])
    earlier = Block(block.model, block.cases.previous).errors * follows
    return np.array([block.errors @ earlier, earlier @ earlier, follows.sum()])
