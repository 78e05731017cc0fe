"""A plug-in for auditor: a rule with options, its chart, and a remedy."""

from auditor.charts import Plot
from auditor.remedies import Proposal, Proposer
from auditor.rules import Figure, Finding, Rule, Status, Top, option


class NegativePredictions(Rule):
    """The model does not predict amounts that cannot occur, such as a negative price."""

    floor: float = option(0.0, "The least value that the response can take.")
    fail: float = option(0.01, "The share of predictions below it that fails the model.")

    def summarize(self, block):
        shortfall = self.floor - block.predicted
        return len(block), int((shortfall > 0).sum()), Top.of(shortfall, block.rows, keep=5)

    def judge(self, summary, context):
        rows, below, worst = summary
        share = below / rows
        return Finding(
            Status.FAIL if share > self.fail else Status.WARN if below else Status.PASS,
            f"{below:,} of {rows:,} predictions are below {self.floor:g}.",
            metrics={"share_below": share},
            rows=worst.rows[worst.values > 0],
            figures=[Figure("Below the floor", f"{share:.1%}", f"fail above {self.fail:.1%}")],
        )

    def charts(self, finding, context):
        plot = Plot("Prediction", "Density").histogram(context.sample.predicted)
        plot.upright(self.floor, "limit", "Floor")
        return [plot.chart("Predictions and their floor", "None left of it.", finding.message)]


class LogLink(Proposer):
    rules = ("negative_predictions",)

    def propose(self, finding, context):
        if context.sample.observed.min() > 0:
            change = {"model": {"family": "gamma", "link": "log"}}
            yield Proposal("Keep predictions positive with a log link", change, cost=2)
