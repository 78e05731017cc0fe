import numpy as np
from scipy.special import fdtrc

from auditor.charts import Chart, bars
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding
from auditor.rules.base import Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.text import count, number, p_value, percent


class ErrorGrowth(Weighed):
    """The errors on new rows are no larger than in training."""

    title = "Growth of error"
    matters = "Margins and limits that were set from the training error no longer hold."
    method = (
        "The mean squared weighted error is set against the training's, corrected for degrees of "
        "freedom, plus what the coefficients' own uncertainty adds on these rows. The F test's "
        "degrees of freedom allow for heavy tails and serial correlation on both sides. "
        "Generalized models use Pearson errors, so a new mix of rows is not taken for growth."
    )
    advice = (
        "See to any bias or shifted coefficient first. Otherwise look for a noisier input, faulty "
        "outcomes, or a new influence that the model lacks."
    )
    needs = (Need.DEPLOYED, Need.TRAINING, Need.OUTCOMES)

    warn: Size = option(1.2, "New over training error. Here 95% intervals cover 90%.")
    fail: Size = option(1.4, "The squared error has doubled, and they cover 84%.")

    def summarize(self, block: Block) -> float:
        errors = evidence.unwhitened(block).errors
        return float(errors @ errors)

    def judge(self, squares: float, context: Context) -> Finding:
        frozen, n = evidence.reference(context), context.survey.n
        then, sample = frozen.document.errors, evidence.unwhitened(context.sample)
        luck = float(evidence.estimation_variance(frozen, sample.weighted_x).mean())
        usual = max(then.variance, then.dispersion * context.model.family.fixed_dispersion)
        usual = max(usual, np.finfo(float).eps * float(np.mean(sample.fitted**2)))
        ratio = float(np.sqrt(squares / n / usual))
        sizes = sample.errors**2
        kurtosis = float(np.nan_to_num(np.mean((sizes / sizes.mean()) ** 2)))
        # Squares remember half as long as the errors do.
        tails = (
            (max(kurtosis, then.kurtosis, 3) - 1)
            * (evidence.memory(context, sample, sizes) + 1)
            / 2
        )
        before = frozen.training.rows / (max(then.kurtosis, 3) - 1) / ((then.memory + 1) / 2)
        df = max(2 * n / tails, 1), max(2 * before, 1)
        p = float(fdtrc(*df, squares / n / (usual + luck)))
        status, rmse = self.weigh(p, ratio, self.warn, self.fail), context.inference.metrics["rmse"]
        change = f"{percent(abs(ratio - 1))} {'larger' if ratio > 1 else 'smaller'}"
        change = f"{number(ratio, 2)} times as large as" if ratio >= 2 else f"{change} than"
        message = f"Errors are {change} in training;"
        message += f" the RMSE is {number(rmse)} against {number(then.rmse)}."
        hidden = np.exp(evidence.DETECTABLE * np.sqrt((1 / df[0] + 1 / df[1]) / 2))
        if not status.flagged and hidden > self.fail:
            message += (
                f" With {count(n, 'row')}, {number(hidden, 2)}-fold growth could have been missed."
            )
        figures = [
            Figure(
                "New over training error",
                f"{ratio:.2f}",
                limits(f"{self.warn:g}", f"{self.fail:g}"),
            ),
            Figure("F test", p_value(p)),
        ]
        # What would be left if the level and the slopes were put right.
        model = context.model
        left = np.sqrt(model.geometry.unexplained / max(model.df, 1) / (1 - model.rho**2) / usual)
        metrics = {
            "error_ratio": ratio,
            "error_ratio_p": p,
            "rmse": rmse,
            "training_rmse": then.rmse,
            "error_ratio_after_refit": left if model.df > 0 else None,
        }
        finding = Finding(status, message, metrics, figures=figures)
        return self.with_textbook(finding, "F", p, self.why_not(p))

    def charts(self, finding: Finding, context: Context) -> list[Chart]:
        metrics = finding.metrics
        ratios = {"Training": 1.0, "New rows": metrics["error_ratio"]}
        if metrics["error_ratio_after_refit"] is not None:
            ratios["After a refit"] = metrics["error_ratio_after_refit"]
        plot = bars(ratios, "Error, relative to training", {"warn": self.warn, "fail": self.fail})
        shows = f"The new rows' error is {metrics['error_ratio']:.2f} times the training's."
        return [plot.chart("Error then and now", "Bars of about equal length.", shows)]
