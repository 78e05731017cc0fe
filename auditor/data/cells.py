"""Arrow columns of any type as text, and what counts as a blank."""

import unicodedata
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.arrays import Ints, Mask

# Missing among numbers and dates. Among text these are levels: NA is also North America.
MISSING_WORDS = (
    *("", "NA", "N/A", "N.A.", "NaN", "-NaN", "NaT", "null", "None", "<NA>", "\\N"),
    *("#N/A", "#NA", "#NULL!", ".", "-", "--", "–", "—"),
)
SPACE = " \0\t\r\n\u00a0\u202f\u2009\u200b\ufeff"
_MISSING = frozenset(word.lower() for word in MISSING_WORDS)


def loose(name: str) -> str:
    """A name without its spacing, letter case and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name.strip(SPACE)).casefold().split())


def means_missing(text: str) -> bool:
    return text.strip(SPACE).lower() in _MISSING


def is_text(array: pa.Array) -> bool:
    return is_text_type(array.type)


def is_numeric(array: pa.Array) -> bool:
    return is_numeric_type(array.type)


def is_text_type(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_numeric_type(kind: pa.DataType) -> bool:
    tests = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_duration
    return any(test(kind) for test in tests)


def encoded(array: pa.Array) -> tuple[pa.Array, Ints]:
    """The distinct values, and each row's place among them (-1 for null)."""
    array = array if pa.types.is_dictionary(array.type) else pc.dictionary_encode(array)
    places = array.indices.cast(pa.int32())
    return array.dictionary, (places.fill_null(-1) if places.null_count else places).to_numpy()


def as_text(array: pa.Array, markers: Collection[str] = ()) -> pa.Array:
    """Trimmed text, with null for blanks and for the declared markers."""
    if pa.types.is_dictionary(array.type):
        return as_text(array.dictionary, markers).take(array.indices)
    if pa.types.is_boolean(array.type):
        array = pc.if_else(array, "True", "False")
    elif pa.types.is_floating(array.type):
        whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 2.0**62))
        digits = pc.if_else(whole, array, None).cast(pa.int64()).cast(pa.string())
        array = pc.coalesce(digits, pc.if_else(pc.is_nan(array), None, array).cast(pa.string()))
    elif pa.types.is_timestamp(array.type):
        array = pc.replace_substring_regex(array.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    text = pc.utf8_trim(array.cast(pa.string()), SPACE)
    blanks = pa.array(["", *(marker.strip(SPACE) for marker in markers)])
    return pc.if_else(pc.is_in(text, blanks), None, text)


def without_missing_words(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(list(_MISSING))), None, text)


def matches(text: pa.Array, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(text, pattern))


def mask(flags: pa.Array) -> Mask:
    flags = flags.fill_null(False) if flags.null_count else flags
    return np.asarray(flags.to_numpy(zero_copy_only=False))
