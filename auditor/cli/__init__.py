"""Arguments in, exit status out."""

import argparse
import gc
import os
import sys
import traceback
from collections.abc import Sequence

from auditor.cli import (
    audit,
    compare,
    fix,
    freeze,
    history,
    init,
    predict,
    render,
    rules,
    schema,
    terminal,
    validate,
)
from auditor.errors import AuditError

NO_DECISION = 2

COMMANDS = (init, audit, fix, freeze, predict, validate, compare, history, render, rules, schema)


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


def launch() -> int:
    """The console script: `main`, with settings that only a process of our own may choose."""
    # Blocks use the cores, so BLAS need not start threads; Arrow's own pool holds memory too long.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports make most objects, and searching them for garbage, now or at exit, finds none.
    gc.set_threshold(700_000, 2, 2)
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        return options.command(options)
    except AuditError as error:
        terminal.complain(str(error))
    except KeyboardInterrupt:
        terminal.complain("interrupted; no decision.")
    except MemoryError:
        terminal.complain("out of memory; no decision.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception:
        # Python's own exit status here is 1, which would read as a failed gate.
        terminal.complain(traceback.format_exc(), "")
        terminal.complain("this is a bug in auditor; no decision.")
    return NO_DECISION
