import numpy as np

from auditor.describe.outcomes import discrimination_charts
from auditor.engine.summaries import Groups
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule, Share, option
from auditor.rules.context import Context
from auditor.rules.parts import combined

STEPS = 2_000  # of the predicted probability, when there are more rows than the sample holds


class Discrimination(Rule):
    """The model ranks rows with the event above rows without it, as well as its use demands."""

    title = "Discrimination"
    matters = (
        "A calibrated model that gives everyone the same probability is no use for a decision."
    )
    method = (
        "AUC, Gini, the Kolmogorov-Smirnov distance and the Brier score, on data.holdout when "
        "given and otherwise on all fitted rows (beyond the sample's size, ranked in 2,000 steps). "
        "What is enough depends on the use, so only the limits that the config sets can fail."
    )
    advice = "Look for stronger predictors, or add the curves and interactions that are missing."
    needs = (Need.PROBABILITIES,)
    charts = staticmethod(discrimination_charts)

    min_auc: Share | None = option(None, "The least area under the ROC curve; 0.5 is a coin toss.")
    min_gini: Share | None = option(None, "The least Gini coefficient, which is 2 AUC - 1.")
    min_ks: Share | None = option(
        None, "The least gap between the two outcomes' score distributions."
    )
    max_brier: Share | None = option(None, "The greatest mean squared error of the probabilities.")

    def prepare(self, context: Context) -> object:
        if context.holdout is None and context.sampled:
            return np.unique(np.quantile(context.sample.fitted, np.arange(1, STEPS) / STEPS))
        return None

    def summarize(self, block: Block) -> Groups:
        trials, y, chance = block.sizes, block.y, block.fitted
        keys = chance.round(12) if self.plan is None else np.searchsorted(self.plan, chance)
        return Groups.of(keys, trials * y, trials * (y - 2 * y * chance + chance**2), counts=trials)

    def judge(self, ranks: Groups, context: Context) -> Finding:
        ranks = ranks if context.holdout is None else self.summarize(context.holdout)
        events, others = ranks.sums[0], ranks.counts - ranks.sums[0]
        if min(events.sum(), others.sum()) < 0.5:
            return Finding(Status.SKIP, "Only one of the two outcomes occurs.")
        events, others = events / events.sum(), others / others.sum()
        auc = float(events @ (np.cumsum(others) - others / 2))
        ks = float(np.abs(np.cumsum(others - events)).max())
        brier = float(ranks.sums[1].sum() / ranks.counts.sum())
        measures = [
            ("AUC", auc, self.min_auc, 1),
            ("Gini", 2 * auc - 1, self.min_gini, 1),
            ("KS", ks, self.min_ks, 1),
            ("Brier", brier, self.max_brier, -1),
        ]
        parts = [
            Finding(
                Status.FAIL if limit is not None and sign * value < sign * limit else Status.PASS,
                f"{name} is {value:.3f}, and the limit is {limit}.",
                {name.lower(): value},
                figures=[
                    Figure(
                        name,
                        f"{value:.3f}",
                        "" if limit is None else f"at {'least' if sign > 0 else 'most'} {limit:g}",
                    )
                ],
            )
            for name, value, limit, sign in measures
        ]
        limited = any(limit is not None for _, _, limit, _ in measures)
        where = "the fitted rows" if context.holdout is None else "the held-out rows"
        message = f"On {where}, AUC is {auc:.3f}, KS {ks:.3f} and the Brier score {brier:.3f}."
        finding = combined(parts, message + ("" if limited else " No limit is set on them."))
        finding.status = finding.status if limited else Status.SKIP
        return finding
