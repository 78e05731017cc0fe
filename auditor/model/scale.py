"""The way back from a transformed response to its own scale."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from auditor.arrays import Floats
from auditor.model.evaluate import States
from auditor.model.expression import Expression

Undo = Callable[[Floats], Floats]

_INVERSES: dict[str, Undo] = {
    "I": lambda v: v,
    "log": np.exp,
    "log2": np.exp2,
    "log10": special.exp10,
    "log1p": np.expm1,
    "exp": lambda v: np.log(np.maximum(v, 1e-300)),
    "sqrt": lambda v: np.maximum(v, 0) ** 2,
    "cbrt": lambda v: v**3,
    "asinh": np.sinh,
    "arcsinh": np.sinh,
    "logit": special.expit,
    "USub": np.negative,
}


@dataclass(frozen=True)
class Scale:
    """`original` is what is left of the response when its invertible transforms are peeled off."""

    original: Expression
    steps: tuple[Undo, ...]

    @staticmethod
    def of(response: Expression, states: States) -> "Scale":
        steps = []
        while found := _peeled(response, states):
            response, undo = found
            steps += [undo] * (undo is not _INVERSES["I"])
        return Scale(response, tuple(steps))

    def undo(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            for step in self.steps:
                values = step(values)
        return values


def _peeled(node: Expression, states: States) -> tuple[Expression, Undo] | None:
    if node.op in _INVERSES:
        return node.args[0], _INVERSES[node.op]
    if node.op in ("center", "scale"):
        state = states[node.text]
        return node.args[0], lambda v: v * state.get("scale", 1) + state["center"]
    constant = [argument.op == "constant" for argument in node.args]
    if constant not in ([False, True], [True, False]):
        return None
    inner, c = node.args[constant[0]], node.args[constant[1]].value
    undo: Undo
    match node.op, constant[0]:
        case "Add", _:
            undo = lambda v: v - c  # noqa: E731
        case "Sub", first:
            undo = lambda v: c - v if first else v + c  # noqa: E731
        case "Mult", _ if c:
            undo = lambda v: v / c  # noqa: E731
        case "Div", first:
            undo = lambda v: c / v if first else v * c  # noqa: E731
        case "Pow" | "power", False if c:
            undo = lambda v: np.maximum(v, 0) ** (1 / c)  # noqa: E731
        case "boxcox", False:
            undo = lambda v: np.maximum(c * v + 1, 0) ** (1 / c) if c else np.exp(v)  # noqa: E731
        case _:
            return None
    return inner, undo


def smearing(residuals: Floats, nodes: int = 6) -> tuple[Floats, Floats]:
    """A few residuals with weights that stand for all in Duan's (1983) smearing estimate.

    They are the Gauss quadrature of the residuals' distribution, found by Lanczos iteration, so
    they match its first eleven moments and reveal no row.
    """
    vector = np.full(len(residuals), len(residuals) ** -0.5)
    before, beside = np.zeros_like(vector), 0.0
    diagonal, off_diagonal = [], []
    for _ in range(min(nodes, len(residuals))):
        diagonal.append(vector @ (residuals * vector))
        before, vector = vector, (residuals - diagonal[-1]) * vector - beside * before
        if (beside := float(np.linalg.norm(vector))) <= 1e-9 * np.abs(residuals).max():
            break
        vector = vector / beside
        off_diagonal.append(beside)
    points, vectors = linalg.eigh_tridiagonal(diagonal, off_diagonal[: len(diagonal) - 1])
    return points, vectors[0] ** 2
