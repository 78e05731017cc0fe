"""Remedies for unequal spread: weights from a fitted variance model, or robust errors."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from auditor.arrays import Floats
from auditor.data import Coded
from auditor.model.expression import quoted
from auditor.remedies.base import Proposal, Proposer
from auditor.results import Finding
from auditor.rules import Context
from auditor.rules.spread import WEIGHTS
from auditor.text import listed

MOST_COLUMNS = 4
MOST_FEATURES = 5
MOST_LEVELS = 12


class Reweight(Proposer):
    rules = ("homoscedasticity",)

    def propose(self, finding: Finding, context: Context) -> Iterator[Proposal | None]:
        model = context.config.model
        if any(each.name == WEIGHTS and each.p < 0.05 for each in finding.clues or ()):
            yield Proposal("Drop the weights", {"model": {"weights": None}}, 2, repairs=True)
        if context.model.family.linear and finding.clues:
            factors = [s.factor or (s.direction and s.direction.factor) for s in finding.clues]
            columns = list(dict.fromkeys(name for f in factors if f for name in f.inputs))
            plain = [name for name in columns if name in context.model.design.variables.columns]
            yield weighted(plain[:MOST_COLUMNS], context)
        if model.covariance.type == "classical" and model.estimator.type in ("ols", "gls_ar1"):
            yield Proposal("Use HC3 standard errors", {"model": {"covariance": "hc3"}}, 6)


def weighted(columns: list[str], context: Context) -> Proposal | None:
    """Forward selection, by BIC, of a log-linear model for the size of the residuals."""
    sizes = np.abs(context.residuals) / np.sqrt(np.maximum(1 - context.leverage, 0.01))
    sizes /= sizes.mean()
    features = {
        (name, text): values for name in columns for text, values in _features(name, sizes, context)
    }
    chosen: list[tuple[str, str]] = []
    slopes, loss = _log_linear(sizes, [])
    while features.keys() - chosen and len(chosen) < MOST_FEATURES:
        # The score test picks the next feature, so each step needs only one fit.
        used = np.array([np.ones(len(sizes)), *(features[key] for key in chosen)]).T
        misfit, basis = sizes / np.exp(used @ slopes) - 1, np.linalg.qr(used)[0]

        def promise(key: tuple[str, str], misfit: Floats = misfit, basis: Floats = basis) -> float:
            new = features[key] - basis @ (basis.T @ features[key])
            size = new @ new + 1e-9 * features[key] @ features[key] + 1e-300
            return float((new @ misfit) ** 2 / size)

        best = max((key for key in features if key not in chosen), key=promise)
        trial, trial_loss = _log_linear(sizes, [features[key] for key in [*chosen, best]])
        if (loss - trial_loss) * 2 / misfit.var() < max(np.log(len(sizes)) + 2, 0.004 * len(sizes)):
            break
        chosen, slopes, loss = [*chosen, best], trial, trial_loss
    if not chosen:
        return None
    terms = [
        f"{-2 * slope:+.3g} * {text}" for (_, text), slope in zip(chosen, slopes[1:], strict=True)
    ]
    weights = (
        "exp(" + " ".join([terms[0].lstrip("+"), *(f"{t[0]} {t[1:]}" for t in terms[1:])]) + ")"
    )
    if len(chosen) == 1 and chosen[0][1].startswith("log("):
        weights = f"{quoted(chosen[0][0])} ** {-2 * slopes[1]:.2g}"
    if given := context.model.design.variables.weights:
        weights = f"({given.text}) * {weights}"
    title = (
        "Weight the rows by a variance model in "
        f"{listed(dict.fromkeys(name for name, _ in chosen))}"
    )
    steps = [f"The weights are {weights}."]
    return Proposal(
        title, {"model": {"weights": weights}}, 2.5, steps, True, partial(weighted, columns)
    )


def _features(name: str, sizes: Floats, context: Context) -> Iterator[tuple[str, Floats]]:
    values, column = context.sample.frame.columns[name], quoted(name)
    if isinstance(values, Coded):
        counts = np.bincount(values.codes)
        for code in np.argsort(-counts, kind="stable")[:MOST_LEVELS]:
            if counts[code] >= 10 and "'" not in (level := values.levels[code]):
                yield f"({column} == '{level}')", (values.codes == code).astype(float)
        return
    if not (spread := values.std()):
        return

    def about(centre: float) -> tuple[str, Floats]:
        centre = round(centre, 1 - int(np.floor(np.log10(spread))))
        return (
            f"({column} {'-+'[centre < 0]} {abs(centre):.12g})" if centre else f"({column})",
            values - centre,
        )

    if context.survey.extents[name].low > 0:
        yield f"log({column})", np.log(values)
    text, centred = about(float(values.mean()))
    yield text.removeprefix("(").removesuffix(")") if text == f"({column})" else text, centred
    bend, slope, _ = np.linalg.lstsq(np.vander(centred / spread, 3), sizes)[0]
    waist = values.mean() - spread * np.clip(slope / (2 * bend or 1), -1.5, 1.5)
    text, centred = about(float(waist))
    yield f"abs{text}", np.abs(centred)
    yield f"sqrt(abs{text})", np.sqrt(np.abs(centred))


def _log_linear(sizes: Floats, features: list[Floats]) -> tuple[Floats, float]:
    """Gamma regression with a log link, whose working weights are constant."""
    x = np.array([np.ones(len(sizes)), *features]).T
    solver, slopes = np.linalg.pinv(x), np.zeros(x.shape[1])
    slopes = solver @ np.log(sizes + 0.05)
    for _ in range(12):
        slopes = slopes + solver @ np.minimum(sizes / np.exp(x @ slopes) - 1, 8)
    return slopes, float(np.sum(x @ slopes + sizes / np.exp(x @ slopes)))
