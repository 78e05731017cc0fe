import numpy as np
from scipy.special import fdtrc, stdtr

from auditor.arrays import Floats
from auditor.describe.serial import backtest_charts
from auditor.model.crossfit import why_not_cross_fitted
from auditor.model.fitted import Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.parts import combined
from auditor.text import count, number, percent


class Generalization(Weighed):
    """The model predicts unseen rows about as well as its own, and beats the mean."""

    title = "Held-out error"
    matters = (
        "A model with too many terms, or one fitted to a period that has passed, looks better on "
        "its own data than it will in use."
    )
    method = (
        "It uses data.holdout when given, and otherwise five folds: spans of time, whole groups, "
        "or random rows. The held-out RMSE, on the response's own scale, is set against the fitted "
        "error (corrected for degrees of freedom, with an F test as evidence) and against "
        "predicting the mean of the other rows. Optional limits on RMSE, MAE, R² and cost are "
        "applied as they stand."
    )
    advice = "Drop or shrink weak terms, look for better predictors, or refit on recent data."
    needs = (Need.RESIDUALS,)
    charts = staticmethod(backtest_charts)
    uses_sample = True

    warn: Size = option(1.25, "Held-out over fitted error. Here 95% intervals cover 88%.")
    fail: Size = option(1.75, "Here they cover 74%.")
    max_rmse: Size | None = option(None, "A limit on the held-out RMSE, in the response's units.")
    max_mae: Size | None = option(None, "A limit on the held-out mean absolute error.")
    min_r_squared: float | None = option(None, "The least held-out R², against the training mean.")
    cost_over: Size = option(1.0, "The cost of predicting one unit too high.")
    cost_under: Size = option(1.0, "The cost of predicting one unit too low.")
    max_cost: Size | None = option(None, "A limit on the mean cost for each held-out row.")

    def judge(self, summary: None, context: Context) -> Finding:
        sample, model = context.sample, context.model
        if frozen := context.frozen:
            misses = sample.observed - sample.predicted
            naive = sample.observed - frozen.training.response_mean
            where = f"On {count(len(sample), 'new row')}"
        elif (held := context.holdout) is not None:
            misses, naive = held.observed - held.predicted, held.observed - sample.observed.mean()
            where = f"On {count(len(held), 'held-out row')}"
        elif len(sample) < 2 * 5:
            return Finding(Status.SKIP, "There are too few rows to hold any out.")
        elif reason := why_not_cross_fitted(sample, context.survey.n, context.config.model):
            return Finding(Status.SKIP, reason)
        else:
            misses = sample.observed - context.cross_predicted
            naive = naive_misses(context)
            where = f"Cross-validated on {context.folds}"
        if not naive.any():
            return Finding(Status.SKIP, "The response is constant, so the mean cannot be beaten.")
        rmse, fitted = _rms(misses), _rms(sample.observed - sample.predicted)
        fitted *= np.sqrt(model.n / model.df)
        ratio, skill = rmse / fitted, 1 - (rmse / _rms(naive)) ** 2
        # Heavy tails leave fewer effective rows behind a mean square.
        rows = len(misses) * min(2 / max(np.var(misses**2) / (rmse**4 or 1), 1e-9), 1)
        p = float(fdtrc(rows, model.df, ratio**2))
        metrics = {
            "holdout_rmse": rmse,
            "holdout_mae": float(np.abs(misses).mean()),
            "holdout_r_squared": skill,
            "holdout_cost": float(
                np.where(misses > 0, self.cost_under * misses, -self.cost_over * misses).mean()
            ),
            "error_ratio": ratio,
            "error_ratio_p": p,
        }
        overall = f"{where}, the RMSE is {number(rmse)} against {number(fitted)} in the fit"
        growth = Finding(
            self.weigh(p, ratio, self.warn, self.fail),
            f"{overall}, so the fit understates its error by {percent(1 - 1 / (ratio or 1))}.",
            metrics,
            figures=[
                Figure(
                    "Held-out over fitted error",
                    f"{ratio:.2f}",
                    limits(f"{self.warn:g}", f"{self.fail:g}"),
                ),
                Figure(
                    "Held-out RMSE and MAE", f"{number(rmse)} and {number(metrics['holdout_mae'])}"
                ),
            ],
        )
        useless = Status.FAIL if context.purpose == "prediction" else Status.WARN
        use = Finding(
            useless if skill <= 0 and model.design.terms else Status.PASS,
            f"{where}, the model predicts no better than the mean (R² {skill:.2f}).",
            figures=[Figure("Held-out R²", f"{skill:.3f}", "above 0")],
        )
        if frozen:
            # Growth has a rule of its own, and one period's R² may be low by chance.
            loss = misses**2 - naive**2
            doubt = stdtr(len(loss) - 1, -loss.mean() / (loss.std() or 1) * len(loss) ** 0.5)
            use.status = use.status if doubt < self.doubt_warn else Status.PASS
            use.metrics = {k: v for k, v in metrics.items() if k.startswith("holdout")}
            summary_line = f"{where}, the RMSE is {number(rmse)} and R² is {skill:.2f}."
            return combined([*self._limits(metrics), use], summary_line)
        finding = combined([*self._limits(metrics), growth, use], f"{overall}; R² is {skill:.2f}.")
        return self.with_textbook(finding, "forecast F", p, self.why_not(p))

    def _limits(self, metrics: dict[str, float]) -> list[Finding]:
        given = [
            ("RMSE", metrics["holdout_rmse"], self.max_rmse, 1),
            ("MAE", metrics["holdout_mae"], self.max_mae, 1),
            ("R²", metrics["holdout_r_squared"], self.min_r_squared, -1),
            ("cost", metrics["holdout_cost"], self.max_cost, 1),
        ]
        return [
            Finding(
                Status.PASS if sign * value <= sign * limit else Status.FAIL,
                f"The held-out {name} is {number(value)}, and the limit is {limit:g}.",
                figures=[
                    Figure(
                        f"Held-out {name}",
                        number(value),
                        f"at {'most' if sign > 0 else 'least'} {limit:g}",
                    )
                ],
            )
            for name, value, limit, sign in given
            if limit is not None
        ]


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def naive_misses(context: Context) -> Floats:
    """Each row less the mean of the other folds."""
    y, fold = context.sample.observed, context.folds.assign(context.sample.frame)
    others = (y.sum() - np.bincount(fold, y)) / np.maximum(len(y) - np.bincount(fold), 1)
    return y - others[fold]
