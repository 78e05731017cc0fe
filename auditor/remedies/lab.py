"""Trials: the audit again, with a changed config, on the bounded sample."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.assess import Assessment, assess, fitted
from auditor.config import Config
from auditor.config.model import UNGIVEN
from auditor.config.settings import Settings, merged
from auditor.data import Frame, Store
from auditor.errors import AuditError
from auditor.lazy import lazy
from auditor.model.variables import Variables
from auditor.remedies.base import Proposal
from auditor.remedies.registry import proposals
from auditor.results import Finding, Json, Remedy, Status, plain
from auditor.rules import Context, Rule
from auditor.sources import Loaded

MAX_TRIALS = 36


@dataclass(eq=False)
class Outcome:
    """The audit after a chain of proposals, each with the context that it was made in."""

    chain: tuple[tuple[Proposal, Context], ...]
    change: Json
    assessment: Assessment | None = None
    findings: dict[str, Finding] = field(default_factory=dict)
    problem: str | None = None
    offers: dict[str, tuple[list[Proposal], list[Remedy]]] = field(default_factory=dict)
    misses: tuple[Ints, Floats] | None = None

    @property
    def context(self) -> Context:
        assert self.assessment is not None
        return self.assessment.context

    def proposals(self, rule: str) -> list[Proposal]:
        if rule not in self.offers:
            self.offers[rule] = proposals(self.findings[rule], self.context)
        return self.offers[rule][0]

    def status(self, rule: str) -> Status:
        return self.findings[rule].status if rule in self.findings else Status.SKIP


@dataclass(eq=False)
class Lab:
    audited: Assessment
    loaded: Loaded
    rules: Mapping[str, Rule]
    tried: dict[str, Outcome] = field(default_factory=dict)

    @lazy
    def start(self) -> Outcome:
        return Outcome((), {}, self.audited, self.audited.findings)

    @property
    def sampled(self) -> bool:
        return self.audited.context.sampled

    def after(self, outcome: Outcome, proposal: Proposal) -> Outcome | None:
        """None once the trials are used up. A trial that fails is recorded, and changes nothing."""
        change = merged(outcome.change, plain(proposal.change))
        key = json.dumps(change, sort_keys=True)
        if key not in self.tried and len(self.tried) < MAX_TRIALS:
            trial = self.tried[key] = Outcome((*outcome.chain, (proposal, outcome.context)), change)
            try:
                trial.assessment = self._assess(change)
                trial.findings = trial.assessment.findings | self._out_of_reach
            except Exception as error:
                trial.problem = str(error) if isinstance(error, AuditError) else repr(error)
        return self.tried.get(key)

    def known(self, change: Json) -> Outcome | None:
        return self.tried.get(json.dumps(plain(change), sort_keys=True))

    def fit_only(self, change: Json) -> Outcome:
        """A model to compare with, which no rule judges."""
        try:
            return Outcome((), change, assess(*self.configured(change), self._store, {}))
        except AuditError as error:
            return Outcome((), change, problem=str(error))

    def left_out_share(self, outcome: Outcome) -> float:
        """Of the rows read, counting those that the audited model already left out."""
        audited = self.audited.fit.survey
        apart = sum(
            each.count for each in audited.left_out if each.kind in ("holdout", "period", "lag")
        )
        lost: float = sum(each.count for each in audited.left_out) - apart
        if outcome is not self.start:
            lags = sum(each.count for each in outcome.context.survey.left_out if each.kind == "lag")
            lost += max(len(audited.sample) - outcome.context.survey.n - lags, 0) / audited.share
        return lost / (audited.n + sum(each.count for each in audited.left_out) - apart)

    def configured(self, change: Json) -> tuple[Config, Variables]:
        given = self.audited.context.config.model_dump(by_alias=True, exclude_unset=True)
        # The sample holds only rows that were fitted.
        rows = {"holdout": None} if self.sampled else {}
        config = Settings(merged(given, {"data": rows, "model": UNGIVEN})).changed(change).config()
        return config, Variables.of(config, self.loaded.names)

    def _assess(self, change: Json) -> Assessment:
        holdout = None if self.sampled else self.loaded.holdout
        return assess(*self.configured(change), self._store, self.rules, holdout)

    @lazy
    def _store(self) -> Store:
        """All the data when it is small; otherwise the sample, with the worst rows beside it."""
        dataset, frame = self.audited.fit.dataset, self.audited.fit.survey.sample
        if not self.sampled:
            # Rows that a filter left out are not worth reading again, unless lags need them.
            if dataset.store.n_rows <= 5 * len(frame):
                return dataset.store.fetched()
            return dataset.store if dataset.selection.split else dataset.store_of(frame)
        blame = self.audited.findings.get("influence")
        if blame and blame.status.flagged and not np.isin(blame.rows, frame.rows).all():
            few = blame.clues.n * self.audited.fit.survey.share < 10
            wanted = np.setdiff1d(blame.rows if few else [], frame.rows)
            frame = Frame.concat([frame, dataset.gather(lambda f: f[np.isin(f.rows, wanted)])])
            frame = frame[
                np.argsort(frame.rows if frame.ticks is None else frame.ticks, kind="stable")
            ]
        return dataset.store_of(frame)

    @lazy
    def _out_of_reach(self) -> dict[str, Finding]:
        """Faults that the sample does not show, so that no trial may claim to cure them."""
        if not self._store.is_sample:
            return {}
        flagged = {name: f for name, f in self.audited.findings.items() if f.status.flagged}
        shown = assess(
            *self.configured({}), self._store, {name: self.rules[name] for name in flagged}
        )
        return {name: f for name, f in flagged.items() if not shown.findings[name].status.flagged}

    def error(self, outcome: Outcome) -> tuple[float, float] | tuple[None, None]:
        """The cross-validated RMSE, and its change from the audited model's on the same rows."""
        scales = [each.context.model.scale.original for each in (outcome, self.start)]
        # A change's error is the level's error.
        if len({(scale.args[0] if scale.op == "diff" else scale).text for scale in scales}) > 1:
            return None, None
        try:
            (rows, misses), (old_rows, old) = self._misses(outcome), self._misses(self.start)
        except (AuditError, np.linalg.LinAlgError):
            return None, None
        new, old = misses[np.isin(rows, old_rows)], old[np.isin(old_rows, rows)]
        with np.errstate(all="ignore"):
            rmse, before = (float(np.sqrt(np.mean(each**2))) for each in (new, old))
        return (rmse, rmse / before - 1) if np.isfinite(rmse) and before > 0 else (None, None)

    def _misses(self, outcome: Outcome) -> tuple[Ints, Floats]:
        if outcome.misses is None:
            context = outcome.context
            if any(proposal.tune for proposal, _ in outcome.chain):
                outcome.misses = self._retuned_misses(outcome)
            else:
                outcome.misses = (
                    context.sample.rows,
                    context.sample.observed - context.cross_predicted,
                )
        return outcome.misses

    def _retuned_misses(self, outcome: Outcome) -> tuple[Ints, Floats]:
        """Each fold makes the tuned choices again, without the rows that will score them."""
        assert outcome.assessment is not None
        folds, frame = outcome.context.folds, outcome.context.sample.frame
        fold, rows, misses = folds.assign(frame), [], []
        for k in np.unique(fold):
            changes = []
            for proposal, context in outcome.chain:
                rest = np.flatnonzero(folds.assign(context.sample.frame) != k)
                with np.errstate(all="ignore"):
                    again = proposal.tune(context.part(rest)) if proposal.tune else proposal
                changes.append(again.change if again else {})
            change = merged(reduce(merged, changes, {}), {"data": {"holdout": None}})
            made = fitted(
                *self.configured(change), outcome.assessment.fit.dataset.store_of(frame[fold != k])
            )
            selection = made.dataset.selecting(known_levels=made.model.design.levels).selection
            held = made.model.score(selection.apply(frame[fold == k])[0])
            rows.append(held.rows)
            misses.append(held.observed - held.predicted)
        return np.concatenate(rows), np.concatenate(misses)
