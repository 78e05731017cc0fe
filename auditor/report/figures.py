"""Numbers as they stand in a table."""

import math

from auditor import text

ABSENT = "–"


def number(value: object, digits: int = 4) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ABSENT
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return text.number(value + 0.0, digits).replace("-", "−")


def span(low: float | None, high: float | None, digits: int = 3) -> str:
    """With as many digits as it takes to tell the ends apart."""
    if low is None or high is None:
        return ABSENT
    digits = digits_for(low, high, digits)
    return f"{number(low, digits)} to {number(high, digits)}"


def digits_for(low: float | None, high: float | None, least: int) -> int:
    if low is None or high is None or not 0 < high - low < math.inf:
        return least
    needed = math.floor(math.log10(max(abs(low), abs(high)))) - math.floor(math.log10(high - low))
    return min(max(needed + 2, least), 8)


def p_value(p: float | None) -> str:
    return ABSENT if p is None else "< 0.0001" if p < 1e-4 else f"{p:.2g}"


def signed_percent(share: float | None) -> str:
    if share is None or not math.isfinite(share):
        return ABSENT
    return "0%" if abs(share) < 0.0005 else f"{'+' if share > 0 else '−'}{text.percent(abs(share))}"


def exponential(value: float | None) -> float | None:
    return None if value is None else math.exp(value) if value < 700 else math.inf
