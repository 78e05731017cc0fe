"""One config's audit as the command runs it. Whatever goes wrong becomes its outcome."""

import argparse
import re
import shlex
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from auditor.audit import Audit
from auditor.cli import NO_DECISION, stale, terminal
from auditor.config.policy import load_policy
from auditor.config.report import Report
from auditor.config.settings import Settings
from auditor.errors import AuditError
from auditor.files import write_whole
from auditor.history import model_key
from auditor.report import FORMATS, check_formats, helper, junit, markdown
from auditor.results import Record

DEFAULTS = Report.model_fields


@dataclass
class Job:
    options: argparse.Namespace
    source: str  # the config file, or the data file of `auditor check`
    words: list[str]  # the command that runs this audit alone
    settings: Settings = field(default_factory=Settings)
    name: str | None = None
    out: Path = Path(DEFAULTS["out"].default)
    formats: list[str] = field(default_factory=lambda: list(DEFAULTS["formats"].default))
    history: Path | None = None
    baseline: Path | None = None
    record: Record | None = None
    problem: str | None = None
    written: list[Path] = field(default_factory=list)
    seconds: float = 0.0
    reported: bool = False

    @property
    def title(self) -> str:
        return self.record.name if self.record else self.name or self.source

    @property
    def exit_status(self) -> int:
        return NO_DECISION if self.problem or not self.record else Audit(self.record).exit_status

    @property
    def decision(self) -> str:
        return self.record.decision if self.record and not self.problem else self.problem or ""

    @property
    def model(self) -> str:
        return model_key(self.name, self.settings, self.history) if self.history else self.title

    def plan(self, config: str | dict[str, Any]) -> None:
        """Learn where the reports go, as far as a broken config allows."""
        options = self.options
        try:
            self._load(config)
        except AuditError as error:
            self.problem = str(error)
        known = self.settings.tree
        with suppress(AuditError):
            known = load_policy(options.policy).under(self.settings).tree
        report = known["report"] if isinstance(known.get("report"), dict) else {}
        self.name = None if known.get("name") is None else str(known["name"])
        self.history = Path(known["history"]) if isinstance(known.get("history"), str) else None
        self.baseline = Path(options.baseline) if options.baseline is not None else None
        self.out = Path(str(options.out or report.get("out") or self._out_in_text() or self.out))
        formats = options.format.split(",") if options.format else report.get("formats")
        try:
            if isinstance(formats, list):
                self.formats = check_formats(map(str, formats))
        except AuditError as error:
            self.problem = self.problem or str(error)

    def _load(self, config: str | dict[str, Any]) -> None:
        self.settings = Settings.load(config)
        if isinstance(config, str) and self.options.data is not None:
            self.settings = self.settings.changed(
                {"data": {"path": self.options.data, "sql": None}}
            )
        for assignment in self.options.set:
            self.settings = self.settings.assigned(assignment)

    def _out_in_text(self) -> Path | None:
        """A config that no longer loads still shows where its last reports went."""
        with suppress(OSError, ValueError):
            if self.problem and not self.settings.tree:
                with Path(self.source).open(errors="replace") as file:
                    found = re.search(r"""[\s{,]out: *["']?([^"'\n,}#]+)""", file.read(100_000))
                return Path(self.source).parent / found[1].strip() if found else None
        return None

    def clear(self) -> None:
        try:
            moved = stale.set_aside(self.out, stale.MARKS, [FORMATS[f].file for f in self.formats])
        except AuditError as error:
            self.problem = " ".join(filter(None, [self.problem, str(error)]))
            return
        for path in moved:
            if self.baseline and path.resolve() == self.baseline.resolve():
                self.baseline = stale.previous(path)

    def run(self, show: bool) -> None:
        started = time.perf_counter()
        try:
            if self.problem is None:
                self._audit(show)
        except AuditError as error:
            self.problem = str(error)
        except MemoryError:
            self.problem = "out of memory."
        except Exception as error:
            terminal.complain(traceback.format_exc(), "")
            self.problem = f"this is a bug in auditor ({type(error).__name__}: {error})."
        self.seconds = time.perf_counter() - started

    def _audit(self, show: bool) -> None:
        helper.start(self.formats)
        from auditor.pipeline import run

        options = self.options
        with terminal.progress_bars():
            audit = run(
                self.settings,
                policy=options.policy,
                baseline=self.baseline,
                only_worse=options.only_worse,
                as_of=options.as_of,
                command=shlex.join(["auditor", *self.words]),
                freezing=False,
            )
        if self.history:
            from auditor.history.trend import remembered

            audit = Audit(remembered(audit.record, self.history, self.model))
        self.record = audit.record
        if show:
            terminal.show(audit.record)
        self.written = audit.write(self.out, self.formats)
        stale.drop_replaced(self.written)

    def tell_ci(self) -> None:
        """A CI server shows these two files, so they must say that there is no decision."""
        for name, module in (("junit", junit), ("markdown", markdown)):
            path = self.out / FORMATS[name].file
            if self.problem and name in self.formats:
                with suppress(OSError):
                    path.unlink()
                with suppress(AuditError):
                    write_whole(path, module.undecided(self.title, self.problem))
