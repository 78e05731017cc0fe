"""Each layer of a chart as matplotlib artists, in one style.

The colours are Okabe and Ito's, which colour-blind readers can tell apart. Every role also has a
shape or a dash of its own, so the charts print in grey.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from matplotlib.text import Annotation

from auditor.charts.shapes import Layer, Panel

INK, BLUE, RED, ORANGE, PALE = "#1c2430", "#0072b2", "#d55e00", "#e69f00", "#dde2e8"


class Pen(NamedTuple):
    color: str
    marker: str = "o"
    dashes: Any = "-"
    width: float = 1.0


_PENS = {
    "data": Pen(BLUE, width=0.9),
    "fit": Pen(INK, width=1.4),
    "reference": Pen("#697482", dashes=(0, (4, 2)), width=0.8),
    "limit": Pen(RED, dashes=(0, (1.2, 1.2)), width=1.2),
    "held": Pen(ORANGE, "^", (0, (3, 0.8)), 1.2),
    "flagged": Pen(RED, "D", (0, (5, 1.5, 1, 1.5)), 1.1),
}
_GROUP_COLORS = (BLUE, ORANGE, "#009e73", INK, "#cc79a7", "#56b4e9")
_GROUP_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)))
_SHADES = LinearSegmentedColormap.from_list("shades", ["#d3e6f3", BLUE])


def pen_of(layer: Layer, groups: list[str]) -> Pen:
    if layer.role != "group":
        return _PENS[layer.role]
    i = groups.index(layer.name)
    few = len(groups) <= len(_GROUP_COLORS)
    color = _GROUP_COLORS[i] if few else to_hex(colormaps["viridis"](0.95 * i / (len(groups) - 1)))
    return Pen(color, "o^sDvP"[i % 6], _GROUP_DASHES[i % 4], 1.1)


def swatch(layer: Layer, pen: Pen) -> Artist:
    """The layer's entry in the legend."""
    if layer.mark == "points":
        return Line2D([], [], ls="", marker=pen.marker, ms=4, mew=0, color=pen.color)
    if layer.mark == "line":
        return Line2D([], [], ls=pen.dashes, lw=pen.width, color=pen.color)
    return Patch(facecolor=PALE if layer.mark == "band" else pen.color)


def draw(axes: Axes, panel: Panel, layer: Layer, pen: Pen) -> Iterator[Artist]:
    """Artists are made directly: the Axes' plotting methods would cost several times as much."""
    x, y, z = np.array(layer.x), np.array(layer.y), np.array(layer.z)
    match layer.mark:
        case "points":
            crowd = sum(len(each.x) for each in panel.layers if each.mark == "points")
            dense = crowd > 600 or any(each.mark == "density" for each in panel.layers)
            size, alpha = (2.1, 0.5) if dense else (2.9, 0.65) if crowd > 100 else (3.8, 0.85)
            if layer.role != "data":
                size, alpha = size * 1.2, 0.85
            if layer.role == "flagged" or layer.labels:
                size, alpha = 4.2, 1
            yield Line2D(
                x,
                y,
                ls="",
                marker=pen.marker,
                ms=size,
                mew=0,
                color=pen.color,
                alpha=alpha,
                snap=False,
            )
            if dense and layer.role == "data" and (far := _far_out(x) | _far_out(y)).sum() < 30:
                yield Line2D(x[far], y[far], ls="", marker="o", ms=3.2, mew=0, color=pen.color)
        case "line":
            yield Line2D(x, y, ls=pen.dashes, lw=pen.width, color=pen.color, zorder=3)
        case "band":
            outline = np.column_stack([np.r_[x, x[::-1]], np.r_[y, z[::-1]]])
            yield Polygon(outline, color=PALE, lw=0, zorder=0.8)
        case "columns":
            half = 0.44 * (np.diff(np.unique(x)).min() if len(set(layer.x)) > 1 else 1)
            yield _boxes(x - half, x + half, z, y, pen.color)
        case "bars":
            yield _boxes(z, x, y - 0.33, y + 0.33, pen.color)
        case "ranges":
            yield _segments(x, z, y, y, pen.color, 1.8)
        case "stems":
            yield _segments(x, x, 0 * y, y, pen.color, 0.6 if len(x) > 150 else 1.2)
        case "tiles":
            yield _tiles(x, y, z)
        case "density" if layer.shades:
            shades = np.array([list(row) for row in layer.shades], int)
            extent = (panel.x.low, panel.x.high, panel.y.low, panel.y.high)
            row, column = np.nonzero(shades)
            across = np.linspace(*extent[:2], shades.shape[1] + 1)
            up = np.linspace(*extent[2:], shades.shape[0] + 1)
            colors = _SHADES((shades[row, column] - 1) / 9)
            yield _boxes(
                across[column], across[column + 1], up[row], up[row + 1], colors, antialiased=False
            )
    yield from _labels(axes, panel, layer)


def _far_out(values: Any) -> Any:
    """Lone extremes, which the pale ink that suits a crowd would hide."""
    return np.abs(values - values.mean()) > 5 * values.std()


def _boxes(left: Any, right: Any, bottom: Any, top: Any, color: Any, **more: Any) -> Artist:
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    return PolyCollection(corners.transpose(2, 0, 1), facecolors=color, linewidths=0, **more)  # type: ignore[arg-type]


def _segments(x0: Any, x1: Any, y0: Any, y1: Any, color: str, width: float) -> Artist:
    x, y = (np.column_stack([a, b, a * np.nan]).ravel() for a, b in ((x0, x1), (y0, y1)))
    return Line2D(x, y, color=color, lw=width, solid_capstyle="butt")


def _tiles(x: Any, y: Any, values: Any) -> Artist:
    """Squares for positive values, and discs for negative ones."""
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    disc = np.column_stack([np.cos(turn), np.sin(turn)])
    square = disc / np.abs(disc).max(axis=1, keepdims=True)
    shapes = [
        0.47 * (disc if v < 0 else square) + (a, b) for a, b, v in zip(x, y, values, strict=True)
    ]
    colors = [(RED if v < 0 else BLUE, 0.05 + 0.95 * min(abs(v), 1)) for v in values]
    return PolyCollection(shapes, facecolors=colors, linewidths=0)


def _labels(axes: Axes, panel: Panel, layer: Layer) -> Iterator[Artist]:
    """A point's label goes to the side that is free; with neither free, it is left out."""
    taken: list[tuple[float, float, float]] = []  # left, right and height, as shares of the axes
    for i, (text, x, y) in enumerate(zip(layer.labels, layer.x, layer.y, strict=False)):
        style: dict[str, Any] = {"color": INK, "size": 6.5}
        side = -1 if x < 0 else 1
        if layer.mark == "tiles":
            side, style = 0, {"color": "white" if abs(layer.z[i]) > 0.6 else INK, "size": 6}
        elif layer.mark == "points":
            across = (x - panel.x.low) / (panel.x.high - panel.x.low)
            up = (y - panel.y.low) / (panel.y.high - panel.y.low)
            length = (6 + 3.7 * len(text)) * axes.figure.dpi / 72 / axes.bbox.width
            places = {1: (across, across + length), -1: (across - length, across)}
            free = [
                way
                for way, (left, right) in places.items()
                if left >= 0
                and right <= 1.03
                and not any(left < b and a < right and abs(up - c) < 0.065 for a, b, c in taken)
            ]
            if not free:
                continue
            taken.append((*places[side := free[0]], up))
        if text:
            yield Annotation(
                text,
                (x, y),
                (4 * side, 0),
                textcoords="offset points",
                annotation_clip=False,
                ha=("center", "left", "right")[side],
                va="center_baseline",
                zorder=4,
                clip_on=False,
                **style,
            )
