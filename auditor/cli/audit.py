"""`auditor check` and `auditor run`."""

import argparse
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auditor.errors import AuditError

if TYPE_CHECKING:
    from auditor.cli.job import Job

AddCommand = Callable[..., argparse.ArgumentParser]

# Options that decide the findings, and so belong in the command that a report quotes.
DECIDING = ("data", "as_of", "policy", "baseline")


def register(add: AddCommand) -> None:
    check = add("check", help="audit a formula with the defaults, without a config")
    check.add_argument("file", metavar="data", help="the data file")
    check.add_argument("formula", help="such as 'y ~ x1 + log(x2)'")
    check.set_defaults(command=_check, data=None, as_of=None)
    run = add("run", help="audit as a YAML config says; several configs make a portfolio")
    run.add_argument("configs", nargs="+", metavar="config")
    run.add_argument("--data", metavar="FILE", help="use this file in place of the config's data")
    run.add_argument("--as-of", metavar="DATE", help="the last day of the period to audit")
    run.set_defaults(command=_run)
    for command in (check, run):
        add_config_options(command)
        option = command.add_argument
        option("--out", metavar="DIR", help="the folder for the reports")
        option("--format", help="some of json,html,pdf,junit,markdown; by default the first three")
        option("--baseline", metavar="FILE", help="an earlier audit.json, or portfolio folder")
        option(
            "--only-worse", action="store_true", help="block only on what is new or worse than it"
        )
        option("--log", metavar="FILE", type=Path, help="append the results as JSON Lines")
        option("--metrics", metavar="FILE", type=Path, help="write a Prometheus text file")


def add_set_option(command: argparse.ArgumentParser, purpose: str = "change a config key") -> None:
    command.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=purpose)


def add_config_options(command: argparse.ArgumentParser) -> None:
    add_set_option(command)
    command.add_argument("--policy", metavar="NAME|FILE", help="a policy that no config can loosen")


def _check(options: argparse.Namespace) -> int:
    given = {"data": {"path": options.file}, "model": {"formula": options.formula}}
    return _execute(options, [_job(options, given, "check", options.file, options.formula)])


def _run(options: argparse.Namespace) -> int:
    configs = dict.fromkeys(options.configs)
    return _execute(options, [_job(options, config, "run", config) for config in configs])


def _job(options: argparse.Namespace, config: str | dict[str, Any], *words: str) -> "Job":
    from auditor.cli.job import Job

    flags = [(name, getattr(options, name)) for name in DECIDING]
    flags += [("set", assignment) for assignment in options.set]
    given = [
        word for name, value in flags if value for word in (f"--{name.replace('_', '-')}", value)
    ]
    job = Job(options, words[1], [*words, *given, *["--only-worse"] * options.only_worse])
    job.plan(config)
    return job


def _execute(options: argparse.Namespace, jobs: "list[Job]") -> int:
    from auditor.cli import portfolio, signals, stale, terminal, workers

    root = portfolio.arrange(jobs, options.out) if len(jobs) > 1 else None
    for job in jobs:
        job.clear()
    try:
        with _interruptible(), closing(workers.finished(jobs)) as finished:
            if root:
                stale.set_aside(root, stale.INDEX_MARKS | stale.MARKS)
            for job in finished:
                _report(job, alone=root is None)
            if root:
                totals = Counter(job.exit_status for job in jobs)
                terminal.say(f"{totals[0]} passed, {totals[1]} failed, {totals[2]} undecided.")
                terminal.show_files(portfolio.write_index(root, jobs))
    except (KeyboardInterrupt, AuditError) as error:
        for job in (job for job in jobs if not job.reported):
            job.problem = str(error) or "interrupted."
            job.tell_ci()
            if options.log:
                signals.log(options.log, job)
        raise
    finally:
        if options.metrics:
            signals.write_metrics(options.metrics, jobs)
    return max(job.exit_status for job in jobs)


def _report(job: "Job", alone: bool) -> None:
    from auditor.cli import signals, terminal

    if job.options.log:
        try:
            signals.log(job.options.log, job)
        except AuditError as error:
            job.problem = job.problem or str(error)
    job.tell_ci()
    job.reported = True
    if not alone:
        terminal.show_member(job.title, job.exit_status, job.decision)
    elif job.problem:
        terminal.complain(job.problem)
    else:
        terminal.show_files(job.written)


@contextmanager
def _interruptible() -> Iterator[None]:
    """A scheduler stops a job with SIGTERM, which should end as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
