"""Arguments in, exit status out."""

import argparse
import os
import sys
import traceback
from collections.abc import Sequence

from auditor.cli import audit, fix, rules
from auditor.errors import AuditError

NO_DECISION = 2

COMMANDS = (audit, fix, rules)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="auditor",
        description="Audit a regression model: whether to trust it, and how to fix it.",
        epilog="Exit status: 0 the gate passed, 1 it failed, 2 no decision.",
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        module.register(commands.add_parser)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        return options.command(options)
    except AuditError as error:
        print(f"auditor: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("auditor: interrupted; no decision.", file=sys.stderr)
    except MemoryError:
        print("auditor: out of memory; no decision.", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception:
        # Python's own exit status here is 1, which would read as a failed gate.
        traceback.print_exc()
        print("auditor: this is a bug in auditor; no decision.", file=sys.stderr)
    return NO_DECISION
