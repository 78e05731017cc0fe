"""Bases and projections that tolerate dependent columns."""

import numpy as np
from scipy.linalg import lapack

from auditor.arrays import Floats


def inverse_root(q: Floats) -> Floats:
    """The matrix that makes nearly orthonormal columns orthonormal, even if some vanish."""
    gram = q.T @ q
    gram[np.diag_indices_from(gram)] += 1e-11 * max(gram.diagonal().max(), 1e-30)
    return lapack.dtrtri(np.linalg.cholesky(gram).T)[0]


def whitening(gram: Floats, sizes: Floats, tolerance: float = 1e-9) -> Floats:
    """W with W'GW = I. Directions that are tiny beside the sums of squares `sizes` are dropped."""
    scales = np.sqrt(np.where(sizes > 0, sizes, np.inf))
    values, vectors = np.linalg.eigh(gram / np.outer(scales, scales))
    real = values > tolerance
    return vectors[:, real] / np.sqrt(values[real]) / scales[:, None]


def added_directions(basis: Floats, columns: Floats) -> Floats:
    """An orthonormal basis for what `columns` add to an orthonormal `basis`."""
    rest = columns - basis @ (basis.T @ columns)
    return rest @ whitening(rest.T @ rest, np.einsum("ij,ij->j", columns, columns))


def standardized(values: Floats) -> Floats:
    centred = values - values.mean()
    return centred / (np.sqrt(centred @ centred / len(centred)) or 1.0)
