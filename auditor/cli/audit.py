"""`auditor check`, `run` and `render`."""

import argparse
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auditor.config.settings import Settings

AddCommand = Callable[..., argparse.ArgumentParser]


def register(add: AddCommand) -> None:
    check = add("check", help="audit a formula with the defaults, without a config")
    check.add_argument("data", help="the data file")
    check.add_argument("formula", help="such as 'y ~ x1 + log(x2)'")
    check.set_defaults(command=_check)
    run = add("run", help="audit as a YAML config says")
    run.add_argument("config")
    run.add_argument("--data", metavar="FILE", help="use this file in place of the config's data")
    run.set_defaults(command=_run)
    render = add("render", help="make the reports again from a stored audit.json")
    render.add_argument("audit")
    render.set_defaults(command=_render)
    for command in (check, run):
        command.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="change a config key"
        )
    for command in (check, run, render):
        command.add_argument("--out", metavar="DIR", help="the folder for the reports")
        command.add_argument("--format", help="a list such as json,html,pdf (the default)")


def _check(options: argparse.Namespace) -> int:
    from auditor.config.settings import Settings

    given = {"data": {"path": options.data}, "model": {"formula": options.formula}}
    return _audit(Settings.load(given), options, ["check", options.data, options.formula])


def _run(options: argparse.Namespace) -> int:
    from auditor.config.settings import Settings

    settings, words = Settings.load(options.config), ["run", options.config]
    if options.data:
        settings = settings.changed({"data": {"path": options.data, "sql": None}})
        words += ["--data", options.data]
    return _audit(settings, options, words)


def _audit(settings: "Settings", options: argparse.Namespace, words: list[str]) -> int:
    from auditor.cli import terminal
    from auditor.pipeline import run
    from auditor.report import check_formats

    for assignment in options.set:
        settings = settings.assigned(assignment)
        words += ["--set", assignment]
    formats = options.format and check_formats(options.format.split(","))
    with terminal.progress_bars():
        audit = run(settings, command=shlex.join(["auditor", *words]))
    terminal.show(audit.record)
    terminal.show_files(audit.write(options.out, formats))
    return audit.exit_status


def _render(options: argparse.Namespace) -> int:
    from pathlib import Path

    from auditor.audit import Audit
    from auditor.cli import terminal

    audit, formats = Audit.read(options.audit), options.format and options.format.split(",")
    terminal.show_files(audit.write(options.out or Path(options.audit).parent, formats))
    return 0
