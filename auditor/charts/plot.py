"""Build a chart from arrays of any length; what is stored stays small."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from auditor.arrays import Floats
from auditor.charts.shapes import Axis, AxisKind, Chart, Layer, Mark, Panel, Role
from auditor.charts.summaries import RUNS, density, rounded_outward, run_means, smoothed
from auditor.text import number

MOST_POINTS = 2_000  # beyond this, points become a density
MOST_STRAYS = 250  # the points that are kept beside it
MOST_VERTICES = 600
MOST_BARS = 20
_SIDEWAYS = ("bars", "ranges")


@dataclass
class _Draft:
    layer: Layer
    values: list[Floats]  # x, y and perhaps z
    frames: bool  # whether the axes stretch to hold it


@dataclass
class Plot:
    """One pair of axes. Each method adds a layer and returns the plot; `chart` finishes it."""

    x_label: str = ""
    y_label: str = ""
    x_kind: AxisKind = "number"
    x_names: Sequence[str] = ()
    y_names: Sequence[str] = ()  # from the top
    most_points: int = MOST_POINTS
    _drafts: list[_Draft] = field(default_factory=list)

    def add(
        self, mark: Mark, role: Role, *values: ArrayLike, frames: bool = True, **more: Any
    ) -> Self:
        """Any mark at x, y and perhaps z. Marks with a missing value are left out."""
        arrays = list(np.broadcast_arrays(*(np.atleast_1d(np.asarray(v, float)) for v in values)))
        layer = Layer(mark, role, **more)
        known = np.logical_and.reduce([np.abs(array) < 1e300 for array in arrays])
        if layer.labels:
            layer.labels = [str(text) for text, ok in zip(layer.labels, known, strict=True) if ok]
        if known.any():
            self._drafts.append(
                _Draft(layer, arrays if known.all() else [a[known] for a in arrays], frames)
            )
        return self

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        role: Role = "data",
        name: str = "",
        labels: Sequence[str] = (),
    ) -> Self:
        """One for each row. Many become a density, with the extreme ones kept."""
        return self.add("points", role, x, y, name=name, labels=list(labels), rows=True)

    def line(
        self, x: ArrayLike, y: ArrayLike, role: Role = "fit", name: str = "", rows: bool = False
    ) -> Self:
        """Set `rows` if its vertices are single rows, which `report.rows: false` hides."""
        return self.add("line", role, x, y, name=name, rows=rows)

    def smooth(self, x: ArrayLike, y: ArrayLike, weights: ArrayLike = 1) -> Self:
        """Nothing is drawn through fewer than ten points."""
        values = np.array(np.broadcast_arrays(x, y, weights), float)
        values = values[:, np.isfinite(values.sum(axis=0))]
        if (n := values.shape[1]) < 10:
            return self
        # With few points, its vertices lie at single rows.
        return self.add("line", "fit", *smoothed(*values), name="Smoother", rows=n < 3 * RUNS)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str = "") -> Self:
        return self.add("band", "reference", x, low, high, name=name)

    def columns(
        self, x: ArrayLike, heights: ArrayLike, role: Role = "data", name: str = ""
    ) -> Self:
        return self.add("columns", role, x, heights, 0, name=name)

    def histogram(self, values: ArrayLike, name: str = "") -> Self:
        """Scaled as a probability density."""
        values = np.asarray(values, float)
        values = values[np.isfinite(values)]
        if not len(values):
            return self
        bins = int(np.clip(2 * len(values) ** (1 / 3), 5, 50))
        span = rounded_outward(values.min(), values.max(), 2 * bins)
        heights, edges = np.histogram(values, bins, span, density=True)
        return self.columns((edges[1:] + edges[:-1]) / 2, heights, name=name)

    def level(self, y: float, role: Role = "reference", name: str = "") -> Self:
        """A horizontal line across the plot."""
        return self.add("line", role, _EDGES, y, name=name)

    def upright(self, x: float, role: Role = "reference", name: str = "") -> Self:
        """A vertical line across the plot."""
        return self.add("line", role, x, _EDGES, name=name)

    def diagonal(self, name: str = "") -> Self:
        """The line on which y equals x."""
        return self.add("line", "reference", _EDGES, _EDGES, name=name)

    def chart(self, title: str, good: str, shows: str, wide: bool = False) -> Chart:
        """`good` says what a sound model looks like here, and `shows` what this one shows."""
        return Chart(title, good, shows, [self.panel()], wide)

    def panel(self) -> Panel:
        """For a Chart of several small plots."""
        spans: tuple[list[float], list[float]] = ([], [])
        for draft in (draft for draft in self._drafts if draft.frames):
            sides = (0, 1, 0 if draft.layer.mark in _SIDEWAYS else 1)
            for side, values in zip(sides, draft.values, strict=False):
                spans[side].extend(v for v in (values.min(), values.max()) if abs(v) < _EDGE)
            if draft.layer.mark == "columns":
                half = np.diff(np.unique(draft.values[0])).min(initial=_EDGE) / 2
                half = half if half < _EDGE / 2 else 0.5
                spans[0].extend([draft.values[0].min() - half, draft.values[0].max() + half])
        x = _axis(self.x_label, self.x_kind, self.x_names, spans[0])
        y = _axis(self.y_label, "number", self.y_names, spans[1])
        if self.y_names:
            y.low, y.high = y.high, y.low
        return Panel(x, y, [layer for each in self._drafts for layer in self._stored(each, x, y)])

    def _stored(self, draft: _Draft, across: Axis, up: Axis) -> list[Layer]:
        layer, values, under = draft.layer, draft.values, []
        if layer.mark == "line" and len(values[0]) == 2:
            if (values[0] == _EDGES).all() and (values[1] == _EDGES).all():
                values = [np.array([max(across.low, up.low), min(across.high, up.high)])] * 2
            values = [
                np.array([axis.low, axis.high]) if (v == _EDGES).all() else v
                for v, axis in zip(values, (across, up), strict=True)
            ]
        elif layer.mark in ("line", "band") and len(values[0]) > MOST_VERTICES:
            values = [run_means(v, MOST_VERTICES) for v in values]
        elif layer.mark in ("points", "stems") and len(values[0]) > self.most_points:
            x, y = values
            kept, most = np.arange(len(x)), self.most_points // 5
            if layer.role == "data" and layer.mark == "points":
                shades, strays = density(x, y, across, up, 56, least=3)
                under = [Layer("density", name=layer.name, shades=shades)]
                kept, most = kept[strays], MOST_STRAYS
            kept = _spread_out(kept, x, y, across, up, most)
            values = [x[kept], y[kept]]
            layer.labels = [layer.labels[i] for i in kept] if layer.labels else []
        third = (
            across if layer.mark in _SIDEWAYS else Axis("", -1, 1) if layer.mark == "tiles" else up
        )
        for name, array, axis in zip("xyz", values, (across, up, third), strict=False):
            setattr(layer, name, _rounded(array, axis))
        return [*under, layer]


_EDGE = 9e299
_EDGES = np.array([-_EDGE, _EDGE])


def _axis(label: str, kind: AxisKind, names: Sequence[str], ends: list[float]) -> Axis:
    if names:
        return Axis(str(label), -0.5, len(names) - 0.5, "names", [str(name) for name in names])
    low, high = float(min(ends, default=0)), float(max(ends, default=1))
    margin = (
        0.03 * (high - low) if high - low > 1e-12 * abs(high) + 1e-280 else 0.1 * abs(high) or 1
    )
    return Axis(str(label), *rounded_outward(low - margin, high + margin, 60), kind)


def _rounded(values: Floats, axis: Axis) -> list[float]:
    """To a thousandth of the axis or finer, which is all that a drawing can show."""
    digits = 3 - math.floor(math.log10(abs(axis.high - axis.low)))
    return (np.round(values, digits) + 0.0).tolist()


def _spread_out(at: Any, x: Floats, y: Floats, across: Axis, up: Axis, most: int) -> Any:
    """At most `most` of the positions: the furthest from the middle, and others evenly."""
    if len(at) <= most:
        return at
    reach = np.hypot(
        (x[at] - x.mean()) / (across.high - across.low), (y[at] - y.mean()) / (up.high - up.low)
    )
    ends = [f(v[at]) for v in (x, y) for f in (np.argmin, np.argmax)]
    even = np.arange(most // 2) * len(at) // (most // 2)
    furthest = np.argsort(-reach, kind="stable")[: most // 2 - len(ends)]
    return at[np.unique(np.r_[ends, furthest, even])]


def bars(
    values: Mapping[str, float], label: str = "", limits: Mapping[str, float] | None = None
) -> Plot:
    """Named amounts as horizontal bars, at most twenty, with a line at each named limit."""
    names = list(values)[:MOST_BARS]
    lengths = np.array([values[name] for name in names], float)
    plot = Plot(label, y_names=names)
    labels = [number(length) for length in lengths]
    plot.add("bars", "data", lengths, np.arange(len(names)), 0, labels=labels)
    # Room for the labels at the bars' ends.
    finite = lengths[np.isfinite(lengths)]
    ends = np.array([finite.min(initial=0), finite.max(initial=0)])
    room = ends + 0.25 * np.sign(ends) * np.ptp(ends)
    plot.add("line", "reference", room[1], 0).add("line", "reference", room[0], 0)
    for i, (name, limit) in enumerate((limits or {}).items()):
        plot.upright(limit, "limit" if i == len(limits or {}) - 1 else "reference", name)
    return plot
