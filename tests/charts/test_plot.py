import json

import numpy as np
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess

from auditor.charts import Plot, bars
from auditor.results import plain


def test_a_million_points_are_stored_small_with_their_extremes():
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    x[123], y[123] = 0.5, 40
    panel = Plot().points(x, y).panel()
    density, strays = panel.layers
    assert len(json.dumps(plain(panel))) < 10_000
    assert (0.5, 40) in zip(strays.x, strays.y, strict=True)
    darkest = next(i for i, row in enumerate(density.shades) if "9" in row)
    cell = (panel.y.high - panel.y.low) / len(density.shades)
    assert abs(panel.y.low + (darkest + 0.5) * cell) < cell


@pytest.mark.parametrize("n", [200, 20_000])
def test_the_smoother_agrees_with_lowess(n):
    random = np.random.default_rng(n)
    x = random.uniform(0, 3, n)
    y = np.sin(x) + random.normal(0, 0.3, n)
    [line] = Plot().smooth(x, y).panel().layers
    assert line.y == pytest.approx(lowess(y, x, frac=0.5, it=0, xvals=line.x), abs=0.03)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1, 0), (1e15, 0), (1, 1.7e9)])
def test_rounding_loses_nothing_that_can_be_seen(scale, shift):
    x = shift + scale * np.random.default_rng(0).normal(size=50)
    panel = Plot().points(x, x).panel()
    assert panel.x.low < x.min() < x.max() < panel.x.high
    assert np.abs(panel.layers[0].x - x).max() < np.ptp(x) / 1000


@pytest.mark.parametrize("values", [[], [3.0], [0.0] * 20, [np.nan, 1, np.inf, 2]])
def test_odd_values_give_strict_json_and_real_axes(values):
    plot = (
        Plot().points(values, values).smooth(values, values).histogram(values).level(0).diagonal()
    )
    for panel in (plot.panel(), bars(dict(zip("abcd", values, strict=False))).panel()):
        assert "null" not in json.dumps(plain(panel))
        assert panel.x.low < panel.x.high
