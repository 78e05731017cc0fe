"""What a rule may look at beside its own summary."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.config import Config
from auditor.config.model import Purpose
from auditor.data import Clock
from auditor.engine.serial import predecessors
from auditor.engine.summaries import Top
from auditor.lazy import lazy
from auditor.model.crossfit import cross_fitted
from auditor.model.evaluate import numbers
from auditor.model.expression import Expression
from auditor.model.fitted import Block, Model, Need
from auditor.model.folds import Folds
from auditor.model.formula import factor_name, without_basis
from auditor.model.frozen.released import Frozen
from auditor.model.inference import Inference
from auditor.model.periods import Periods
from auditor.model.selection import units
from auditor.model.survey import Survey
from auditor.stats.algebra import inverse_root, standardized

FEW_CLUSTERS = 30
GRID = 120


@dataclass(frozen=True, eq=False)
class Direction:
    """A number that varies over the sample, along which residuals can be examined."""

    name: str
    values: Floats
    factor: Expression | None = None  # None for the fitted values and for time

    @property
    def z(self) -> Floats:
        return standardized(self.values)

    @property
    def ordered(self) -> Floats:
        return np.sort(self.values)

    @lazy
    def _outline(self) -> tuple[int, Floats]:
        """What one sort tells. Keeping the sorted values would double a wide sample's memory."""
        ordered = self.ordered
        grid = ordered[len(ordered) * np.arange(GRID) // GRID]
        return 1 + int(np.count_nonzero(np.diff(ordered))), grid

    @property
    def distinct(self) -> int:
        return self._outline[0]

    def quantiles(self, parts: int) -> Floats:
        """The distinct values that cut it into about equal parts."""
        return np.unique(self._outline[1][GRID * np.arange(1, parts) // parts])

    @lazy
    def bins(self) -> Ints:
        """Fifths of the rows, or thirds of a small sample. Equal values stay together."""
        bins = np.zeros(len(self.values), np.int8)
        for cut in self.quantiles(5 if len(self.values) >= 100 else 3):
            bins += self.values > cut if cut == self._outline[1][0] else self.values >= cut
        return bins


@dataclass(frozen=True)
class Deployment:
    """A released model, and what arrived for it."""

    frozen: Frozen
    inputs: Survey  # the current period's rows that it can score
    outcomes: Survey  # the rows whose outcomes are due and known
    unseen: dict[str, Counter[str]]  # each factor's new levels, with their rows
    has_response: bool  # whether the source has the outcome's column at all


@dataclass(eq=False)
class Context:
    """`sample` is every row up to 20,000, and beyond that a sample of about that many."""

    config: Config
    model: Model
    sample: Block
    survey: Survey
    clock: Clock | None
    holdout: Block | None = None  # sampled in the same way
    deployment: Deployment | None = None
    worst_misses: Top | None = field(default=None, init=False)  # of all rows, for `charts`
    inference: Inference = field(init=False)  # there for `judge`, not yet for `prepare`

    @property
    def purpose(self) -> Purpose:
        return self.config.model.purpose

    @property
    def sampled(self) -> bool:
        return self.survey.share < 1

    def part(self, index: Ints) -> "Context":
        """The same model seen through some of the sample's rows."""
        sample = self.sample[index]
        return replace(self, sample=sample, survey=replace(self.survey, sample=sample.frame))

    @property
    def frozen(self) -> Frozen | None:
        return self.deployment.frozen if self.deployment else None

    @lazy
    def periods(self) -> Periods | None:
        return Periods.of(self.config.data, self.clock)

    def lacks(self, need: Need) -> str | None:
        """The reason why a need is not met, if it is not."""
        absent = {Need.TIME: self.clock is None, Need.SEGMENTS: not self.config.data.segments}
        absent[Need.GIVEN] = self.model.replication is None
        absent[Need.DEPLOYED] = Need.REFIT not in self.model.lacks
        absent[Need.TRAINING] = self.deployment is None
        absent[Need.PERIOD] = self.periods is None
        absent[Need.LOGGED] = not (self.config.model.frozen and self.config.model.predictions)
        return need.value if absent.get(need) else self.model.lacks.get(need)

    @lazy
    def basis(self) -> Floats:
        """The weighted design, orthonormal over the sample."""
        q = self.sample.q
        return (inverse_root(q).T @ q.T).T if self.sampled else q

    @lazy
    def leverage(self) -> Floats:
        return np.einsum("ij,ij->i", self.basis, self.basis)

    @lazy
    def residuals(self) -> Floats:
        """What least squares on the sample alone would leave."""
        return self.sample.residuals - self.basis @ (self.basis.T @ self.sample.residuals)

    @lazy
    def previous(self) -> Ints:
        """Each sampled row's predecessor in time, or -1."""
        return predecessors(self.sample.frame.ticks, len(self.sample))

    def serial_correlation(self, values: Floats) -> float:
        """At lag one; zero without a time column."""
        if self.clock is None:
            return 0.0
        earlier = np.append(values, 0)[self.previous]
        return float(values @ earlier / (values @ values or 1))

    @lazy
    def _clusterings(self) -> list[Ints]:
        """Each sampled row's group and, in a panel, its period."""
        frame = self.sample.frame
        if self.config.data.group is None:
            return []
        keys = [units(frame), *([] if frame.times is None else [frame.times])]
        return [np.unique(each, return_inverse=True)[1] for each in keys]

    def design_effect(self, pattern: Floats, errors: Floats, k: int) -> tuple[float, float]:
        """How much likeness within groups or periods inflates a test of `pattern` (Moulton, 1986).

        Also the degrees of freedom that this leaves, where the pattern took `k` to fit.
        """
        found = [(1.0, np.inf)]
        for index in self._clusterings if pattern.any() and errors.any() else ():
            sizes, totals = np.bincount(index), np.bincount(index, errors)
            if (pairs := sizes @ (sizes - 1)) and len(sizes) > 2:
                df = max(len(sizes) - k - 2, 1)
                alike = totals @ totals / (errors @ errors) * len(sizes) / df - 1
                shared = np.sum(np.bincount(index, pattern) ** 2) / (pattern @ pattern) - 1
                if (extra := min(max(alike, 0) * len(index) / pairs, 1) * shared) > 1e-3:
                    found.append((float(1 + extra), float(df * (1 + 1 / extra) ** 2)))
        return max(found)

    def as_design(self, columns: Floats) -> Floats:
        """New columns, weighted and whitened as the design's own are."""
        columns = self.sample.weighted(columns)
        return (
            self.sample.innovations(columns, columns[self.previous]) if self.model.rho else columns
        )

    @lazy
    def predictors(self) -> list[Direction]:
        """Each numeric factor of the formula that varies; for a spline, its argument."""
        design, found = self.model.design, {}
        for factor in (factor for factor in design.formula.factors if factor not in design.levels):
            node = without_basis(factor)
            values = numbers(node, self.sample.frame, design.states)
            if node not in found and values.min() < values.max():
                found[node] = Direction(factor_name(node), values, factor)
        return list(found.values())

    @lazy
    def factors(self) -> dict[Expression, Ints]:
        """Each categorical factor's position in the design's levels."""
        design = self.model.design
        return {factor: design.codes(factor, self.sample.frame) for factor in design.levels}

    @lazy
    def fitted(self) -> Direction:
        """On the scale of the link."""
        linear = self.sample.linear
        # Rows with the same predictors must tie, whatever order the sums were taken in.
        grain = 1e-10 * (np.abs(linear).max() or 1)
        return Direction("the fitted values", np.round(linear / grain) * grain)

    @lazy
    def folds(self) -> Folds:
        return Folds.of(self.sample.frame)

    @lazy
    def cross_predicted(self) -> Floats:
        """The sample's predictions from fits that did not see them, on the original scale."""
        fitted = cross_fitted(self.sample, self.folds, self.config.model)
        return self.sample.on_original_scale(fitted)

    def robust_errors_fall_short(self) -> str | None:
        """Why the model's robust standard errors excuse nothing, if they do not."""
        if self.purpose == "prediction":
            return "Robust standard errors do nothing for a model used only to predict."
        if 0 < self.inference.clusters < FEW_CLUSTERS:
            return f"Cluster errors are unreliable with {self.inference.clusters} clusters."
        return None
