"""95% intervals for a frozen model's mean, and for a new outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from auditor.arrays import Floats, Mask
from auditor.lazy import lazy
from auditor.model.families import NegativeBinomial
from auditor.model.fitted import Block
from auditor.model.frozen.released import Frozen

TAIL = 0.025
HALVINGS = 32

Bounds = tuple[Floats, Floats]


@dataclass(eq=False)
class Intervals:
    frozen: Frozen
    block: Block  # scored by the frozen model

    @lazy
    def _linear_se(self) -> Floats:
        return np.linalg.norm(self.block.cases.x @ self.frozen.root, axis=1)

    @lazy
    def _mean_variance(self) -> Floats:
        return (self._linear_se * self.frozen.model.family.link.slope(self.block.fitted)) ** 2

    @property
    def _critical(self) -> float:
        return float(special.stdtrit(self.frozen.document.covariance.df or np.inf, 1 - TAIL))

    def of_mean(self) -> Bounds | None:
        """On the response's own scale. None where the estimator has no covariance."""
        if not self.frozen.document.covariance.stated:
            return None
        block, margin = self.block, self._critical * self._linear_se
        link = block.model.family.link
        ends = [block.linear - margin, block.linear + margin]
        if link.name == "sqrt":
            ends[0] = np.maximum(ends[0], 0)
        low, high = (block.on_original_scale(link.inverse(end)) for end in ends)
        return _around(block.predicted, low, high)

    @property
    def why_none(self) -> str | None:
        """Why there is no interval for a new outcome, if there is none."""
        family = self.frozen.model.family
        if family.probabilities and self.block.cases.trials is None:
            return "A yes-or-no outcome has no prediction interval."
        if not family.has_distribution:
            return f"The {family.title} family has no distribution, so no prediction interval."
        return None

    def of_outcome(self) -> Bounds:
        """On the response's own scale."""
        block, undo = self.block, self.frozen.model.scale.undo
        if block.model.family.normal:
            low, high = self._normal_bounds
        else:
            low, high = self._quantile(TAIL), self._quantile(1 - TAIL)
        if block.cases.trials is not None:
            return low, high
        return (
            _around(undo(block.fitted), undo(low), undo(high))
            if block.model.scale.steps
            else (low, high)
        )

    def missed(self) -> tuple[Mask, Mask]:
        """Whether each outcome lies below its interval, and above it."""
        block, family = self.block, self.block.model.family
        if family.normal:
            return block.y < self._normal_bounds[0], block.y > self._normal_bounds[1]
        y = block.y if block.cases.trials is None else np.round(block.y * block.cases.trials)
        below = self._cdf(y - 1) if family.discrete else np.where(y > 0, self._cdf(y), 0)
        return self._cdf(y) < TAIL, below >= 1 - TAIL

    @lazy
    def _normal_bounds(self) -> Bounds:
        block, errors = self.block, self.frozen.document.errors
        weights = 1.0 if block.cases.weights is None else block.cases.weights
        noise = errors.dispersion / (1 - errors.rho**2) / weights
        ends = [sign * self._critical * np.sqrt(noise + self._mean_variance) for sign in (-1, 1)]
        if errors.bounds:
            # A robust fit's scale leaves out the wild rows, which will come again.
            low, high = (bound / np.sqrt(weights) for bound in errors.bounds)
            ends = [np.minimum(ends[0], low), np.maximum(ends[1], high)]
        return block.fitted + ends[0], block.fitted + ends[1]

    @lazy
    def _cdf(self) -> Callable[[Floats], Floats]:
        """The family's distribution, with its variance raised by that of the estimated mean."""
        block, family = self.block, self.block.model.family
        mu, size, extra = block.fitted, block.sizes, self._mean_variance
        if family.counts:
            alpha = np.maximum(getattr(family, "alpha", 0) + extra / mu**2, 1e-12)
            wider = replace(NegativeBinomial(family.link), alpha=alpha)  # type: ignore[arg-type]
            return lambda y: wider.cdf(y, mu, size)
        factor = 1 + extra * size / family.variance(mu)
        if not family.probabilities:
            return lambda y: family.cdf(y, mu, size / factor)

        def of_successes(k: Floats) -> Floats:
            # Fewer, fractional trials, each standing for `factor` of the real ones.
            a, b = (np.maximum(side, 0.5) / factor + 0.5 for side in (size - k - 0.5, k + 0.5))
            return np.where(k < 0, 0, np.where(k >= size, 1, special.betainc(a, b, 1 - mu)))

        return of_successes

    def _quantile(self, share: float) -> Floats:
        block, family = self.block, self.block.model.family
        trials = 1.0 if block.cases.trials is None else block.cases.trials
        spread = np.sqrt(family.variance(block.fitted) / block.sizes + self._mean_variance)
        # By Cantelli's inequality, under 2% of any distribution lies seven spreads above its mean.
        high = (block.fitted + 7 * spread) * trials
        low, snap = np.zeros(len(block)), np.floor if family.discrete else np.asarray
        high = high + family.discrete
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            enough = self._cdf(snap(middle)) >= share
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
        return np.floor(high) if family.discrete else low


def _around(centre: Floats, one: Floats, other: Floats) -> Bounds:
    """In order. An end that passed through the pole of a reciprocal is unbounded."""
    low, high = np.minimum(one, other), np.maximum(one, other)
    over, under = centre > high + 1e-9 * np.abs(high), centre < low - 1e-9 * np.abs(low)
    return (
        np.where(over, high, np.where(under, -np.inf, low)),
        np.where(under, low, np.where(over, np.inf, high)),
    )
