"""The allow-list: every operator and function that a formula or a condition may use."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from formulaic import transforms
from scipy import special

from auditor.arrays import Floats

State = dict[str, Any]
Basis = dict[str, Floats]

COMPARISONS: dict[str, Callable[..., Any]] = {
    "Eq": np.equal,
    "NotEq": np.not_equal,
    "Lt": np.less,
    "LtE": np.less_equal,
    "Gt": np.greater,
    "GtE": np.greater_equal,
    "In": np.isin,
    "NotIn": lambda values, choices: ~np.isin(values, choices),
}


def _power(base: Any, exponent: Any) -> Any:
    # The operator has fast paths for squares and roots, which the function lacks.
    return np.asarray(base, float) ** exponent


OPERATORS: dict[str, Callable[..., Any]] = COMPARISONS | {
    "Add": np.add,
    "Sub": np.subtract,
    "Mult": np.multiply,
    "Div": np.true_divide,
    "FloorDiv": np.floor_divide,
    "Mod": np.mod,
    "Pow": _power,
    "USub": np.negative,
    "UAdd": np.positive,
    "Not": lambda x: 1 - np.sign(np.abs(x)),
    # Three-valued logic: a missing operand matters only when it could change the answer.
    "And": lambda *xs: reduce(
        lambda a, b: np.where((a == 0) | (b == 0), 0, abs(np.sign(a * b))), xs
    ),
    "Or": lambda *xs: reduce(
        lambda a, b: np.where((abs(a) > 0) | (abs(b) > 0), 1, np.abs(a) + np.abs(b)), xs
    ),
}


def _calendar(unit: str, period: int | None, offset: int = 0, step: int = 1) -> Callable[..., Any]:
    def part(days: Floats) -> Floats:
        seconds = np.round(np.nan_to_num(days) * 86_400).astype("datetime64[s]")
        count = seconds.astype(f"datetime64[{unit}]").astype(np.int64) // step + offset
        return np.where(np.isnan(days), np.nan, count % period + 1 if period else count)

    return part


_UNARY = "log log2 log10 log1p exp exp2 expm1 sqrt cbrt square abs sign floor ceil round"
_UNARY += " sin cos tan tanh arcsin arctan arcsinh"
ELEMENTWISE: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: (getattr(np, name), 1) for name in _UNARY.split()},
    "I": (lambda x: x, 1),
    "exp10": (special.exp10, 1),
    "asinh": (np.arcsinh, 1),
    "logit": (special.logit, 1),
    "probit": (special.ndtri, 1),
    "boxcox": (special.boxcox, 2),
    "power": (_power, 2),
    "pmin": (np.minimum, 2),
    "pmax": (np.maximum, 2),
    "minimum": (np.minimum, 2),
    "maximum": (np.maximum, 2),
    "clip": (np.clip, 3),
    "ifelse": (lambda test, a, b: np.where(np.isnan(test), np.nan, np.where(test != 0, a, b)), 3),
    "year": (_calendar("Y", None, 1970), 1),
    "quarter": (_calendar("M", 4, step=3), 1),
    "month": (_calendar("M", 12), 1),
    "weekday": (_calendar("D", 7, 3), 1),  # Monday is 1
    "hour": (lambda days: _calendar("h", 24)(days) - 1, 1),
}

LAGGING = ("lag", "diff")
# These take labels as well as numbers. Each is given with its number of arguments.
FILLING = {"fillna": 2, "isna": 1}  # a row that lacks their first argument is kept
RECODING = FILLING | {"recode": 3}


def _center(x: Floats, state: State) -> Floats:
    return x - state.setdefault("center", float(x.mean()))


def _scale(x: Floats, state: State) -> Floats:
    return _center(x, state) / state.setdefault("scale", float(x.std(ddof=len(x) > 1)) or 1.0)


def _poly(x: Floats, state: State, degree: int = 1, raw: bool = False) -> Basis:
    # The state holds lists, so that it survives JSON.
    learnt = {name: dict(enumerate(values)) for name, values in state.items()}
    columns = np.asarray(transforms.poly(x, degree=degree, raw=raw, _state=learnt))
    if not state:
        state.update({name: [float(v[k]) for k in sorted(v)] for name, v in learnt.items()})
    return {str(j + (not raw)): columns[:, j] for j in range(degree)}


def _spline(transform: Callable[..., Any]) -> Callable[..., Basis]:
    def basis(x: Floats, state: State, **options: Any) -> Basis:
        columns = transform(x, extrapolation="extend", _state=state, **options)
        return {str(name): column for name, column in columns.items()}

    return basis


def _natural(x: Floats, state: State, df: int = 1, knots: Any = None) -> Basis:
    """Spans what R's ns() does: knots at quantiles, and a straight line beyond the ends."""
    if "inner" not in state:
        inner = np.unique(knots or np.quantile(x, np.linspace(0, 1, df + 1)))
        state["inner"] = inner[(inner > x.min()) & (inner < x.max())].tolist()
    columns = _spline(transforms.natural_cubic_spline)(x, state, knots=state["inner"])
    return {str(j): column for j, column in enumerate(columns.values()) if j}


BASES: dict[str, Callable[..., Basis]] = {
    "poly": _poly,
    "bs": _spline(transforms.basis_spline),
    "cr": _spline(transforms.natural_cubic_spline),
    "cc": _spline(transforms.cyclic_cubic_spline),
    "ns": _natural,
}
STATEFUL: dict[str, Callable[..., Any]] = {"center": _center, "scale": _scale, **BASES}

Check = tuple[Callable[[Any], bool], str]


def _whole(low: int, high: int) -> Check:
    return lambda v: type(v) is int and low <= v <= high, f"a whole number from {low} to {high}"


_NUMBER: Check = (lambda v: type(v) in (int, float), "a number")
_FLAG: Check = (lambda v: isinstance(v, bool), "True or False")
_KNOTS: Check = (
    lambda v: isinstance(v, tuple) and len(v) <= 100 and all(map(_NUMBER[0], v)),
    "a list of at most 100 numbers",
)
_SPLINE = {"df": _whole(1, 100), "knots": _KNOTS}
_BOUNDS = {"lower_bound": _NUMBER, "upper_bound": _NUMBER}
OPTIONS: dict[str, dict[str, Check]] = {
    "lag": {"k": _whole(1, 10_000)},
    "diff": {"k": _whole(1, 10_000)},
    "poly": {"degree": _whole(1, 30), "raw": _FLAG},
    "bs": _SPLINE | {"degree": _whole(1, 10), "include_intercept": _FLAG} | _BOUNDS,
    "cr": _SPLINE | _BOUNDS,
    "cc": _SPLINE | _BOUNDS,
    "ns": _SPLINE,
    "C": {"reference": (lambda v: not isinstance(v, tuple), "one level")},
}
