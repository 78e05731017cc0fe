import numpy as np

from auditor.model.dataset import RUN_LENGTH
from auditor.model.fitted import Need
from auditor.model.periods import Period, days_in, moment_of
from auditor.model.survey import Survey
from auditor.results import Figure, Finding
from auditor.rules.base import Rule, Share, graded, limits, option
from auditor.rules.context import Context
from auditor.rules.parts import combined
from auditor.text import percent


class Freshness(Rule):
    """The rows cover the period, up to its end."""

    title = "Freshness"
    matters = "When a feed stops, the last good rows go on passing while the model runs unwatched."
    method = (
        "It measures the time from the last row to the period's end, less the usual time between "
        "rows (the longest in training, if that is known, or else the typical one now) and less "
        "weekends where no row falls on one. That silence is sized against the period's length. So "
        "are earlier gaps that chance does not explain, among the inputs and among the outcomes. "
        "Rows without a time are held to the same limits as the silence."
    )
    advice = "Check the job that loads the data, or audit as of an earlier day."
    needs = (Need.PERIOD, Need.TIME)
    on_inputs = True

    warn: Share = option(0.1, "Share of the period with no rows at its end: three days of a month.")
    fail: Share = option(0.25, "Two days of a week, or eight of a month.")
    holes_warn: Share = option(0.25, "Share of a period lost to gaps. Holidays stay below it.")
    holes_fail: Share = option(0.5, "The rows then describe less than half of the period.")

    def judge(self, summary: None, context: Context) -> Finding:
        periods, deployment = context.periods, context.deployment
        assert periods
        period = periods.inputs if deployment else periods.outcomes
        stale = self._stale(period, context)
        parts = [
            stale,
            self._undated(context),
            self._holes("rows", period, context.survey, context),
        ]
        if deployment and periods.outcomes != period and deployment.outcomes.n:
            parts.append(self._holes("outcomes", periods.outcomes, deployment.outcomes, context))
        return combined(parts, stale.message)

    def _stale(self, period: Period, context: Context) -> Finding:
        clock, times = context.clock, context.survey.times
        assert clock and times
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

    def _undated(self, context: Context) -> Finding | None:
        time, survey = context.config.data.time, context.survey
        undated = sum(each.count for each in survey.left_out if each.reason == f"{time} is missing")
        share = undated / (survey.n + sum(each.count for each in survey.left_out))
        return (
            Finding(
                graded(share, self.warn, self.fail),
                f"{percent(share)} of the rows have no {time}, so no period's audit sees them.",
                {"undated_share": share},
                figures=[
                    Figure(
                        "Rows without a time",
                        percent(share),
                        limits(percent(self.warn), percent(self.fail)),
                    )
                ],
            )
            if undated
            else None
        )

    def _holes(self, what: str, period: Period, found: Survey, context: Context) -> Finding | None:
        """Stretches without rows that neither the usual spacing nor chance explains."""
        assert found.sample.times is not None and found.times and context.clock
        if period.start == -np.inf:
            return None
        times = np.unique(np.r_[found.sample.times, found.times.low, found.times.high])
        length, training = period.end - period.start, context.frozen and context.frozen.training
        usual = (training and training.usual_gap) or float(
            np.median(np.diff(times)) if len(times) > 1 else length
        )
        # A sample of a long series comes in runs.
        arrivals = max(found.n if found.share == 1 else len(found.sample) / RUN_LENGTH, 3)
        gaps = np.diff(np.r_[period.start, times, [period.end] * (what == "outcomes")])
        if (
            period.dated
            and len(times) > 2
            and np.is_busday(np.floor(times).astype("datetime64[D]")).all()
        ):
            gaps = gaps - 2 * (gaps > 2)
        holes = gaps[gaps > max(1.5 * usual, 2 * np.log(arrivals) * length / arrivals)]
        share = float((holes - usual).sum() / length)
        limit = limits(percent(self.holes_warn), percent(self.holes_fail))
        return Finding(
            graded(share, self.holes_warn, self.holes_fail),
            f"There are no {what} for {percent(share)} of {period}.",
            {f"without_{what}_share": share},
            figures=[Figure(f"Gaps without {what}", percent(share), limit)],
        )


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
