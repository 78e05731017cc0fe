import numpy as np

from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule
from auditor.rules.context import Context
from auditor.text import count, listed

# At a true optimum the last step moves no row; under separation it moves some by about one.
STILL_MOVING = 0.01


class Separation(Rule):
    """The fit converged, and no term predicts the outcome perfectly."""

    title = "Convergence and separation"
    matters = (
        "When a term splits the outcomes perfectly, or a level has no events, its coefficient is "
        "infinite. The printed estimate and its standard error are then only where the fit stopped."
    )
    method = (
        "The fit iterates until a step is under a millionth of a standard error. If that last step "
        "still moves some rows' linear predictor, the likelihood has no maximum, and the terms in "
        "the step are named. Separation and a fit that ran out of iterations both fail."
    )
    advice = "Combine the level with another, drop the term, or check it for a leaked outcome."
    needs = (Need.GLM, Need.LEVERAGE)

    def summarize(self, block: Block) -> int:
        moves = np.abs(block.cases.x @ block.model.last_step)  # type: ignore[operator]
        ratio_scale = block.model.family.link.name not in ("identity", "sqrt", "inverse")
        return int(np.count_nonzero(moves > STILL_MOVING)) * ratio_scale

    def judge(self, rows: int, context: Context) -> Finding:
        model, design = context.model, context.model.design
        metrics = {"converged": model.converged and not rows, "separated_rows": rows}
        figures = [Figure("Rows predicted perfectly", f"{rows:,}", "none")]
        if model.converged and not rows:
            return Finding(
                Status.PASS, "The fit converged, with no separation.", metrics, figures=figures
            )
        assert model.last_step is not None
        pulls = np.abs(model.last_step) * np.ptp(context.sample.cases.x, axis=0).clip(min=1e-300)
        if context.sampled:  # a rare level may be absent from the sample
            pulls = np.where(pulls > 1e-200, pulls, np.abs(model.last_step))
        pulls[: design.formula.intercept] = 0
        columns = [j for j in np.argsort(-pulls, kind="stable") if pulls[j] > 0.2 * pulls.max()]
        names = listed(design.names[j] for j in columns) or "The intercept"
        message = f"The fit did not converge: {names} kept moving, so no estimate can be trusted."
        if rows and (model.converged or model.family.discrete):
            message = (
                f"{names} separate{'s' * (len(columns) < 2)} the outcomes of {count(rows, 'row')} "
                "perfectly, so the estimates run off to infinity and mean nothing."
            )
        terms = list(dict.fromkeys(map(design.term_of, columns)))
        return Finding(Status.FAIL, message, metrics, figures=figures, columns=terms)
