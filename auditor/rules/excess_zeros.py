import numpy as np
from scipy.special import ndtr

from auditor.arrays import Floats
from auditor.describe.outcomes import rootogram_charts
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Share, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.production.new_rows import luck
from auditor.text import p_value, percent


class ExcessZeros(Weighed):
    """There are as many zero counts as the model expects."""

    title = "Excess zeros"
    matters = (
        "Extra zeros usually come from units that could not have had a count at all. They bias the "
        "rates down, and the model understates the chance of none."
    )
    method = (
        "The number of zeros is compared with the sum of each row's chance of zero, by a score "
        "test that allows for the fitted coefficients. The consequence is the excess as a share of "
        "all rows. A shortfall as large as the failing excess warns."
    )
    advice = (
        "Use the negative binomial family, or model whether there is any count apart from its size."
    )
    needs = (Need.COUNTS,)
    charts = staticmethod(rootogram_charts)

    warn: Share = option(
        0.02, "Excess zeros as a share of rows: the chance of none is 2 points off."
    )
    fail: Share = option(0.04, "It is 4 points off.")

    def summarize(self, block: Block) -> tuple[Floats, Floats]:
        family = block.model.family
        chance = family.cdf(np.zeros(len(block)), block.fitted, block.sizes)
        sums = np.array([np.count_nonzero(block.y == 0), chance.sum(), chance @ (1 - chance)])
        # The covariance of being zero with the Pearson residual, which the fit has used up.
        return sums, (chance * block.fitted / np.sqrt(family.variance(block.fitted))) @ block.q

    def judge(self, summary: tuple[Floats, Floats], context: Context) -> Finding:
        (zeros, expected, variance), used = summary
        if context.model.drift is None:
            variance = max(variance - used @ used, 0.05 * variance)
        excess = (zeros - expected) / context.model.n
        noise = np.sqrt(variance * luck(context) + 1e-9)
        p = float(ndtr((expected + 0.5 - zeros) / noise))
        status = self.weigh(p, excess, self.warn, self.fail)
        message = f"There are {zeros:,.0f} zeros, where the model expects {expected:,.0f}"
        message += (
            f", so it understates the chance of none by {100 * excess:.1f} points."
            if status.flagged
            else "."
        )
        too_few = ndtr((zeros + 0.5 - expected) / noise)
        if self.weigh(float(too_few), -excess, self.fail, self.fail) is Status.FAIL:
            status = Status.WARN
            message += " If rows with no count were never recorded, the rates are too high."
        figures = [
            Figure(
                "Excess zeros",
                f"{percent(max(excess, 0))} of rows",
                limits(percent(self.warn), percent(self.fail)),
            ),
            Figure("Score test", p_value(p)),
        ]
        metrics = {
            "zeros": zeros,
            "expected_zeros": expected,
            "excess_zero_share": excess,
            "zeros_p": p,
        }
        return self.with_textbook(
            Finding(status, message, metrics, figures=figures), "score", p, self.why_not(p)
        )
