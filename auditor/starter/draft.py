"""Choose a formula and roles for a file's columns, and write them as commented YAML."""

import json
import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from auditor.assess import fitted
from auditor.config.settings import Settings
from auditor.data import open_source
from auditor.errors import DataError
from auditor.model.evaluate import label
from auditor.model.expression import quoted
from auditor.model.formula import MAX_TERMS
from auditor.results import Json
from auditor.sources import load
from auditor.starter import roles
from auditor.starter.leaks import leaks
from auditor.starter.sample import Seen, read_columns
from auditor.text import listed

_COMMENTS = {
    "data.id": "names rows in reports",
    "data.time": "orders the rows for the checks over time",
    "data.group": "each has a series of its own",
    "model.family": "the target has two values",
    "model.event": "the value whose chance is predicted",
    "model.purpose": "or inference, or prediction: it decides which faults matter",
    "gate.fail_on": "or warn, to block on warnings too",
}


@dataclass(frozen=True)
class Draft:
    tree: Json
    left_out: dict[str, str]  # each column with the reason

    @property
    def formula(self) -> str:
        return self.tree["model"]["formula"]

    @staticmethod
    def of(given: Settings, target_name: str) -> "Draft":
        """`given` names the data, and wins over whatever is chosen here."""
        source = given.config().data
        reader = open_source(source)
        target_name = reader.names[reader.tables[0].locate(target_name)]
        headers = Counter(reader.names)
        seen, left_out = read_columns(reader, [n for n in headers if n and headers[n] == 1])
        if target_name in left_out:
            raise DataError(left_out[target_name])
        left_out |= {
            n: "several columns have this header." for n in headers if n and headers[n] > 1
        }
        target = next(column for column in seen if column.name == target_name)
        model = _family(target)
        others = [column for column in seen if column is not target]
        left_out |= {c.name: reason for c in others if (reason := roles.why_unusable(c))}
        if len(others) == 1 and roles.counts_rows(others[0]) and not roles.is_code(others[0]):
            del left_out[others[0].name]  # the only column must be the predictor
        data = _roles(others, left_out)
        left_out |= leaks(target, [c for c in others if c.name not in left_out])
        left_out |= _beyond_the_rows(target, [c for c in others if c.name not in left_out])
        terms = [_term(column) for column in others if column.name not in left_out]
        model = {"formula": f"{quoted(target.name)} ~ {' + '.join(terms) or 1}"} | model
        chosen = {
            "data": {"path": source.path} | data,
            "model": model | {"purpose": "both"},
            "gate": {"fail_on": "fail"},
        }
        settings = Settings.load(chosen).under(given)
        with settings.locating():  # what is written must run
            config = settings.config()
            loaded = load(config)
            fitted(config, loaded.variables, loaded.store)
        return Draft(settings.tree, {name: left_out[name] for name in headers if name in left_out})

    def text(self, path: Path) -> str:
        data = Path(self.tree["data"]["path"])
        beside = data if data.is_absolute() else os.path.relpath(data, path.parent.resolve())
        tree = self.tree | {"data": self.tree["data"] | {"path": Path(beside).as_posix()}}
        lines = [*_comment(f"Audit it with: auditor run {path.name}", "")]
        for section, keys in tree.items():
            if not isinstance(keys, dict):
                lines.append(f"{section}: {_written(keys)}")
                continue
            lines.append(f"{section}:")
            for key, value in keys.items():
                if (section, key) == ("model", "formula") and self.left_out:
                    lines.append("  # Left out of the formula:")
                    for name, reason in self.left_out.items():
                        lines += _comment(f"- {name}: {reason}", "  ")
                comment = _COMMENTS.get(f"{section}.{key}")
                lines.append(f"  {key}: {_written(value)}" + f"  # {comment}" * bool(comment))
        return "\n".join([*lines, ""])


def _family(target: Seen) -> Json:
    values = [
        target.levels[int(v)] if target.levels else label(v) for v in target.distinct.tolist()
    ]
    if len(values) < 2:
        raise DataError(f"'{target.name}' is constant or empty, so there is nothing to explain.")
    if target.kind == "date" or (target.levels and len(values) > 2):
        held = "dates" if target.kind == "date" else f"the labels {listed(values, 4)}"
        raise DataError(f"'{target.name}' holds {held}. A target is a number, or has two labels.")
    if len(values) > 2:
        return {}
    return {"family": "binomial"} | ({} if values == ["0", "1"] else {"event": values[1]})


def _roles(columns: list[Seen], left_out: dict[str, str]) -> Json:
    def complete(reason: str) -> list[Seen]:
        return [c for c in columns if left_out.get(c.name) == reason and c.present.all()]

    # Of several dates, one that the file is sorted by is likelier to be the rows' own.
    dates = sorted(complete(roles.DATE), key=lambda c: -np.mean(np.diff(c.values) >= 0))
    ids = sorted(complete(roles.ID), key=lambda c: not roles.is_label(c))
    chosen = {
        "id": ids[0] if ids else None,
        "time": dates[0] if dates else None,
        "group": roles.panel_unit(dates[0], columns) if dates else None,
    }
    return {key: column.name for key, column in chosen.items() if column}


def _beyond_the_rows(target: Seen, columns: list[Seen]) -> dict[str, str]:
    """Columns that together leave too few rows, or ask too much of them."""
    dropped, kept = {}, sorted(columns, key=lambda column: -column.present.sum())
    complete, width = target.present, 1
    for column in kept:
        rest = complete & column.present
        more = len(column.distinct) - 1 if roles.is_label(column) else 1
        if rest.sum() < (1 - roles.MOST_MISSING) * target.present.sum():
            dropped[column.name] = "with the other columns' gaps, too many rows would be lost."
        elif width + more > min(max(rest.sum() / 2, 2), MAX_TERMS):
            dropped[column.name] = "there are too few rows for more coefficients."
        else:
            complete, width = rest, width + more
    return dropped


def _term(column: Seen) -> str:
    return f"C({quoted(column.name)})" if roles.is_code(column) else quoted(column.name)


def _written(value: Any) -> str:
    """JSON is YAML too, and quotes whatever a header or a path may hold."""
    bare = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w ./~+()-]*(?<! )", value)
    if bare and value.lower() not in ("true", "false", "null", "yes", "no", "on", "off"):
        return str(value)
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def _comment(text: str, indent: str) -> Iterator[str]:
    text = "".join(c if c.isprintable() else " " for c in text)
    yield from textwrap.wrap(
        text, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}#   "
    )
