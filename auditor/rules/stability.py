from typing import Any

import numpy as np
from scipy.special import fdtrc, kolmogorov

from auditor.arrays import Floats, Ints
from auditor.describe.serial import stability_charts
from auditor.engine.serial import lagged_products
from auditor.model.fitted import Need
from auditor.model.links import RELATIVE_LINKS
from auditor.results import Figure, Finding, Json, Status, worst
from auditor.rules.base import Share, Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.text import listed, p_value, percent

DATES = 17
TRIM = 0.1


class Stability(Weighed):
    """The same coefficients hold from the start of the period to its end."""

    title = "Stability over time"
    matters = "After a break, the fit is an average of two regimes, and describes neither."
    method = (
        "Chow tests at 17 dates across the middle 80% of the period, of the level alone and of all "
        "coefficients, allowing for their number and for serial correlation and unequal spread. "
        "A clear break is then dated exactly. The consequence is the share of residual variance "
        "that it explains; for a generalized model, also its typical size on the scale of the "
        "link. The textbook figure is the OLS-CUSUM test of Ploberger and Krämer (1992)."
    )
    advice = "Find what changed at that date; add a term for it, or fit to the later rows."
    needs = (Need.RESIDUALS, Need.TIME)
    charts = staticmethod(stability_charts)
    uses_sample = True

    warn: Share = option(0.03, "Share of residual variance: a step of a third of the error spread.")
    fail: Share = option(0.1, "A step of two thirds of the error spread, at the middle date.")
    link_warn: Size = option(
        0.15, "Typical bias on a log or logit scale: a step of 35% at the middle date."
    )
    link_fail: Size = option(0.3, "A step of 82% in a rate or in the odds.")

    def judge(self, summary: None, context: Context) -> Finding:
        times, n = context.sample.frame.times, len(context.sample)
        assert times is not None and context.clock is not None
        order = np.argsort(times, kind="stable")
        times, errors = times[order], context.residuals[order]
        dates = times[(np.linspace(TRIM, 1 - TRIM, DATES) * n).astype(int)]
        cuts = np.unique(np.searchsorted(times, dates[dates > times[0]]))
        few_events = context.model.family.discrete and context.model.geometry.total_weight < 15
        if not len(cuts) or context.model.df < 15 or few_events:
            return Finding(
                Status.SKIP, "There are too few rows, events or dates to look for a break."
            )
        cut, moved, k, p = _best_break(context, order, cuts)
        around = cuts
        # The p-value stays that of the first grid, so only the date and the size are refined.
        while p < self.doubt_warn:
            edges = np.r_[n // 50 + 1, around, n - n // 50 - 2]
            low, high = edges[edges < cut].max(initial=0), edges[edges > cut].min(initial=n - 1)
            dates = times[np.r_[np.linspace(low, high, DATES).astype(int), cut]]
            finer = np.unique(np.searchsorted(times, dates[dates > times[0]]))
            if np.isin(finer, around).all():
                break
            around = np.union1d(around, finer)
            cut, moved, k, _ = _best_break(context, order, finer)
        total = errors @ errors
        share = max(
            (moved @ moved - k * (total - moved @ moved) / (n - context.basis.shape[1] - k))
            / total,
            0,
        )
        path = np.cumsum(errors - errors.mean()) / np.sqrt(total * n / (n - context.basis.shape[1]))
        cusum, date = float(np.abs(path).max()), context.clock.label(times[cut])
        metrics: Json = {
            "break_share": share,
            "break_p": p,
            "break_time": date,
            "cusum": cusum,
            "cusum_p": float(kolmogorov(cusum)),
        }
        figures = [
            Figure(
                "Best break",
                f"{percent(share)} of residual variance",
                limits(percent(self.warn), percent(self.fail)),
            ),
            Figure(f"Chow test at {date}", p_value(p)),
            Figure("OLS-CUSUM test", f"{cusum:.2f}, {p_value(metrics['cusum_p'])}"),
        ]
        status, columns = self.weigh(p, share, self.warn, self.fail), []
        roots, link = context.sample.root_weights, context.model.family.link.name
        if roots is not None and not context.model.family.normal and link in RELATIVE_LINKS:
            bias = metrics["break_on_link"] = float(np.sqrt(share * total / (roots @ roots)))
            status = worst(status, self.weigh(p, bias, self.link_warn, self.link_fail))
            limit = limits(f"{self.link_warn:g}", f"{self.link_fail:g}")
            figures.insert(
                int(share * self.link_fail > bias * self.fail),
                Figure(f"Best break on the {link} scale", f"{bias:.2f}", limit),
            )
        self.qualify(
            figures, p, share >= self.warn or metrics.get("break_on_link", 0) >= self.link_warn
        )
        message = "The coefficients hold throughout the period."
        if status.flagged:
            columns = _moved_terms(context, order[cut:]) if k > 1 else []
            what = f"The effect of {listed(columns)}" if columns else "The level"
            message = (
                f"{what} changes around {date}, which explains {percent(share)} of the unexplained "
                "variance."
            )
        elif n < 250:
            message += (
                f" With {n} rows, a break worth {percent(25 / (25 + n))} of the unexplained "
                "variance could have been missed."
            )
        finding = Finding(
            status,
            message,
            metrics,
            figures=figures,
            columns=columns,
            clues=(times, path, times[cut]),
        )
        return self.with_textbook(finding, "CUSUM", metrics["cusum_p"], self.why_not(p))


def _best_break(context: Context, order: Ints, cuts: Ints) -> tuple[int, Floats, int, float]:
    """The position, the part of the residuals that it explains, its degrees of freedom and p."""
    q, errors = context.basis[order], context.residuals[order]
    n, rank = q.shape
    weights = context.sample.root_weights
    constant = np.ones(n) if weights is None else weights[order]
    total, gram, pull, start = errors @ errors, np.zeros((rank, rank)), np.zeros(rank), 0
    found: list[tuple[Any, int, int, Any, Floats]] = []
    for cut in cuts:
        gram, pull = gram + q[start:cut].T @ q[start:cut], pull + errors[start:cut] @ q[start:cut]
        start, seen = cut, constant[:cut] @ q[:cut]
        free = constant[:cut] @ constant[:cut] - seen @ seen
        if free > 1e-9 * (constant @ constant):
            step = constant[:cut] @ errors[:cut] / free
            found.append((step**2 * free, 1, cut, step, -step * seen))
        if n - 2 * rank >= 10 and min(cut, n - cut) > rank > 1:
            steps = np.linalg.solve(gram - gram @ gram + 1e-9 * np.eye(rank), pull)
            found.append((steps @ pull, rank, cut, steps, -gram @ steps))
    if not found:
        return int(cuts[0]), np.zeros(n), 1, 1.0
    # Unequal spread and serial correlation both make chance breaks larger.
    unequal = max(np.max(errors**2 @ q**2) / (total / (n - rank)), 1)

    def statistic(squares: float, k: int) -> float:
        return (
            squares
            / k
            / (max(total - squares, 1e-12 * total) / (n - rank - k))
            / (unequal if k > 1 else 1)
        )

    squares, k, cut, step, rest = min(
        found,
        key=lambda f: (
            fdtrc(f[1], n - rank - f[1], statistic(f[0], f[1])),
            f[1] * np.log(n) - f[0] / total * n,
        ),
    )
    moved = q @ rest
    moved[:cut] += q[:cut] @ step if k > 1 else constant[:cut] * step
    left = np.empty(n)
    left[order] = errors - moved
    lags = max(min(24, n // 4), 1)
    products, pairs = lagged_products(lags, left, context.sample.frame.ticks)
    clear = np.r_[True, products[1:] / left.var() > 3 * np.sqrt(pairs[1:])]
    memory = float(np.clip(np.max(products[clear]) / (left @ left), 0, 0.99))
    p = fdtrc(k, n - rank - k, statistic(squares, k) * (1 - memory) / (1 + memory))
    return int(cut), moved, k, min(float(p) * len(found), 1.0)


def _moved_terms(context: Context, later: Ints) -> list[str]:
    """The terms whose slopes differ most in the later rows."""
    design, x = context.model.design, context.sample.weighted(context.sample.cases.x)[later]
    x, errors = x - x.mean(axis=0), context.residuals[later]
    sizes = np.linalg.norm(x, axis=0)
    z = np.abs(errors @ x) / np.where(sizes > 1e-9 * sizes.max(), sizes, np.inf) / errors.std()
    columns = [j for j in np.argsort(-z)[:3] if z[j] > max(2, z.max() / 2)]
    return list(dict.fromkeys(map(design.term_of, columns)))
