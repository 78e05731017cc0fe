"""The period that an audit judges, from data.as_of, data.window and data.outcome_delay."""

import calendar
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from auditor.config.data import LENGTH, Data
from auditor.data import Clock, parse_date
from auditor.errors import ConfigError, DataError
from auditor.moment import now

# Merged into `data`, this uses rows of any time.
WHOLE_TIME = dict.fromkeys(("window", "as_of", "outcome_delay"))

EPOCH = datetime(1970, 1, 1)
DAY = timedelta(days=1)
_HOURS = {"h": 1, "d": 24, "w": 168}
_DAYS = {"day": 1, "business day": 3, "week": 7, "month": 31, "quarter": 92}
_DAYS |= {"half-year": 184, "year": 366}
_MONTHS = {"m": 1, "q": 3, "y": 12}
# A date that names no day, or no time of day, is included whole.
_WHOLE = {
    r"\d{4}": "1y",
    r"\d{4}\W?q\d|q\d\W?\d{4}": "1q",
    r"\d{4}[-/m]?\d\d|\d{4}[-/m]\d|\d\d?[-/]\d{4}|[a-z]+\W+\d{4}": "1m",
    r"[^:]*": "1d",
}


@dataclass(frozen=True)
class Period:
    """On the scale of `Frame.times`. The end is not included."""

    start: float
    end: float
    dated: bool = True

    @property
    def bounds(self) -> tuple[float, float]:
        return self.start, self.end

    @property
    def labels(self) -> tuple[str, str]:
        """The first and the last day; the first is blank when there is none."""
        if not self.dated:
            return f"after {self.start:.15g}" * bool(self.start > -np.inf), f"{self.end:.15g}"
        whole = self.end % 1 == 0 and (self.start == -np.inf or self.start % 1 == 0)
        start, end = (
            "" if np.isinf(days) else moment_of(days).isoformat(" ")[: 10 if whole else 19]
            for days in (self.start, self.end - whole)
        )
        return start, end

    def __str__(self) -> str:
        start, end = self.labels
        return f"{start} to {end}" if start else f"up to {end}"


@dataclass(frozen=True)
class Periods:
    inputs: Period
    outcomes: Period

    @staticmethod
    def of(data: Data, clock: Clock | None = None) -> "Periods | None":
        """Before the data is read there is no clock, so a length with a unit implies dates."""
        if not (data.as_of or data.window or data.outcome_delay):
            return None
        lengths = {"data.window": data.window, "data.outcome_delay": data.outcome_delay}
        dated = clock.dated if clock else not (data.window or "").replace(".", "").isdigit()
        for key, length in lengths.items():
            if length and dated != length[-1].isalpha():
                wanted = (
                    "dates, so give a unit, as in 30d" if dated else "plain numbers, so give one"
                )
                raise ConfigError(f"{key} is {length}, but data.time holds {wanted}.", key)
        return _of_dates(data) if dated else _of_numbers(data, clock)


def _of_dates(data: Data) -> Periods:
    def ending(end: datetime) -> Period:
        start = days_of(moved(end, data.window, -1)) if data.window else -np.inf
        return Period(start, days_of(end))

    end = _end(data.as_of or yesterday())
    return Periods(ending(end), ending(moved(end, data.outcome_delay or "0d", -1)))


def yesterday() -> str:
    """The last whole day, in UTC."""
    return (now() - DAY).date().isoformat()


def _end(as_of: str) -> datetime:
    try:
        moment = moment_of(parse_date(as_of))
    except DataError as error:
        raise ConfigError(f"as-of date: {error}", "data.as_of") from error
    whole = (length for shape, length in _WHOLE.items() if re.fullmatch(shape, as_of.lower()))
    return moved(moment, next(whole, "0d"), 1)


def _of_numbers(data: Data, clock: Clock | None) -> Periods | None:
    if clock is None:
        return None
    if data.as_of is None:
        raise ConfigError("data.time holds plain numbers, so give --as-of as one.", "data.window")
    last, window = clock.parse(data.as_of), float(data.window or np.inf)
    inputs, outcomes = (
        Period(
            np.nextafter(end - window, np.inf) if data.window else -np.inf,
            np.nextafter(end, np.inf),
            False,
        )
        for end in (last, last - float(data.outcome_delay or 0))
    )
    return Periods(inputs, outcomes)


def moved(moment: datetime, length: str, sign: int) -> datetime:
    """Months keep the day of the month, as far as it exists."""
    match = re.fullmatch(LENGTH, length.lower())
    assert match
    count, unit = sign * int(match["count"]), match["unit"][0]
    try:
        if unit in _HOURS:
            return moment + timedelta(hours=count * _HOURS[unit])
        year, month = divmod(moment.year * 12 + moment.month - 1 + count * _MONTHS[unit], 12)
        day = min(moment.day, calendar.monthrange(year, month + 1)[1])
        return moment.replace(year=year, month=month + 1, day=day)
    except (OverflowError, ValueError) as error:
        raise ConfigError(
            f"{length} from {moment:%Y-%m-%d} is past the calendar.", "data"
        ) from error


def days_in(unit: str | None) -> float:
    """The most days from one row to the next under a clock's unit; one if it is shorter."""
    match = re.fullmatch(r"([\d.]+ )?(.*?)s?", unit or "")
    assert match
    return _DAYS[match[2]] * float(match[1] or 1) if match[2] in _DAYS else 1.0


def moment_of(days: float) -> datetime:
    return EPOCH + timedelta(seconds=round(days * DAY.total_seconds()))


def days_of(moment: datetime) -> float:
    return (moment - EPOCH) / DAY


def period_to_read(data: Data, earlier: float = 0.0) -> tuple[datetime, datetime] | None:
    """What a dated path or a query must supply: both windows, and `earlier` days for lags."""
    periods = Periods.of(data) if data.window else None
    if periods is None:
        return None
    return moment_of(periods.outcomes.start - np.ceil(earlier)), moment_of(periods.inputs.end)


def period_to_keep(data: Data, clock: Clock | None) -> tuple[float, float] | None:
    """The times of the rows whose outcomes are judged."""
    if clock is not None:
        return periods.outcomes.bounds if (periods := Periods.of(data, clock)) else None
    if data.outcome_delay:
        raise ConfigError("data.outcome_delay needs data.time.", "data.outcome_delay")
    chosen_by_source = data.window and re.search(
        r"\{date|:start|:end", data.sql.query if data.sql else data.path or ""
    )
    if (data.window or data.as_of) and not chosen_by_source:
        raise ConfigError(
            "A window or an as-of date needs data.time, or else data.window with a path that has "
            "{date} in it or a query with :start and :end.",
            "data.window" if data.window else "data.as_of",
        )
    return None
