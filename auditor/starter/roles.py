"""Which columns name or date the rows, and which cannot be predictors for other reasons."""

import re

import numpy as np

from auditor.data.clock import compact_dates
from auditor.starter.sample import Seen
from auditor.text import count, percent

MOST_LEVELS = 50
MOST_MISSING = 0.25  # below the share of dropped rows that fails data_quality
ID, DATE = "it identifies rows.", "it is a date."

_ID_WORDS = {"id", "uuid", "guid", "key", "rowid", "rownames", "row", "obs", "unnamed"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "fips"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "index", "ref"}
_TIME_WORDS = {"year", "yr", "date", "period", "month", "quarter", "time", "yyyymm", "day"}


def words_of(name: str) -> list[str]:
    """Of snake_case, camelCase and plain headers alike."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def is_code(column: Seen) -> bool:
    """Numbers that stand for things, as in store_id."""
    words = words_of(column.name)
    named = words[0] == "id" or words[-1] in _ID_WORDS | _CODE_WORDS
    return column.kind == "number" and column.whole and named


def is_label(column: Seen) -> bool:
    return column.kind == "category" or is_code(column)


def is_date(column: Seen) -> bool:
    """A date, or years or numbers like 202401 under a header that says so and nothing else."""
    if column.kind != "number":
        return column.kind == "date"
    words, values = words_of(column.name), column.distinct
    if words[-1] not in _TIME_WORDS:
        return False
    years = len(words) == 1 and values[0] >= 1800 and values[-1] <= 2200
    return bool(years or np.isfinite(compact_dates(values)).all())


def counts_rows(column: Seen) -> bool:
    """Rises by one from row to row, or holds each of a run of whole numbers once."""
    if column.kind != "number" or not column.whole or column.unique_share < 1:
        return False
    # A short run is as likely a dose or an age, unless it numbers the rows from the top.
    from_the_top = column.values[0] in (0, 1) and (np.diff(column.values) > 0).all()
    enough = len(column.distinct) >= (5 if from_the_top else 50)
    return enough and bool(np.ptp(column.distinct) <= np.ptp(column.rows) * 1.02)


def why_unusable(column: Seen) -> str | None:
    if not len(column.distinct):
        return "it is empty."
    if len(column.distinct) == 1:
        return "it is constant."
    if is_date(column):
        return DATE
    serial = column.whole and words_of(column.name)[-1] in _SERIAL_WORDS
    if ((is_label(column) or serial) and column.unique_share > 0.9) or counts_rows(column):
        return ID
    if (missing := 1 - column.present.mean()) > MOST_MISSING:
        return f"{percent(missing)} of its values are missing."
    levels = len(column.distinct)
    if is_label(column) and levels > min(MOST_LEVELS, max(column.present.sum() / 3, 2)):
        return f"it has {count(levels, 'level')}, too many to estimate."
    if "`" in column.name:
        return "a formula cannot spell a header with a backquote."
    return None


def panel_unit(time: Seen, columns: list[Seen]) -> Seen | None:
    """The label that, with the time, tells all the rows apart."""
    if time.unique_share > 0.5:
        return None
    for column in columns:
        if is_label(column) and column.present.all() and column.unique_share <= 0.5:
            pairs = np.unique(np.c_[column.values, time.values], axis=0)
            cells = len(column.distinct) * len(time.distinct)
            if len(pairs) == len(time.values) >= cells / 2:
                return column
    return None
