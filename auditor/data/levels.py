"""The levels of a category column, with spellings of the same level merged."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from auditor.data.cells import as_text, encoded, loose, means_missing
from auditor.data.convert import ToCodes
from auditor.data.numbers import plain_floats, plain_numbers
from auditor.errors import DataError
from auditor.text import count, listed

MAX_LEVELS = 2_000_000


@dataclass(frozen=True)
class Spellings:
    """How often each text occurs in a column. Later tables wait until they outgrow the first."""

    name: str
    tables: list[pa.Table]
    waiting: int = 0

    @staticmethod
    def of(name: str, array: pa.Array, markers: Sequence[str]) -> "Spellings":
        values, places = encoded(array)
        rows = np.bincount(places + 1, minlength=len(values) + 1)[1:]
        table = pa.table({"text": as_text(values, markers), "n": rows})
        return Spellings(name, [table.filter(rows > 0)])

    def merge(self, other: "Spellings") -> "Spellings":
        waiting = self.waiting + sum(map(len, other.tables))
        both = Spellings(self.name, self.tables + other.tables, waiting)
        return Spellings(self.name, [both._added()]) if waiting >= len(self.tables[0]) else both

    def counts(self) -> Counter[str]:
        total = self._added()
        return Counter(dict(zip(total["text"].to_pylist(), total["n"].to_pylist(), strict=True)))

    def _added(self) -> pa.Table:
        joined = pa.concat_tables(self.tables).drop_null()
        values, places = encoded(joined["text"].combine_chunks())
        if len(values) > MAX_LEVELS:
            raise DataError(
                f"Column '{self.name}' has over {MAX_LEVELS:,} different values, too many for a "
                "category. If it names rows, give it as data.id and leave it out of the model."
            )
        rows = np.bincount(places, joined["n"].to_numpy(), len(values)).astype(np.int64)
        return pa.table({"text": values, "n": rows})


def level_key(text: str) -> str:
    """What the spellings of one level have in common."""
    return loose(text).removesuffix(".")


def code_levels(
    name: str, spellings: Counter[str], markers: Sequence[str], match_case: bool, notes: list[str]
) -> ToCodes:
    """Each level takes its commonest spelling. Numbers sort as numbers."""
    values = [text for text in spellings if not means_missing(text)]
    numbers = _as_numbers(values)
    same: defaultdict[str, list[str]] = defaultdict(list)
    if numbers:
        missing = set(plain_floats(markers))
        for text, label in numbers.items():
            if float(label) not in missing:
                same[label].append(text)
        groups = dict(sorted(same.items(), key=lambda item: (float(item[0]), item[0])))
    elif values and all(text.lower() in ("true", "false") for text in values):
        groups = {word: [t for t in values if t.title() == word] for word in ("False", "True")}
    else:
        for text in sorted(spellings, key=lambda text: (-spellings[text], text)):
            same[_label(text) if match_case else level_key(text)].append(text)
        groups = dict(sorted((_label(texts[0]), texts) for texts in same.values()))
        notes += _remarks(name, groups, spellings)
    codes = [code for code, texts in enumerate(groups.values()) for _ in texts]
    known = pa.array([text for texts in groups.values() for text in texts], pa.string())
    return ToCodes(known, np.array([*codes, -1], np.int32), tuple(groups))


def _label(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _as_numbers(texts: list[str]) -> dict[str, str]:
    """Labels for levels that are all plain numbers. Codes such as 007 keep every digit."""
    values = plain_numbers(pa.array(texts, pa.string()))
    if values is None or any(re.fullmatch(r"\d+[eE]\d+", text) for text in texts):  # codes like 1E2
        return {}
    labels = as_text(pa.array(values)).to_pylist()
    pairs = zip(texts, labels, strict=True)
    return {text: text if text.isdigit() else label for text, label in pairs if label}


def _remarks(name: str, groups: dict[str, list[str]], spellings: Counter[str]) -> list[str]:
    remarks = []
    for texts in groups.values():
        if len(texts) > 1 and any(re.fullmatch(r"(?i)([a-z])\1", t) and t.istitle() for t in texts):
            raise DataError(
                f"In '{name}', {listed(map(repr, texts))} differ only by letter case, as genotypes "
                f"do. Spell them alike, or set data.columns.{name}.match_case: true."
            )
    if merged := [" = ".join(map(repr, texts)) for texts in groups.values() if len(texts) > 1]:
        remarks.append(
            f"In '{name}', spellings that differ only by spaces, letter case, Unicode form or a "
            f"final stop were read as one level: {listed(merged, 4)}."
        )
    for level in filter(means_missing, groups):
        rows = count(sum(spellings[text] for text in groups[level]), "row")
        remarks.append(
            f"In '{name}', '{level}' ({rows}) was read as a category. If it means missing, "
            "list it under data.read.missing."
        )
    return remarks
