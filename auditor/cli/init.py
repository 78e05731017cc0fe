"""`auditor init`."""

import argparse
import os
import shlex
from pathlib import Path

from auditor.cli.audit import AddCommand, add_set_option
from auditor.errors import ReportError


def register(add: AddCommand) -> None:
    init = add("init", help="write a short, commented config for a data file")
    init.add_argument("data", help="the data file")
    init.add_argument("--target", required=True, metavar="Y", help="the column to explain")
    init.add_argument("--out", default="audit.yaml", metavar="FILE", help="must not exist")
    add_set_option(init, "add a config key, such as data.read.sheet=Sales")
    init.set_defaults(command=_init)


def _init(options: argparse.Namespace) -> int:
    from auditor.cli import terminal
    from auditor.config.settings import Settings
    from auditor.starter.draft import Draft

    path = Path(options.out)
    refusal = f"{path} exists, and init never overwrites. Give --out a new name."
    if os.path.lexists(path):
        raise ReportError(refusal)
    settings = Settings.load({"data": {"path": options.data}})
    for assignment in options.set:
        settings = settings.assigned(assignment)
    draft = Draft.of(settings, options.target)
    text = draft.text(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ReportError(f"Cannot write {path}: {error.strerror}.") from error
    terminal.say(f"Wrote {path}, with the formula {draft.formula}")
    for name, reason in draft.left_out.items():
        terminal.say(f"Left out {name}: {reason}")
    terminal.say(f"Next: auditor run {shlex.quote(str(path))}")
    return 0
