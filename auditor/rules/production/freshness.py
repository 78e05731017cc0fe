import numpy as np

from auditor.model.fitted import Need
from auditor.model.periods import Period, days_in, moment_of
from auditor.results import Figure, Finding
from auditor.rules.base import Rule, Share, graded, limits, option
from auditor.rules.context import Context
from auditor.text import percent


class Freshness(Rule):
    """The rows cover the period, up to its end."""

    title = "Freshness"
    matters = "When a feed stops, the last good rows go on passing while the model runs unwatched."
    method = (
        "It measures the time from the last row to the period's end, less the usual time between "
        "rows (the longest in training, if that is known, or else the typical one now) and less "
        "weekends where no row falls on one. That silence is sized against the period's length."
    )
    advice = "Check the job that loads the data, or audit as of an earlier day."
    needs = (Need.PERIOD, Need.TIME)
    on_inputs = True

    warn: Share = option(0.1, "Share of the period with no rows at its end: three days of a month.")
    fail: Share = option(0.25, "Two days of a week, or eight of a month.")

    def judge(self, summary: None, context: Context) -> Finding:
        periods, clock, times = context.periods, context.clock, context.survey.times
        assert periods and clock and times
        period = periods.inputs if context.deployment else periods.outcomes
        length = period.end - (period.start if period.start > -np.inf else times.low)
        share = min(max(_silence(period, times.high, context), 0) / length, 1)
        status, last = graded(share, self.warn, self.fail), clock.label(times.high)
        message = f"The last usable row is from {last}, and the period is {period}"
        message += (
            f", so the data is stale: the last {percent(share)} of it is empty."
            if status.flagged
            else "."
        )
        limit = limits(percent(self.warn), percent(self.fail))
        figures = [
            Figure("Empty end of the period", percent(share), limit),
            Figure("Last row", last),
        ]
        return Finding(status, message, {"stale_share": share, "last_time": last}, figures=figures)


def _silence(period: Period, last: float, context: Context) -> float:
    assert context.clock and context.sample.frame.times is not None
    times = np.unique(context.sample.frame.times)
    gaps = [float(np.median(np.diff(times)))] if len(times) > 1 else [0.0]
    silence = period.end - last
    if context.frozen and context.frozen.training.longest_gap:
        # A hole in the training data is no licence for one now.
        usual = context.frozen.training
        gaps.append(min(usual.longest_gap or 0, 4 * (usual.usual_gap or 0)))
    if not period.dated:
        return silence - max(gaps) if any(gaps) else 0.0
    if (times % 1 == 0).all():
        stamps = [moment_of(day) for day in times[-3:]]
        if all(stamp.day == 1 for stamp in stamps) and not any(gaps):
            gaps.append(31)  # rows that are dated by their month
        gaps.append(days_in(context.clock.unit if context.clock.regular else None))
    days = np.floor([*times, last + 1, period.end]).astype("datetime64[D]")
    if len(times) > 2 and np.is_busday(days[:-2]).all() and days[-1] > days[-2]:
        weekend = (days[-1] - days[-2]).astype(int) - np.busday_count(days[-2], days[-1])
        gaps.append(gaps[0] + weekend)
    return silence - max(gaps)
