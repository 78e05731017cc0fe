from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from auditor.arrays import Floats
from auditor.charts import Chart, Plot, bars
from auditor.data import Coded, Column
from auditor.model.fitted import Need
from auditor.model.frozen.document import Profile
from auditor.model.frozen.profiles import bins_of
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.text import count, listed, number, p_value, percent

PREDICTIONS = "the predictions"
SLOW = 0.5  # a correlation from one row to the next
LEAST_SHARE = 0.005  # an empty bin would make the index infinite


class Shift(NamedTuple):
    name: str
    profile: Profile
    shares: Floats
    psi: float
    weighted: float
    p: float
    how: str
    seasonal: bool  # it moved slowly through this same range in training


class Drift(Weighed):
    """The inputs that matter, and the predictions, are distributed much as in training."""

    title = "Drift"
    matters = (
        "The model was tested on one population. Drift is the only early sign, before outcomes "
        "arrive, that it is being used on another."
    )
    method = (
        "The population stability index (PSI) of each input and of the predictions, over the "
        "training's tenths or levels. The evidence is a chi-square test that allows for both "
        "samples' sizes, for inputs that move slowly in time, and for the number of inputs. The "
        "consequence is the PSI beyond chance, times the share of the predictions' variance that "
        "the input accounts for. The time column is left out, and an input that wandered slowly "
        "over the same range in training, as a seasonal one does, can only warn."
    )
    advice = (
        "Check the named inputs' source and definition. If the population has truly changed, watch "
        "the outcome rules, and refit when they flag."
    )
    needs = (Need.DEPLOYED, Need.TRAINING)
    uses_sample = on_inputs = True

    warn: Size = option(0.25, "Weighted PSI: the predictions move by half of their spread.")
    fail: Size = option(
        1.5, "They move by about 1.3 spreads, so half of the rows are of another kind."
    )
    ignore: tuple[str, ...] = option((), "Inputs that are meant to move, such as the month.")

    def judge(self, summary: None, context: Context) -> Finding:
        training, sample = evidence.reference(context).training, context.sample
        inputs = evidence.watched(context, self.ignore, "drift")
        shifts = [
            _shift(name, profile, sample.frame.columns[name], context)
            for name, profile in inputs.items()
        ]
        # Inputs that are meant to move carry the predictions with them.
        planned = sum(p.importance for name, p in training.inputs.items() if name not in inputs)
        planned += sum(each.profile.importance for each in shifts if each.seasonal)
        overall = _shift(PREDICTIONS, training.predictions, sample.linear, context)
        shifts += [overall] * (planned < 0.05)
        if not shifts:
            return Finding(Status.SKIP, "Every input is meant to move.")

        def verdict(shift: Shift) -> Status:
            fail = np.inf if shift.seasonal else self.fail
            return self.weigh(shift.p * len(shifts), shift.weighted, self.warn, fail)

        shifts.sort(key=lambda shift: (-verdict(shift).severity, -shift.weighted))
        flagged, first = [each for each in shifts if verdict(each).flagged], shifts[0]
        p = min(min(each.p for each in shifts) * len(shifts), 1)
        if flagged:
            told = (f"{each.name} (PSI {each.psi:.2f}{each.how})" for each in flagged)
            message = f"The distribution has shifted for {listed(told, 4)}."
            if seasonal := [each.name for each in flagged if each.seasonal]:
                message += (
                    f" In training, {listed(seasonal)} wandered as widely; list an input that is "
                    "meant to move in rules.drift.ignore."
                )
        else:
            widest = max(shifts, key=lambda each: each.psi)
            message = (
                f"No drift that matters: the largest PSI is {widest.psi:.2f}, for {widest.name}"
            )
            unimportant = widest.psi >= self.warn and widest.p * len(shifts) < self.doubt_warn
            chance = widest.psi >= self.warn and not unimportant
            message += ", which hardly moves the predictions" * unimportant
            message += f", which chance explains in {count(len(sample), 'row')}" * chance + "."
        figures = [
            Figure(
                f"Weighted PSI of {first.name}",
                f"{first.weighted:.2f}",
                limits(f"{self.warn:g}", f"{self.fail:g}"),
            ),
            Figure("PSI of the predictions", f"{overall.psi:.2f}"),
            Figure("Chi-square tests", p_value(p)),
        ]
        metrics = {
            "max_weighted_psi": max(each.weighted for each in shifts),
            "prediction_psi": overall.psi,
            "drift_p": p,
            "psi": {each.name: each.psi for each in shifts if each is not overall},
            "weighted_psi": {each.name: each.weighted for each in shifts if each is not overall},
        }
        columns = [each.name for each in flagged if each is not overall]
        finding = Finding(
            verdict(first), message, metrics, figures=figures, columns=columns, clues=shifts
        )
        return self.with_textbook(finding, "chi-square", p, self.why_not(p))

    def charts(self, finding: Finding, context: Context) -> list[Chart]:
        shifts: list[Shift] = finding.clues
        first, sizes = shifts[0], {each.name: each.weighted for each in shifts}
        ranking = bars(sizes, "PSI beyond chance, times importance", {"warn": self.warn})
        names, at = _bin_names(first.profile), np.arange(len(first.shares))
        plot = Plot(first.name, "Share of rows", x_names=names).columns(
            at, first.shares, name="Now"
        )
        plot.line(at, first.profile.shares, "reference", "Training")
        shows = f"The PSI of {first.name} is {first.psi:.2f}."
        return [
            ranking.chart(
                "Drift of each input", "Short bars.", f"The largest is for {first.name}."
            ),
            plot.chart("Then and now", "Columns that follow the training's line.", shows),
        ]


def _shift(name: str, profile: Profile, values: Column, context: Context) -> Shift:
    counts = np.bincount(bins_of(profile, values) + 1, minlength=len(profile.shares) + 1)[1:]
    shares, before = counts / max(counts.sum(), 1), np.array(profile.shares)
    new, old = np.maximum(shares, LEAST_SHARE), np.maximum(before, LEAST_SHARE)
    psi = float((new - old) @ np.log(new / old))
    then, now = evidence.independent_rows(profile, context)
    pooled, chance = (then * before + now * shares) / (then + now), 1 / then + 1 / now
    # Bins that expect under one row would make chi-square reject too often.
    distance = np.sum((shares - before) ** 2 / np.maximum(pooled, 1 / min(then, now)))
    df = max(int(np.count_nonzero(pooled)) - 1, 1)
    weighted = max(psi - df * chance, 0) * profile.importance
    how = ""
    if isinstance(values, Coded):
        j = int(np.argmax(np.abs(shares - before)))
        how = f"; {_bin_names(profile)[j]} went from {percent(before[j])} to {percent(shares[j])}"
    elif name != PREDICTIONS and profile.mean is not None and counts.any():
        how = f"; mean {number(profile.mean)} then, {number(float(np.nanmean(values)))} now"
    low, high = profile.range or (np.inf, -np.inf)
    within = isinstance(values, np.ndarray) and np.mean((low <= values) & (values <= high)) > 0.9
    p = float(chdtrc(df, distance / chance))
    return Shift(
        name, profile, shares, psi, weighted, p, how, bool(within) and profile.persistence > SLOW
    )


def _bin_names(profile: Profile) -> list[str]:
    if profile.levels is not None:
        return [*profile.levels, "(other)"]
    cuts = [number(cut) for cut in profile.cuts or ()]
    return [*(f"<{cut}" for cut in cuts), f">{cuts[-1]}" if cuts else "all"]
