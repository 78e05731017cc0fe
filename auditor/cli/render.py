"""`auditor render`."""

import argparse
from pathlib import Path

from auditor.cli.audit import AddCommand


def register(add: AddCommand) -> None:
    render = add("render", help="make the reports again from a stored audit.json")
    render.add_argument("audit")
    render.add_argument("--out", metavar="DIR", help="the folder for the reports")
    render.add_argument("--format", help="some of json,html,pdf,junit,markdown")
    render.set_defaults(command=_render)


def _render(options: argparse.Namespace) -> int:
    from auditor.audit import Audit
    from auditor.cli import terminal

    audit, formats = Audit.read(options.audit), options.format and options.format.split(",")
    terminal.show_files(audit.write(options.out or Path(options.audit).parent, formats))
    return 0
