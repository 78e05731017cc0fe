from auditor.model.fitted import Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Share, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.text import count, listed, percent


class Outcomes(Weighed):
    """The outcomes that are due have arrived."""

    title = "Outcomes"
    matters = (
        "Outcomes seldom go missing at random: the slow, disputed or bad cases come last. The "
        "rules on errors then judge only the easy rows, or nothing."
    )
    method = (
        "Of the rows that could be scored in the period moved back by data.outcome_delay, it "
        "counts those with no outcome, or with a label that training did not have. That share is "
        "set against the share that training lacked. With no outcome due, or no column for them "
        "at all, it fails, since only the inputs were judged."
    )
    advice = (
        "Repair the join to the outcomes, or set data.outcome_delay to the time that they take."
    )
    needs = (Need.DEPLOYED,)
    on_inputs = True

    warn: Share = option(0.05, "Rise in the share of outcomes missing. Fewer can hardly mislead.")
    fail: Share = option(0.2, "If these are the worst cases, errors look a third too small.")

    def judge(self, summary: None, context: Context) -> Finding:
        deployment, periods = context.deployment, context.periods
        known = deployment.outcomes if deployment else context.survey
        response, delay = context.model.design.formula.response, context.config.data.outcome_delay
        reasons = {f"{name} is missing" for name in response.inputs}
        lost = [
            item
            for item in known.left_out
            if item.reason in reasons
            or (item.kind == "unseen" and item.reason.startswith(f"{response.text} has "))
        ]
        overdue = sum(item.count for item in lost)
        due, within = overdue + known.n, f" for {periods.outcomes}" if periods else ""
        metrics = {
            "outcomes": known.n,
            "overdue": overdue,
            "overdue_share": overdue / due if due else None,
        }
        figures = [Figure("Outcomes known", f"{known.n:,} of {due:,}")]
        if not due or (deployment and not deployment.has_response and not delay):
            why = (
                f"The data has no column {listed(response.columns)}"
                if due
                else f"There are no rows{within or ' with outcomes'}"
            )
            message = (
                f"{why}, so only the inputs were judged, and not the model's errors. If that is "
                "all you want, set rules.outcomes to false."
            )
            return Finding(Status.FAIL, message, metrics, figures=figures)
        training = context.frozen and context.frozen.training
        before = training.missing_outcomes if training else 0.0
        p = evidence.rise(overdue / due, due, before, training.rows if training else 1e9)
        status = (
            self.weigh(p, overdue / due - before, self.warn, self.fail) if known.n else Status.FAIL
        )
        limit = limits(percent(before + self.warn), percent(before + self.fail))
        figures.insert(0, Figure("Outcomes overdue", percent(overdue / due), limit))
        message = f"{known.n:,} of {count(due, 'outcome')}{within} have arrived."
        if status.flagged:
            message = (
                f"{overdue:,} of {count(due, 'outcome')}{within} ({percent(overdue / due)}) are "
                f"overdue: {listed(item.reason for item in lost)}."
            )
            message += " If they are only late, set data.outcome_delay." * (not delay)
        rows = lost[0].rows[:5] if status.flagged else []
        return Finding(status, message, metrics, rows, figures, response.columns * status.flagged)
