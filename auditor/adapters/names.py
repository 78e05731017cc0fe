"""Match a sheet's terms to the design's columns, however its tool spells them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from auditor.adapters.sheet import KEY, Line, Printed
from auditor.errors import ConfigError
from auditor.model.design import Design
from auditor.model.expression import Expression
from auditor.model.formula import factor_name
from auditor.text import listed, nearest

_INTERCEPTS = ("const", "constant", "cons")
_REWRITES = [
    (r"\*\*", "^"),
    (r"(?<![^#])(\d+)b?\.([^\W\d]\w*)", r"\2\1"),  # Stata's 1.garage
    (r"\b(?:np|numpy)\.|\[t\.|\bi(?=\()|\bq(?=\()", " "),
    (r"\b(?:c|factor|as\.factor)\(([^(),]+)(?:,(?:[^()]|\([^()]*\))*)?\)", r"\1"),
    (r"\bln(?=[(_ ])", "log"),
    (r"(?<!\d)\.(?!\d)|(?<=\d)\.0+(?!\d)|[^\w.^:*#×+\-/<>]|_", ""),
]


def spelling(name: str) -> tuple[str, ...]:
    """What `region[T.North]:x`, `x:regionNorth` and `X*REGION North` have in common."""
    text = unicodedata.normalize("NFKC", name.replace("²", "^2").replace("³", "^3")).casefold()
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    parts = Counter(part.removesuffix("true") for part in re.split("[:*#×]", text))
    return tuple(sorted(part if n == 1 else f"{part}^{n}" for part, n in parts.items()))


class Names:
    """Looks a name up as it is written, and failing that loosely."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = set(names)
        self.loose = defaultdict(list)
        for name in sorted(self.exact):
            self.loose[spelling(name)].append(name)

    def find(self, name: str) -> list[str]:
        if name in self.exact:
            return [name]
        key = spelling(name)
        return self.loose.get(key) or self.loose.get(("intercept",) * (key[0] in _INTERCEPTS), [])


def matched(
    lines: list[Line], terms: Mapping[str, str], design: Design
) -> tuple[Design, list[Line]]:
    """The design with the sheet's reference levels, and a line for each of its columns."""
    lines = _renamed(lines, terms)
    design = _with_references(design, lines)
    references = {_level(factor, levels[0]): factor for factor, levels in design.levels.items()}
    columns, bases = Names(design.names), Names(references)
    found: dict[str, Line] = {}
    absorbed = []
    for line in lines:
        names = columns.find(line.term)
        if len(names) > 1:
            raise _refuse(f"'{line.term}' could be {listed(names)}. Say which in model.terms.")
        if names and names[0] in found:
            raise _refuse(f"'{found[names[0]].term}' and '{line.term}' both give {names[0]}.")
        if names:
            found[names[0]] = line
        elif line.value and (base := bases.find(line.term)):
            absorbed.append((references[base[0]], line))
        elif line.value or not any(bases.find(part) for part in spelling(line.term)):
            raise _unmatched(line, [name for name in design.names if name not in found])
    if absent := [name for name in design.names if name not in found]:
        raise _refuse(f"there is none for {listed(absent)}. Give 0 for a column that is not used.")
    for factor, line in absorbed:
        found |= _absorbing(line, factor, design, found)
    return design, [found[name] for name in design.names]


def _refuse(problem: str) -> ConfigError:
    return ConfigError(f"{KEY}: {problem}", KEY)


def _unmatched(line: Line, names: list[str]) -> ConfigError:
    return _refuse(
        f"'{line.term}' matches no column of the formula. Add it to model.formula, or give our "
        f"name for it in model.terms. {nearest(line.term, names)}".strip()
    )


def _level(factor: Expression, level: str) -> str:
    return f"{factor_name(factor)}[T.{level}]"


def _renamed(lines: list[Line], terms: Mapping[str, str]) -> list[Line]:
    written, ours = Names(line.term for line in lines), {}
    for theirs, name in terms.items():
        if len(found := written.find(theirs)) != 1:
            message = f"model.terms: the sheet has no '{theirs}'. {nearest(theirs, written.exact)}"
            raise ConfigError(message, f"model.terms.{theirs}")
        ours[found[0]] = name
    return [replace(line, term=ours.get(line.term, line.term)) for line in lines]


def _with_references(design: Design, lines: list[Line]) -> Design:
    """R sets levels against the first and SAS against the last; the sheet shows which."""
    listed_at_all = Names(line.term for line in lines)
    estimated = Names(line.term for line in lines if line.value or line.se)
    levels = dict(design.levels)
    for factor, labels in design.levels.items():
        for names in (listed_at_all, estimated):
            absent = [level for level in labels if not names.find(_level(factor, level))]
            if absent:
                levels[factor] = sorted(labels, key=absent[0].__ne__)
                break
    return replace(design, levels=levels)


def _absorbing(
    base: Line, factor: Expression, design: Design, found: Mapping[str, Line]
) -> dict[str, Line]:
    """A scorecard gives every level a value; the reference level's moves into the intercept."""
    signs = {_level(factor, level): -1 for level in design.levels[factor][1:]} | {"Intercept": 1}
    if not signs.keys() <= found.keys():
        raise _unmatched(base, [])
    moved = {}
    for name, sign in signs.items():
        value = found[name].value + sign * base.value
        slack = sum(line.estimate.slack for line in (found[name], base) if line.estimate)
        moved[name] = Line(name, Printed(f"{value:.12g}", value, slack))
    return moved
