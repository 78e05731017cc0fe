"""Which way an audit goes, and what it leaves to be frozen."""

from collections.abc import Mapping

from auditor.assess import Assessment, assess
from auditor.config import Config
from auditor.config.settings import Settings
from auditor.engine.cluster import running_on
from auditor.errors import AuditError
from auditor.model.fitted import Need
from auditor.model.frozen.document import Document
from auditor.model.periods import yesterday
from auditor.production.auditing import assess_release
from auditor.production.freeze import document_of
from auditor.production.loading import Release, load_release, trained
from auditor.rules import Rule
from auditor.sources import Loaded, load


def load_any(config: Config, frame: object | None = None) -> tuple[Config, Loaded]:
    """The config, completed from any released model, and its data."""
    if periods := config.data.window or config.data.outcome_delay:
        # Fixed once, so that a run across midnight judges one period and records which.
        as_of = config.data.as_of or (yesterday() if periods[-1].isalpha() else None)
        config = config.model_copy(update={"data": config.data.model_copy(update={"as_of": as_of})})
    if config.model.frozen or config.data.training:
        release = load_release(config, frame)
        return release.config, release
    return config, load(config, frame)


def assessed(config: Config, loaded: Loaded, rules: Mapping[str, Rule]) -> Assessment:
    if isinstance(loaded, Release):
        return assess_release(loaded, rules)
    return assess(config, loaded.variables, loaded.store, rules, loaded.holdout)


def freezable(assessment: Assessment) -> Document | str:
    """The model as its file would hold it, or why it cannot be frozen. It keeps no row alive."""
    context = assessment.context
    if reason := context.lacks(Need.FORMULA):
        return reason
    return context.frozen.document if context.frozen else document_of(assessment)


def frozen_from(settings: Settings) -> Document:
    """Fit the config's model, and run no rule."""
    config = settings.config()
    with settings.locating(), running_on(config.engine):
        if config.model.frozen:
            raise AuditError(f"The model is frozen already, in {config.model.frozen}.")
        if config.data.training:
            frozen = trained(config)
            found = frozen.model.lacks.get(Need.FORMULA) or frozen.document
        else:
            found = freezable(assessed(config, load(config), {}))
    if isinstance(found, str):
        raise AuditError(found)
    return found
