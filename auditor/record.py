"""An assessment, written down as the Record that is stored and reported."""

import hashlib
import json
import platform
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import version

from auditor.assess import Assessment
from auditor.assets import assets_of, check_comments
from auditor.config import Config
from auditor.config.differences import differences
from auditor.describe import charted, charts_after, overview_of
from auditor.gate import decide
from auditor.heads import heads_of
from auditor.model.estimators.glm import null_deviance
from auditor.moment import now
from auditor.production.summary import training_sentence, windows
from auditor.remedies.advice import Advice
from auditor.results import (
    DataSummary,
    Finding,
    Json,
    ModelSummary,
    Prescription,
    Provenance,
    Record,
    plain,
    worst,
)
from auditor.rules import Rule
from auditor.rules.registry import explanation, installed, options_of

PACKAGES = ("regression-auditor", "numpy", "scipy", "pandas", "pyarrow", "formulaic", "statsmodels")


def record_of(
    assessment: Assessment, rules: dict[str, Rule], advice: Advice, command: str
) -> Record:
    config = assessment.context.config
    check_comments(config.report, list(installed()))
    findings = [_explained(charted(assessment, f), assessment) for f in advice.findings.values()]
    decision = decide(findings, config.gate)
    resolved = _resolved(config, rules)
    # A shared config may label columns that this model does not use, and those never appear.
    data, labelled = config.data, resolved["data"]["columns"]
    used = {*assessment.context.model.design.variables.columns, data.id, data.time, data.group}
    resolved["data"]["columns"] = {name: labelled[name] for name in labelled if name in used}
    defaults = Config().model_dump(mode="json", by_alias=True)
    defaults["rules"] = {
        name: {option: plain(default) for option, default, _ in options_of(kind)}
        for name, kind in installed().items()
    }
    model = _model_summary(assessment)
    return Record(
        name=config.name or f"Model of {model.response}",
        passed=decision.passed,
        decided=decision.decided,
        status=worst(*(finding.status for finding in findings)),
        cause=advice.cause,
        prescription=_illustrated(advice, findings),
        remedies_note=advice.note,
        challengers=advice.challengers,
        decision=decision.sentence,
        model=model,
        data=_data_summary(assessment),
        findings=findings,
        disabled=[name for name in installed() if name not in rules],
        heads=heads_of(findings),
        config=resolved,
        changed_defaults=differences(resolved, defaults),
        overview=overview_of(assessment),
        assets=assets_of(config.report),
        provenance=Provenance(
            now().isoformat(timespec="seconds"), command, _digest(resolved), _versions()
        ),
    )


def _explained(finding: Finding, assessment: Assessment) -> Finding:
    kind = installed()[finding.rule]
    ids = assessment.fit.dataset.store.ids(finding.rows) if finding.rows else {}
    named = ", ".join(f"row {row} is {ids[row]}" for row in finding.rows[:6] if row in ids)
    return replace(
        finding,
        **explanation(finding.rule, kind),  # type: ignore[arg-type]
        message=finding.message
        + (f" By {assessment.context.config.data.id}, {named}." if named else ""),
        sampled=kind.uses_sample and assessment.context.sampled,
        row_ids={str(row): name for row, name in ids.items()},
        clues=None,
    )


def _illustrated(advice: Advice, findings: list[Finding]) -> Prescription | None:
    cause = next((finding for finding in findings if finding.rule == advice.cause), None)
    if not (advice.prescription and advice.cured and advice.cured.assessment and cause):
        return advice.prescription
    return replace(advice.prescription, charts=charts_after(cause, advice.cured.assessment))


def _model_summary(assessment: Assessment) -> ModelSummary:
    model, inference = assessment.context.model, assessment.context.inference
    variables, metrics = model.design.variables, dict(inference.metrics)
    if not model.family.linear and not assessment.context.frozen:
        metrics["null_deviance"] = null_deviance(model, assessment.fit.rows)
    notes = list(model.notes)
    if variables.weights:
        notes.append(f"The weights, {variables.weights.text}, are precisions.")
    if variables.frequencies:
        notes.append(f"The weights, {variables.frequencies.text}, are frequencies.")
    if variables.offset:
        notes.append(f"{variables.offset.text} is an offset, with a coefficient of one.")
    if model.smear:
        notes.append("Predictions on the response's own scale use Duan's smearing estimate.")
    return ModelSummary(
        formula=str(variables.formula),
        response=variables.formula.response.text,
        method=model.method,
        family=model.family.name,
        link=model.family.link.name,
        purpose=assessment.context.purpose,
        covariance=inference.described,
        metrics=metrics,
        coefficients=inference.coefficients,
        notes=notes,
        outcome=model.scale.original.text,
        trained=training_sentence(assessment.context),
    )


def _data_summary(assessment: Assessment) -> DataSummary:
    store, survey = assessment.fit.dataset.store, assessment.fit.survey
    period = None
    if store.clock and survey.times:
        period = store.clock.label(survey.times.low), store.clock.label(survey.times.high)
    return DataSummary(
        source=store.name,
        sha256=store.sha256(),
        rows_read=store.n_rows,
        rows_used=survey.n,
        rows_sampled=len(survey.sample),
        left_out=survey.left_out,
        period=period,
        notes=[*store.notes, *_idle_conditions(assessment)],
        **windows(assessment.context),
    )


def _idle_conditions(assessment: Assessment) -> Iterator[str]:
    """A misspelt level is no error, since a period may lack a level, but it should be seen."""
    data, left_out = assessment.context.config.data, assessment.fit.survey.left_out
    if data.filter and not any(each.kind == "filter" for each in left_out):
        yield "data.filter leaves out no row; check its spelling if it should."
    reasons = {each.reason for each in left_out}
    if any(each.where and each.reason not in reasons for each in data.exclude):
        yield "A condition in data.exclude leaves out no row; check its spelling if it should."


def _resolved(config: Config, rules: dict[str, Rule]) -> Json:
    options = dict.fromkeys(installed(), False) | {
        name: {option: plain(getattr(rule, option)) for option, _, _ in options_of(type(rule))}
        for name, rule in rules.items()
    }
    return config.model_dump(mode="json", by_alias=True, exclude={"rules"}) | {"rules": options}


def _digest(config: Json) -> str:
    """Of the keys that decide the findings, so that rewording a report does not change it."""
    deciding = {key: value for key, value in config.items() if key not in ("report", "engine")}
    deciding["data"] = config["data"] | {"as_of": None}  # one config serves every period
    return hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES} | {"python": platform.python_version()}
