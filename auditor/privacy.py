"""`report.rows: false`: a Record that names no row and holds no single row's value."""

import dataclasses
import re
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from auditor.charts.shapes import Chart
from auditor.charts.summaries import rounded_outward
from auditor.charts.withheld import without_rows
from auditor.results import ColumnSummary, Record
from auditor.text import count

WITHHELD = "(withheld)"
# As text.rows_named writes them, and as people do: "row 5", "rows 5, 7 and 12 more", "rows 5-9".
_ROWS = re.compile(
    r"\b(?P<word>[Rr])ows? #?(?P<first>\d+(?:(?:, |-| to )\d+)*)"
    r"(?: and (?:(?P<more>[\d,]+) more|(?P<last>\d+)))?(?![\d%]|\.\d)"
)
_EXTREMES = re.compile(r"runs from \S+ to \S+ \(\S+ to \S+ in training\)")
_QUOTED_CELL = re.compile(r"(?<=', )'[^']*'(?= was read)")
_CHOOSES_ROWS = re.compile(
    r"""(?:'(?=data)|(?<= ))(data(?:\.exclude|\.filter)?=).*?(?= --|$)""", re.S
)
# Our own vocabulary, and what describes the model, where "row 1" can only name a column or level.
_UNTOUCHED = frozenset(
    [
        "assets",
        "blocking",
        "breaks",
        "cause",
        "changed_defaults",
        "coefficients",
        "color",
        "created",
        "cures",
        "direction",
        "disabled",
        "equation",
        "follows_from",
        "formats",
        "formula",
        "heads",
        "kind",
        "leading",
        "mark",
        "outcome",
        "paper",
        "readings",
        "role",
        "rule",
        "sha256",
        "shades",
        "state",
        "versions",
    ]
)


def withheld(record: Record) -> Record:
    """It walks the whole Record, so it covers plug-ins' findings. Twice is the same as once."""
    data = record.config.get("data", {})
    exclusions = data.get("exclude") or []
    ids = {name for finding in record.findings for name in finding.row_ids.values()}
    ids |= {name for each in exclusions for name in each.get("ids", ())}
    # A short number is more often a figure than an id; where it is one, its sentence goes.
    secrets = {name for name in ids if len(name) > (3 if name.replace(".", "").isdigit() else 1)}
    secrets |= {each["where"] for each in exclusions if each.get("where")}
    if data.get("id") and data["id"] in (data.get("filter") or ""):
        secrets |= {
            data["filter"],
            *(e.reason[4:] for e in record.data.left_out if e.kind == "filter"),
        }
    words = "|".join(map(re.escape, sorted(secrets - {WITHHELD}, key=len, reverse=True)))
    scrubber = _Scrubber(
        re.compile(rf" By {re.escape(data.get('id') or '')}, row \d+ is .*", re.S),
        re.compile(rf"(?<![\w.])(?:{words})(?!\w|\.\d)" if words else "(?!)"),
    )
    return scrubber.scrubbed(record)


@dataclass(frozen=True)
class _Scrubber:
    naming: re.Pattern[str]  # the sentence that gives the ids of a finding's rows
    secrets: re.Pattern[str]

    def scrubbed(self, value: Any, key: str = "") -> Any:
        if key in _UNTOUCHED or isinstance(value, Enum):
            return value
        if isinstance(value, list | tuple) and (
            key in ("rows", "ids") or key.endswith(("_rows", "_ids"))
        ):
            return []
        if key == "row_ids":
            return {}
        if key.endswith(("_row", "_id")) and key not in ("header_row",):
            return None
        if key == "where" and value:
            return WITHHELD
        if isinstance(value, str):
            return self._text(value, key)
        if isinstance(value, Chart) and (value := without_rows(value)) is None:
            return None
        if isinstance(value, ColumnSummary):
            return _blurred(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            names = (field.name for field in dataclasses.fields(value) if field.repr)
            return replace(value, **{n: self.scrubbed(getattr(value, n), n) for n in names})
        if isinstance(value, dict):
            named = key in ("about", "comments", "columns")  # its keys are the user's own words
            return {k: self.scrubbed(item, "" if named else str(k)) for k, item in value.items()}
        if isinstance(value, list | tuple):
            items = ((item, self.scrubbed(item)) for item in value)
            kept = [new for old, new in items if new is not None or old is None]
            return kept if isinstance(value, list) else tuple(kept)
        return value

    def _text(self, text: str, key: str) -> str:
        if key == "command":
            text = _CHOOSES_ROWS.sub(rf"\1{WITHHELD}", text)
        text = _QUOTED_CELL.sub("a value", self.naming.sub("", text))
        text = _EXTREMES.sub("leaves its range in training", text)
        return self.secrets.sub(WITHHELD, _ROWS.sub(_counted, text))


def _counted(found: re.Match[str]) -> str:
    rows = found["first"].count(",") + 1 + bool(found["last"])
    rows += int((found["more"] or "0").replace(",", ""))
    spans = not found["first"].replace(", ", "").isdigit()
    words = "some rows" if spans else "one row" if rows == 1 else count(rows, "row")
    return words.capitalize() if found["word"] == "R" else words


def _blurred(column: ColumnSummary) -> ColumnSummary:
    """Extremes and quantiles are single rows' values, so the ranges are rounded outward."""
    if column.median is None:
        return column
    low, high = rounded_outward(column.low or 0, column.high or 0, 10)
    usual_low, usual_high = rounded_outward(column.usual_low or 0, column.usual_high or 0, 10)
    return replace(
        column,
        median=None,
        low=min(low, usual_low),
        high=max(high, usual_high),
        usual_low=usual_low,
        usual_high=usual_high,
    )
