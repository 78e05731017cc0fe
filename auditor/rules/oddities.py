"""Values and rows that look like accidents of data handling."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.data import Coded, Frame
from auditor.engine.summaries import Top
from auditor.model.fitted import Block
from auditor.rules.context import Context

WILD = 5  # standard deviations
WILD_ROWS = 300


class Sentinel(NamedTuple):
    column: str
    value: float
    rows: Ints
    n: int
    outside: bool  # far beyond all other values


def measured_columns(block: Block) -> dict[str, Floats]:
    formula, frame = block.model.design.formula, block.frame
    names = [name for node in (formula.response, *formula.factors) for name in node.inputs]
    columns = {name: frame.columns[name] for name in names}
    return {name: values for name, values in columns.items() if not isinstance(values, Coded)}


def wild_rows(block: Block) -> Top | None:
    """The rows that the model misses by most, with their values."""
    sizes = np.abs(block.residuals)
    at = np.flatnonzero(sizes > WILD * block.model.sigma)
    if not len(at) or block.model.family.discrete:
        return None
    values = {name: column[at] for name, column in measured_columns(block).items()}
    return Top.of(sizes[at], block.rows[at], WILD_ROWS, **values)


def sentinels(wild: Top | None, context: Context) -> Iterator[Sentinel]:
    """Isolated spikes: a repeated value far from the rest, or one that the wild rows share."""
    sample = context.sample
    for name, values in measured_columns(sample).items():
        for value, rest in ((values.min(), np.min), (values.max(), np.max)):
            at = values == value
            if 2 <= (found := int(at.sum())) < len(values) / 2 and value != 0:
                others = values[~at]
                far = abs(rest(others) - value) > 2 * np.ptp(others)
                # A flag with a few imputed values between 0 and 1 is no measurement.
                if (
                    far
                    and np.ptp(np.quantile(others, [0.25, 0.75])) > 0
                    and len(np.unique(others)) >= 5
                ):
                    count = round(found / context.survey.share)
                    yield Sentinel(name, float(value), np.sort(sample.rows[at]), count, True)
                    break
        else:
            if wild is not None:
                distinct, counts = np.unique(wild.extras[name], return_counts=True)
                value, found = distinct[counts.argmax()], int(counts.max())
                # It is no mere extreme if it is much commoner than the values around it.
                grid, usual = np.unique(values, return_counts=True)
                at = np.searchsorted(grid, value)
                near = slice(max(at - 5, 0), at + 6)
                around = usual[near][grid[near] != value]
                typical = (
                    max(np.median(around) if len(around) else np.inf, 1) / context.survey.share
                )
                rare = np.mean(values == value) < min(0.05, found / len(wild.rows) / 10)
                if rare and found >= max(5, 0.1 * len(wild.rows), 2 * typical):
                    yield Sentinel(
                        name, float(value), wild.rows[wild.extras[name] == value], found, False
                    )


@dataclass(frozen=True)
class Duplicates:
    share: float  # of rows that repeat an earlier one, beyond what coarse columns explain
    rows: Ints

    @staticmethod
    def of(context: Context) -> "Duplicates":
        """Coarse data also has many rows that match in all but the response; copied rows do not."""
        sample = context.sample
        inputs = _fingerprints(sample.frame, set(sample.model.design.formula.response.inputs))
        order = np.lexsort((sample.rows, sample.y, inputs))
        same_inputs = np.diff(inputs[order]) == 0
        same = same_inputs & (np.diff(sample.y[order]) == 0)
        copies, near_copies = _pairs(same), _pairs(same_inputs) - _pairs(same)
        shares = np.unique(sample.y, return_counts=True)[1] / len(sample)
        by_chance = min(float(shares @ shares), 1 - 1e-9)
        if copies <= 10 * (near_copies + 0.3) * by_chance / (1 - by_chance):
            return Duplicates(0.0, sample.rows[:0])
        # A random sample holds both rows of a pair only as often as the square of its share.
        seen = context.survey.share if context.clock is None else 1
        share = min(same.sum() / len(sample) / seen, 1.0) if seen == 1 or same.sum() > 2 else 0.0
        return Duplicates(float(share), np.sort(sample.rows[order[1:][same]]))


def _fingerprints(frame: Frame, without: set[str]) -> Ints:
    prints = np.zeros(len(frame), np.uint64)
    for name, column in frame.columns.items():
        if name not in without:
            bits = (
                column.codes.astype(np.uint64)
                if isinstance(column, Coded)
                else (column + 0.0).view(np.uint64)
            )
            prints = (prints ^ bits ^ (prints >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return prints


def _pairs(continues: Mask) -> float:
    """How many pairs lie within runs, given whether each item continues the run before it."""
    sizes = np.diff(np.flatnonzero(np.r_[True, ~continues, True]))
    return float(sizes @ (sizes - 1) / 2)
