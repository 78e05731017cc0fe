"""run() and check(): the one place where the steps meet."""

import os
import shlex
from datetime import date
from functools import partial
from typing import Any

from auditor.audit import Audit
from auditor.config.settings import ConfigLike, Settings
from auditor.engine.cluster import running_on
from auditor.errors import ConfigError
from auditor.gate.conclusion import concluded
from auditor.gate.policy import impose
from auditor.production.commands import assessed, freezable, load_any
from auditor.record import record_of
from auditor.remedies.advice import advise
from auditor.remedies.lab import Lab
from auditor.rules.registry import configured


def run(
    config: ConfigLike | Settings,
    data: Any = None,
    *,
    policy: ConfigLike | None = None,
    baseline: Audit | str | os.PathLike[str] | None = None,
    only_worse: bool = False,
    as_of: str | date | float | None = None,
    command: str | None = None,
    freezing: bool = True,
) -> Audit:
    """Audit as the config says. `data`, a DataFrame or a path, replaces the config's own.

    The config cannot loosen `policy`. `baseline` is an earlier audit to compare with; with
    `only_worse`, findings that it had too do not block. `as_of` is the last day of the period.
    Without `freezing`, the result cannot be frozen, which saves time on a wide model.
    """
    if only_worse and baseline is None:
        raise ConfigError("Blocking only on what is worse needs a baseline: an earlier audit.json.")
    earlier = baseline if baseline is None or isinstance(baseline, Audit) else Audit.read(baseline)
    settings = Settings.load(config)
    if isinstance(data, str | os.PathLike):
        settings, data = settings.changed({"data": {"path": data, "sql": None}}), None
    if command is None:
        in_full = data is None and settings.path
        command = (
            f"auditor run {shlex.quote(str(settings.path))}"
            if in_full
            else "auditor.run(config, data=frame)"
        )
    settings, imposed = impose(settings, policy)
    if as_of is not None:
        settings = settings.changed({"data": {"as_of": str(as_of)}})
    checked = settings.config()
    with settings.locating(), running_on(checked.engine):
        rules = configured(checked)
        checked, loaded = load_any(checked, data)
        assessment = assessed(checked, loaded, rules)
        advice = advise(Lab(assessment, loaded, rules))
        record = record_of(assessment, rules, advice, command)
        record = concluded(record, imposed, earlier.record if earlier else None, only_worse)
        return Audit(record, freezable(assessment)) if freezing else Audit(record)


def check(
    subject: Any,
    formula: str | None = None,
    *,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    config: ConfigLike | None = None,
    policy: ConfigLike | None = None,
) -> Audit:
    """Audit a formula on a DataFrame or a file, a statsmodels result, or a scikit-learn estimator.

    An estimator needs the `X`, `y` and any `sample_weight` that it was fitted with.
    """
    from auditor.adapters.fitted import audited, is_fitted_object

    settings, arrays = Settings.load(config), {"X": X, "y": y, "sample_weight": sample_weight}
    if is_fitted_object(subject):
        if formula is not None:
            raise ConfigError("A fitted model takes no formula. Give its data as X= and y=.")
        command = f"auditor.check({type(subject).__name__})"
        return audited(subject, arrays, settings, partial(run, policy=policy, command=command))
    if any(values is not None for values in arrays.values()):
        raise ConfigError("X=, y= and sample_weight= go with a fitted scikit-learn estimator.")
    if formula is not None:
        settings = settings.changed({"model": {"formula": formula}})
    return run(settings, subject, policy=policy)
