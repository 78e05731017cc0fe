"""Numbers and lists as they read in a sentence."""

import difflib
import json
import math
import re
from collections.abc import Iterable

# GitHub's ##[x], Azure's ##vso[x] and TeamCity's ##teamcity[x] work anywhere in a line, as does
# the [[ATTACHMENT|x]] of Jenkins and GitLab; GitHub's ::x:: works only at the start of one.
_CI_COMMAND = re.compile(r"(#(?=#\w*\[)|\[(?=\[ATTACHMENT)|^\s*:(?=:))", re.IGNORECASE)


def number(value: float, digits: int = 3) -> str:
    """About `digits` significant digits, with whole numbers written out up to a trillion."""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def percent(share: float) -> str:
    fine = 0 < abs(share) < 0.0995 and round(share, 2) != share
    return f"{share:.1%}" if fine else f"{share:.0%}"


def p_value(p: float) -> str:
    if math.isnan(p):
        return "p undefined"
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def count(n: float, noun: str, plural: str | None = None) -> str:
    return f"{n:,.0f} {noun if n == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 6, total: int | None = None) -> str:
    """ "a, b and c", or "a, b and 5 more" past `most` items."""
    words = [str(item) for item in items]
    rest = (total or len(words)) - min(most, len(words))
    words = words[:most] + ([f"{rest:,} more"] if rest else [])
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def rows_named(rows: Iterable[object], most: int = 6, total: int | None = None) -> str:
    rows = list(rows)
    return f"row{'s' * ((total or len(rows)) > 1)} {listed(rows, most, total)}"


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the closest valid name, or lists the choices when none is close."""
    by_lower_case = {choice.lower(): choice for choice in valid}
    for match in difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.6):
        return f"Did you mean '{by_lower_case[match]}'?"
    return f"Choose from {listed(by_lower_case.values(), 20)}." if by_lower_case else ""


def inert(text: str) -> str:
    """One printable line, which no CI server takes for a command."""
    return _CI_COMMAND.sub(r"\1 ", "".join(c if c.isprintable() else " " for c in text))


def inert_json(value: object) -> str:
    """The same for a line of JSON, which still reads back unchanged."""
    return json.dumps(value).replace("##", "#\\u0023")
