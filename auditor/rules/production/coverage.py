import numpy as np

from auditor.model.fitted import Need
from auditor.model.frozen.intervals import Intervals
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Share, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.text import p_value, percent

PROMISED = 0.05


class Coverage(Weighed):
    """The 95% prediction intervals hold about 95% of the new outcomes."""

    title = "Interval coverage"
    matters = "People plan for the range that an interval gives, and are caught out when it misses."
    method = (
        "It counts the outcomes outside the intervals that `auditor predict` gives. A conditional "
        "binomial test compares that with the training rows' misses, or 5% if that is more, so it "
        "allows for the luck in the training's spread. Intervals that miss too rarely pass."
    )
    advice = "See to any bias or growth of error; until then, do not rely on the intervals."
    needs = (Need.DEPLOYED, Need.TRAINING, Need.OUTCOMES)
    uses_sample = True

    warn: Share = option(0.1, "Share of outcomes outside: twice what is promised.")
    fail: Share = option(0.15, "Three times what is promised.")

    def judge(self, summary: None, context: Context) -> Finding:
        frozen, sample = evidence.reference(context), evidence.unwhitened(context.sample)
        intervals = Intervals(frozen, frozen.model.score(sample.frame))
        if reason := intervals.why_none:
            return Finding(Status.SKIP, reason)
        below, above = intervals.missed()
        missed, errors = below | above, frozen.document.errors
        share, usual = float(missed.mean()), max(errors.miss_share, PROMISED)
        now = len(sample) / evidence.memory(context, sample, missed.astype(float))
        then = frozen.training.rows / errors.memory
        p = evidence.rise(share, now, usual, then)
        status = self.weigh(p, share, self.warn, self.fail)
        if status is Status.FAIL and context.purpose == "inference":
            status = Status.WARN
        message = (
            f"95% prediction intervals hold {percent(1 - share)} of outcomes: "
            f"{percent(below.mean())} fall below and {percent(above.mean())} above."
        )
        if not status.flagged and min(now, then) < 100:
            message += " With so few rows, only a gross failure could show."
        figures = [
            Figure(
                "Outcomes outside their interval",
                percent(share),
                limits(percent(self.warn), percent(self.fail)),
            ),
            Figure(f"Test against {percent(usual)}", p_value(p)),
        ]
        metrics = {
            "coverage": 1 - share,
            "miss_share": share,
            "miss_below": below.mean(),
            "miss_above": above.mean(),
            "coverage_p": p,
        }
        worst = np.argsort(-np.abs(sample.errors) * missed)[: min(missed.sum(), 5) * status.flagged]
        finding = Finding(status, message, metrics, sample.rows[worst].tolist(), figures)
        return self.with_textbook(finding, "binomial", p, self.why_not(p))
