import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf

import auditor

pytestmark = pytest.mark.filterwarnings("ignore")

RIGHT = "x + area + region"
F, L = sm.families, sm.families.links
EXACT = {"disp": 0, "maxiter": 500, "method": "newton"}


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)


def glm(response, family, **keywords):
    return lambda d: smf.glm(
        f"{response} ~ {RIGHT}", d, family=family, **{k: d[v] for k, v in keywords.items()}
    ).fit()


def ols(cov_type, **options):
    def fit(d):
        keywords = {k: d[v] if k == "groups" else v for k, v in options.items()}
        return smf.ols(f"y ~ {RIGHT}", d).fit(cov_type=cov_type, cov_kwds=keywords or None)

    return fit


FITS = {
    "wls": lambda d: smf.wls(f"y ~ {RIGHT}", d, weights=d.w**2).fit(),
    "gls": lambda d: smf.gls(f"y ~ {RIGHT}", d, sigma=d.w).fit(),
    "hc1": ols("HC1"),
    "hac": ols("HAC", maxlags=3, use_correction=True),
    "cluster": ols("cluster", groups="firm"),
    "cluster_t": lambda d: ols("nonrobust")(d).get_robustcov_results("cluster", groups=d.firm),
    "logit": lambda d: smf.logit(f"event ~ {RIGHT}", d).fit(disp=0),
    "probit": lambda d: smf.probit(f"event ~ {RIGHT}", d).fit(disp=0),
    "poisson": lambda d: smf.poisson(f"claims ~ {RIGHT}", d, exposure=d.w).fit(disp=0),
    "nb2": lambda d: smf.negativebinomial(f"claims ~ {RIGHT}", d, offset=d.w).fit(maxiter=300),
    "quasi": lambda d: smf.glm(f"claims ~ {RIGHT}", d, family=F.Poisson()).fit(scale="X2"),
    "cloglog": glm("event", F.Binomial(L.CLogLog())),
    "counts": glm("wins + I(tries - wins)", F.Binomial()),
    "shares": glm("I(wins / tries)", F.Binomial(), var_weights="tries"),
    "frequencies": glm("claims", F.Poisson(), freq_weights="tries"),
    "nb_glm": glm("claims", F.NegativeBinomial(alpha=0.4)),
    "gamma": glm("cost", F.Gamma(L.Log()), var_weights="w"),
    "tweedie": glm("claims", F.Tweedie(var_power=1.4)),
    "huber": lambda d: smf.rlm(f"y ~ {RIGHT}", d).fit(),
    "median": lambda d: smf.quantreg(f"y ~ {RIGHT}", d).fit(),
    "ar1": lambda d: smf.glsar(f"y ~ {RIGHT}", d, rho=1).iterative_fit(),
}


def assert_as_fitted(audit, fitted):
    names = [name for name in fitted.model.exog_names if name != "alpha"]
    shown = audit.to_dict()["model"]["coefficients"]
    ours = pd.DataFrame([shown["Intercept" if name == "const" else name] for name in names])
    own = np.c_[fitted.params, fitted.bse, fitted.conf_int()][: len(names)]
    np.testing.assert_allclose(
        ours[["estimate", "se_reported", "ci_low", "ci_high"]], own, 1e-6, 1e-8
    )
    assert "error" not in {finding.status for finding in audit.findings}


@pytest.mark.parametrize("kind", FITS)
def test_estimates_and_intervals_are_the_results_own(kind, table, quick, by_rule):
    fitted = FITS[kind](table)
    audit = auditor.check(fitted, config=quick)
    assert_as_fitted(audit, fitted)
    assert audit.record.model.formula.split(" ~ ")[1].count("+") == 2
    assert "replication" not in by_rule(audit)


def test_dropped_rows_keep_their_numbers(table, engine, quick, by_rule):
    table.loc[3, "x"], table.loc[8, "w"], table.loc[11, "area"] = np.nan, np.nan, -1
    table.loc[100, "y"] = 90
    fitted = smf.wls("y ~ x + np.log(area) + region", table, weights=2 * table.w).fit()
    audit = auditor.check(fitted, config=quick)
    assert_as_fitted(audit, fitted)
    assert sorted(row for item in audit.record.data.left_out for row in item.rows) == [4, 9, 12]
    assert by_rule(audit)["influence"].rows[0] == 101


def test_arrays_without_a_formula(table, quick, by_rule):
    table.loc[3, "x"], table.loc[100, "y"] = np.nan, 90
    design = sm.add_constant(table[["x", "area"]].to_numpy(), prepend=False)
    fitted = sm.OLS(table.y.to_numpy(), design, missing="drop").fit(cov_type="HC0")
    audit = auditor.check(fitted, config=quick)
    assert_as_fitted(audit, fitted)
    assert by_rule(audit)["influence"].rows[0] == 101


def test_no_constant_is_added_and_odd_names_survive(table, quick):
    design = table[["x", "area"]].set_axis(["y", "floor area (m²)"], axis=1)
    fitted = sm.OLS(table.y, design).fit()
    audit = auditor.check(fitted, config=quick)
    assert_as_fitted(audit, fitted)
    assert "Intercept" not in audit.record.model.coefficients


def test_an_ordered_categorical_keeps_its_reference(table, engine, quick):
    table["region"] = pd.Categorical(table.region, ["South", "East", "North"])
    fitted = smf.ols("y ~ x * region", table).fit()
    assert_as_fitted(auditor.check(fitted, config=quick), fitted)


def test_of_two_labels_the_first_is_the_event(table, engine, quick):
    table["paid"] = np.where(table.event, "yes", "no")
    fitted = smf.glm("paid ~ x", table, family=F.Binomial()).fit()
    audit = auditor.check(fitted, config=quick)
    assert_as_fitted(audit, fitted)
    assert "paid = no" in " ".join(audit.record.model.notes)


def halved(values):
    return values / 2


def log(values):
    return values**2


@pytest.mark.parametrize(
    ("right", "restated"),
    [
        ("bs(area, df=5) + center(x)", True),
        ("C(region, Sum) + x", False),
        ("x + note", False),  # a blank label is a level to statsmodels
        ("halved(x) + region", False),
        ("log(area)", False),  # not the log that a config means
        ("I(firm ^ 2)", False),  # exclusive or, in Python
    ],
)
def test_a_formula_is_used_only_if_it_gives_the_same_predictions(right, restated, table, quick):
    fitted = smf.ols(f"y ~ {right}", table.assign(note=table.region.replace("South", ""))).fit()
    model = auditor.check(fitted, config=quick | {"data": {"segments": ["region"]}}).record.model
    assert model.metrics["rmse"] == pytest.approx(np.sqrt(fitted.ssr / len(table)), rel=1e-9)
    assert ("design matrix" not in " ".join(model.notes)) == restated


@pytest.mark.parametrize(
    "fit",
    [
        lambda d: smf.ols(f"y ~ {RIGHT}", d).fit_regularized(alpha=0.1),
        lambda d: smf.ols(f"y ~ {RIGHT}", d).fit_regularized(alpha=0.1, refit=True),
        lambda d: smf.logit(f"event ~ {RIGHT}", d).fit_regularized(alpha=3, disp=0),
        lambda d: smf.glm(f"claims ~ {RIGHT}", d, family=F.Poisson()).fit_constrained("x = 0.1"),
    ],
)
def test_a_penalised_fit_is_not_passed_off_as_ordinary(fit, table, by_rule):
    fitted = fit(table)
    audit = auditor.check(fitted)
    model, found = audit.record.model, by_rule(audit)
    shown = [model.coefficients[name] for name in fitted.model.exog_names]
    np.testing.assert_allclose([each.estimate for each in shown], fitted.params, atol=1e-12)
    assert {each.se_reported for each in shown} == {None}
    assert "least squares" not in model.method
    for rule in ("influence", "replication", "generalization"):
        assert found[rule].status == "skip" and "ordinary fit" in found[rule].message
    assert audit.record.prescription is None


def test_a_fit_that_stopped_early_is_a_finding(table, quick, by_rule):
    fitted = smf.poisson(f"claims ~ {RIGHT}", table).fit(method="nm", maxiter=5, disp=0)
    audit = auditor.check(fitted, config=quick)
    assert by_rule(audit)["replication"].status.flagged
    assert audit.record.model.coefficients["x"].estimate == pytest.approx(fitted.params["x"])


def test_separation_is_named(table, quick, by_rule):
    table.loc[table.region == "South", "event"] = 0
    audit = auditor.check(smf.logit(f"event ~ {RIGHT}", table).fit(disp=0), config=quick)
    assert by_rule(audit)["separation"].status == "fail"


def test_an_ordinary_fit_gets_remedies(table):
    table["y"] += 2 * table.x**2
    audit = auditor.check(smf.ols(f"y ~ {RIGHT}", table).fit())
    assert audit.cause == "linearity" and audit.record.prescription.trial.passed


def test_the_fit_wins_over_a_shared_config_and_says_so(table, quick):
    config = quick | {"model": {"formula": "cost ~ w", "family": "gamma", "purpose": "inference"}}
    model = auditor.check(smf.ols("y ~ x", table).fit(), config=config).record.model
    assert (model.formula, model.family, model.purpose) == ("y ~ x", "gaussian", "inference")
    assert "model.formula, model.family" in " ".join(model.notes)


def without_data(d):
    fitted = smf.ols("y ~ x", d).fit()
    fitted.remove_data()
    return fitted


@pytest.mark.parametrize(
    ("fit", "words"),
    [
        (lambda d: smf.mixedlm("y ~ x", d, groups=d.firm).fit(), "MixedLM"),
        (lambda d: smf.gee("y ~ x", "firm", d).fit(), "GEE"),
        (lambda d: smf.mnlogit("tries ~ x", d).fit(disp=0), "MNLogit"),
        (lambda d: smf.quantreg("y ~ x", d).fit(q=0.9), "0.9 quantile"),
        (lambda d: smf.rlm("y ~ x", d, M=sm.robust.norms.Hampel()).fit(), "Hampel"),
        (lambda d: smf.glsar("y ~ x", d, rho=2).fit(), "AR.1"),
        (lambda d: sm.tsa.AutoReg(d.y, 1).fit(), "AutoReg"),
        (glm("cost", F.InverseGaussian(L.Log())), "InverseGaussian"),
        (glm("event", F.Binomial(L.Cauchy())), "Cauchy"),
        (lambda d: smf.ols("y ~ x", d), "not fitted"),
        (without_data, "remove_data"),
    ],
)
def test_other_results_are_refused_by_name(fit, words, table):
    with pytest.raises(auditor.AuditError, match=words):
        auditor.check(fit(table))
