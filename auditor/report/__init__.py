"""Outputs. They know only the Record."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from auditor.errors import ConfigError, ReportError
from auditor.files import write_whole
from auditor.report import helper
from auditor.results import Record
from auditor.text import listed, nearest


class Format(NamedTuple):
    """The module's `render` takes the record, then the content of each format that it `needs`."""

    file: str
    module: str
    needs: tuple[str, ...] = ()


FORMATS = {
    "json": Format("audit.json", "auditor.report.stored"),
    "html": Format("report.html", "auditor.report.html"),
    "pdf": Format("report.pdf", "auditor.report.pdf", needs=("html", "json")),
    "junit": Format("junit.xml", "auditor.report.junit"),
    "markdown": Format("summary.md", "auditor.report.markdown"),
}


def check_formats(formats: Iterable[str]) -> list[str]:
    names = [name.strip().lower() for name in formats]
    for name in names:
        if name not in FORMATS:
            raise ConfigError(f"There is no report format '{name}'. {nearest(name, FORMATS)}")
    return list(dict.fromkeys(names))


def write(record: Record, out: Path, formats: Iterable[str]) -> list[Path]:
    """A format that cannot be written does not stop the others; the error comes at the end."""

    @cache
    def ready_made() -> dict[str, bytes]:
        return helper.rendered(str(content("json"))) if helper.running() else {}

    @cache
    def content(name: str) -> str | bytes:
        _, module, needs = FORMATS[name]
        if name in helper.FORMATS and name in ready_made():
            return ready_made()[name] if name == "pdf" else ready_made()[name].decode()
        return import_module(module).render(record, *map(content, needs))

    written, problems = [], []
    for name in check_formats(formats):
        try:
            written.append(write_whole(out / FORMATS[name].file, content(name)))
        except ReportError as error:
            problems.append(str(error))
    if problems:
        done = [f"Wrote {listed(written)}."] if written else []
        raise ReportError(" ".join([*dict.fromkeys(problems), *done]))
    return written
