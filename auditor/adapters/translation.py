"""A fitted object, restated as data and config keys."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from auditor.config.origin import Origin
from auditor.model.expression import quoted
from auditor.results import Json


@dataclass
class Translation:
    frame: pd.DataFrame
    origin: Origin
    model: Json = field(default_factory=dict)
    data: Json = field(default_factory=dict)

    def add(self, name: object, values: Any) -> str:
        """Put a column in the frame under a name that is free, and return that name."""
        taken = {_letters(each) for each in (*self.frame.columns, *self.frame.index.names)}
        free = plain_name(name)
        while _letters(free) in taken:
            free += "_2"
        self.frame = self.frame.copy(deep=False)
        self.frame[free] = values
        return free


def _letters(name: object) -> str:
    """The readers match headers loosely, so a new one must differ by more than that."""
    return "".join(str(name).casefold().replace("_", " ").split())


def plain_name(name: object) -> str:
    """As a reader will give it and a formula can spell it."""
    return " ".join(str(name).replace("`", "'").split()) or "unnamed"


def named_columns(values: Any, names: Iterable[object], index: Any = None) -> pd.DataFrame:
    """A frame whose headers are all different, and can all be written in a formula."""
    headers: dict[str, str] = {}
    for name in map(plain_name, names):
        while _letters(name) in headers:
            name += "_2"
        headers[_letters(name)] = name
    if isinstance(values, pd.DataFrame):
        return values.set_axis(list(headers.values()), axis="columns")
    return pd.DataFrame(values, index, list(headers.values()), copy=False)


def blank(column: pd.Series) -> bool:
    """Whether it has a label that other tools count as a level, and the readers as missing."""
    return any(isinstance(value, str) and not value.strip() for value in column.unique())


def formula_of(response: str, terms: Iterable[str], intercept: bool = True) -> str:
    right = " + ".join(["0"] * (not intercept) + list(terms)) or "1"
    return f"{quoted(response)} ~ {right}"
