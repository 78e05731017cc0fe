"""What the production rules share: how much chance alone can move a frozen model's errors."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import betainc, stdtr

from auditor.arrays import Floats
from auditor.data import GROUP_STRIDE
from auditor.engine.serial import predecessors
from auditor.errors import ConfigError
from auditor.model.fitted import Block, Need
from auditor.model.frozen.document import Profile
from auditor.model.frozen.profiles import inflation
from auditor.model.frozen.released import Frozen
from auditor.model.links import RELATIVE_LINKS
from auditor.model.survey import Survey
from auditor.results import Figure, LeftOut, Status, worst
from auditor.rules.base import Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.text import nearest

# In standard errors: what a test at the default doubt for failing catches four times in five.
DETECTABLE = 4.13


class Systematic(Weighed):
    """A rule on errors that the inputs could have foretold, sized against the unavoidable ones."""

    needs: ClassVar[tuple[Need, ...]] = (Need.DEPLOYED, Need.OUTCOMES)

    warn: Size = option(0.25, "Typical bias over the errors' spread. It adds 3% to the RMSE.")
    fail: Size = option(0.5, "It adds 12%, and 69% of such misses fall on one side.")
    link_warn: Size = option(0.1, "The same on a log or logit scale: 10% of a rate or of the odds.")
    link_fail: Size = option(0.2, "About 22% of a rate or of the odds.")

    def verdict(self, p: float, size: float, on_link: float | None) -> Status:
        status = self.weigh(p, size, self.warn, self.fail)
        return worst(status, self.weigh(p, on_link or 0, self.link_warn, self.link_fail))

    def sizes(self, what: str, size: float, on_link: float | None) -> list[Figure]:
        limit = limits(f"{self.warn:g}", f"{self.fail:g}")
        figures = [Figure(what, f"{size:.2f} error spreads", limit)]
        if on_link is not None:
            limit = limits(f"{self.link_warn:g}", f"{self.link_fail:g}")
            figure = Figure(f"{what} on the link's scale", f"{on_link:.2f}", limit)
            figures.insert(int(on_link * self.fail < size * self.link_fail), figure)
        return figures


def is_relative(context: Context) -> bool:
    """Whether errors are wide beside the mean, and a step of the link multiplies a rate or odds."""
    family = context.model.family
    return not family.normal and family.link.name in RELATIVE_LINKS


def root_weights(block: Block) -> Floats:
    return np.ones(len(block)) if block.root_weights is None else block.root_weights


def noise(context: Context, block: Block, lever: Floats) -> float:
    """The variance of `lever @ errors` over `lever @ lever`, were the model right.

    The new rows' own spread counts only where it is larger than the training's, so that a few rows
    that happen to agree prove nothing.
    """
    roots = root_weights(block)
    left = block.errors - roots * (roots @ block.errors) / (roots @ roots)
    own = left**2 @ lever**2 / (lever @ lever) * len(block) / max(len(block) - 1, 1)
    return max(float(own), usual_spread(context) ** 2) * memory(context, block, lever * left)


def degrees(context: Context) -> float:
    """Behind the errors' spread, in training and now."""
    rows = context.frozen.training.rows if context.frozen else 0
    return max(rows - context.model.design.width, 0) + max(context.model.df, 1)


def rise(share: float, rows: float, before: float, rows_before: float) -> float:
    """The chance of so large a share, had the rate not changed: a conditional binomial test."""
    if share <= before:
        return 1.0
    return float(betainc(share * rows, before * rows_before + 1, rows / (rows + rows_before)))


def watched(context: Context, ignored: tuple[str, ...], rule: str) -> dict[str, Profile]:
    """The inputs that are not meant to move."""
    frozen = reference(context)
    inputs = frozen.training.inputs
    for name in (name for name in ignored if name not in inputs):
        message = f"The model has no input '{name}'. {nearest(name, inputs)}"
        raise ConfigError(message, f"rules.{rule}.ignore")
    moving = {*ignored, frozen.document.reading.time, context.config.data.time}
    return {name: profile for name, profile in inputs.items() if name not in moving}


def reference(context: Context) -> Frozen:
    assert context.frozen is not None
    return context.frozen


def unwhitened(block: Block) -> Block:
    """The errors as users meet them, not what is left after their autoregression."""
    return Block(replace(block.model, rho=0.0), block.cases) if block.model.rho else block


def relevelled(block: Block) -> Block:
    """With its intercept refitted if that moves it far, or one step in a slope would stray."""
    model, moved = block.model, block
    if model.family.link.name not in RELATIVE_LINKS or not model.design.formula.intercept:
        return block
    for _ in range(20):
        roots = root_weights(moved)
        step = np.clip(roots @ moved.errors / (roots @ roots), -1, 1)
        if not abs(step) > (0.1 if moved is block else 1e-3):
            break
        beta = np.r_[moved.model.beta[0] + step, model.beta[1:]]
        moved = Block(replace(model, beta=beta), block.cases)
    return moved


def surprises(block: Block, frozen: Frozen | None) -> Floats:
    """The errors, less what a robust or shrunken fit already left on its training rows."""
    if frozen is None or frozen.document.lean is None:
        return block.errors
    return block.errors - block.weighted_x @ frozen.lean


def estimation_variance(frozen: Frozen | None, direction: Floats) -> Floats:
    """Of `direction @ beta`: the share of any error that the training sample's luck explains."""
    if frozen is None:
        return np.zeros(direction.shape[:-1])
    return np.sum((direction @ frozen.cautious_root) ** 2, axis=-1)


def usual_spread(context: Context) -> float:
    """Of the weighted errors: in training if that is known, so a quiet month is no stricter."""
    spread = context.frozen.document.errors.variance if context.frozen else 0.0
    return float(spread or context.model.dispersion or 1) ** 0.5


def dependence(context: Context, block: Block, values: Floats) -> float:
    """How much serial correlation, or likeness in a group or date, inflates a mean's variance."""
    frame, centred = block.frame, values - values.mean()
    total, factors = centred @ centred, [1.0]
    if frame.ticks is None or not total:
        return 1.0
    if frame.times is not None:
        earlier = np.append(centred, 0)[predecessors(frame.ticks, len(frame))]
        factors.append(inflation(min(float(centred @ earlier / total), 0.99)))
    shared = context.clock is not None and (context.clock.repeated or context.config.data.group)
    for keys in (frame.ticks // GROUP_STRIDE, *([frame.times] if shared else [])):
        sums = np.bincount(np.unique(keys, return_inverse=True)[1], centred)  # type: ignore[call-overload]
        if len(sums) > 4:
            factors.append(float(sums @ sums / total * len(sums) / (len(sums) - 1)))
    return max(factors)


def memory(context: Context, block: Block, values: Floats) -> float:
    """A short period understates dependence, so what training showed is the least assumed."""
    known = min(context.frozen.document.errors.memory, len(block)) if context.frozen else 1.0
    return max(dependence(context, block, values), known)


def two_sided(estimate: float, variance: float, df: float) -> float:
    if not variance:
        return float(not estimate)
    return float(2 * stdtr(max(df, 1), -abs(estimate) / variance**0.5))


def independent_rows(profile: Profile, context: Context) -> tuple[float, float]:
    """What the training rows and the new ones are worth, for an input that moves slowly."""
    training, times = reference(context).training, context.survey.times
    then, now = (
        n / inflation(profile.persistence) for n in (training.rows_sampled, len(context.sample))
    )
    if profile.persistence > 0.5 and times and training.duration:
        # More rows over the same days tell no more about the weather.
        now = min(now, then * (times.high - times.low) / training.duration)
    return max(then, 1), max(now, 1)


def missing_shares(survey: Survey, context: Context) -> tuple[float, float]:
    """The shares of rows dropped for a missing input, and for a missing outcome."""
    outcome = {f"{name} is missing" for name in context.model.design.formula.response.inputs}
    lost = lost_rows(survey, context)
    outcomes = sum(item.count for item in lost if item.reason in outcome)
    inputs = sum(item.count for item in lost) - outcomes
    return inputs / (inputs + survey.n or 1), outcomes / (outcomes + survey.n or 1)


def lost_rows(survey: Survey, context: Context) -> list[LeftOut]:
    """Rows without a time belong to no period, so they count against none."""
    timeless = context.periods and f"{context.config.data.time} is missing"
    lost = [item for item in survey.left_out if item.kind == "missing" and item.reason != timeless]
    return sorted(lost, key=lambda item: -item.count)
