"""Configs and charts, arranged for the page."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from auditor.charts.shapes import Chart
from auditor.results import Json

LONGEST_VALUE = 1_500
SHORT_FORMULA = 80


class Setting(NamedTuple):
    key: str
    value: str
    changed: bool


def settings(config: Json, changed: list[str]) -> Iterator[tuple[str, list[Setting]]]:
    """The resolved config, a section to a line. A key that is unset by default is left out."""
    sections = {name: each for name, each in config.items() if isinstance(each, Mapping)}
    groups: dict[str, Any] = {"": {k: v for k, v in config.items() if k not in sections}}
    for name, section in sections.items():
        groups |= (
            {f"rules.{k}": v for k, v in section.items()} if name == "rules" else {name: section}
        )
    for name, section in groups.items():
        found = []
        for key, value in _leaves(section):
            path = ".".join(filter(None, (name, key)))
            differs = any(f"{path}.".startswith(f"{each}.") for each in changed)
            if path.endswith(".match_case") and not value:
                continue  # every labelled column carries this default
            if value not in (None, [], {}) or (value is None and path in changed):
                found.append(Setting(key, _written(value), differs))
        if found:
            yield name, found


def change_lines(change: Json, formula: str = "") -> list[str]:
    """A config change, as dotted keys. What a long formula shares with `formula` is elided."""
    return [
        f"{key}: {_written(_new_part(value, formula) if key == 'model.formula' else value)}"
        for key, value in _leaves(change)
    ]


def _new_part(formula: str, old: str) -> str:
    if len(formula) <= SHORT_FORMULA or not old:
        return formula
    before, after = old.split(" + "), formula.split(" + ")
    parts = []
    for kind, _, _, start, end in SequenceMatcher(
        None, before, after, autojunk=False
    ).get_opcodes():
        same = kind == "equal" and end - start > 3
        parts += [after[start], "…", after[end - 1]] if same else after[start:end]
    return textwrap.shorten(" + ".join(parts), 4 * SHORT_FORMULA, placeholder=" …")


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping) and value:
        for name, item in value.items():
            yield from _leaves(item, f"{key}.{name}" if key else name)
    else:
        yield key, value


def _written(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    written = (
        value
        if isinstance(value, str)
        else json.dumps(int(value) if whole else value, ensure_ascii=False)
    )
    cut = len(written) > LONGEST_VALUE
    return f"{written[:LONGEST_VALUE]}… (in full in audit.json)" if cut else written


def chart_rows(charts: list[Chart]) -> list[list[Chart]]:
    """Two lone panels share a row of the page; any other chart has a row of its own."""
    rows: list[list[Chart]] = []
    waiting: list[Chart] | None = None
    for chart in (chart for chart in charts if chart.panels):
        if len(chart.panels) > 1 or chart.wide:
            rows.append([chart])
        elif waiting:
            waiting.append(chart)
            waiting = None
        else:
            rows.append(waiting := [chart])
    return rows
