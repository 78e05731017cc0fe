"""The value of an expression on a frame."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.data import Coded, Column, Frame, parse_date
from auditor.data.levels import level_key
from auditor.engine.serial import predecessors
from auditor.errors import DataError
from auditor.model.expression import Expression
from auditor.model.functions import COMPARISONS, ELEMENTWISE, LAGGING, OPERATORS, STATEFUL, State
from auditor.text import listed, number, rows_named

States = dict[str, State]


def evaluate(node: Expression, frame: Frame, states: States | None = None) -> Any:
    """A column, a constant or a basis. A transform with no entry in `states` learns one."""
    if node.op == "column":
        return frame.columns[node.value]
    if node.op == "constant":
        return float(node.value) if isinstance(node.value, int) else node.value
    if node.op in LAGGING and node.text in frame.columns:
        return frame.columns[node.text]
    values = [evaluate(argument, frame, states) for argument in node.args]
    if node.op == "C":
        return coded(values[0])
    if node.op == "lag":
        return _lagged(values[0], frame, node.option("k"))
    if node.op == "isna":
        return missing(values[0]).astype(float)
    if node.op == "fillna":
        return _filled(node, *values)
    if node.op == "recode":
        return _recoded(node, coded(values[0]), frame)
    if node.op in COMPARISONS:
        return _compared(node, *values)
    values = [numeric(value, argument) for value, argument in zip(values, node.args, strict=True)]
    if node.op == "diff":
        return values[0] - _lagged(values[0], frame, node.option("k"))
    with np.errstate(all="ignore"):
        if node.op not in STATEFUL:
            return (OPERATORS.get(node.op) or ELEMENTWISE[node.op][0])(*values)
        require_finite(values[0], node.args[0], frame)
        state = {} if states is None else states.setdefault(node.text, {})
        try:
            return STATEFUL[node.op](values[0], state, **dict(node.options))
        except ValueError as error:
            raise DataError(f"Cannot build {node.text}: {error}") from error


def numbers(node: Expression, frame: Frame, states: States | None = None) -> Floats:
    """One finite number per row, or an error that names the rows."""
    values = numeric(evaluate(node, frame, states), node)
    require_finite(values, node, frame)
    return values if np.ndim(values) else np.full(len(frame), values)


def holds(condition: Expression, frame: Frame) -> Mask:
    """Where a condition is true; it is not where it cannot be decided."""
    values = numeric(evaluate(condition, frame), condition)
    return np.broadcast_to(np.abs(values) > 0, len(frame))


def numeric(value: Any, node: Expression) -> Any:
    if isinstance(value, Coded) and set(value.levels) <= {"False", "True"}:
        return _by_level(value, [level == "True" for level in value.levels])
    if isinstance(value, Coded):
        raise DataError(
            f"{node.text} holds text ({listed(value.levels, 3)}) where numbers are needed. If some "
            "values mean 'missing', list them under data.read.missing."
        )
    if isinstance(value, str | tuple | dict):
        raise DataError(f"{node.text} cannot be used as a number.")
    return value


def coded(values: Column) -> Coded:
    """Numbers as labels, in numeric order."""
    if isinstance(values, Coded):
        return values
    distinct, codes = np.unique(values, return_inverse=True)
    levels = [label(value) for value in distinct[~np.isnan(distinct)].tolist()]
    return Coded(np.where(np.isnan(values), -1, codes), levels)


def label(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e18
    return str(int(value)) if whole else str(value)  # type: ignore[call-overload]


def missing(values: Column) -> Mask:
    return values.codes < 0 if isinstance(values, Coded) else np.isnan(values)


def require_finite(values: Floats, node: Expression, frame: Frame, among: Any = True) -> None:
    """A value that a transform makes invalid is an error, never a missing value."""
    if node.op == "column" or np.isfinite(values).all():
        return
    bad = np.broadcast_to(~np.isfinite(values) & among, len(frame))
    if not bad.any():
        return
    rows, first = np.unique(frame.rows[bad]), np.flatnonzero(bad)[frame.rows[bad].argmin()]
    inputs = {name: frame.columns.get(name) for name in node.inputs}
    shown = [f"{k} is {number(v[first])}" for k, v in inputs.items() if isinstance(v, np.ndarray)]
    raise DataError(
        f"{node.text} is undefined in {rows_named(rows, 10)}"
        + (f": in row {rows[0]}, {listed(shown)}" if shown else "")
        + ". Logs need values above zero, roots need zero or more, and nothing divides by zero. "
        "Correct the rows, leave them out with data.filter, or change the transform."
    )


def _filled(node: Expression, values: Column, fill: Any) -> Column:
    if not isinstance(values, Coded) and not isinstance(fill, str):
        return np.where(np.isnan(values), numeric(fill, node.args[1]), values)
    if not isinstance(fill, str | float):
        raise DataError(f"In {node.text}, labels can be filled only with a label in quotes.")
    values = coded(values)
    levels = list(dict.fromkeys([*values.levels, label(fill)]))
    return Coded(np.where(values.codes < 0, levels.index(label(fill)), values.codes), levels)


def _recoded(node: Expression, labels: Coded, frame: Frame) -> Floats:
    table = dict(zip(map(label, node.args[1].value), node.args[2].value, strict=True))
    values = _by_level(labels, [table.get(level, np.nan) for level in labels.levels])
    if (unlisted := np.isnan(values) & ~missing(labels)).any():
        names = dict.fromkeys(labels.levels[code] for code in labels.codes[unlisted][:50])
        raise DataError(
            f"{node.args[0].text} is {listed(names)} in {rows_named(frame.rows[unlisted])}, for "
            "which recode() has no number."
        )
    return values


def _lagged(values: Column, frame: Frame, lag: int) -> Column:
    earlier = predecessors(frame.ticks, len(frame), lag)
    if isinstance(values, Coded):
        return Coded(np.where(earlier < 0, -1, values.codes[earlier]), values.levels)
    return np.where(earlier < 0, np.nan, np.broadcast_to(values, len(frame))[earlier])


def _compared(node: Expression, left: Any, right: Any) -> Floats:
    compare = COMPARISONS[node.op]
    if isinstance(right, Coded) and isinstance(left, Coded):
        sides = [np.array([*side.levels, ""])[side.codes] for side in (left, right)]
        return np.where(missing(left) | missing(right), np.nan, compare(*sides))
    if isinstance(left, Coded) or isinstance(right, Coded):
        column, other = (left, right) if isinstance(left, Coded) else (right, left)
        if isinstance(other, np.ndarray):
            raise DataError(f"{node.text} compares text with numbers.")
        if node.op in ("Lt", "LtE", "Gt", "GtE") and not isinstance(other, str):
            levels, other = _as_numbers(column, node), other
        else:
            flags = set(column.levels) <= {"False", "True"}
            name = partial(_flag if flags else _level, column.levels)
            other = [name(v) for v in other] if isinstance(other, tuple) else name(other)
            levels = np.array(column.levels, dtype=str)
        return _by_level(column, compare(*((levels, other) if column is left else (other, levels))))
    if isinstance(left, tuple) or (isinstance(right, tuple) and node.op not in ("In", "NotIn")):
        raise DataError(f"{node.text} compares with a list; write 'in' for that.")
    left, right = _with_dates(left), _with_dates(right)
    unknown = np.isnan(left) if isinstance(right, list) else np.isnan(left + right)
    return np.where(unknown, np.nan, compare(left, right))


def _flag(levels: Sequence[str], value: object) -> str:
    return str(bool(value)) if isinstance(value, int | float) else _level(levels, value)


def _level(levels: Sequence[str], value: object) -> str:
    """The reader merges spellings under the commonest, so a literal may be any of them."""
    if (text := label(value)) in levels:
        return text
    wanted = level_key(text)
    return next((level for level in levels if level_key(level) == wanted), text)


def _as_numbers(column: Coded, node: Expression) -> Any:
    try:
        return np.array(column.levels, dtype=float)
    except ValueError:
        raise DataError(f"{node.text} compares text with a number.") from None


def _with_dates(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_with_dates(item) for item in value]
    return parse_date(value) if isinstance(value, str) else value


def _by_level(column: Coded, values: Any) -> Floats:
    return np.append(np.asarray(values, float), np.nan)[column.codes]
