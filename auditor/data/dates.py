"""Dates as people write them, as days since 1970."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.arrays import Floats
from auditor.data.cells import as_text, encoded
from auditor.errors import ConfigError, DataError

EPOCH = date(1970, 1, 1).toordinal()
DAY = 86_400
_EXCEL_EPOCH = date(1899, 12, 30).toordinal() - EPOCH
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(st|nd|rd|th)\b( of)?|^'")
_TIME = (
    r"(?i)^(?P<day>.*?)(?:(?:T|,? +|:)(?P<h>[01]?\d|2[0-4]):(?P<m>[0-5]\d)"
    r"(?::(?P<s>[0-6]\d(?:\.\d+)?))?[ \x{202f}]?(?P<half>[ap]m)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<zh>[-+]\d\d):?(?P<zm>\d\d)?)?)?$"
)


@dataclass(frozen=True)
class Spelling:
    """How one column writes dates. `local` keeps wall-clock time where a zone is given."""

    day_first: bool = False
    format: str | None = None
    digits: bool = False  # whether 20240131, 202401 and 2024 are dates
    local: bool = False

    def days(self, array: pa.Array) -> Floats:
        """NaN where a value is null or no date."""
        if is_stamp(array):
            return self._of_stamps(array)
        text = as_text(array)
        if not self.format:
            with suppress(pa.ArrowInvalid):
                text[:16].cast(pa.timestamp("us"))  # a cast that fails is slow
                return self._of_stamps(text.cast(pa.timestamp("us")))
            return self._of_text(text)
        days = self._of_format(text)
        # A workbook mixes real dates, which arrive year first, with typed ones.
        year_first = pc.if_else(pc.match_substring_regex(text, r"^\d{4}-\d\d-\d\d"), text, None)
        return np.where(np.isnan(days), Spelling(local=self.local).days(year_first), days)

    def _of_stamps(self, array: pa.Array) -> Floats:
        if self.local and getattr(array.type, "tz", None):
            array = pc.local_timestamp(array)
        stamps = array.to_numpy(zero_copy_only=False).astype("datetime64[us]")
        return (stamps - np.datetime64(0, "us")) / np.timedelta64(1, "D")

    def _of_format(self, text: pa.Array) -> Floats:
        import pandas as pd

        try:
            stamps = pd.to_datetime(text.to_pandas(), format=self.format, errors="coerce", utc=True)
        except (ValueError, re.error) as error:
            raise ConfigError(f"Not a date format: {error}.", "data.read.date_format") from None
        return self._of_stamps(pa.array(stamps))

    def _of_text(self, text: pa.Array) -> Floats:
        parts = dict(zip(_PARTS, pc.extract_regex(text, _TIME).flatten(), strict=True))
        spelled, places = encoded(parts["day"])
        days = np.array([*map(self._day, spelled.to_pylist()), np.nan])[places]
        hour, minute, second, zone_hour, zone_minute = (
            as_text(parts[key]).cast(pa.float64()).fill_null(0).to_numpy()
            for key in ("h", "m", "s", "zh", "zm")
        )
        half = pc.index_in(pc.ascii_lower(parts["half"]), pa.array(["am", "pm"]))
        half = half.fill_null(-1).to_numpy()
        seconds = np.where(half < 0, hour, hour % 12 + 12 * half) * 3600 + minute * 60 + second
        if not self.local:
            seconds = seconds - zone_hour * 3600 - np.copysign(zone_minute, zone_hour) * 60
        return (days * DAY + seconds) / DAY

    def _day(self, text: str) -> float:
        text = _FILLER.sub("", text.lower())
        if self.digits and re.fullmatch(r"\d{5}(\.\d+)?", text):
            return float(text) + _EXCEL_EPOCH
        if self.digits and (compact := re.fullmatch(r"(\d{4})(\d\d)?(\d\d)?", text)):
            text = "-".join(part or "01" for part in compact.groups())
        try:
            return self._date(re.findall(r"\d+|[^-\d/., ]+", text)).toordinal() - EPOCH
        except (ValueError, OverflowError):
            return np.nan

    def _date(self, words: list[str]) -> date:
        shape = "".join(_shape(word) for word in words)
        n = [_month(word) or int(word) for word in words if _month(word) or word.isdigit()]
        match shape:
            case "Ynn" | "YMn":
                return date(*n)
            case "nnY" | "nnn":
                day, month = n[:2] if self.day_first else n[1::-1]
                return date(_year(words[2]), month, day)
            case "nMY" | "nMn":
                return date(_year(words[2]), n[1], n[0])
            case "MnY" | "Mnn":
                return date(_year(words[2]), n[0], n[1])
            case "Yn" | "YM" | "Ymn":
                return date(n[0], n[1], 1)
            case "nY" | "MY" | "Mn":
                return date(_year(words[1]), n[0], 1)
            case "Yqn":
                return date(n[0], 3 * n[1] - 2, 1)
            case "qnY" | "nqY":
                return date(n[1], 3 * n[0] - 2, 1)
            case "Ywn" | "Ywnn":
                return date.fromisocalendar(*[*n, 1][:3])
        raise ValueError(shape)


_PARTS = ("day", "h", "m", "s", "half", "zh", "zm")


def is_stamp(array: pa.Array) -> bool:
    return pa.types.is_date(array.type) or pa.types.is_timestamp(array.type)


def calendar_days(days: Floats) -> np.ndarray:
    return np.floor(days).astype(np.int64).astype("datetime64[D]")


def _shape(word: str) -> str:
    if word.isdigit():
        return {1: "n", 2: "n", 4: "Y"}.get(len(word), "?")
    return "M" if _month(word) else word if word in ("q", "m", "w") else "?"


def _month(word: str) -> int:
    found = (k for k, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word))
    return next(found, 0)


def _year(word: str) -> int:
    """Two digits mean 1950 to 2049."""
    if len(word) == 1:
        raise ValueError(word)
    return int(word) if len(word) == 4 else 1950 + (int(word) - 50) % 100


def parse_date(text: object) -> float:
    """Days since 1970 of one date, in any spelling that leaves no doubt."""
    if isinstance(text, datetime):
        return (calendar.timegm(text.utctimetuple()) + text.microsecond / 1e6) / DAY
    cell = pa.array([str(text)])
    readings = {Spelling(first, digits=True).days(cell)[0] for first in (False, True)}
    days = [float(day) for day in readings if not np.isnan(day)]
    if len(days) != 1:
        problem = "could be day first or month first" if days else "is not a date"
        raise DataError(f"'{text}' {problem}. Write it year first, as in 2024-03-31 or 2024Q1.")
    return days[0]
