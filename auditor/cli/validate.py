"""`auditor validate`."""

import argparse
from collections.abc import Iterator

from auditor.cli.audit import AddCommand, add_config_options
from auditor.errors import AuditError, ConfigError


def register(add: AddCommand) -> None:
    validate = add("validate", help="check configs and their columns, without fitting")
    validate.add_argument("configs", nargs="+", metavar="config")
    validate.add_argument("--data", metavar="FILE", help="use this file in place of their data")
    validate.add_argument("--as-of", metavar="DATE", help="the last day of the period to read")
    add_config_options(validate)
    validate.set_defaults(command=_validate)


def _validate(options: argparse.Namespace) -> int:
    from auditor.cli import terminal

    status = 0
    for config in options.configs:
        try:
            remarks = list(_remarks(config, options))
        except AuditError as error:
            terminal.complain(str(error) if config in str(error) else f"{config}: {error}")
            status = 2
            continue
        terminal.say(config, "Valid  ")
        for remark in remarks:
            terminal.say(remark, "Note   ")
    return status


def _remarks(path: str, options: argparse.Namespace) -> Iterator[str]:
    from importlib.metadata import entry_points

    from auditor.config.settings import Settings
    from auditor.engine.cluster import running_on
    from auditor.gate.policy import impose
    from auditor.gate.waivers import lapse
    from auditor.model.dataset import Dataset
    from auditor.production.commands import load_any
    from auditor.rules.registry import configured

    settings = Settings.load(path)
    if options.data:
        settings = settings.changed({"data": {"path": options.data, "sql": None}})
    for assignment in options.set:
        settings = settings.assigned(assignment)
    settings, imposed = impose(settings, options.policy)
    if options.as_of:
        settings = settings.changed({"data": {"as_of": options.as_of}})
    config = settings.config()
    with settings.locating(), running_on(config.engine):
        rules = configured(config)
        if off := [name for name in config.gate.require if name not in rules]:
            raise ConfigError(f"gate.require names {off[0]}, which is turned off.", "gate.require")
        for rule in rules.values():
            if problem := getattr(rule, "unloadable", None):
                raise ConfigError(problem)
        for point in entry_points(group="auditor.remedies"):
            try:
                point.load()
            except (Exception, SystemExit) as error:
                raise ConfigError(
                    f"The plug-in {point.value} cannot be loaded: {error!r}"
                ) from error
        config, loaded = load_any(config)
        Dataset.of(loaded.store, loaded.variables, config)
    yield from imposed.notes if imposed else ()
    for waiver in config.gate.waivers:
        if lapsed := lapse(waiver, config.gate):
            yield f"The waiver of {waiver.rule} {lapsed[1]}."
