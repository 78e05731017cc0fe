import numpy as np
from scipy.special import fdtrc, stdtr

from auditor.arrays import Floats
from auditor.charts import Chart, bars
from auditor.model.fitted import Need
from auditor.results import Figure, Finding, Status
from auditor.rules.context import Context
from auditor.rules.production import evidence
from auditor.rules.production.evidence import Systematic
from auditor.stats.algebra import inverse_root
from auditor.text import count, listed, number, p_value

LISTED = 40


class CoefficientShift(Systematic):
    """A refit to the new rows would leave the slopes about where they are."""

    title = "Coefficient shift"
    matters = (
        "When an input's effect changes, rows at its two ends get opposite errors. They cancel in "
        "the mean, and the model still ranks or prices those rows wrongly."
    )
    method = (
        "The errors are regressed on the model's own columns, which gives the step that a refit "
        "would take (for a generalized model, its first step). The slopes' steps are tested "
        "jointly and one by one, with robust variances plus those of the training coefficients. "
        "The consequence is how far they would move the predictions, less what chance adds, over "
        "the errors' spread in training. A change of level is left to the bias rule."
    )
    advice = "Check the named inputs for a changed definition or unit; if there is none, refit."
    needs = (*Systematic.needs, Need.RESIDUALS, Need.COEFFICIENTS)

    def judge(self, summary: None, context: Context) -> Finding:
        model, geometry = context.model, context.model.geometry
        slopes = [j for j in geometry.kept.tolist() if j >= model.design.formula.intercept]
        if not slopes or model.df < 5:
            return Finding(Status.SKIP, "These rows are too few or too alike to refit a slope.")
        step, covariance = _refit_step(context)
        # The first axis of the basis is the intercept's, and the others are centred on it.
        first = int(model.design.formula.intercept)
        tilt, doubt = step[first:], covariance[first:, first:]
        wald = float(tilt @ np.linalg.solve(doubt, tilt))
        loadings = geometry.whitener[slopes]
        moves = loadings @ step
        t = moves / np.sqrt(np.einsum("ij,ij->i", loadings @ covariance, loadings))
        df = evidence.degrees(context)
        each_p = np.minimum(2 * stdtr(df, -np.abs(t)) * len(slopes), 1)
        p = min(2 * float(min(fdtrc(len(tilt), df, wald / len(tilt)), each_p.min())), 1)
        squares = max(float(tilt @ tilt - np.trace(doubt)), 0)
        size = np.sqrt(squares / model.n) / evidence.usual_spread(context)
        on_link, relative = np.sqrt(squares / geometry.total_weight), evidence.is_relative(context)
        status = self.verdict(p, size, on_link * relative)
        order = np.argsort(-np.abs(t))[:LISTED]
        names, now = [model.design.names[slopes[i]] for i in order], model.beta[slopes]
        table = {
            name: {"estimate": now[i], "refit": now[i] + moves[i], "t": t[i]}
            for name, i in zip(names, order, strict=True)
        }
        clear = names[: max(int(np.sum(each_p < 0.05)), 1)]
        message = "A refit would move no slope by an amount that matters."
        if status.flagged:
            moved = (
                f"{c} from {number(table[c]['estimate'])} to about {number(table[c]['refit'])}"
                for c in clear
            )
            message = f"A refit would move {listed(moved, 3)}."
        elif (
            hidden := evidence.DETECTABLE
            * np.sqrt(doubt.diagonal().mean() / model.n)
            / evidence.usual_spread(context)
        ) > self.fail:
            message += f" With {count(model.n, 'row')}, a change worth {hidden:.1f} error spreads"
            message += " could have been missed."
        figures = self.sizes("Move of the predictions", size, on_link if relative else None)
        figures.append(Figure("Wald tests, with the training's uncertainty", p_value(p)))
        blamed = [model.design.term_of(slopes[i]) for i in order[: len(clear) * status.flagged]]
        metrics = {"shift_size": size, "shift_p": p, "shifts": table}
        finding = Finding(
            status, message, metrics, figures=figures, columns=list(dict.fromkeys(blamed))
        )
        return self.with_textbook(finding, "Wald", p, self.why_not(p))

    def charts(self, finding: Finding, context: Context) -> list[Chart]:
        moves = {name: row["t"] for name, row in finding.metrics["shifts"].items()}
        plot = bars(moves, "A refit's move, in standard errors")
        good, shows = "Bars within about three of zero.", f"{next(iter(moves))} would move most."
        return [plot.chart("Coefficients that a refit would move", good, shows)]


def _refit_step(context: Context) -> tuple[Floats, Floats]:
    """With its covariance were the model right, in the new rows' orthonormal basis."""
    model, sample, frozen = context.model, context.sample, context.frozen
    geometry = model.geometry
    scores = sample.q * sample.residuals[:, None]
    sizes, directions = np.linalg.eigh(
        scores.T @ scores * model.n / len(sample) * model.n / model.df
    )
    # A sandwich is too small where few rows inform it, so the classical variance is its floor.
    floor = max(
        model.dispersion, evidence.usual_spread(context) ** 2 * (1 - model.rho**2) * (model.df < 30)
    )
    covariance = (directions * np.maximum(sizes, floor)) @ directions.T
    step = geometry.explained
    if (level := evidence.relevelled(sample)) is not sample:
        root = inverse_root(level.q)
        step = root @ (root.T @ (level.q.T @ level.errors))
        covariance = (
            root
            @ root.T
            * max(float(np.mean(level.errors**2)), evidence.usual_spread(context) ** 2)
        )
    covariance *= evidence.dependence(context, sample, sample.residuals)
    if frozen is None:
        return step, covariance
    x = geometry.full[:, :-2]
    to_basis = (x @ geometry.whitener).T @ x
    luck = to_basis @ frozen.cautious_root
    return step - to_basis @ frozen.lean, covariance + luck @ luck.T
