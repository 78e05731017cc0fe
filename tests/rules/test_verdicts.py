"""Planted faults are caught and blamed on the right rule; harmless departures are not."""

import re

import numpy as np
import pytest
from scipy.special import expit
from simulated import FORMULA, audit, autoregressive, finding, statuses, table, white

TIME = {"time": "t"}


def funnel(rng, d):
    return white(rng, d) * np.exp(0.6 * d.x1)


@pytest.mark.parametrize(
    ("cause", "rest", "named"),
    [
        ("linearity", lambda r, d: white(r, d) + d.x3**2, "curve in x3"),
        ("linearity", lambda r, d: white(r, d) + d.x1 * d.x3, "x1 and x3"),
        ("homoscedasticity", funnel, "grows .* with x1"),
        ("homoscedasticity", lambda r, d: white(r, d) * (0.2 + abs(d.x3)), "x3"),
        ("autocorrelation", lambda r, d: autoregressive(r, d, 0.6, 12), "12 periods"),
        ("normality", lambda r, d: r.exponential(size=len(d)), "skewed to the right"),
        ("influence", lambda r, d: white(r, d) + 500 * (d.t == 41), "Row 42"),
        (
            "stability",
            lambda r, d: white(r, d) + 1.5 * d.x1 * (d.t >= 300),
            "x1 changes around (29|30).,",
        ),
        ("segments", lambda r, d: white(r, d) + 1.5 * (d.g == "b"), "g = b .* too low"),
    ],
)
def test_planted_faults(cause, rest, named):
    result = audit(table(600, 1, rest), data=TIME | {"segments": ["g"]})
    assert result.cause == cause
    assert re.search(named, finding(result, cause).message)


def test_faint_departures_in_much_data_pass_and_say_why():
    data = table(
        60_000, rest=lambda r, d: autoregressive(r, d, 0.04) * (1 + 0.04 * d.x3) + 0.03 * d.x1**2
    )
    result = audit(data, data=TIME)
    assert result.status == "pass"
    assert "too small to fail" in finding(result, "homoscedasticity").message
    assert not audit(data, data=TIME, extends="textbook").passed


def test_little_data_says_what_could_be_missed():
    result = audit(table(30), data=TIME)
    for rule in ("linearity", "homoscedasticity", "autocorrelation", "normality"):
        assert "could have been missed" in finding(result, rule).message


def test_one_bad_row_explains_the_rest_but_not_an_independent_fault():
    data = table(500, rest=autoregressive)
    data.loc[data.x1.idxmax(), "x1"] *= 100
    result = audit(data, data=TIME)
    assert result.cause == "influence"
    assert finding(result, "generalization").follows_from == "influence"
    both = audit(table(500, rest=lambda r, d: autoregressive(r, d) + d.x3**2), data=TIME)
    assert [(f.rule, f.follows_from) for f in both.findings if f.status == "fail"] == [
        ("linearity", None),
        ("autocorrelation", None),
    ]


def test_a_masked_group_outside_the_sample_bound():
    data = table(45_000)
    data.loc[::40, "x1"] = 8
    found = finding(audit(data), "influence")
    assert found.status == "fail"
    assert all((row - 1) % 40 == 0 for row in found.rows)


@pytest.mark.parametrize(
    ("rest", "rule", "data", "model", "status"),
    [
        (funnel, "homoscedasticity", {}, {"covariance": "hc3"}, "warn"),
        (funnel, "homoscedasticity", {}, {"covariance": "hc3", "purpose": "prediction"}, "fail"),
        (funnel, "homoscedasticity", {"group": "g"}, {"covariance": "cluster"}, "fail"),
        (autoregressive, "autocorrelation", TIME, {"covariance": "hac"}, "warn"),
        (autoregressive, "autocorrelation", TIME, {"covariance": "hc3"}, "fail"),
        (
            lambda r, d: autoregressive(r, d, 0.98),
            "autocorrelation",
            TIME,
            {"covariance": "hac"},
            "fail",
        ),
    ],
)
def test_what_robust_errors_excuse(rest, rule, data, model, status):
    assert finding(audit(table(600, rest=rest), data=data, model=model), rule).status == status


@pytest.mark.parametrize("formula", [FORMULA + " + lag(y)", FORMULA + " + before"])
def test_a_lagged_response_neither_hides_nor_excuses_correlation(formula):
    data = table(800, rest=autoregressive).assign(before=lambda d: d.y.shift())
    found = finding(audit(data, formula, data=TIME, model={"covariance": "hac"}), "autocorrelation")
    assert found.status == "fail"
    assert "lagged response" in found.message


def test_a_dummy_for_each_short_series_is_not_autocorrelation():
    data = table(300).assign(unit=lambda d: d.t // 3, period=lambda d: d.t % 3)
    result = audit(data, FORMULA + " + C(unit)", data={"time": "period", "group": "unit"})
    assert finding(result, "autocorrelation").status == "pass"


def test_collinearity_depends_on_the_purpose():
    data = table().assign(x2=lambda d: d.x1 + d.w / 20)
    found = finding(audit(data), "multicollinearity")
    assert (found.status, sorted(found.columns)) == ("fail", ["x1", "x2"])
    assert (
        finding(audit(data, model={"purpose": "prediction"}), "multicollinearity").status == "warn"
    )
    assert "x3 is constant" in finding(audit(data.assign(x3=0.1)), "multicollinearity").message


def test_spurious_and_cointegrated_series():
    rng = np.random.default_rng(3)
    data = table(400).assign(
        x1=rng.normal(0.2, 1, 400).cumsum(), y=rng.normal(0.2, 1, 400).cumsum()
    )
    assert statuses(audit(data, "y ~ x1", data=TIME))["stationarity"] == "fail"
    assert (
        statuses(audit(data.assign(y=data.x1 + data.x3), "y ~ x1", data=TIME))["stationarity"]
        == "pass"
    )


@pytest.mark.parametrize(
    ("spoil", "status", "words"),
    [
        (lambda d: d.assign(x1=d.x1.mask(d.t < 120)), "fail", "40%"),
        (lambda d: d.iloc[np.r_[:300, :30]], "warn", "repeat"),
        (lambda d: d.assign(x2=d.x2.mask(d.t < 4, -999)), "fail", "x2 is -999"),
        (lambda d: d.assign(x3=d.y * 3 + d.w / 1e3), "warn", "almost exactly"),
        (lambda d: d[:7], "fail", "are few"),
        (lambda d: d.round(0).assign(x1=d.x1 > 0), "pass", "No sign"),
    ],
)
def test_data_quality(spoil, status, words):
    found = finding(audit(spoil(table())), "data_quality")
    assert (found.status, words in found.message) == (status, True)


def test_specification():
    data = table()
    assert "x1:x3 without x3" in finding(audit(data, "y ~ x1 + x1:x3"), "specification").message
    for y, kind in (
        (data.y > 20, "binary"),
        (np.exp(data.x1).round(), "count"),
        (data.y // 3, "scores"),
    ):
        assert (
            finding(audit(data.assign(y=y * 1.0)), "specification").metrics["response_kind"] == kind
        )
    for expect, status in (
        ({"x2": "positive"}, "fail"),
        ({"x1": [1, 3], "x2": "negative"}, "pass"),
    ):
        assert (
            statuses(audit(data, rules={"specification": {"expect": expect}}))["specification"]
            == status
        )


def test_limits_on_held_out_error():
    rules = {"generalization": {"cost_under": 10, "max_cost": 2, "max_rmse": 5}}
    found = finding(audit(table(), rules=rules), "generalization")
    assert found.status == "fail"
    assert found.metrics["holdout_cost"] == pytest.approx(11 * 0.4, rel=0.15)


RNG = np.random.default_rng(5)
BASE = table(3_000)
EVENTS, MEAN = RNG.binomial(1, expit(BASE.x1)), np.exp(1 + BASE.x1 / 2)


@pytest.mark.parametrize(
    ("family", "y", "failing"),
    [
        ("binomial", EVENTS, set()),
        ("binomial", RNG.binomial(1, expit(BASE.x1 - 4)), set()),
        (
            "binomial",
            RNG.binomial(1, expit(2 * BASE.x1**2 + BASE.x1 - 2)),
            {"linearity", "calibration"},
        ),
        ("binomial", EVENTS * (BASE.g != "c"), {"separation"}),
        ("binomial", (BASE.x1 > 0) * 1, {"separation"}),
        ("binomial", (BASE.t % 500 == 0) * 1, {"events_per_parameter"}),
        ("poisson", RNG.poisson(MEAN), set()),
        ("poisson", RNG.poisson(MEAN) * (BASE.g != "c"), {"separation"}),
        ("poisson", RNG.negative_binomial(2, 2 / (2 + MEAN)), {"homoscedasticity"}),
        ("poisson", RNG.poisson(MEAN) * (RNG.random(3_000) > 0.2), {"excess_zeros"}),
        ("negative_binomial", RNG.poisson(MEAN), set()),
        ("gamma", RNG.gamma(2, MEAN), set()),
        ("tweedie", RNG.gamma(RNG.poisson(MEAN**0.5) + 0.0, MEAN**0.5), set()),
    ],
)
def test_generalized_models(family, y, failing):
    result = audit(BASE.assign(y=y), FORMULA + " + g", model={"family": family})
    assert {rule for rule, status in statuses(result).items() if status == "fail"} >= failing
    assert result.passed == (not failing)
