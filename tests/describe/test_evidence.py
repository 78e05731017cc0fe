import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.metrics import roc_auc_score

import auditor
from auditor.rules.normality import Normality

NAMED_ONLY = {"remedies": {"refit": False}}


def table(n, predictors=3, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n, predictors))).add_prefix("x")
    frame["y"] = frame.x0 - 2 * frame.x1 + random.normal(size=n)
    return frame


def charts(audit):
    overview = audit.record.overview
    every = [*overview.model_charts, *overview.data_charts]
    return {c.title: c for c in every + [c for finding in audit.findings for c in finding.charts]}


def marks(chart, role="data", mark="points", panel=0):
    layers = [each for each in chart.panels[panel].layers if (each.role, each.mark) == (role, mark)]
    return np.hstack([[layer.x, layer.y] for layer in layers])


def test_the_charts_hold_what_statsmodels_computes():
    frame = table(120)
    drawn = charts(auditor.check(frame, "y ~ x0 + x1 + x2"))
    fit = smf.ols("y ~ x0 + x1 + x2", frame).fit()
    influence = fit.get_influence()
    near = {"abs": 0.005}
    residuals = marks(drawn["Residuals against fitted values"])
    assert residuals == pytest.approx(np.array([fit.fittedvalues, fit.resid]), abs=0.01)
    partial = marks(drawn["Partial residuals"])[1]
    expected = fit.resid + fit.params.x1 * (frame.x1 - frame.x1.mean())
    assert partial == pytest.approx(expected.to_numpy(), abs=0.01)
    leverage = marks(drawn["Leverage and residuals"])[0]
    assert np.sort(leverage) == pytest.approx(np.sort(influence.hat_matrix_diag), abs=1e-4)
    cooks = marks(drawn["Cook's distance by row"], mark="stems")[1]
    assert cooks == pytest.approx(influence.cooks_distance[0], abs=1e-4)
    normal, ordered = stats.probplot(fit.resid / fit.scale**0.5, fit=False)
    quantiles = marks(drawn["Normal QQ plot"])
    assert quantiles[1] == pytest.approx(ordered, **near)
    assert quantiles[0] == pytest.approx(normal, abs=0.05)
    tiles = drawn["Correlations"].panels[0].layers[0].z
    pairs = frame[["x0", "x1", "x2"]].corr().to_numpy()[np.triu_indices(3, 1)]
    assert sorted(tiles) == pytest.approx(sorted(pairs), **near)


def test_a_dated_holdout_is_overlaid_and_backtested_and_months_are_marked():
    frame = table(500).assign(day=pd.date_range("2022-01-01", periods=500))
    config = NAMED_ONLY | {"data": {"time": "day", "holdout": {"from": "2023-03"}}}
    drawn = charts(auditor.check(frame, "y ~ x0 + x1", config=config))
    held = frame[frame.day >= "2023-03-01"]
    for title in ("Residuals against fitted values", "Normal QQ plot", "Residuals over time"):
        assert marks(drawn[title], "held").shape == (2, len(held))
    observed = marks(drawn["Backtest"], mark="line")[1]
    assert observed[-len(held) :] == pytest.approx(held.y.to_numpy(), abs=0.01)
    layers = drawn["The response against the predictors"].panels[0].layers
    assert (layers[1].name, len(layers[1].x)) == ("Feb", 56)


def test_with_many_rows_a_wild_one_outside_the_sample_is_still_drawn():
    frame = table(100_000)
    wild = [10, 20, 30]
    frame.loc[wild, "y"] += [40, 50, 60]
    audit = auditor.check(frame, "y ~ x0 + x1", config=NAMED_ONLY)
    drawn = charts(audit)
    assert np.count_nonzero(marks(drawn["Residuals against fitted values"])[1] > 30) == len(wild)
    assert "sample of" in drawn["Residuals against fitted values"].shows
    assert len(json.dumps(audit.to_dict())) < 250_000


def test_with_many_predictors_those_that_matter_are_drawn_and_it_says_so():
    chart = charts(auditor.check(table(600, 40), "y ~ ."))["The response against the predictors"]
    assert [panel.x.label for panel in chart.panels[:2]] == ["x1", "x0"]
    assert "the 6 that matter most, of 40" in chart.shows


def test_roc_calibration_and_rootogram():
    random, frame = np.random.default_rng(2), table(600)
    frame["event"] = random.uniform(size=600) < 1 / (1 + np.exp(-frame.x0))
    frame["n"] = random.poisson(np.exp(0.5 * frame.x0))
    drawn = charts(auditor.check(frame, "event ~ x0", config={"model": {"family": "binomial"}}))
    area = float(re.search(r"0\.\d+", drawn["ROC curve"].shows)[0])
    assert area == pytest.approx(roc_auc_score(frame.event, frame.x0), abs=0.001)
    tenths = frame.groupby(pd.qcut(frame.x0, 10), observed=True).event.mean()
    assert marks(drawn["Calibration"])[1] == pytest.approx(tenths.to_numpy(), abs=0.001)
    drawn = charts(auditor.check(frame, "n ~ x0", config={"model": {"family": "poisson"}}))
    hung = drawn["Rootogram"].panels[0].layers[0]
    means = smf.poisson("n ~ x0", frame).fit(disp=0).predict()
    assert hung.y[0] ** 2 == pytest.approx(np.exp(-means).sum(), rel=0.002)
    assert (hung.y[0] - hung.z[0]) ** 2 == pytest.approx((frame.n == 0).sum(), rel=0.002)


@pytest.mark.parametrize("hook", [lambda *_: 1 / 0, lambda *_: [{"title": "not a chart"}]])
def test_a_broken_chart_is_that_rules_error(monkeypatch, hook):
    monkeypatch.setattr(Normality, "charts", hook)
    audit = auditor.check(table(50), "y ~ x0 + x1")
    assert [finding.rule for finding in audit.findings if finding.status == "error"] == [
        "normality"
    ]
    assert audit.exit_status == 2


@pytest.mark.parametrize("seed", range(24))
def test_no_shape_of_model_or_data_breaks_a_chart(seed):
    random = np.random.default_rng(seed)
    n = int(random.choice([6, 12, 40, 300]))
    frame = table(n, seed=seed) * 10.0 ** random.integers(-8, 8, 4)
    frame["g"], frame["t"] = np.resize(["a", "b", "c"], n), np.arange(n)
    frame["few"], frame["w"] = np.arange(n) % 2, random.uniform(0.5, 2, n)
    family = ("gaussian", "binomial", "poisson", "gamma")[seed % 4]
    draws = {"binomial": np.arange(n) // 2 % 2, "poisson": random.poisson(3, n)}
    frame["y"] = draws.get(family, np.abs(frame.y))
    right = random.choice(["1", "few", "0 + g", "x0 * few", "x0 + I(2 * x0)", "poly(x0, 2) + x1"])
    data = random.choice([{}, {"time": "t"}, {"segments": ["g"]}, {"holdout": {"share": 0.3}}])
    model = {"family": family, "weights": "w" if seed % 3 == 0 else None}
    audit = auditor.check(frame, f"y ~ {right}", config=NAMED_ONLY | {"data": data, "model": model})
    assert not [finding.message for finding in audit.findings if finding.status == "error"]
    for chart in charts(audit).values():
        assert not re.search(r"\b(nan|inf)\b", chart.shows), chart.shows
