"""Numbers as people write them: 1,234.50, 1.234,50 €, (12), 7%."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.arrays import Floats, Mask
from auditor.data.cells import matches

UNIT = r"(?:US|R|C|A|NZ|HK)?\$|[€£¥₹₩₽₺₪฿%]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|kr|zł"
_GAP = " \u00a0\u202f\u2009"
_ACCOUNTING_ZERO = rf"^(?:(?:{UNIT})[{_GAP}]*-|-[{_GAP}]*(?:{UNIT}))$"
_OTHER = {".": ",", ",": "."}


def pattern(decimal: str, thousands: str | None = None) -> str:
    """A regular expression, for Python and Arrow alike, of one number with this decimal mark."""
    marks = {None: f"{_OTHER[decimal]}{_GAP}'’", " ": _GAP, "'": "'’"}.get(thousands, thousands)
    # Groups of two before the last are Indian lakhs.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:[{marks}]\d{{3}})*|(?:,\d\d)+)[{marks}]\d{{3}})"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    before, after = f"(?:(?:{UNIT})[{_GAP}]*)?", f"(?:[{_GAP}]*(?:{UNIT}))?"
    sign = "[-+−–]"
    return (
        rf"^'?(?:{sign}?{before}{digits}|{before}{sign}{digits}|{before}{digits}-"
        rf"|{before}\({before}{digits}{after}\)|{sign}?(?i:inf|infinity)){after}$"
    )


def parse_numbers(text: pa.Array, decimal: str = ".", thousands: str | None = None) -> Floats:
    """Correctly rounded values of trimmed text; NaN where it is null or no number."""
    if decimal == "." and (plain := plain_numbers(text)) is not None:
        return plain
    text = _narrow(text)
    text = pc.if_else(matches(text, _ACCOUNTING_ZERO), "0", text)
    text = pc.if_else(matches(text, pattern(decimal, thousands)), text, None)
    negative = matches(text, r"^[^\d]*[-−–(]|-[^\d]*$")
    bare = pc.replace_substring_regex(
        text, rf"{UNIT}|^[-+−–]|-$|[{_OTHER[decimal]}{_GAP}'’()−–]", ""
    )
    bare = pc.replace_substring(pc.utf8_trim(bare, "+-"), ",", ".")
    values = bare.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(negative, -values, values)


def plain_numbers(text: pa.Array) -> Floats | None:
    """The values, if all are written as a program writes them."""
    try:
        text[:16].cast(pa.float64())  # a cast that fails is slow, so try a little first
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def look_like_numbers(text: pa.Array) -> Mask:
    # Arrow compiles a pattern at each call, and these are long.
    if not (possible := matches(text, r"(?i)[\d！-～]|inf")).any():
        return possible
    text = _narrow(text)
    return matches(text, _FORMS["."]) | matches(text, _FORMS[","])


def _narrow(text: pa.Array) -> pa.Array:
    """East Asian keyboards type full-width digits."""
    wide = matches(text, "^[！-～]+$")
    return pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text) if wide.any() else text


def is_number(cell: str) -> bool:
    return any(re.match(form, cell.strip(), re.ASCII) for form in _FORMS.values())


def decimal_shown(cells: Iterable[str]) -> str | None:
    """The decimal mark of most of the cells that can be read in only one way."""
    text = pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
    point, comma = matches(text, _FORMS["."]), matches(text, _FORMS[","])
    lead = int(point.sum()) - int(comma.sum())
    return "." if lead > 0 else "," if lead < 0 else None


def plain_floats(texts: Iterable[str]) -> list[float]:
    """Those of the texts that are numbers, as a config writes them."""
    values = parse_numbers(pa.array([text.strip() for text in texts], pa.string()))
    return values[~np.isnan(values)].tolist()


_FORMS = {mark: pattern(mark) for mark in ".,"}
