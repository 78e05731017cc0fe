"""Config and data in, findings out. Remedies and the search for a cause call it again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from auditor.adapters import given
from auditor.config import Config
from auditor.data import Frame, Store
from auditor.engine.summaries import merge
from auditor.errors import AuditError, ConfigError, DataError
from auditor.model.dataset import Dataset
from auditor.model.design import Design
from auditor.model.estimators import fit
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Block, Model, Need
from auditor.model.inference import Inference, Plan, Sums
from auditor.model.periods import WHOLE_TIME
from auditor.model.survey import Survey, survey
from auditor.model.variables import Variables
from auditor.results import Finding, Status
from auditor.rules import Context, Rule

# A rule for another kind of model is left out, unless the config requires or tunes it.
IN_USE = {Need.DEPLOYED, Need.PERIOD, Need.LOGGED}
OTHER_KINDS = {Need.GLM, Need.PROBABILITIES, Need.COUNTS, Need.GIVEN} | IN_USE


@dataclass(frozen=True)
class Fit:
    dataset: Dataset
    survey: Survey
    rows: Rows
    model: Model


@dataclass(frozen=True)
class Assessment:
    fit: Fit
    context: Context
    rules: dict[str, Rule]  # those that ran, with their plans
    findings: dict[str, Finding]


def fitted(config: Config, variables: Variables, store: Store) -> Fit:
    dataset = Dataset.of(store, variables, config).sized_for(len(store.kinds))
    found = survey(dataset)
    if not any(each.kind in ("missing", "lag") for each in found.left_out):
        dataset = dataset.selecting(complete=frozenset(dataset.selection.required))
    design = Design.learn(dataset, found, config)
    dataset = dataset.sized_for(design.width + 2)
    rows = Rows(design, found.n, found.sample, dataset.scan)
    model = (
        given.model(rows, config, store.clock) if config.model.given else fit(rows, config.model)
    )
    return Fit(dataset, found, replace(rows, design=model.design), model)


def assess(
    config: Config,
    variables: Variables,
    store: Store,
    rules: Mapping[str, Rule],
    holdout: Store | None = None,
) -> Assessment:
    made = fitted(config, variables, store)
    model = made.model
    sample = _judged(model.score(made.survey.sample))
    context = Context(
        config, model, sample, made.survey, store.clock, _held_out(config, made, holdout)
    )
    return Assessment(made, context, *findings_of(rules, context, made.dataset, Inference, {}))


def findings_of(
    rules: Mapping[str, Rule],
    context: Context,
    dataset: Dataset,
    inference: Callable[[Model, Plan, Sums], Inference] | None,
    withheld: Mapping[str, str],
) -> tuple[dict[str, Rule], dict[str, Finding]]:
    """The rules that ran, and every finding, from one pass over the rows.

    Without `inference` no outcome is read. Rules in `withheld` are skipped for the reason there.
    """
    config, model = context.config, context.model
    findings: dict[str, Finding] = {}
    ready: dict[str, Rule] = {}
    for name, rule in rules.items():
        absent = [need for need in rule.needs if context.lacks(need)]
        reason = context.lacks(absent[0]) if absent else withheld.get(name)
        if not reason:
            prepared = _guarded(rule.prepared, context)
            (findings if isinstance(prepared, _Crash) else ready)[name] = prepared
        elif OTHER_KINDS.isdisjoint(absent) or _asks_for(name, config, absent):
            findings[name] = Finding(Status.SKIP, reason)
    plan = Plan.of(config, model, context.clock) if inference else None
    scanned: Any = None
    if plan or ready:
        scanned = dataset.scan(partial(_summarize, model, plan, ready), "Checking")
    sums, summaries = scanned or (None, None)
    if inference and plan and sums:
        context.inference = inference(model, plan, sums)
    for name, rule in ready.items():
        summary = summaries[name].value if summaries else None
        findings[name] = (
            summary if isinstance(summary, _Crash) else _guarded(_judge, rule, summary, context)
        )
    return ready, {name: replace(findings[name], rule=name) for name in rules if name in findings}


def _asks_for(name: str, config: Config, absent: list[Need]) -> bool:
    """A shared policy may set the production rules' limits without cluttering other audits."""
    return name in config.gate.require or (name in config.rules and IN_USE.isdisjoint(absent))


class _Crash(Finding):
    """Stands in for whatever a rule was making when it broke."""


@dataclass(frozen=True)
class _Summary:
    value: Any

    def merge(self, other: "_Summary") -> "_Summary":
        crashes = [each for each in (self, other) if isinstance(each.value, _Crash)]
        return crashes[0] if crashes else _Summary(_guarded(merge, self.value, other.value))


def _guarded(step: Callable[..., Any], *arguments: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return step(*arguments)
    except AuditError:
        raise
    except (Exception, SystemExit) as error:
        return _Crash(Status.ERROR, f"The rule broke: {type(error).__name__}: {error}", clues=error)


def _judge(rule: Rule, summary: Any, context: Context) -> Finding:
    finding = rule.judge(summary, context)
    if not isinstance(finding, Finding):
        raise TypeError(f"judge() returned {type(finding).__name__}, not a Finding")
    rows = [int(row) for row in finding.rows]
    return replace(finding, status=Status(finding.status), message=str(finding.message), rows=rows)


def _summarize(model: Model, plan: Plan | None, rules: Mapping[str, Rule], frame: Frame) -> Any:
    with np.errstate(all="ignore"):
        block = model.score(frame)
        sums, block = plan and plan.summarize(block), _judged(block)
    if not len(block):
        return sums, None
    return sums, {name: _Summary(_guarded(rule.summarize, block)) for name, rule in rules.items()}


def _judged(block: Block) -> Block:
    """Rules see only the rows that a robust fit takes seriously."""
    limit = block.model.rejects_beyond
    return block if limit is None else block[np.abs(block.errors) <= limit]


def _held_out(config: Config, made: Fit, store: Store | None) -> Block | None:
    if store is None and made.dataset.selection.split is None:
        return None
    dataset = made.dataset.selecting(held_out=True)
    if store is not None:
        # Exclusions name rows of the main file.
        variables = replace(made.dataset.selection.variables, exclusions=())
        data = config.data.model_copy(update={"exclude": [], "holdout": None} | WHOLE_TIME)
        dataset = Dataset.of(store, variables, config.model_copy(update={"data": data}))
    try:
        found = survey(dataset.selecting(known_levels=made.model.design.levels))
    except DataError as error:
        raise ConfigError(f"data.holdout: {error}", "data.holdout") from error
    return made.model.score(found.sample)
