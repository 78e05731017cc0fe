import numpy as np

from auditor.arrays import Floats
from auditor.describe.serial import stationarity_charts
from auditor.model.fitted import Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule, Share, option
from auditor.rules.context import Context
from auditor.stats.unit_roots import ADF_5_PERCENT, KPSS_1_PERCENT, dickey_fuller, kpss
from auditor.text import listed, p_value


class Stationarity(Rule):
    """The fit does not come from series that merely drift together."""

    title = "Spurious regression"
    matters = (
        "Two unrelated series that wander give a high R² and tiny p-values most of the time. Their "
        "relation is real only if the gap between them keeps returning to zero."
    )
    method = (
        "A series wanders when it is highly persistent, KPSS rejects a stable level at 1% and the "
        "augmented Dickey-Fuller test does not reject a unit root at 5%; failing to reject alone "
        "is no evidence. When the response and a predictor wander, the Engle-Granger test of the "
        "residuals looks for cointegration, with MacKinnon's p-values. Persistent residuals "
        "without it fail. Lags stay within groups and never cross a gap."
    )
    advice = "Model the changes with diff(), or add lags of the response and the predictors."
    needs = (Need.RESIDUALS, Need.TIME)
    charts = staticmethod(stationarity_charts)
    uses_sample = True

    persistence: Share = option(
        0.8, "The lag-one correlation from which a series is tested. Below it shocks fade quickly."
    )
    cointegration: Share = option(0.05, "The level at which residuals count as returning to zero.")

    def judge(self, summary: None, context: Context) -> Finding:
        sample = context.sample
        ticks, pairs = sample.frame.ticks, int((context.previous >= 0).sum())
        if pairs < max(20, len(sample) / 2):
            return Finding(Status.SKIP, "The series are too short or too broken to test.")
        lags = int(4 * (len(sample) / 100) ** 0.25)
        lags = max(min(lags, len(sample) // max(len(sample) - pairs, 1) // 4), 1)

        def persistence(values: Floats) -> float:
            return context.serial_correlation(values - values.mean()) * len(values) / pairs

        def wanders(values: Floats) -> bool:
            return (
                persistence(values) >= self.persistence
                and kpss(values, ticks, lags) > KPSS_1_PERCENT
                and dickey_fuller(values, ticks, lags) > ADF_5_PERCENT
            )

        response = context.model.design.formula.response.text
        memory = persistence(context.residuals)
        metrics = {
            "adf": dickey_fuller(sample.y, ticks, lags),
            "kpss": kpss(sample.y, ticks, lags),
            "residual_persistence": memory,
        }
        figures = [
            Figure(
                "Lag-one correlation of residuals",
                f"{memory:.2f}",
                f"below {self.persistence:g} if series wander",
            ),
            Figure(
                f"ADF test of the response, {lags} lags",
                f"{metrics['adf']:.2f}",
                f"stable below {ADF_5_PERCENT}",
            ),
            Figure(
                "KPSS test of the response",
                f"{metrics['kpss']:.2f}",
                f"wanders above {KPSS_1_PERCENT}",
            ),
        ]
        drifting = (
            [each.name for each in context.predictors if wanders(each.values)]
            if wanders(sample.y)
            else None
        )
        if not drifting:
            what = f"that {response} wanders" if drifting is None else "that any predictor wanders"
            return Finding(Status.PASS, f"There is no evidence {what}.", metrics, figures=figures)

        from statsmodels.tsa.adfvalues import mackinnonp

        statistic = dickey_fuller(context.residuals, ticks, lags, constant=False)
        p = (
            float(mackinnonp(statistic, "c", min(len(drifting) + 1, 6)))
            if np.isfinite(statistic)
            else 1.0
        )
        metrics |= {"engle_granger": statistic, "engle_granger_p": p}
        figures.append(Figure("Engle-Granger test", f"{statistic:.2f}, {p_value(p)}"))
        series = listed([response, *drifting])
        if (
            memory < self.persistence - 0.2
            or (p < self.cointegration and memory < 0.9)
            or p < self.cointegration / 50
        ):
            message = (
                f"{series} wander, but the residuals keep returning to zero, so the relation holds."
            )
            return Finding(Status.PASS, message, metrics, figures=figures)
        status = (
            Status.FAIL if memory >= self.persistence and p >= self.cointegration else Status.WARN
        )
        message = (
            f"{series} wander, and the residuals are slow to return to zero (lag-one correlation "
            f"{memory:.2f}), so the fit may be spurious and its R² and p-values mean little."
        )
        return Finding(status, message, metrics, figures=figures, columns=drifting)
