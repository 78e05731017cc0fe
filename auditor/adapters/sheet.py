"""Coefficients as they were printed, from the config or a file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from auditor.config.model import Estimate
from auditor.config.source import Read, Source
from auditor.data import open_source
from auditor.data.cells import as_text, means_missing
from auditor.data.numbers import decimal_shown, is_number, parse_numbers
from auditor.errors import ConfigError, DataError
from auditor.text import listed

KEY = "model.coefficients"
MAX_ROWS = 10_000

# As R, broom, statsmodels, SAS, Stata, SPSS and Excel head their tables.
_HEADERS = {
    "term": "term variable parameter name predictor feature effect",
    "estimate": "estimate parameterestimate coefficient coefficients coef b beta value x",
    "se": "se stderror stderr standarderror robuststderr secoef std",
    "level": "classval0 level1 level",
}


@dataclass(frozen=True)
class Printed:
    text: str
    value: float
    slack: float  # half a unit of the last digit

    def agrees(self, value: float, tolerance: float) -> bool:
        return abs(self.value - value) <= self.slack + tolerance + 1e-12 * abs(value)


@dataclass(frozen=True)
class Line:
    term: str
    estimate: Printed | None  # R prints NA for a column that it could not estimate
    se: Printed | None = None

    @property
    def value(self) -> float:
        return self.estimate.value if self.estimate else 0.0


def read_sheet(given: str | Mapping[str, Estimate]) -> list[Line]:
    if not isinstance(given, str):
        return [_line(term, each.estimate, each.se or "", ".") for term, each in given.items()]
    try:
        table = open_source(Source(path=given)).tables[0]
        if any(map(is_number, table.names)):  # R heads a lone column of coefficients "", "x"
            table = open_source(Source(path=given, read=Read(header_row=1))).tables[0]
        places = _places(table.names, table.name)
        cells: list[tuple[str, ...]] = []
        for batch in table.read(places, set(places.values())):
            if len(cells) + len(batch) > MAX_ROWS:
                raise DataError(f"{table.name} has over {MAX_ROWS:,} rows. Is it the data?")
            cells += _rows(batch)
    except DataError as error:
        raise ConfigError(f"{KEY}: {error}", KEY) from error
    numbers = [cell.rstrip("* ") for row in cells for cell in row[1:]]
    decimal = decimal_shown(numbers) or table.decimal or ("," if "," in "".join(numbers) else ".")
    return [_line(term, estimate, se, decimal) for term, estimate, se in cells if term or estimate]


def _places(names: list[str], source: str) -> dict[str, int]:
    letters = [re.sub(r"[\W_]", "", name).lower() for name in names]
    places = {"term": 0}
    for role, headers in _HEADERS.items():
        if found := [letters.index(header) for header in headers.split() if header in letters]:
            places[role] = found[0]
    if places.get("estimate", places["term"]) == places["term"]:
        raise DataError(
            f"{source} needs the columns term, estimate and, if known, se. It has {listed(names)}."
        )
    return places


def _rows(batch: pa.RecordBatch) -> Iterator[tuple[str, ...]]:
    columns = (
        as_text(batch[role]).fill_null("").to_pylist()
        if role in batch.schema.names
        else [""] * len(batch)
        for role in _HEADERS
    )
    rows = zip(*columns, strict=True)
    return ((f"{term} {level}".strip(), estimate, se) for term, estimate, se, level in rows)


def _line(term: str, estimate: str, se: str, decimal: str) -> Line:
    # Brackets mean a minus sign to accountants, but papers put standard errors in them.
    error = _printed(term, se.strip("()"), decimal)
    return Line(term, _printed(term, estimate, decimal), error if error and error.value else None)


def _printed(term: str, text: str, decimal: str) -> Printed | None:
    text = text.rstrip("* ")  # significance stars
    if means_missing(text):
        return None
    value = float(parse_numbers(pa.array([text]), decimal)[0])
    if not np.isfinite(value) or "%" in text:
        raise ConfigError(f"{KEY}: '{text:.60}', given for {term}, is not a number.", KEY)
    digits = re.search(rf"[{decimal}](\d*)", text)
    power = re.search(r"[eE]([-+]?\d+)", text)
    last = (float(power[1]) if power else 0) - (len(digits[1]) if digits else 0)
    return Printed(text, value, 0.5 * 10.0 ** min(last, 300))
