import numpy as np

from auditor.arrays import Floats
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule, Size, option
from auditor.rules.context import Context
from auditor.text import count


class EventsPerParameter(Rule):
    """There are enough of the rarer outcome for the number of coefficients."""

    title = "Events per parameter"
    matters = (
        "A binomial model learns from its rarer outcome. With few of them its coefficients are too "
        "large and its predictions too extreme, however many rows there are."
    )
    method = "The count of the rarer outcome is divided by the number of slopes."
    advice = "Use fewer terms, or collect more events."
    needs = (Need.PROBABILITIES, Need.LEVERAGE)

    warn: Size = option(10.0, "The usual rule of thumb; below it, estimates are biased outwards.")
    fail: Size = option(2.0, "Below it, the bias is severe and separation is common.")

    def summarize(self, block: Block) -> Floats:
        trials = block.sizes
        return np.array([trials @ block.y, trials @ (1 - block.y)])

    def judge(self, outcomes: Floats, context: Context) -> Finding:
        geometry = context.model.geometry
        events, slopes = round(outcomes.min()), max(geometry.rank - geometry.spans_constant, 1)
        ratio = events / slopes
        status = (
            Status.FAIL if ratio < self.fail else Status.WARN if ratio < self.warn else Status.PASS
        )
        message = (
            f"The rarer outcome occurs {count(events, 'time')}, or {ratio:,.1f} for each slope"
        )
        message += ", so the estimates are likely too extreme." if status.flagged else "."
        figure = Figure(
            "Events per parameter",
            f"{ratio:,.1f}",
            f"warn below {self.warn:g}, fail below {self.fail:g}",
        )
        return Finding(
            status, message, {"events": events, "events_per_parameter": ratio}, figures=[figure]
        )
