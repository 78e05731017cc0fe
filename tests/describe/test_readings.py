"""Each sentence is held to the difference between two of statsmodels' predictions."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import auditor
from auditor.rules.registry import installed

BASE = {"x": 2.0, "z": 0.0, "g": "a"}


@pytest.fixture(scope="module")
def frame():
    random, n = np.random.default_rng(0), 300
    x, z, g = random.uniform(1, 5, n), random.normal(size=n), random.choice(["a", "b"], n)
    mean = 0.3 * x - 0.2 * z + 0.5 * (g == "b") + 0.2 * z * (g == "b")
    y = np.exp(mean + random.normal(0, 0.2, n))
    event = (random.uniform(size=n) < 1 / (1 + np.exp(1 - mean))).astype(int)
    return pd.DataFrame(
        {"x": x, "z": z, "g": g, "y": y, "event": event, "n": random.poisson(np.exp(mean))}
    )


def overview(frame, formula, data=None, **model):
    config = {"rules": dict.fromkeys(installed(), False) | {"specification": True}, "model": model}
    return auditor.check(frame, formula, config=config | {"data": data or {}}).record.overview


def stated(sentence):
    size, percent, side = re.search(
        r"(?:is|are|further) ([\d.]+)(%?) (higher|lower)", sentence
    ).groups()
    return float(size) * (1 if side == "higher" else -1), bool(percent)


def predictions(fit, *changes):
    return fit.predict(pd.DataFrame([BASE | change for change in changes])).to_numpy()


@pytest.mark.parametrize(
    ("formula", "term", "change", "words", "undo"),
    [
        ("y ~ x", "x", {"x": 3}, "x higher by 1,", None),
        ("y ~ np.log(x)", "np.log(x)", {"x": 2.02}, "x 1% higher", None),
        ("np.log(y) ~ x", "x", {"x": 3}, "x higher by 1,", np.exp),
        ("np.log(y) ~ np.log(x)", "np.log(x)", {"x": 2.02}, "x 1% higher", np.exp),
        ("np.log10(y) ~ np.log2(x)", "np.log2(x)", {"x": 2.02}, "x 1% higher", lambda v: 10**v),
        ("np.log(y) ~ g", "g[T.b]", {"g": "b"}, "g at b rather than a", np.exp),
        ("np.log(y) ~ z * g", "z", {"z": 1}, "where g is a", np.exp),
        ("y ~ z * g", "g[T.b]", {"g": "b"}, "where z is 0", None),
    ],
)
def test_linear_and_log_terms(frame, formula, term, change, words, undo):
    before, after = predictions(smf.ols(formula, frame).fit(), {}, change)
    expected = 100 * (undo(after) / undo(before) - 1) if undo else after - before
    sentence = overview(frame, formula).readings[term]
    assert stated(sentence) == (pytest.approx(expected, rel=0.005), bool(undo))
    assert words in sentence


def test_an_interaction_is_a_difference_of_differences(frame):
    fit = smf.ols("y ~ z * g", frame).fit()
    both, one, other, neither = predictions(fit, {"z": 1, "g": "b"}, {"z": 1}, {"g": "b"}, {})
    size, _ = stated(overview(frame, "y ~ z * g").readings["z:g[T.b]"])
    assert size == pytest.approx(both - one - other + neither, rel=0.005)


def test_a_slope_within_a_level(frame):
    fit = smf.ols("y ~ g + g:z", frame).fit()
    before, after = predictions(fit, {"g": "b"}, {"g": "b", "z": 1})
    sentence = overview(frame, "y ~ g + g:z").readings["g[b]:z"]
    assert stated(sentence)[0] == pytest.approx(after - before, rel=0.005)
    assert sentence.endswith("where g is b.")


@pytest.mark.parametrize("curve", ["x + I(x**2)", "poly(x, 2)"])
def test_the_parts_of_a_curve_are_read_together(frame, curve):
    _, first, second = overview(frame, f"y ~ {curve}").readings.values()
    high, low = map(float, re.search(r"At ([\d.]+) rather than ([\d.]+)", first).groups())
    before, after = predictions(smf.ols("y ~ x + I(x**2)", frame).fit(), {"x": low}, {"x": high})
    assert stated(first)[0] == pytest.approx(after - before, rel=0.005)
    assert second == "Part of the curve in x."


def test_odds_and_rate_ratios(frame):
    logistic = overview(frame, "event ~ x", family="binomial")
    p, q = predictions(
        smf.glm("event ~ x", frame, family=sm.families.Binomial()).fit(), {}, {"x": 3}
    )
    odds = q / (1 - q) / (p / (1 - p))
    assert stated(logistic.readings["x"]) == (pytest.approx(100 * (odds - 1), rel=0.005), True)
    assert "the odds of event = 1" in logistic.readings["x"]
    counts = overview(frame, "n ~ x", family="poisson")
    p, q = predictions(smf.glm("n ~ x", frame, family=sm.families.Poisson()).fit(), {}, {"x": 3})
    assert stated(counts.readings["x"]) == (pytest.approx(100 * (q / p - 1), rel=0.005), True)
    assert (logistic.ratio, counts.ratio) == ("Odds ratio", "Rate ratio")


def test_labels_units_and_the_equation(frame):
    columns = {"x": {"label": "Area", "unit": "m²"}, "y": {"label": "Rent", "unit": "EUR"}}
    found = overview(frame, "y ~ x + z", {"columns": columns})
    a, b, c = smf.ols("y ~ x + z", frame).fit().params
    assert found.readings["x"] == f"With Area higher by 1 m², Rent is {b:.3g} EUR higher."
    assert found.equation == f"y = {a:.4g} + {b:.4g} × x − {-c:.4g} × z + error"


def test_column_summaries_agree_with_pandas(frame):
    _, x, g = overview(frame, "y ~ x + g").columns
    ours = [x.mean, x.sd, x.low, x.usual_low, x.median, x.usual_high, x.high]
    assert ours == pytest.approx(frame.x.describe([0.01, 0.5, 0.99]).iloc[1:].tolist())
    assert g.shares == pytest.approx(frame.g.value_counts(normalize=True).to_dict())
