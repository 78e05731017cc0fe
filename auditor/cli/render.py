"""`auditor render`."""

import argparse
from pathlib import Path

from auditor.cli.audit import AddCommand
from auditor.errors import ReportError


def register(add: AddCommand) -> None:
    render = add("render", help="make the reports again from a stored audit.json")
    render.add_argument("audit")
    render.add_argument("--config", metavar="FILE", help="apply this config's report keys")
    render.add_argument("--out", metavar="DIR", help="the folder for the reports")
    render.add_argument("--format", help="some of json,html,pdf,junit,markdown")
    render.set_defaults(command=_render)


def _render(options: argparse.Namespace) -> int:
    from auditor.audit import Audit
    from auditor.cli import terminal
    from auditor.config.report import Report
    from auditor.config.settings import Settings
    from auditor.report import FORMATS, check_formats
    from auditor.report.revise import revised

    stored = audit = Audit.read(source := Path(options.audit))
    given = Settings.load(options.config)
    if options.config:
        audit = Audit(revised(stored.record, given))
    keys = given.tree.get("report") or {}
    out = Path(options.out or keys.get("out") or source.parent)
    formats = options.format.split(",") if options.format else keys.get("formats")
    formats = check_formats(formats or Report().formats)
    loses_rows = stored.record.config["report"]["rows"] > audit.record.config["report"]["rows"]
    if (
        loses_rows
        and "json" in formats
        and (out / FORMATS["json"].file).resolve() == source.resolve()
    ):
        raise ReportError(
            f"report.rows is false, so this would replace {source} with a copy that lacks its "
            "rows. Give another folder with --out."
        )
    terminal.show_files(audit.write(out, formats))
    return 0
