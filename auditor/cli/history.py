"""`auditor history`."""

import argparse
import csv
import io
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.cli.audit import AddCommand
from auditor.errors import ConfigError, DataError
from auditor.text import listed, nearest, number

if TYPE_CHECKING:
    from auditor.history.store import Entry, Store


def register(add: AddCommand) -> None:
    history = add("history", help="list or export the audits in a history")
    history.add_argument("file", type=Path, help="a history file, or a config that names one")
    history.add_argument("--model", metavar="NAME", help="only this model's audits")
    history.add_argument("--id", type=int, help="only this audit, exported as its audit.json")
    history.add_argument(
        "--out", type=Path, metavar="FILE", help="export a .csv table, or whole audits as .json"
    )
    history.set_defaults(command=_history)


def _history(options: argparse.Namespace) -> int:
    from auditor.cli import terminal
    from auditor.files import write_whole
    from auditor.history.store import opened

    path, model = _located(options.file)
    model, out = options.model or model, options.out
    if out and (out.suffix not in (".csv", ".json") or out.resolve() == path.resolve()):
        raise ConfigError(f"--out {out}: name a .csv or .json file, other than the history.")
    with opened(path) as store:
        everything = store.entries()
        entries = [entry for entry in everything if model in (None, entry.model)]
        if not entries:
            known = {entry.model for entry in everything}
            raise DataError(f"{path} has no audit of '{model}'. {nearest(model or '', known)}")
        entries = [entry for entry in entries if options.id in (None, entry.id)]
        if not entries:
            raise DataError(f"{path} has no audit {options.id}. Without --id, all are listed.")
        if out:
            whole = out.suffix == ".json"
            content = _audits(store, entries, options.id is None) if whole else _table(entries)
    if out:
        terminal.show_files([write_whole(out, content)])
    else:
        heads = ["Id", "Model", "Period", "Gate", "Rows", "RMSE", "Flagged"]
        terminal.show_table([heads, *map(_line, entries)])
    return 0


def _located(file: Path) -> tuple[Path, str | None]:
    from auditor.config.settings import Settings
    from auditor.history import model_key

    if file.suffix.lower() not in (".yaml", ".yml"):
        return file, None
    settings = Settings.load(file)
    config = settings.config()
    if config.history is None:
        raise ConfigError(f"{file} keeps no history. Add 'history: history.db' to it.")
    return Path(config.history), model_key(config.name, settings, Path(config.history))


def _line(entry: "Entry") -> list[str]:
    point = entry.point
    return [
        str(entry.id),
        entry.model,
        point.period,
        point.outcome + " (run again since)" * entry.superseded,
        f"{point.rows:,}",
        "" if point.rmse is None else number(point.rmse),
        listed(rule for rule, status in point.statuses.items() if status.flagged),
    ]


def _audits(store: "Store", entries: "list[Entry]", as_list: bool) -> str:
    texts = ",".join(store.text(entry.id) for entry in entries)
    return f"[{texts}]\n" if as_list else texts


def _table(entries: "list[Entry]") -> str:
    rules = list(dict.fromkeys(rule for entry in entries for rule in entry.point.statuses))
    heads = ["id", "model", "period", "day", "created", "superseded", "outcome", "rows", "rmse"]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*heads, *rules])
    for entry in entries:
        point = entry.point
        # A spreadsheet would run a name that starts like a formula.
        name = "'" * entry.model.startswith(tuple("=+-@\t\r")) + entry.model
        values = vars(point) | vars(entry) | {"model": name}
        writer.writerow([*(values[head] for head in heads), *map(point.statuses.get, rules)])
    return text.getvalue()
