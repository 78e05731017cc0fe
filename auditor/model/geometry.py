"""What one QR factorization says about a design: its rank, its basis and the least squares step."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from auditor.arrays import Floats, Ints
from auditor.engine.summaries import Triangle
from auditor.lazy import lazy
from auditor.model.design import Design

RANK_TOLERANCE = 1e-12


def triangle(
    x: Floats, target: Floats, root_weights: Floats | None, constant: Floats | float = 1.0
) -> Triangle:
    """The R factor of [x, target, 1]. The last column shows whether x spans a constant."""
    columns = np.empty((len(x), x.shape[1] + 2), order="F")
    columns[:, :-2], columns[:, -2], columns[:, -1] = x, target, constant
    if root_weights is not None:
        columns *= root_weights[:, None]
    return Triangle.of(columns)


@dataclass(frozen=True, eq=False)
class Geometry:
    design: Design
    full: Floats  # R of [x, target, 1], with every column of x
    r: Floats  # the same for the kept columns alone
    kept: Ints  # the columns of x that do not depend on earlier ones

    @staticmethod
    def of(design: Design, summary: Triangle) -> "Geometry":
        r = full = summary.r
        shift = 0 if design.shift is None else design.shift
        # Rounding error is relative to the values as stored, not as centred.
        sizes = np.linalg.norm(full[:, :-2] + full[:, -1:] * shift, axis=0)
        # A level that new rows lack is all zero as stored, and all of its rounding is the shift's.
        sizes = np.maximum(sizes, np.linalg.norm(full[:, :-2], axis=0))
        kept = np.arange(design.width)
        while len(
            small := np.flatnonzero(np.abs(r.diagonal()[:-2]) <= RANK_TOLERANCE * sizes[kept])
        ):
            j = small[0]
            r = linalg.qr_delete(np.eye(len(r)), r, j, which="col", check_finite=False)[1][:-1]
            kept = np.delete(kept, j)
        return Geometry(design, full, r, kept)

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def aliased(self) -> Ints:
        return np.setdiff1d(np.arange(self.design.width), self.kept)

    @property
    def explained(self) -> Floats:
        """The target's coordinates in the orthonormal basis."""
        return self.r[:-2, -2]

    @property
    def unexplained(self) -> float:
        """The target's weighted sum of squares that the design leaves."""
        return float(self.r[-2, -2] ** 2)

    @property
    def total_weight(self) -> float:
        return float(self.r[:, -1] @ self.r[:, -1])

    @property
    def spans_constant(self) -> bool:
        return bool(np.linalg.norm(self.r[-2:, -1]) <= 1e-8 * self.total_weight**0.5)

    @lazy
    def centred(self) -> Floats:
        """A square root of the weighted, centred cross-products of [x, target]."""
        constant = self.full[:, -1] / self.total_weight**0.5
        return self.full[:, :-1] - np.outer(constant, constant @ self.full[:, :-1])

    @lazy
    def whitener(self) -> Floats:
        """Takes weighted rows of x to the orthonormal basis, and a step there to coefficients."""
        inverse = np.zeros((self.design.width, self.rank))
        inverse[self.kept] = linalg.solve_triangular(self.r[:-2, :-2], np.eye(self.rank))
        return inverse

    @lazy
    def loadings(self) -> Floats:
        """Like `whitener`, for the coefficients as they are reported."""
        return self.reported(self.whitener)

    def solve(self) -> Floats:
        step = np.zeros(self.design.width)
        step[self.kept] = linalg.solve_triangular(self.r[:-2, :-2], self.explained)
        return step

    def reported(self, centred: Floats) -> Floats:
        """Coefficients of the unshifted columns, with NaN for those that cannot be estimated."""
        values = centred.copy()
        if self.design.shift is not None:
            values[0] -= self.design.shift @ centred
        values[self.aliased] = np.nan
        return values
