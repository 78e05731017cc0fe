"""Measures of how far the columns of a design stand in for one another."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from auditor.arrays import Floats, Ints
from auditor.engine.summaries import Triangle
from auditor.model.design import Design, Term
from auditor.model.evaluate import numbers
from auditor.model.expression import Expression
from auditor.model.geometry import Geometry
from auditor.rules.context import Context


@dataclass(frozen=True)
class Tangle:
    """Centred, unit-length columns, as a triangle whose products are their correlations."""

    design: Design
    columns: Ints  # their places in the design
    r: Floats
    inverse: Floats

    @staticmethod
    def of(design: Design, centred: Floats, columns: Ints) -> "Tangle":
        unit = centred[:, columns] / np.linalg.norm(centred[:, columns], axis=0)
        r = Triangle.of(unit).r
        r[np.diag_indices_from(r)] += np.where(r.diagonal() == 0, 1e-16, 0)
        return Tangle(design, columns, r, linalg.solve_triangular(r, np.eye(len(r))))

    def without(self, term: Term) -> "Tangle":
        spread = np.zeros((len(self.r), self.design.width))
        spread[:, self.columns] = self.r
        return Tangle.of(self.design, spread, np.delete(self.columns, self.places(term)))

    def places(self, *terms: Term) -> Ints:
        return np.flatnonzero(np.isin(self.columns, np.concatenate([np.r_[t.span] for t in terms])))

    def inflation(self, *terms: Term) -> tuple[float, int]:
        """The log of Fox and Monette's (1992) generalized VIF, and its degrees of freedom."""
        at = self.places(*terms)
        if len(at) == 1:
            return float(np.log(self.inverse[at[0]] @ self.inverse[at[0]])), 1
        sides = (Triangle.of(side).r for side in (self.r[:, at], self.inverse[at].T))
        return float(2 * sum(np.log(np.abs(side.diagonal())).sum() for side in sides)), len(at)

    def weakest(self) -> tuple[float, dict[str, float]]:
        """Belsley's largest condition index, and each term's share of variance that it causes."""
        _, sizes, directions = np.linalg.svd(self.r)
        parts = (directions.T / sizes) ** 2
        shares: dict[str, float] = {}
        for column, share in zip(self.columns, parts[:, -1] / parts.sum(axis=1), strict=True):
            name = self.design.term_of(column)
            shares[name] = max(shares.get(name, 0), float(share))
        return float(sizes[0] / sizes[-1]), shares

    def pairs(self, limit: float) -> list[tuple[str, str, float]]:
        """Columns of different terms that correlate beyond the limit, strongest first."""
        correlations, names = np.triu(self.r.T @ self.r, 1), self.design.names
        first, second = np.nonzero(np.abs(correlations) >= limit)
        found = []
        for k in np.argsort(-np.abs(correlations[first, second]), kind="stable")[:100]:
            a, b = self.columns[first[k]], self.columns[second[k]]
            if self.design.term_of(a) != self.design.term_of(b):
                found.append((names[a], names[b], float(correlations[first[k], second[k]])))
        return found


def varying_columns(geometry: Geometry) -> Ints:
    """The estimable columns, less the one that centring makes redundant."""
    if geometry.design.formula.intercept:
        return geometry.kept[1:]
    if not geometry.spans_constant:
        return geometry.kept
    parts = linalg.solve_triangular(geometry.r[:-2, :-2], geometry.r[:-2, -1])
    parts *= np.linalg.norm(geometry.r[:, :-2], axis=0)
    return np.delete(geometry.kept, np.argmax(np.abs(parts) > 1e-6 * np.abs(parts).max()))


def dependencies(geometry: Geometry) -> list[tuple[int, list[int]]]:
    """Each column that cannot be estimated, with the columns that add up to it."""
    kept, found = geometry.full[:, geometry.kept], []
    sizes = np.linalg.norm(kept, axis=0)
    parts = np.linalg.lstsq(kept / sizes, geometry.full[:, geometry.aliased])[0]
    shift = geometry.design.shift
    for column, weights in zip(geometry.aliased.tolist(), np.abs(parts.T), strict=True):
        noise = 1e-11 * (0 if shift is None else abs(shift[column])) * geometry.total_weight**0.5
        involved = geometry.kept[weights > max(1e-7 * weights.max(), noise)].tolist()
        found.append((column, [j for j in involved if j or shift is None]))
    return found


def structural(design: Design) -> tuple[list[Expression], set[Expression]]:
    """The powers, and the factors of interactions, that centring would leave with the same fit."""
    mains = {term.factors[0] for term in design.terms if len(term.factors) == 1}
    plain = {factor.value for factor in mains if factor.op == "column"}
    powers = [f for f in mains if f.op != "column" and _polynomial(f) and plain >= set(f.columns)]
    return powers, {f for t in design.terms if len(t.factors) > 1 for f in t.factors if f in mains}


def centred_tangle(context: Context, columns: Ints) -> Tangle:
    """The sample's design, with powers and interactions taken about the mean."""
    design, frame = context.model.design, context.sample.frame
    powers, crossed = structural(design)
    encoded = {}
    for factor in powers:
        about = {name: (v := np.asarray(frame.columns[name])) - v.mean() for name in factor.columns}
        encoded[factor] = [numbers(factor, replace(frame, columns=about))]
    for factor in crossed:
        encoded[factor] = [
            c - c.mean() for c in encoded.get(factor) or design.encode(factor, frame)
        ]
    x = design.matrix(frame, encoded)
    weights = context.sample.root_weights
    x = context.sample.weighted(
        x - np.average(x, axis=0, weights=None if weights is None else weights**2)
    )
    return Tangle.of(design, x, columns[np.ptp(x[:, columns], axis=0) > 0])


def _polynomial(node: Expression) -> bool:
    if node.op in ("Pow", "power"):
        exponent = node.args[1].value if node.args[1].op == "constant" else None
        return type(exponent) is int and exponent > 0 and _polynomial(node.args[0])
    if node.op == "Div":
        return node.args[1].op == "constant" and _polynomial(node.args[0])
    return node.op in ("I", "Mult", "square", "column", "constant") and all(
        map(_polynomial, node.args)
    )
