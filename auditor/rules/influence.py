from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chdtri, ndtr, stdtr

from auditor.arrays import Ints, Mask
from auditor.describe.rows import influence_charts
from auditor.engine.summaries import Top
from auditor.model.estimators.screen import Screen, screen
from auditor.model.fitted import LEVERAGE_ONE, Block, Need
from auditor.results import Figure, Finding, Json, Status
from auditor.rules.base import Share, Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.suspects import Suspects, Without, refit_without, strays, tiers
from auditor.text import count, listed, number, p_value, percent, rows_named

NAMED_ROWS = 10


class Extremes(NamedTuple):
    """Each Top carries the `leverage`, `standardized`, `cooks` and `fitted` of its rows."""

    cooks: Top
    leverage: Top
    standardized: Top
    over_one: int
    over_4n: int
    lone: list[tuple[int, int]]  # rows of leverage one, each with the column that it decides
    suspects: dict[float, Suspects]


class Blame(NamedTuple):
    extremes: Extremes
    screen: Screen
    least: float  # the distance from which a stray is blamed
    rows: Ints  # up to a few thousand of those blamed
    n: int

    def among(self, block: Block) -> Mask:
        """Which of these rows are blamed."""
        at, distances = strays(self.screen, block)
        blamed = np.isin(block.rows, self.rows)
        blamed[at[distances > self.least]] |= self.n > len(self.rows)
        return blamed


class Influence(Weighed):
    """No single row, or small group of rows, decides the result."""

    title = "Influential rows"
    matters = (
        "One mistyped value, or a few rows that do not belong, can set a slope or reverse its "
        "sign. Such rows draw the fit towards them, so they hide each other from one-row measures."
    )
    method = (
        "A high-breakdown fit (concentration steps on at most a few thousand rows) finds the model "
        "that the bulk supports, and every row is measured against it. The evidence is the "
        "furthest row's Bonferroni p-value. The consequence is how far coefficients and "
        "predictions move without the rows that stray, in closed form; for a generalized model "
        "that is one step, or a refit if it estimates a dispersion. A row of leverage near one is "
        "flagged whatever its residual. Cook's distance over 1 and over 4/n is shown, but the "
        "latter flags rows in nearly all good data and decides nothing."
    )
    advice = (
        "Check the named rows at the source. Correct them, exclude them with a reason, or use MM "
        "regression."
    )
    needs = (Need.RESIDUALS, Need.LEVERAGE)
    charts = staticmethod(influence_charts)

    doubt_warn: Share = option(
        0.02, "Higher than in other rules, since checking a named row costs little."
    )
    warn: Size = option(
        0.15, "How far predictions move without the rows, as a share of the errors' spread."
    )
    fail: Size = option(0.3, "At this move the rows add about a tenth to everyone else's error.")
    move: Size = option(
        1.5,
        "A coefficient must also move this many standard errors, which is more than another sample "
        "would usually move it.",
    )
    leverage: Share = option(0.9, "Beyond this, a row makes nine tenths of its own prediction.")

    def prepare(self, context: Context) -> Screen:
        return screen(context.sample)

    def summarize(self, block: Block) -> Extremes:
        cooks, rows = block.cooks, block.rows
        extras = {
            "leverage": block.leverage,
            "standardized": block.standardized,
            "cooks": cooks,
            "fitted": block.fitted,
        }
        tops = (
            Top.of(v, rows, NAMED_ROWS, **extras)
            for v in (cooks, block.leverage, np.abs(block.standardized))
        )
        lone = np.flatnonzero(block.leverage >= LEVERAGE_ONE)
        loadings = np.nan_to_num(block.model.geometry.whitener)
        reach = np.abs(block.q[lone] @ loadings.T) / np.maximum(
            np.linalg.norm(loadings, axis=1), 1e-300
        )
        return Extremes(
            next(tops),
            next(tops),
            next(tops),
            int(np.count_nonzero(cooks > 1)),
            int(np.count_nonzero(cooks > 4 / block.model.n)),
            list(zip(rows[lone].tolist(), reach.argmax(axis=1).tolist(), strict=True)),
            tiers(self.plan, block),
        )

    def judge(self, extremes: Extremes, context: Context) -> Finding:
        borderline = np.ptp([each.n for each in extremes.suspects.values()]) / context.model.n
        found = {
            least: self._of_suspects(each, borderline, context)
            for least, each in extremes.suspects.items()
        }
        gross, every = found.values()
        size = gross.metrics["prediction_move"] / (every.metrics["prediction_move"] or 1)
        enough = (
            gross.status is Status.FAIL and size > 0.5
        ) or gross.status.severity > every.status.severity
        least = max(found) if enough else min(found)
        finding, suspects = found[least], extremes.suspects[least]
        blamed, total = (
            (suspects.rows.rows, suspects.n)
            if finding.status.flagged
            else (suspects.rows.rows[:0], 0)
        )
        lone = self._of_leverage(extremes, context)
        if lone and finding.status.flagged:
            finding.status = max(finding.status, lone.status, key=lambda status: status.severity)
            finding.message += f" {lone.message}"
            finding.rows = list(dict.fromkeys(finding.rows + lone.rows))[:NAMED_ROWS]
        elif lone:
            finding.status, finding.message, finding.rows = lone.status, lone.message, lone.rows
        if lone:
            finding.figures.insert(0 if finding.message == lone.message else 1, lone.figures[0])
        textbook = _textbook(extremes, context)
        finding.metrics |= textbook.metrics
        finding.figures += textbook.figures
        extra = np.setdiff1d(lone.rows if lone else [], blamed).astype(int)
        finding.clues = Blame(extremes, self.plan, least, np.r_[blamed, extra], total + len(extra))
        p = textbook.metrics["outlier_bonferroni_p"]
        if self.significance is not None and p < self.significance:
            finding.rows = finding.rows or extremes.standardized.rows[:1].tolist()
        why = "the fit barely moves without the rows that stray"
        why = self.why_not(finding.metrics["stray_p"]) if finding.status.flagged else why
        return self.with_textbook(finding, "Bonferroni outlier", p, why)

    def _of_suspects(self, suspects: Suspects, borderline: float, context: Context) -> Finding:
        model, limit = context.model, limits(percent(self.warn), percent(self.fail))
        size, p, moved = 0.0, 1.0, 0.0
        if suspects.n:
            distance = suspects.furthest.values[0]
            tail = ndtr(-distance) if self.plan.coarse else stdtr(self.plan.df, -distance)
            p = min(2 * model.n * float(tail), 1.0)
            refit = refit_without(suspects, context.sample) if p < self.doubt_warn else None
            without = Without.of(suspects, model, refit)
            moved = float(np.nanmax(without.moves))
            # Skewed errors always lift the mean a little, so a lift counts for less than a tilt.
            size = max(without.tilt, without.lift / 2)
        status = self.weigh(p, size if moved >= self.move else 0, self.warn, self.fail)
        if status is Status.FAIL and not self.plan.coarse:
            # Setting borderline rows aside shrinks the spread, which flatters the evidence.
            shrunk = chdtr(3, chdtri(1, borderline)) / (1 - borderline)
            if 2 * model.n * stdtr(self.plan.df, -distance * shrunk**0.5) >= self.doubt_fail:
                status = Status.WARN
        metrics: Json = {
            "stray_rows": suspects.n,
            "stray_p": p,
            "prediction_move": size,
            "max_move": moved,
        }
        figures = [
            Figure(
                "Move in predictions without stray rows",
                f"{percent(size)} of the error spread",
                limit,
            )
        ]
        self.qualify(figures, p, size >= self.warn)
        if not status.flagged:
            message = "No row or group of rows decides the result."
            if p < self.doubt_fail:
                message += f" Leaving out the {count(suspects.n, 'row')} that stray changes little."
            elif model.n < 100:
                message += f" With {model.n} rows, only a gross error would be beyond doubt."
            return Finding(status, message, metrics, figures=figures)
        rows = list(dict.fromkeys(suspects.rows.rows.tolist()))[:NAMED_ROWS]
        names, errors = model.design.names, context.inference.errors(context.inference.classical)
        order = [
            j for j in np.argsort(-np.nan_to_num(without.moves)) if without.moves[j] >= self.move
        ]
        slopes = [j for j in order if j or not model.design.formula.intercept] or order
        changes = []
        for j in slopes[:3]:
            flips = without.flips(j, before := model.coefficients[j], errors[j])
            change = f"{number(before)} to {number(without.estimates[j])}"
            changes.append(f"{names[j]} goes from {change}" + (f" (it {flips})" if flips else ""))
            figures.append(
                Figure(
                    f"{names[j]} without them",
                    f"{change}, {number(without.moves[j], 2)} standard errors",
                )
            )
        metrics["error_inflation"] = model.sigma / without.sigma
        metrics["without"] = {names[j]: without.estimates[j] for j in order[:20]}
        who = rows_named(rows, 6, suspects.n if suspects.n > len(rows) else None)
        verb = "pulls" if suspects.n == 1 else "together pull"
        message = (
            f"{who.capitalize()} {verb} the fit. Without {'it' if suspects.n == 1 else 'them'}, "
            f"{listed(changes)}."
        )
        columns = list(
            dict.fromkeys(
                model.design.term_of(j) for j in slopes if j or not model.design.formula.intercept
            )
        )
        return Finding(status, message, metrics, rows, figures, columns)

    def _of_leverage(self, extremes: Extremes, context: Context) -> Finding | None:
        model, top = context.model, extremes.leverage
        design = model.design
        # With few rows to a coefficient every row has high leverage, which another rule reports.
        bar = max(self.leverage, min(3 * model.geometry.rank / model.n, LEVERAGE_ONE))
        rows = top.rows[top.values >= bar].tolist()
        if not rows or (
            model.family.discrete and context.sample.sizes.max() > 1 and not extremes.lone
        ):
            return None
        figures = [Figure("Largest leverage", f"{top.values[0]:.3f}", f"warn at {self.leverage:g}")]
        if not extremes.lone:
            lie, them = ("lies", "it") if len(rows) == 1 else ("lie", "them")
            message = (
                f"{rows_named(rows).capitalize()} {lie} so far from the others that the fit must "
                f"pass through {them} (leverage {top.values[0]:.2f}), and no other row can confirm "
                f"{them}."
            )
            return Finding(Status.WARN, message, rows=rows, figures=figures)
        rows, columns = zip(*sorted(extremes.lone), strict=True)
        # A level with one row only fits that row; a slope from one row is applied to every row.
        by_level = {t.name for t in design.terms if any(f in design.levels for f in t.factors)}
        by_level |= {
            p.name
            for p in context.predictors
            if p.distinct == 2 and {*p.ordered[[0, -1]]} == {0, 1}
        }
        slope = any(design.term_of(j) not in by_level | {"Intercept"} for j in columns)
        message = (
            f"{rows_named(rows).capitalize()} alone determine{'s' * (len(rows) == 1)} the "
            f"coefficient of {listed(dict.fromkeys(design.names[j] for j in columns))} (leverage "
            "1), so nothing can check it and Cook's distance is undefined there."
        )
        status = Status.FAIL if slope else Status.WARN
        return Finding(status, message, rows=list(rows[:NAMED_ROWS]), figures=figures)


def _textbook(extremes: Extremes, context: Context) -> Finding:
    """The one-row measures that reviewers ask for."""
    model, cooks = context.model, extremes.cooks
    t = p = np.nan
    if len(extremes.standardized.values) and model.df > 1 and model.family.normal:
        r = extremes.standardized.values[0]
        t = float(r * np.sqrt((model.df - 1) / max(model.df - r * r, 1e-300)))
        p = min(2 * (model.n - len(extremes.lone)) * float(stdtr(model.df - 1, -t)), 1.0)
    metrics = {
        "max_cooks_distance": cooks.values[0],
        "max_cooks_row": int(cooks.rows[0]),
        "max_leverage": extremes.leverage.values[0],
        "max_abs_studentized": t,
        "outlier_bonferroni_p": p,
        "cooks_over_1": extremes.over_one,
        "cooks_over_4n": extremes.over_4n,
    }
    figures = [
        Figure("Largest Cook's distance", number(cooks.values[0])),
        Figure(
            "Rows with Cook's distance over 1, and over 4/n",
            f"{extremes.over_one:,} and {extremes.over_4n:,}",
        ),
    ]
    if model.family.normal:
        figures.append(
            Figure("Largest studentized residual, Bonferroni test", f"{number(t)}, {p_value(p)}")
        )
    return Finding(Status.PASS, "", metrics, figures=figures)
