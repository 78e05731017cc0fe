"""The audit of a released model: input rules on the current rows, the rest on known outcomes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from auditor.assess import Assessment, Fit, findings_of
from auditor.data import Frame
from auditor.errors import DataError
from auditor.lazy import lazy
from auditor.model.dataset import Dataset
from auditor.model.estimators import glm, least_squares
from auditor.model.estimators.rows import Rows
from auditor.model.evaluate import coded, evaluate
from auditor.model.expression import Expression
from auditor.model.fitted import Model, Need
from auditor.model.formula import factor_name
from auditor.model.frozen.released import Frozen
from auditor.model.geometry import Geometry
from auditor.model.inference import Inference
from auditor.model.periods import Periods
from auditor.model.survey import Survey, survey
from auditor.production.causes import traced
from auditor.production.loading import Release
from auditor.results import Coefficient, Finding, Status
from auditor.rules import Context, Rule
from auditor.rules.context import Deployment
from auditor.rules.production.evidence import reference
from auditor.text import count, listed

NEVER_REFITTED = "The model is audited as it was released, and is never refitted."
# Fewer rows than this beyond the coefficients leave no residuals worth examining.
LEAST_SPARE_ROWS = 10
LEAST_EVENTS = 10
ABOUT_THE_FIT = ("separation", "events_per_parameter")
# These faults distort an estimate, and a released model's coefficients are beyond their reach.
ONLY_FOR_A_REFIT = ("influence", "multicollinearity", "stationarity")
CHANCE = 0.05
# These ask what shape the errors have apart from any wrong level or slope.
ON_RESIDUALS = (
    *("influence", "linearity", "stationarity", "homoscedasticity", "excess_zeros"),
    *("autocorrelation", "stability", "normality"),
)


def assess_release(release: Release, rules: Mapping[str, Rule]) -> Assessment:
    config, frozen, clock = release.config, release.frozen, release.store.clock
    with_outcomes, current = _datasets(release)
    known, arrived = survey(with_outcomes, allow_empty=True), survey(current, allow_empty=True)
    _require_rows(release, arrived)
    deployment = Deployment(frozen, arrived, known, _unseen(current, arrived), release.has_response)
    lacks = {**frozen.model.lacks, Need.REFIT: NEVER_REFITTED}
    lacks.pop(Need.RESIDUALS, None)
    model = replace(frozen.model, lacks=lacks)

    def context_of(model: Model, found: Survey) -> Context:
        return Context(config, model, model.score(found.sample), found, clock, None, deployment)

    unmeasured = replace(model, lacks=lacks | {Need.OUTCOMES: Need.OUTCOMES.value})
    context = context_of(unmeasured, arrived)
    on_inputs = {name: rule for name, rule in rules.items() if rule.on_inputs}
    blind = (
        {} if arrived.n else dict.fromkeys(on_inputs.keys() - {"inputs"}, "No row could be scored.")
    )
    ready, findings = findings_of(on_inputs, context, current, None, blind)

    rows = Rows(model.design, known.n, known.sample, with_outcomes.scan)
    others = {name: rule for name, rule in rules.items() if not rule.on_inputs}
    if known.n:
        context = context_of(_measured(model, rows), known)
        judged = _on_outcomes(others, context, with_outcomes, rows)
    else:
        context.inference = _AsReleased(unmeasured, None, None, frozen)  # type: ignore[arg-type]
        judged = findings_of(
            others, context, current, None, dict.fromkeys(others, Need.OUTCOMES.value)
        )
    findings |= judged[1]
    ordered = traced({name: _for_a_release(findings[name]) for name in rules if name in findings})
    return Assessment(
        Fit(with_outcomes, known, rows, context.model), context, ready | judged[0], ordered
    )


def _on_outcomes(
    rules: Mapping[str, Rule], context: Context, dataset: Dataset, rows: Rows
) -> tuple[dict[str, Rule], dict[str, Finding]]:
    inference, withheld = partial(_AsReleased, frozen=reference(context)), _withheld(rules, context)
    # Projection takes a wrong level or slope out of a linear model's errors. A generalized model's
    # variance moves with its mean too, so the rules on residuals see a throwaway refit instead.
    apart = {name: rules[name] for name in ON_RESIDUALS if name in rules and name not in withheld}
    refit = _refitted(context.model, rows) if apart and not context.model.family.linear else None
    if refit is None:
        return findings_of(rules, context, dataset, inference, withheld)
    rest = {name: rule for name, rule in rules.items() if name not in apart}
    ready, findings = findings_of(rest, context, dataset, inference, withheld)
    # What the refit has absorbed owes nothing to the training sample's luck.
    own = replace(context, model=refit, sample=refit.score(rows.sample), deployment=None)
    more_ready, more = findings_of(apart, own, dataset, inference, {})
    return ready | more_ready, findings | more


def _refitted(model: Model, rows: Rows) -> Model | None:
    try:
        return _measured(glm.refitted(model, Rows.held(model.design, rows.sample)), rows)
    except DataError:
        return None


def scorable(frozen: Frozen, dataset: Dataset) -> Dataset:
    """The rows that the model can predict, whether or not their outcomes are known."""
    selection, variables = dataset.selection, dataset.selection.variables
    # Weights may arrive with the outcomes, and only smearing needs them to predict.
    inputs = replace(variables, weights=variables.weights if frozen.model.smear else None)
    needed = {name for _, node in inputs.modelled[1:] for name in node.required}
    late = {name for _, node in variables.modelled for name in node.required} - needed
    return dataset.selecting(
        variables=inputs,
        required=tuple(name for name in selection.required if name not in late),
        known_levels=frozen.model.design.levels,
        with_previous=False,
    ).sized_for(frozen.model.design.width + 2)


def _datasets(release: Release) -> tuple[Dataset, Dataset]:
    frozen, design = release.frozen, release.frozen.model.design
    whole = Dataset.of(release.store, release.variables, release.config).sized_for(design.width + 2)
    current = scorable(frozen, whole)
    if release.store.clock and (periods := Periods.of(release.config.data, release.store.clock)):
        current = current.selecting(period=periods.inputs.bounds)
    labels = frozen.training.response_labels
    levels = {**design.levels, **({design.formula.response: labels} if labels else {})}
    # A row that lacks an input is counted under that, and not as an outcome that is overdue.
    required = tuple(dict.fromkeys([*current.selection.required, *whole.selection.required]))
    return whole.selecting(known_levels=levels, required=required), current


def _require_rows(release: Release, arrived: Survey) -> None:
    if arrived.n or any(item.kind in ("missing", "unseen") for item in arrived.left_out):
        return
    store, clock = release.store, release.store.clock
    if (
        clock
        and (periods := Periods.of(release.config.data, clock))
        and len(arrived.left_out) == 1
        and arrived.left_out[0].kind == "period"
    ):
        raise DataError(
            f"{store.name} has no row in the period {periods.inputs}. Its rows run from "
            f"{clock.label(clock.first)} to {clock.label(clock.last)}."
        )
    reasons = listed(f"{item.reason} ({count(item.count, 'row')})" for item in arrived.left_out)
    raise DataError(f"No row of {store.name} is left to audit: {reasons}.")


def _unseen(dataset: Dataset, found: Survey) -> dict[str, Counter[str]]:
    """Each factor's levels that the model never saw, with their counts."""
    if not any(item.kind == "unseen" for item in found.left_out):
        return {}
    known = dataset.selection.known_levels

    def counted(factor: Expression, frame: Frame) -> dict[str, int]:
        values, seen = coded(evaluate(factor, frame)), set(known[factor])
        counts = zip(values.levels, np.bincount(values.codes + 1)[1:].tolist(), strict=False)
        return {level: rows for level, rows in counts if rows and level not in seen}

    found_levels = dataset.selecting(known_levels={}).scan(
        lambda frame: {factor_name(factor): counted(factor, frame) for factor in known}, "Counting"
    )
    return {name: Counter(levels) for name, levels in found_levels.items() if levels}


def _measured(model: Model, rows: Rows) -> Model:
    """The rules see its errors less their projection on the new rows' predictors."""
    if not model.family.linear:
        glm.require_range(model, rows)
    geometry = Geometry.of(model.design, rows.scan(model, least_squares.factorize))
    known_now: set[Need] = {Need.LEVERAGE, Need.COVARIANCE}
    lacks = {need: why for need, why in model.lacks.items() if need not in known_now}
    model = replace(model, lacks=lacks)
    model = least_squares.measured_by(model, least_squares.finite(geometry), rows.n)
    return least_squares.noting_exact_fit(model) if model.df >= LEAST_SPARE_ROWS else model


def _withheld(rules: Mapping[str, Rule], context: Context) -> dict[str, str]:
    model = context.model
    reasons = dict.fromkeys(ABOUT_THE_FIT, "It concerns the fit, which was audited before release.")
    if len(model.geometry.aliased):
        reasons["multicollinearity"] = (
            "Some columns do not vary on their own in these rows, which does no harm to a model "
            "that is not refitted."
        )
    if Need.COEFFICIENTS in model.lacks:
        reasons["multicollinearity"] = model.lacks[Need.COEFFICIENTS]
    if model.family.discrete:
        y = context.sample.y
        events = min(
            np.count_nonzero(y), np.count_nonzero(y < 1) if model.family.probabilities else len(y)
        )
        if events < LEAST_EVENTS and not context.sampled:
            reasons |= dict.fromkeys(
                ON_RESIDUALS, f"{count(int(events), 'event')} cannot show this."
            )
    if model.df < LEAST_SPARE_ROWS:
        few = (
            f"{count(model.n, 'outcome')} cannot show this for "
            f"{count(model.design.width, 'coefficient')}."
        )
        reasons |= {name: few for name, rule in rules.items() if Need.OUTCOMES not in rule.needs}
    return reasons


def _for_a_release(finding: Finding) -> Finding:
    if finding.rule not in ONLY_FOR_A_REFIT or not finding.status.flagged:
        return finding
    if finding.metrics.get("stray_p", 0) > CHANCE:
        message = "No row has an outcome that strays, and leverage alone cannot move this model."
        return replace(finding, status=Status.PASS, message=message, rows=[], columns=[])
    message = f"{finding.message} That would harm a refit to these rows, not the released model."
    return replace(finding, status=Status.WARN, message=message)


@dataclass(frozen=True, eq=False)
class _AsReleased(Inference):
    """The coefficients' table is the training's; the errors are the new rows'."""

    frozen: Frozen

    @property
    def described(self) -> str:
        return f"From training: {self.frozen.document.covariance.described}"

    @lazy
    def coefficients(self) -> dict[str, Coefficient]:
        return self.frozen.document.coefficients

    @lazy
    def metrics(self) -> dict[str, float]:
        trained = {"training_rmse": self.frozen.document.errors.rmse}
        if Need.OUTCOMES in self.model.lacks:
            return {"n": 0, "rmse": np.nan} | trained
        # No degree of freedom was spent on these rows.
        unspent = replace(self.model, n=self.model.n + self.model.geometry.rank)
        measured = Inference(unspent, self.plan, self.sums).metrics
        measured.pop("parameters")
        return measured | trained
