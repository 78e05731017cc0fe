from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt
from scipy.special import chdtrc, ndtr, ndtri

from auditor.arrays import Floats, Ints
from auditor.describe.serial import autocorrelation_charts
from auditor.engine.serial import Pairs, bartlett_products, lagged_products, predecessors
from auditor.model.fitted import Block, Need
from auditor.model.inference import usual_lags
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Share, Weighed, limits, option
from auditor.rules.context import Context
from auditor.stats.algebra import added_directions
from auditor.text import count, number, p_value, percent

UNIT_ROOT = 0.9  # beyond this, robust standard errors are far too small as well
LONG_MEMORY = 0.6  # and so they are when a correlation this large lies beyond their lags


class Serial(NamedTuple):
    squares: float
    by_lag: Pairs
    first_order: Pairs
    squares_by_lag: Pairs | None


class Correlogram(NamedTuple):
    correlations: Floats  # from lag one
    pairs: Floats
    lag: int  # the one that is blamed

    @property
    def tapered(self) -> Floats:
        """Scaled down where few pairs stand behind them."""
        return self.correlations * self.pairs / self.pairs.max()


class Autocorrelation(Weighed):
    """One row's error says nothing about the next one's, or about the error a season later."""

    title = "Independent errors"
    matters = (
        "Correlated errors carry less information than their number suggests, so standard errors "
        "are too small and effects look surer than they are."
    )
    method = (
        "Residuals are correlated at every lag up to 24 or a season, in time order and within "
        "groups, never across a gap, allowing for the number of lags. Lag one uses the "
        "Breusch-Godfrey test, which a lagged response does not fool. The consequences are the "
        "size of the correlation, and Newey-West over classical standard errors. Durbin-Watson and "
        "Ljung-Box are shown as well. Without data.time, the order of the file is tested."
    )
    advice = (
        "Add the missing lag or season, take differences, fit AR(1) errors, or use HAC or cluster "
        "standard errors."
    )
    needs = (Need.RESIDUALS,)
    charts = staticmethod(autocorrelation_charts)

    warn: Share = option(0.15, "The correlation. Here standard errors can be 14% too small.")
    fail: Share = option(0.3, "Here they can be 27% too small.")
    lags: PositiveInt | None = option(
        None,
        "The longest lag. By default 24 or the season if longer, within a quarter of the rows.",
    )

    def prepare(self, context: Context) -> int:
        season = (context.clock and context.clock.season) or 0
        return max(min(self.lags or max(24, season), context.model.n // 4, 1000), 1)

    def summarize(self, block: Block) -> Serial:
        errors, ticks = block.residuals, block.frame.ticks
        by_lag = partial(
            Pairs.of, partial(lagged_products, self.plan), ticks=ticks, reach=self.plan
        )
        return Serial(
            float(errors @ errors),
            by_lag(errors),
            Pairs.of(_first_order, np.vstack([errors, block.q.T]).T, ticks, 1),
            None if block.model.family.normal else by_lag(errors**2),
        )

    def judge(self, serial: Serial, context: Context) -> Finding:
        n, (products, pairs) = context.model.n, serial.by_lag.total
        if context.config.model.frequencies:
            return Finding(Status.SKIP, "Rows that stand for several observations have no order.")
        if not pairs.any():
            return Finding(Status.SKIP, "No two rows are neighbours in time within a group.")
        variance = serial.squares / n
        correlations = products / np.maximum(pairs, 1) / variance - _built_in(context, len(pairs))
        correlations = np.clip(correlations, -1, 1)
        differences, lag_squares, *with_design = serial.first_order.total
        free = max(lag_squares - np.sum(np.square(with_design)), 1e-12 * serial.squares)
        godfrey = products[0] ** 2 / free / variance
        box = float(np.sum(products**2 / np.maximum(pairs, 1)) / variance**2 * (n + 2) / n)
        metrics = {
            "durbin_watson": differences / serial.squares,
            "breusch_godfrey": godfrey,
            "breusch_godfrey_p": float(chdtrc(1, godfrey)),
            "ljung_box": box,
            "ljung_box_p": float(chdtrc(np.count_nonzero(pairs), box)),
        }
        if context.clock is None and _sorted_by_response(context.sample.y):
            message = (
                "The file is sorted by the response, so its order cannot be tested. Set data.time."
            )
            return Finding(Status.SKIP, message, metrics)
        z, lagged = np.abs(correlations) * np.sqrt(pairs), _has_lagged_response(context)
        if serial.squares_by_lag:
            # Two rare events that happen to lie a lag apart make one huge product.
            z /= np.sqrt(
                np.maximum(serial.squares_by_lag.total[0] / np.maximum(pairs, 1) / variance**2, 1)
            )
        # A lag that only a panel's first and last periods span shows those periods, not memory.
        z[1:] *= pairs[1:] >= 0.45 * pairs.max()
        if lagged:
            # The lagged response absorbs most of the correlation; this is what remains behind it.
            z[0], correlations[0] = godfrey**0.5, np.clip(products[0] / free, -1, 1)
        # Lag one, by far the commonest, gets half of the doubt.
        ps = 2 * ndtr(-z) * 2 * np.r_[1, np.full(len(z) - 1, len(z) - 1)]
        clear = ps < self.doubt_warn
        lag = int(np.argmax(np.abs(correlations) * clear) if clear.any() else ps.argmin()) + 1
        # Many small correlations, as from a group effect, add up like one larger one.
        ordered = context.sample.frame.ticks is not None
        total = max(float((correlations * pairs / n)[clear].sum()), 0) * ordered
        size, p = max(abs(correlations[lag - 1]), total / (1 + total)), min(float(ps.min()), 1)
        status = self.weigh(p, size, self.warn, self.fail)
        metrics |= {"max_correlation": abs(correlations[lag - 1]), "lag": lag, "correlation_p": p}
        finding = Finding(status, "", metrics, clues=Correlogram(correlations, pairs, lag))
        self._describe(finding, context, p, lagged)
        why = "the model allows for it" if metrics.get("excused") else self.why_not(p)
        return self.with_textbook(finding, "Breusch-Godfrey", metrics["breusch_godfrey_p"], why)

    def _describe(self, finding: Finding, context: Context, p: float, lagged: bool) -> None:
        (correlations, pairs, lag), metrics = finding.clues, finding.metrics
        r = correlations[lag - 1]
        finding.figures = [
            Figure(
                "Clearest correlation",
                f"{r:.2f} at lag {lag}",
                limits(f"{self.warn:g}", f"{self.fail:g}"),
            ),
            Figure("Durbin-Watson", f"{metrics['durbin_watson']:.2f}"),
            Figure(
                "Breusch-Godfrey test, order 1",
                f"{number(metrics['breusch_godfrey'])}, {p_value(metrics['breusch_godfrey_p'])}",
            ),
            Figure(
                f"Ljung-Box test, {count(len(pairs), 'lag')}",
                f"{number(metrics['ljung_box'])}, {p_value(metrics['ljung_box_p'])}",
            ),
        ]
        if (
            (order := max(lag, (context.clock and context.clock.season) or 0)) > 1
            and context.clock
            and order <= len(pairs)
        ):
            statistic, joint_p = _godfrey(context, order)
            metrics |= {
                "breusch_godfrey_seasonal": statistic,
                "breusch_godfrey_seasonal_p": joint_p,
            }
            finding.figures.append(
                Figure(
                    f"Breusch-Godfrey test, order {order}",
                    f"{number(statistic)}, {p_value(joint_p)}",
                )
            )
        self.qualify(finding.figures, p, abs(r) >= self.warn)
        step = "period" if context.clock and context.clock.regular else "row"
        found = f"Errors {count(lag, step)} apart correlate at {r:.2f}"
        found += " once the lagged response is allowed for" * (lagged and lag == 1)
        if finding.status.flagged:
            ratio = metrics["se_ratio"] = _hac_ratio(
                context, max(2 * lag, usual_lags(len(context.sample), context.clock))
            )
            finding.figures.insert(
                1, Figure("Newey-West over classical standard errors", f"up to {ratio:.2f}")
            )
            consequence = (
                f"the classical standard errors are up to {percent(1 - 1 / ratio)} too small"
            )
            consequence = (
                consequence if ratio >= 1.1 else "earlier errors would improve the forecasts"
            )
            consequence = (
                "the coefficient of the lagged response is biased" if lagged else consequence
            )
            finding.message = f"{found}, so {consequence}."
            _excuse(finding, context, lagged)
        elif p < self.doubt_warn:
            finding.message = f"{found}, which is too little to matter."
        else:
            finding.message = f"Errors are not correlated at any lag up to {len(pairs)}."
            hidden = (0.84 - ndtri(self.doubt_fail / 4)) / np.sqrt(pairs.max())
            if hidden > self.fail:
                finding.message += (
                    f" With {pairs.max():,.0f} pairs, a correlation up to {min(hidden, 1):.2f} "
                    "could have been missed."
                )
        if context.clock is None:
            finding.message += (
                " This is the order of the file; set data.time to test the true order."
            )


def _excuse(finding: Finding, context: Context, lagged: bool) -> None:
    plan, (correlations, pairs, lag) = context.inference.plan, finding.clues
    beyond = np.max(finding.clues.tapered[min(plan.lags, len(pairs) - 1) :])
    if finding.status is not Status.FAIL or plan.kind not in ("hac", "cluster"):
        return
    shortfall = context.robust_errors_fall_short()
    if lagged:
        shortfall = "Robust standard errors cannot undo that."
    elif correlations[0] >= UNIT_ROOT:
        shortfall = "This close to a unit root, robust standard errors are too small as well."
    elif plan.kind == "hac" and (plan.lags < lag or beyond > LONG_MEMORY):
        shortfall = f"The hac standard errors reach only {count(plan.lags, 'lag')}."
    excuse = (
        f"The {plan.kind} standard errors allow for this, but prediction intervals remain wrong."
    )
    finding.message += f" {shortfall or excuse}"
    if not shortfall:
        finding.status, finding.metrics["excused"] = Status.WARN, True


def _first_order(values: Floats, ticks: Ints | None) -> Floats:
    """Over neighbours: squared differences, squared earlier errors, and those times the design."""
    errors = values[:, 0]
    follows = np.ones(len(errors) - 1) if ticks is None else np.diff(ticks) == 1
    earlier, differences = errors[:-1] * follows, np.diff(errors) * follows
    return np.r_[differences @ differences, earlier @ earlier, earlier @ values[1:, 1:]]


def _built_in(context: Context, lags: int) -> Floats:
    """The correlation that fitting itself creates, which is large with a dummy for each group."""
    expected, sample, model = np.zeros(lags), context.sample, context.model
    if context.config.data.group in model.design.formula.predictors:
        later = np.arange(0, len(sample), max(len(sample) // 1000, 1))
        for lag in range(1, lags + 1):
            earlier = predecessors(sample.frame.ticks, len(sample), lag)[later]
            if (has := earlier >= 0).any():
                overlap = np.einsum("ij,ij->", sample.q[later[has]], sample.q[earlier[has]])
                expected[lag - 1] = -overlap / has.sum() * model.n / model.df
    return expected


def _sorted_by_response(y: Floats) -> bool:
    steps, shares = np.diff(y), np.unique(y, return_counts=True)[1] / len(y)
    by_chance = len(steps) * (1 - shares @ shares) / 2
    return bool(by_chance >= 4.5 and min((steps < 0).sum(), (steps > 0).sum()) <= 0.1 * by_chance)


def _has_lagged_response(context: Context) -> bool:
    """In the formula, or as a column that was lagged before the audit."""
    formula, sample = context.model.design.formula, context.sample
    if set(formula.response.columns) & {c for f in formula.factors if f.reach for c in f.columns}:
        return True
    later = np.flatnonzero(context.previous >= 0)[:200]
    earlier = sample.y[context.previous[later]]
    if len(np.unique(earlier)) < 3 or (context.clock is None and context.sampled):
        return False
    return any(np.isclose(p.values[later], earlier, 1e-4).mean() > 0.9 for p in context.predictors)


def _godfrey(context: Context, order: int) -> tuple[float, float]:
    errors, ticks = context.residuals, context.sample.frame.ticks
    padded = np.append(errors, 0)
    lags = np.array([padded[predecessors(ticks, len(errors), k + 1)] for k in range(order)])
    added = added_directions(context.basis, lags.T)
    statistic = float(len(errors) * np.sum((added.T @ errors) ** 2) / (errors @ errors))
    return statistic, float(chdtrc(max(added.shape[1], 1), statistic))


def _hac_ratio(context: Context, lags: int) -> float:
    """The largest of the coefficients' Newey-West over classical standard errors, on the sample."""
    sample, geometry = context.sample, context.model.geometry
    # In file order a sample has no neighbours, but the row numbers show which are.
    ticks = sample.rows if sample.frame.ticks is None and context.sampled else sample.frame.ticks
    influence = sample.q @ geometry.loadings[geometry.kept[:50]].T
    scores = influence * context.residuals[:, None]
    robust = (scores**2).sum(axis=0) + 2 * bartlett_products(lags, scores, ticks).diagonal()
    return float(
        np.sqrt(np.max(robust / (influence**2).sum(axis=0) / np.mean(context.residuals**2)))
    )
