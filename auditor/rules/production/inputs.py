from collections.abc import Iterator

import numpy as np
from scipy.special import betainc

from auditor.data import Coded, Column
from auditor.model.evaluate import missing
from auditor.model.fitted import Need
from auditor.model.frozen.document import Profile
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Share, Weighed, graded, limits, option
from auditor.rules.context import Context
from auditor.rules.parts import combined
from auditor.rules.production import evidence
from auditor.text import count, listed, number, percent

CONTINUOUS = 0.1  # no value of such an input had this share of the training rows
NEARLY_ALL = 0.99
NEGLIGIBLE = 0.001  # of the predictions' variance


class Inputs(Weighed):
    """Every input arrives, varies as it used to, and holds only levels that the model knows."""

    title = "Inputs"
    matters = (
        "A row with a missing input or a new level gets no prediction, or a wrong one from a "
        "default. A stuck feed gives plausible predictions that are all off."
    )
    method = (
        "It counts the rows that cannot be scored, beyond the share that training lost too, and "
        "inputs that the formula fills in. An input is stuck when one value takes over: most rows "
        "of a continuous input, or all of another, beyond what chance and its pace in training "
        "explain. A stuck input that the predictions hardly use only warns."
    )
    advice = "Repair the feed. Map a new level to a known one, or refit with it."
    needs = (Need.DEPLOYED, Need.TRAINING)
    on_inputs = True

    missing_warn: Share = option(0.05, "Rise in the share of rows that lack an input.")
    missing_fail: Share = option(0.15, "The rows that are left may be another population.")
    unseen_warn: Share = option(0.0, "Share of rows with a new level. Each is worth knowing of.")
    unseen_fail: Share = option(0.05, "One row in twenty gets no prediction.")
    stuck_warn: Share = option(0.1, "Rise in the share of rows that hold one value.")
    stuck_fail: Share = option(0.3, "A default or a frozen feed has replaced the input.")
    ignore: tuple[str, ...] = option((), "Inputs that may hold one value, such as the month.")

    def judge(self, summary: None, context: Context) -> Finding:
        parts = [self._missing(context), self._unseen(context)]
        if context.survey.n:
            parts += [*self._filled(context), *self._stuck(context)]
        else:
            parts.insert(0, Finding(Status.FAIL, "No row could be scored."))
        return combined(parts, "No input is missing, stuck or new to a degree that matters.")

    def _missing(self, context: Context) -> Finding:
        lost = evidence.lost_rows(context.survey, context)
        training, rows = evidence.reference(context).training, sum(item.count for item in lost)
        share, before = evidence.missing_shares(context.survey, context)[0], training.missing_inputs
        p = evidence.rise(share, rows + context.survey.n, before, training.rows)
        message = (
            f"{count(rows, 'row')} ({percent(share)}, against {percent(before)} in training) "
            f"cannot be scored because {listed((item.reason for item in lost), 3)}."
        )
        limit = limits(percent(before + self.missing_warn), percent(before + self.missing_fail))
        return Finding(
            self.weigh(p, share - before, self.missing_warn, self.missing_fail),
            message,
            {"missing_share": share},
            lost[0].rows[:5] if lost else [],
            [Figure("Rows that lack an input", percent(share), limit)],
            [item.reason.removesuffix(" is missing") for item in lost],
        )

    def _filled(self, context: Context) -> Iterator[Finding]:
        """Missing values that the formula fills in drop no row, and so would go unseen."""
        training, frame = evidence.reference(context).training, context.sample.frame
        for name, profile in training.inputs.items():
            if share := float(missing(frame.columns[name]).mean()):
                p = evidence.rise(share, len(frame), profile.missing, training.rows_sampled)
                yield Finding(
                    self.weigh(p, share - profile.missing, self.missing_warn, self.missing_fail),
                    f"{name} is missing and filled in for {percent(share)} of rows, against "
                    f"{percent(profile.missing)} in training.",
                    figures=[Figure(f"Rows with {name} filled in", percent(share))],
                    columns=[name],
                )

    def _unseen(self, context: Context) -> Finding:
        assert context.deployment
        unseen, left_out = context.deployment.unseen, context.survey.left_out
        dropped = [item for item in left_out if item.kind == "unseen"]
        rows = sum(item.count for item in dropped)
        share = rows / (rows + context.survey.n or 1)
        levels = (f"{name} = {level}" for name in unseen for level, _ in unseen[name].most_common())
        status = graded(share, self.unseen_warn, self.unseen_fail) if rows else Status.PASS
        return Finding(
            # One odd row among a handful is no reason to stop the model.
            Status.WARN if status is Status.FAIL and rows < 3 and share < 0.5 else status,
            f"The model never saw {listed(levels, 5)}, so {count(rows, 'row')} ({percent(share)}) "
            "cannot be scored.",
            {
                "unseen_share": share,
                "unseen_levels": {k: dict(v.most_common(20)) for k, v in unseen.items()},
            },
            [row for item in dropped for row in item.rows][:5],
            [
                Figure(
                    "Rows with a new level", percent(share), f"fail at {percent(self.unseen_fail)}"
                )
            ],
            list(unseen),
        )

    def _stuck(self, context: Context) -> Iterator[Finding]:
        watched = evidence.watched(context, self.ignore, "inputs")
        for name, profile in watched.items():
            value, share, before = _commonest(context.sample.frame.columns[name], profile)
            if share <= before or (share < NEARLY_ALL and profile.commonest >= CONTINUOUS):
                continue
            then, now = evidence.independent_rows(profile, context)
            chance = min(before + 1 / then, 1)
            # The first row sets the value; the question is how many others repeat it.
            repeats = share * now - 1
            p = (
                betainc(repeats, now - repeats, chance) / chance * len(watched)
                if repeats > 0
                else 1
            )
            size = share - before if share < NEARLY_ALL else share
            status = self.weigh(p, size, self.stuck_warn, self.stuck_fail)
            if status.flagged:
                yield Finding(
                    Status.WARN if profile.importance < NEGLIGIBLE or before > 0.9 else status,
                    f"{name} looks stuck: it is {value} in {percent(share)} of rows, against at "
                    f"most {percent(before)} in training.",
                    figures=[Figure(f"Rows where {name} is {value}", percent(share))],
                    columns=[name],
                )


def _commonest(values: Column, profile: Profile) -> tuple[str, float, float]:
    """The commonest value, its share, and the most that it had in training."""
    keys = values.codes if isinstance(values, Coded) else values
    distinct, counts = np.unique(keys[~missing(values)], return_counts=True)
    if not len(counts):
        return "", 0.0, 0.0
    key, share = distinct[counts.argmax()], counts.max() / len(keys)
    if not isinstance(values, Coded):
        return number(key, 6), share, profile.commonest
    known = dict(zip(profile.levels or (), profile.shares, strict=False))
    return values.levels[key], share, known.get(values.levels[key], profile.commonest)
