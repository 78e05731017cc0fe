"""A chart as plain data, as audit.json stores it. Reports draw it; rules build it with `Plot`."""

from dataclasses import dataclass, field
from typing import Literal

Mark = Literal["points", "density", "line", "band", "columns", "bars", "ranges", "tiles", "stems"]
# What a mark stands for. The report picks a colour and a shape for each.
Role = Literal["data", "fit", "reference", "limit", "held", "flagged", "group"]
AxisKind = Literal["number", "date", "log", "names"]


@dataclass
class Axis:
    """Dates are days since 1970, a log axis holds base-10 logarithms, and names sit at 0, 1, 2."""

    label: str
    low: float
    high: float
    kind: AxisKind = "number"
    names: list[str] = field(default_factory=list)


@dataclass
class Layer:
    """`z` is the other end of a band, column, bar or range, or a tile's value from -1 to 1."""

    mark: Mark
    role: Role = "data"
    x: list[float] = field(default_factory=list)
    y: list[float] = field(default_factory=list)
    z: list[float] = field(default_factory=list)
    name: str = ""  # in the legend
    labels: list[str] = field(default_factory=list)  # written beside the marks
    shades: list[str] = field(default_factory=list)  # a density: rows of digits, from the bottom
    rows: bool = False  # whether a mark may stand for a single row


@dataclass
class Panel:
    x: Axis
    y: Axis
    layers: list[Layer]


@dataclass
class Chart:
    title: str
    good: str  # what a sound model looks like here
    shows: str  # what this one shows
    panels: list[Panel]
    wide: bool = False  # whether a lone panel takes the whole width of the page
