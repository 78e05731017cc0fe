"""run() and check(): the one place where the steps meet."""

import os
import shlex
from typing import Any

from auditor.assess import assess
from auditor.audit import Audit
from auditor.config.settings import ConfigLike, Settings
from auditor.engine.scan import single_threaded_blas
from auditor.record import record_of
from auditor.rules.registry import configured
from auditor.sources import load


def run(config: ConfigLike | Settings, data: Any = None, *, command: str | None = None) -> Audit:
    """Audit as the config says. `data`, a DataFrame or a path, replaces the config's own."""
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
    with settings.locating(), single_threaded_blas():
        checked = settings.config()
        rules = configured(checked)
        loaded = load(checked, data)
        assessment = assess(checked, loaded.variables, loaded.store, rules, loaded.holdout)
        flagged = sorted(
            (f for f in assessment.findings.values() if f.status.flagged),
            key=lambda f: -f.status.severity,
        )
        return Audit(record_of(assessment, rules, flagged[0].rule if flagged else None, command))


def check(data: Any, formula: str | None = None, *, config: ConfigLike | None = None) -> Audit:
    """Audit a formula on a DataFrame or a file, with the defaults or the given config."""
    settings = Settings.load(config)
    return run(settings.changed({"model": {"formula": formula}}) if formula else settings, data)
