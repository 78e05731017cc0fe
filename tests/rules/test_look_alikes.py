"""Sound models that resemble faulty ones, and faults that hide where no predictor points."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from simulated import audit, autoregressive, finding, table, white

import auditor

SEEDS = range(4)


def panel(groups, periods, seed):
    data, rng = table(groups * periods, seed), np.random.default_rng(seed + 100)
    unit = data.t // periods
    level, trait = rng.normal(size=(2, groups))[:, unit]
    return data.assign(unit=unit, t=data.t % periods, trait=trait, y=data.y + level + trait)


@pytest.mark.parametrize("seed", SEEDS)
def test_group_effects_are_no_curve_in_a_trait_of_the_group(seed):
    keys = {"data": {"group": "unit"}, "model": {"covariance": "cluster"}}
    assert audit(panel(30, 20, seed), "y ~ x1 + x2 + x3 + trait", **keys).passed


def test_a_real_curve_in_a_trait_of_the_group_is_found():
    data = panel(60, 10, 0).assign(y=lambda d: d.y + 1.5 * d.trait**2)
    result = audit(data, "y ~ x1 + x2 + x3 + trait", data={"group": "unit"})
    assert finding(result, "linearity").status == "fail"


@pytest.mark.parametrize("periods", [2, 3, 5])
def test_short_fixed_effects_are_no_unequal_spread(periods):
    result = audit(panel(100, periods, 0), "y ~ x1 + x2 + x3 + C(unit)")
    assert finding(result, "homoscedasticity").status == "pass"


@pytest.mark.parametrize("seed", SEEDS)
def test_rare_claims_are_no_outliers_but_a_mistyped_one_is(seed):
    data, rng = table(2_000, seed), np.random.default_rng(seed + 100)
    data["y"] = rng.gamma(rng.poisson(np.exp(data.x1 / 4 - 2.5)), np.exp(5 + data.x1 / 4))
    tweedie = {"family": "tweedie"}
    assert audit(data, model=tweedie).passed
    data.loc[row := data.x1.idxmax(), "y"] = 1e6
    assert finding(audit(data, model=tweedie), "influence").rows[:1] == [row + 1]


@pytest.mark.parametrize("seed", range(10))
def test_the_ends_of_a_logistic_spline_are_no_outliers(seed):
    data = table(400, seed)
    data["y"] = np.random.default_rng(seed + 100).binomial(1, expit(data.x1))
    assert audit(data, "y ~ bs(x1, df=4)", model={"family": "binomial"}).passed


def test_a_binomial_fit_with_an_estimated_scale_is_excused():
    data, rng = table(), np.random.default_rng(1)
    data["y"] = rng.binomial(20, expit(data.x1 + white(rng, data))) / 20
    model = smf.glm("y ~ x1", data, family=sm.families.Binomial(), var_weights=np.full(300, 20))
    found = [auditor.check(model.fit(scale=scale)) for scale in (None, "X2")]
    assert [finding(each, "homoscedasticity").status for each in found] == ["fail", "warn"]


def test_folds_split_the_copies_of_a_row():
    data = table(3_000).assign(y=lambda d: (d.y > 20) * 1, x1=lambda d: (d.x1 > 0) * 1)
    cells = data.groupby(["y", "x1", "g"]).size().rename("k").reset_index()
    long = audit(data, "y ~ x1 + g", model={"family": "binomial"})
    short = audit(cells, "y ~ x1 + g", model={"family": "binomial", "frequencies": "k"})
    errors = [finding(each, "generalization").metrics["holdout_rmse"] for each in (long, short)]
    assert errors[0] == pytest.approx(errors[1], rel=0.01)


def test_too_little_variance_and_too_few_zeros_warn():
    data = table(1_000)
    data["y"] = np.random.default_rng(1).poisson(np.exp(data.x1 / 4) / 2)
    result = audit(data[data.y > 0], model={"family": "poisson"})
    assert [finding(result, r).status for r in ("homoscedasticity", "excess_zeros")] == ["warn"] * 2


def test_hac_does_not_excuse_memory_beyond_its_lags():
    data = table(2_000, rest=lambda r, d: autoregressive(r, d, 0.88, 12))
    result = audit(data, data={"time": "t"}, model={"covariance": {"type": "hac", "lags": 12}})
    assert finding(result, "autocorrelation").status == "fail"


def test_a_gross_slip_stays_the_cause_beside_a_real_curve():
    data = table(rest=lambda r, d: white(r, d) + d.x3**2)
    data.loc[136, ["y", "x1"]] = 1_500, 12
    assert audit(data).cause == "influence"
