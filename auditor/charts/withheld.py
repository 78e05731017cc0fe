"""A chart in which no mark stands for a single row."""

from dataclasses import replace

import numpy as np

from auditor.charts.shapes import Chart, Layer, Panel
from auditor.charts.summaries import density, run_means

FEWEST = 3  # rows behind any mark
NOTE = f" Single rows are withheld: each mark stands for {FEWEST} or more."


def without_rows(chart: Chart) -> Chart | None:
    """None when nothing worth drawing is left."""
    layers = [layer for panel in chart.panels for layer in panel.layers if layer.rows]
    if not layers:
        return chart
    if any(layer.mark not in ("points", "line") for layer in layers):
        return None
    panels = [panel for panel in map(_panel, chart.panels) if panel]
    return replace(chart, shows=chart.shows + NOTE, panels=panels) if panels else None


def _panel(panel: Panel) -> Panel | None:
    kept, scattered = [], []
    for layer in panel.layers:
        if not layer.rows:
            kept.append(layer)
        elif layer.mark == "points" and not _rises(layer):
            scattered += [layer] * (layer.role != "held")
        elif runs := len(layer.x) // FEWEST:
            x, y = (run_means(np.array(values), runs).tolist() for values in (layer.x, layer.y))
            kept.append(replace(layer, x=x, y=y, labels=[], rows=False))
    if scattered and not any(layer.mark == "density" for layer in kept):
        across, up = np.hstack([[layer.x, layer.y] for layer in scattered])
        width = int(np.clip(0.8 * len(across) ** 0.5, 4, 40))
        shades, strays = density(across, up, panel.x, panel.y, width, FEWEST)
        kept[:0] = [] if strays.all() else [Layer("density", shades=shades)]
    shown = any(layer.role not in ("reference", "limit") for layer in kept)
    return replace(panel, layers=kept) if shown else None


def _rises(layer: Layer) -> bool:
    """As in a QQ plot, whose neighbours can be averaged without changing its shape."""
    return len(layer.x) >= 10 and bool((np.diff([layer.x, layer.y]) >= 0).all())
