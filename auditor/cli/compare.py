"""`auditor compare`."""

import argparse

from auditor.cli.audit import AddCommand


def register(add: AddCommand) -> None:
    compare = add("compare", help="say what got better or worse between two audits")
    compare.add_argument("old", help="the audit.json of the deployed model")
    compare.add_argument("new", help="the audit.json of the candidate")
    compare.add_argument("--json", action="store_true", help="print the comparison as JSON")
    compare.add_argument(
        "--only-worse", action="store_true", help="exit with 1 if something new or worse blocks"
    )
    compare.set_defaults(command=_compare)


def _compare(options: argparse.Namespace) -> int:
    from auditor.audit import Audit
    from auditor.cli import terminal
    from auditor.compare import compare
    from auditor.gate.conclusion import concluded
    from auditor.results import plain

    old, new = Audit.read(options.old).record, Audit.read(options.new).record
    comparison = compare(old, new, options.old)
    if options.only_worse:
        new = concluded(new, new.policy, old, only_worse=True)
    if options.json:
        terminal.show_json(plain(comparison))
    else:
        terminal.show_comparison(comparison, everything=True)
        if comparison.comparable and (options.only_worse or not new.decided):
            terminal.say(new.decision)
    if not comparison.comparable or not new.decided:
        return 2
    return Audit(new).exit_status if options.only_worse else 0
