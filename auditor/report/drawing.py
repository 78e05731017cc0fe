"""Charts as PNG images. One figure serves them all, since making axes costs more than drawing."""

import base64
import io
import logging
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from PIL import Image

from auditor.charts.shapes import Chart, Layer, Panel
from auditor.report import marks
from auditor.report.fonts import families_for
from auditor.report.ticks import ticks_of

DPI = 200
PAGE = 6.8  # inches of text width
MOST_NAMES = 6  # along the x axis
TICK_SIZE, LABEL_SIZE = 7, 7.5
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "text.color": marks.INK,
    "font.size": TICK_SIZE,
    "axes.edgecolor": "#8792a0",
    "axes.linewidth": 0.6,
    "axes.labelcolor": marks.INK,
    "axes.labelsize": LABEL_SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": "#4a5563",
    "ytick.color": "#4a5563",
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
}


class Picture(NamedTuple):
    uri: str
    width: int
    height: int


class Drawn(NamedTuple):
    names: list[str]  # in the legend
    legend: Picture | None
    panels: list[Picture]


@contextmanager
def easel() -> Iterator["Easel"]:
    """The user's own matplotlib settings neither reach the charts nor are changed."""
    fonts = logging.getLogger("matplotlib.font_manager")
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        level = fonts.level
        fonts.setLevel(logging.ERROR)
        try:
            yield Easel()
        finally:
            fonts.setLevel(level)


class Easel:
    def __init__(self) -> None:
        self.families: list[str] = []
        self.legends: dict[Any, Picture] = {}

    def draw(self, chart: Chart, width: float) -> Drawn:
        """`width` is that of each panel, as a share of the page's."""
        layers = [layer for panel in chart.panels for layer in panel.layers]
        axes = [axis for panel in chart.panels for axis in (panel.x, panel.y)]
        texts = [text for axis in axes for text in (axis.label, *axis.names)]
        texts += [text for layer in layers for text in (layer.name, *layer.labels)]
        self._set_up(families_for("".join(texts)))
        groups = list(dict.fromkeys(layer.name for layer in layers if layer.role == "group"))
        whole = PAGE * min(width * len(chart.panels), 1)
        return Drawn(
            list(dict.fromkeys(layer.name for layer in layers if layer.name)),
            self._legend(layers, groups, whole),
            [self._panel(panel, groups, PAGE * width) for panel in chart.panels],
        )

    def _set_up(self, families: list[str]) -> None:
        if families != self.families:
            self.families = matplotlib.rcParams["font.family"] = families
            self.figure = Figure(dpi=DPI)
            self.canvas = FigureCanvasAgg(self.figure)
            self.axes = self.figure.add_axes((0, 0, 1, 1), autoscale_on=False)
            self.axes.patch.set_visible(False)
            self.axes.set_title("", y=1)  # a fixed place spares a layout of every tick

    def _panel(self, panel: Panel, groups: list[str], width: float) -> Picture:
        axes, tiles = self.axes, any(layer.mark == "tiles" for layer in panel.layers)
        y_at, y_texts = ticks_of(panel.y, 5)
        y_texts = [_fitted(text, int(width * 8.5)) for text in y_texts]
        longest = sorted({line for text in y_texts for line in text.split("\n")}, key=len)[-3:]
        height = 1.6 if width < 2.5 else 1.95
        y_label = _fitted(panel.y.label, int((height - 0.1) * 18))
        beside = 0.14 + 0.12 * y_label.count("\n") if y_label else 0
        left = 0.12 + beside + max(map(self._inches, longest), default=0)
        inner = width - left - 0.12
        if tiles:
            inner = min(inner, 0.38 * len(y_at))
        x_at, x_texts = ticks_of(panel.x, max(int(inner * 2.2), 4))
        if x_at and not panel.x.names:  # the last label may hang over the edge
            beyond = inner * (panel.x.high - x_at[-1]) / (panel.x.high - panel.x.low) + 0.11
            inner -= max(self._inches(x_texts[-1]) / 2 - beyond, 0)
        if len(panel.x.names) > MOST_NAMES:  # name only as many as fit
            widest = min(self._inches(max(x_texts, key=len)), inner / 3) + 0.04
            step = int(widest * len(x_at) / inner) + 1 if not tiles else 1
            x_at, x_texts = x_at[::step], x_texts[::step]
        if panel.x.names:
            x_texts = [_fitted(text, max(int(inner * 19 / len(x_at)), 3)) for text in x_texts]
        x_label = _fitted(panel.x.label, int(width * 17.5))
        ticks = 0.2 + 0.11 * any("\n" in text for text in x_texts)
        bottom = ticks + 0.125 * (bool(x_label) + x_label.count("\n")) + 0.03
        if panel.y.names:
            pitch = inner / len(y_at) if tiles else 0.125
            pitch = min(max(pitch, 0.235 if any("\n" in text for text in y_texts) else 0.125), 0.38)
            height = max(bottom + 0.07 + pitch * len(y_at), 0 if tiles else 1.95)

        self.figure.set_size_inches(width, height)
        tall = height - bottom - 0.07
        axes.set_position((left / width, bottom / height, inner / width, tall / height))
        axes.set_xticks(x_at, x_texts)
        axes.set_yticks(y_at, y_texts)
        axes.set_xlim(panel.x.low, panel.x.high)
        axes.set_ylim(panel.y.low, panel.y.high)
        axes.set_xlabel(x_label)
        axes.set_ylabel(y_label)
        # A label that is longer than its axis is centred on the whole picture.
        middle = 0.5 if 1.1 * self._inches(x_label) < inner else (width / 2 - left) / inner
        axes.xaxis.set_label_coords(middle, -ticks / tall)
        middle = 0.5 if 1.1 * self._inches(y_label) < tall else (height / 2 - bottom) / tall
        axes.yaxis.set_label_coords((beside - left) / inner, middle)
        artists = [
            axes.add_artist(artist)
            for layer in panel.layers
            for artist in marks.draw(axes, panel, layer, marks.pen_of(layer, groups))
        ]
        return self._picture(artists)

    def _legend(self, layers: list[Layer], groups: list[str], width: float) -> Picture | None:
        named = {_fitted(layer.name, 40, lines=1): layer for layer in layers if layer.name}
        pens = [marks.pen_of(layer, groups) for layer in named.values()]
        key = (width, *named, *pens, *(layer.mark for layer in named.values()))
        if named and key not in self.legends:
            sizes = sorted((self._inches(name) + 0.32 for name in named), reverse=True)
            columns = max(int(np.searchsorted(np.cumsum(sizes), width - 0.05)), 1)
            self.figure.set_size_inches(width, 0.03 + 0.14 * -(-len(named) // columns))
            handles = list(map(marks.swatch, named.values(), pens))
            legend = Legend(
                self.figure,
                handles,
                list(named),
                loc="center left",
                ncols=columns,
                frameon=False,
                borderpad=0,
                borderaxespad=0.1,
                handlelength=1.7,
                handletextpad=0.4,
                columnspacing=1.1,
                labelspacing=0.35,
            )
            self.axes.set_visible(False)
            self.legends[key] = self._picture([self.figure.add_artist(legend)])
            self.axes.set_visible(True)
        return self.legends.get(key)

    def _inches(self, text: str) -> float:
        measure = self.canvas.get_renderer().get_text_width_height_descent
        font = FontProperties(size=TICK_SIZE)
        return max(measure(line, font, False)[0] for line in text.split("\n")) / DPI if text else 0

    def _picture(self, artists: list[Artist]) -> Picture:
        self.canvas.draw()
        for artist in artists:
            artist.remove()
        image = Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")
        image.save(png := io.BytesIO(), "PNG", compress_level=3)
        return Picture(
            f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}", *image.size
        )


def _fitted(text: str, letters: int, lines: int = 2) -> str:
    """Wrapped, and past that shortened in the middle, since names often differ only at the end."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    # Chinese, Japanese and Korean characters are about twice as wide.
    letters = max(
        round(letters * len(text) / (len(text) + sum(c >= "\u2e80" for c in text) or 1)), 2
    )
    if len(text) <= letters:
        return text
    if len(wrapped := textwrap.wrap(text, letters)) <= lines:
        return "\n".join(wrapped)
    if len(text) > (most := letters * lines):
        text = f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"
    return "\n".join(text[i : i + letters] for i in range(0, len(text), letters))
