"""`auditor fix`."""

import argparse
from pathlib import Path

from auditor.cli.audit import AddCommand
from auditor.errors import ReportError


def register(add: AddCommand) -> None:
    fix = add("fix", help="write the config with the prescribed change applied")
    fix.add_argument("config")
    fix.add_argument("--out", required=True, metavar="NEW", help="the new config; must not exist")
    fix.set_defaults(command=_fix)


def _fix(options: argparse.Namespace) -> int:
    import difflib

    from auditor.cli import terminal
    from auditor.config.rewrite import rewritten
    from auditor.config.settings import Settings
    from auditor.files import write_whole
    from auditor.pipeline import run

    source, target = Path(options.config), Path(options.out)
    if target.exists():
        raise ReportError(f"{target} exists, and fix never overwrites. Give --out a new name.")
    trying = {"remedies": {"refit": True, "challengers": False}, "report": {"rows": True}}
    with terminal.progress_bars():
        audit = run(Settings.load(source).changed(trying))
    prescription = audit.record.prescription
    if prescription is None:
        terminal.say(audit.record.decision)
        terminal.say("There is nothing to fix." if audit.passed else audit.record.remedies_note)
        return audit.exit_status
    before, after = rewritten(source, prescription.change, target.parent)
    write_whole(target, after)
    terminal.say(prescription.message)
    for line in difflib.unified_diff(
        before.splitlines(), after.splitlines(), str(source), str(target), lineterm=""
    ):
        terminal.say(line)
    return 0
