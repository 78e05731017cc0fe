"""Other kinds of model on the same folds: how much does the audited one leave unexplained?"""

import numpy as np

from auditor.arrays import Floats
from auditor.remedies.base import with_formula
from auditor.remedies.lab import Lab, Outcome
from auditor.remedies.shape import additive
from auditor.results import Challenger, Json
from auditor.rules import Context
from auditor.rules.generalization import naive_misses

NEIGHBOUR_ROWS = 5_000

_ESTIMATORS = {
    "lasso": "Lasso",
    "pls": "Partial least squares",
    "pcr": "Principal components regression",
}


def challengers(lab: Lab, cured: Outcome | None) -> list[Challenger]:
    context = lab.start.context
    outcomes = {"The audited model": lab.start} | ({"The prescription": cured} if cured else {})
    if context.model.family.linear:
        for kind, name in _ESTIMATORS.items():
            outcomes[name] = lab.fit_only(
                {"model": {"estimator": {"type": kind}, "covariance": None}}
            )
    flexible = outcomes["Additive model (GAM)"] = lab.fit_only(with_formula(additive(context)))
    found = [
        Challenger(name, None, note=outcome.problem)
        if outcome.problem
        else Challenger(
            name,
            lab.error(outcome)[0],
            _criteria(outcome, context, flexible),
            _note(outcome, context),
        )
        for name, outcome in outcomes.items()
    ]
    found.append(Challenger("The mean", _rms(naive_misses(context))))
    if context.model.design.terms:
        found.append(Challenger("Nearest neighbours", _rms(_neighbour_misses(context))))
    return found


def _comparable(outcome: Outcome, audited: Context) -> bool:
    """Criteria compare only fits of one response, by one likelihood, to the same rows."""
    one, other = outcome.context, audited
    return (
        not outcome.problem
        and one.model.drift is None
        and one.model.family.name == other.model.family.name
        and one.model.n == other.model.n
        and one.model.design.formula.response == other.model.design.formula.response
        and all(
            getattr(one.model.design.variables, k) == getattr(other.model.design.variables, k)
            for k in ("weights", "trials")
        )
    )


def _criteria(outcome: Outcome, audited: Context, flexible: Outcome) -> Json:
    if not _comparable(outcome, audited):
        return {}
    model, metrics = outcome.context.model, outcome.context.inference.metrics
    found: Json = {
        name: metrics[name] for name in ("adj_r_squared", "aic", "bic") if name in metrics
    }
    if model.family.linear and not flexible.problem and _comparable(flexible, audited):
        # Mallows' Cp takes the noise from the most flexible model.
        noise = flexible.context.model.dispersion
        found["mallows_cp"] = model.geometry.unexplained / noise - model.n + 2 * model.geometry.rank
    return found


def _note(outcome: Outcome, audited: Context) -> str:
    settings = outcome.context.model.settings
    tuned = ", ".join(f"{name} {value:.3g}" for name, value in settings.items())
    return tuned or ("" if _comparable(outcome, audited) else "other rows, weights or response")


def _rms(misses: Floats) -> float:
    return float(np.sqrt(np.mean(misses**2)))


def _neighbour_misses(context: Context) -> Floats:
    """On standardized columns, with the number of neighbours chosen within each training set."""
    from sklearn.neighbors import NearestNeighbors

    x, y = context.sample.cases.x, context.sample.observed
    fold, misses = context.folds.assign(context.sample.frame), np.empty(len(y))
    for k in np.unique(fold):
        rest, held = np.flatnonzero(fold != k), fold == k
        scales = np.where((spread := x[rest].std(axis=0)) > 0, spread, np.inf)
        most = min(50, len(rest) - 1)
        finder = NearestNeighbors(n_neighbors=most, algorithm="brute").fit(x[rest] / scales)
        tuning = rest[:: len(rest) // NEIGHBOUR_ROWS + 1]
        # The nearest neighbour of a training row is the row itself.
        near = finder.kneighbors(x[tuning] / scales, most + 1, return_distance=False)[:, 1:]
        means = np.cumsum(y[rest][near], axis=1) / np.arange(1, most + 1)
        best = int(((means - y[tuning, None]) ** 2).sum(axis=0).argmin()) + 1
        misses[held] = y[held] - y[rest][finder.kneighbors(x[held] / scales, best, False)].mean(
            axis=1
        )
    return misses
