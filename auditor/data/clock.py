"""What the time column measures, and how its values count periods."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.data.dates import DAY, EPOCH, calendar_days, parse_date
from auditor.data.numbers import plain_floats
from auditor.errors import DataError

# A whole week without trading is a gap; anything shorter is a holiday.
LONGEST_HOLIDAY = 4
_MONTH_UNITS = {1: ("month", 12), 3: ("quarter", 4), 6: ("half-year", 2), 12: ("year", None)}
_SECOND_UNITS = {
    7 * DAY: ("week", 52),
    DAY: ("day", 7),
    3600: ("hour", 24),
    60: ("minute", 60),
    1: ("second", 60),
}


@dataclass(frozen=True)
class Clock:
    """With `regular`, ticks count periods; otherwise they count rows within a group."""

    regular: bool
    repeated: int
    gaps: int
    unit: str
    season: int | None
    dated: bool
    first: float
    last: float

    def parse(self, value: object) -> float:
        """A config value, such as 2022Q1, a date or a number, on the scale of `Frame.times`."""
        if self.dated:
            return parse_date(value)
        if numbers := plain_floats([str(value)]):
            return numbers[0]
        if self.first < 1000 or self.last > 3000:
            raise DataError(
                f"'{value}' does not fit the time column, which holds numbers from "
                f"{self.label(self.first)} to {self.label(self.last)}. Give such a number."
            )
        day = date.fromordinal(int(parse_date(value)) + EPOCH)
        return day.year + (day.month - 1 + (day.day - 1) / 31) / 12

    def label(self, t: float) -> str:
        if not self.dated or np.isnan(t):
            return f"{t:.15g}"
        stamp = str(np.datetime64(round(t * DAY), "s")).replace("T", " ")
        if self.unit == "quarter":
            return f"{stamp[:4]}Q{(int(stamp[5:7]) + 2) // 3}"
        length = {"year": 4, "month": 7}.get(self.unit)
        return stamp[:length].removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Grid:
    """Evenly spaced periods: of the times themselves, of months, or of listed business days."""

    unit: str
    season: int | None
    step: float = 1
    monthly: bool = False
    calendar: tuple[Floats, Floats] | None = None

    def position(self, times: Floats) -> Floats:
        if self.calendar:
            return np.interp(np.floor(times), *self.calendar)
        return (
            calendar_days(times).astype("datetime64[M]").astype(float) if self.monthly else times
        ) / self.step


def guess_grid(times: Floats, follows: Ints, days: Floats | None) -> Grid | None:
    """The likely grid, from some ordered times; `times[follows]` each follow one in their group.

    For dates, `days` holds every distinct day of the data.
    """
    steps = times[follows] - times[follows - 1]
    follows, steps = follows[steps > 0], steps[steps > 0]
    if not len(steps):
        return None
    # The mean of the shortest steps undoes the rounding of times like 1950.083.
    step = float(steps[steps < 1.1 * steps.min()].mean())
    if days is None:
        for parts in (2, 4, 12, 52):
            if abs(step * parts - 1) < 0.015:
                return Grid(f"step of {1 / parts:.4g}", parts, 1 / parts)
        return Grid(f"step of {step:.6g}", None, step)
    if steps.min() >= 25 and _same_day_of_month(times):
        months = round(steps.min() / 30.4)
        unit, season = _MONTH_UNITS.get(months, (f"{months} months", None))
        return Grid(unit, season, months, monthly=True)
    if abs(step - round(step)) < 0.05 and step > 0.5:  # summer time moves a day by an hour
        step = round(step)
    if step == 1 and days[-1] - days[0] >= 7 and np.is_busday(calendar_days(days)).all():
        apart = np.busday_count(calendar_days(days[:-1]), calendar_days(days[1:]))
        periods = np.cumsum([0.0, *np.where(apart > LONGEST_HOLIDAY + 1, apart, 1)])
        return Grid("business day", 5, calendar=(days, periods))
    seconds = round(step * DAY, 3) or step * DAY
    size = next((size for size in _SECOND_UNITS if seconds % size == 0), 1)
    unit, season = _SECOND_UNITS[size]
    if seconds != size:
        unit = f"{seconds / size:g} {unit}s"
        season = int(DAY // seconds) if 300 <= seconds < DAY and DAY % seconds == 0 else None
    return Grid(unit, season, seconds / DAY)


def _same_day_of_month(times: Floats) -> bool:
    """True of first, last and mid-month days, also when moved off a weekend."""
    days = calendar_days(times)
    return bool(np.ptp((days - days.astype("datetime64[M]")).astype(int)) <= 7)


def compact_dates(values: Floats) -> Floats:
    """Days of numbers like 202401 and 20240131; NaN for the rest."""
    full = np.where(values < 1e6, values * 100 + 1, values)
    plausible = (values % 1 == 0) & (full > 18e6) & (full < 22e6)
    year, rest = np.divmod(np.where(plausible, full, 0).astype(np.int64), 10_000)
    month, day = np.divmod(rest, 100)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = plausible & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(real, days.astype(float), np.nan)
