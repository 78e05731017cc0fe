import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from auditor.cli import main

MEAN = {"prediction": "mean", "ci_low": "mean_ci_lower", "ci_high": "mean_ci_upper"}
OUTCOME = {"pi_low": "obs_ci_lower", "pi_high": "obs_ci_upper"}
LOG = sm.families.links.Log()


def assert_equal(ours, theirs, names, rtol=1e-8):
    for name, other in names.items():
        np.testing.assert_allclose(ours[name], theirs[other], rtol=rtol, atol=1e-9, err_msg=name)


def inside(bench, train, n=60):
    new = bench.rows(n)
    return new.assign(x=new.x.clip(train.x.min(), train.x.max()))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + z + g",
        "y ~ 0 + g + x",
        "y ~ bs(x, df=5) + z * g",
        "y ~ center(x) + I(z**2) + np.log(w)",
        "y ~ 1",
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_least_squares_equals_statsmodels(bench, formula, weighted):
    train = bench.rows(120)
    new = inside(bench, train)
    bench.freeze(train, formula, **({"weights": "w"} if weighted else {}))
    fit = smf.wls(formula, train, weights=train.w if weighted else 1.0).fit()
    theirs = fit.get_prediction(new, weights=new.w if weighted else np.ones(60)).summary_frame()
    assert_equal(bench.predict(new.drop(columns="y")), theirs, MEAN | OUTCOME)


@pytest.mark.parametrize("kind", ["hc3", "hac", "cluster"])
def test_robust_covariances_equal_statsmodels(bench, kind):
    train, new = bench.rows(200).assign(unit=np.arange(200) // 5), bench.rows(30)
    covariance = {"type": kind} | ({"lags": 3} if kind == "hac" else {})
    bench.freeze(train, data={"group": "unit"} if kind == "cluster" else {}, covariance=covariance)
    options = {"hac": {"maxlags": 3}, "cluster": {"groups": train.unit}}.get(kind)
    fit = smf.ols("y ~ x + z + g", train).fit(cov_type=kind, cov_kwds=options)
    assert_equal(bench.predict(new), fit.get_prediction(new).summary_frame(), MEAN | OUTCOME)


def tweedie(rng, mu):
    return rng.gamma(rng.poisson(2 * np.sqrt(mu)), np.sqrt(mu) / 2)


FAMILIES = {
    "binomial": (lambda r, mu: 1.0 * (r.random(len(mu)) < mu / (3 + mu)), sm.families.Binomial()),
    "poisson": (lambda r, mu: r.poisson(mu), sm.families.Poisson()),
    "quasipoisson": (lambda r, mu: 1.5 * r.poisson(mu), sm.families.Poisson()),
    "negative_binomial": (
        lambda r, mu: r.poisson(mu * r.gamma(4, 0.25, len(mu))),
        sm.families.NegativeBinomial(alpha=0.25),
    ),
    "gamma": (lambda r, mu: mu * r.gamma(3, 1 / 3, len(mu)), sm.families.Gamma(LOG)),
    "tweedie": (tweedie, sm.families.Tweedie(LOG, 1.5)),
    "gaussian": (lambda r, mu: mu + r.normal(size=len(mu)) / 4, sm.families.Gaussian(LOG)),
}


def drawn(bench, family, n, level=1.0):
    rows = bench.rows(n)
    mu = np.exp(level + 0.3 * rows.x + 0.2 * (rows.g == "b")).to_numpy() * rows.w.to_numpy()
    return rows.assign(y=FAMILIES[family][0](bench.rng, mu))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_equals_statsmodels(bench, family):
    train, formula = drawn(bench, family, 400), "y ~ bs(x, df=4) + g"
    new = inside(bench, train)
    keys = {"negative_binomial": {"alpha": 0.25}, "gaussian": {"link": "log"}}.get(family, {})
    bench.freeze(train, formula, family=family, offset="log(w)", **keys)
    model = smf.glm(formula, train, family=FAMILIES[family][1], offset=np.log(train.w))
    fit = model.fit(scale="X2" if family == "quasipoisson" else None, tol=1e-13)
    ours, theirs = bench.predict(new), fit.get_prediction(new, offset=np.log(new.w))
    assert_equal(ours, theirs.summary_frame(), MEAN, rtol=1e-5)
    assert ours.pi_low.isna().all() == (family in ("binomial", "quasipoisson"))


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "gamma", "tweedie", "gaussian"])
def test_prediction_intervals_cover(bench, family):
    keys = {"link": "log"} if family == "gaussian" else {}
    bench.freeze(drawn(bench, family, 3000, 4), "y ~ x + g", family=family, offset="log(w)", **keys)
    new = drawn(bench, family, 2000, 4)
    found = bench.predict(new)
    covered = new.y.between(found.pi_low, found.pi_high).mean()
    assert 0.935 < covered < 0.972
    assert bench.findings(new)["coverage"].metrics["coverage"] == pytest.approx(covered)


def test_successes_in_trials_have_intervals_that_cover(bench):
    train, new = (bench.rows(2000).assign(n=bench.rng.integers(100, 400, 2000)) for _ in "12")
    train, new = (d.assign(y=bench.rng.binomial(d.n, expit(d.x / 2))) for d in (train, new))
    bench.freeze(train, "y ~ x", family="binomial", trials="n")
    found = bench.predict(new)
    assert 0.94 < new.y.between(found.pi_low, found.pi_high).mean() < 0.975
    np.testing.assert_allclose(bench.predict(new[["x"]]).prediction * new.n, found.prediction)


def test_a_logged_response_comes_back_on_its_own_scale(bench):
    train, new = (d.assign(y=np.exp(d.y / 4)) for d in (bench.rows(), bench.rows(20)))
    bench.freeze(train, "log(y) ~ x + z + g")
    fit = smf.ols("np.log(y) ~ x + z + g", train).fit()
    ours, theirs = bench.predict(new), np.exp(fit.get_prediction(new).summary_frame())
    assert_equal(ours, theirs, OUTCOME)
    assert_equal(ours, theirs * np.exp(fit.resid).mean(), MEAN)


def test_an_interval_through_a_reciprocals_pole_is_unbounded(bench):
    train = bench.rows().assign(y=lambda d: 1 / (d.y + 9))
    bench.freeze(train, "I(1 / y) ~ x + z + g")
    found = bench.predict(pd.DataFrame({"x": [0, -6.5], "z": 0.0, "g": "a"}))
    assert (found.pi_low > 0).all()
    assert np.isinf(found.pi_high).tolist() == [False, True]


@pytest.mark.parametrize(
    "kind", ["gls_ar1", "huber", "mm", "median", "ridge", "lasso", "pcr", "pls"]
)
def test_every_estimator_predicts_with_its_own_coefficients(bench, kind):
    train, new = bench.rows().assign(t=range(400)), bench.rows(1000)
    result = bench.freeze(train, "y ~ x + z", {"time": "t"}, estimator=kind)
    b = {name: each.estimate for name, each in result.record.model.coefficients.items()}
    found = bench.predict(new)
    np.testing.assert_allclose(found.prediction, b["Intercept"] + b["x"] * new.x + b["z"] * new.z)
    assert found.ci_low.notna().all() == (kind in ("gls_ar1", "huber", "mm"))
    assert 0.92 < new.y.between(found.pi_low, found.pi_high).mean() < 0.98
    assert bench.audit(new.assign(t=range(1000))).passed


def test_extrapolated_rows_are_flagged(bench):
    train = bench.rows().assign(z=lambda d: d.x + d.z / 5)
    train = train[(train.g != "c") | (train.w < 1)].assign(h=lambda d: np.where(d.w < 1, "u", "v"))
    bench.freeze(train, "y ~ x + z + g * h")
    assert not bench.predict(train).extrapolated.any()
    new = pd.DataFrame(
        [
            (0, 0, "a", "v"),
            (9, 9, "a", "v"),
            (1, -1, "a", "v"),
            (0, 0, "c", "v"),
            (0, 0, "new", "v"),
        ],
        columns=list("xzgh"),
    )
    found = bench.predict(new)
    assert found.extrapolated.tolist() == [False, True, True, True, True]
    assert found.prediction.isna().tolist() == [False] * 4 + [True]


def test_lags_read_earlier_rows_and_the_order_is_kept(bench):
    def panel():
        return bench.rows(120).assign(unit=np.repeat(["p", "q"], 60), t=np.tile(range(60), 2))

    result = bench.freeze(panel(), "y ~ lag(x, 2) + lag(y)", {"time": "t", "group": "unit"})
    b = [each.estimate for each in result.record.model.coefficients.values()]
    new = panel()
    new.loc[new.t == 59, "y"] = np.nan
    expected = b[0] + b[1] * new.groupby("unit").x.shift(2) + b[2] * new.groupby("unit").y.shift()
    order = bench.rng.permutation(120)
    np.testing.assert_allclose(bench.predict(new.iloc[order]).prediction, expected[order])


def test_the_command_matches_columns_by_name_and_explains_blanks(bench, capsys):
    bench.freeze(data={"read": {"missing": [-999]}})
    data, out = bench.folder / "new.csv", bench.folder / "out.csv"
    data.write_text("note;g;z;x\nhi;B;0,5;1\nho;d;0,5;1\nhe;a;-999;1\n")
    assert main(["predict", str(bench.path), str(data), "--out", str(out)]) == 0
    found = pd.read_csv(out)
    assert list(found) == ["prediction", "ci_low", "ci_high", "pi_low", "pi_high", "extrapolated"]
    clean = bench.predict(pd.DataFrame({"x": [1.0], "z": 0.5, "g": "b"})).prediction[0]
    np.testing.assert_allclose(found.prediction, [clean, np.nan, np.nan])
    said = " ".join(capsys.readouterr().out.split())
    assert "never saw in row 2" in said and "z is missing in row 3" in said


@pytest.mark.parametrize(
    ("content", "out", "words"),
    [
        ("x,g\n1,a\n", "out.csv", "needs the column 'z'"),
        ("x,z,g\n1,2,new\n", "out.csv", "never saw"),
        ("x,z,g\n1,2,a\n", "new.csv", "one of the inputs"),
        ("x,z,g\n1,2,a\n", "out.xlsx", "must end in"),
    ],
)
def test_the_command_refuses_clearly(bench, capsys, content, out, words):
    bench.freeze()
    (data := bench.folder / "new.csv").write_text(content)
    assert main(["predict", str(bench.path), str(data), "--out", str(bench.folder / out)]) == 2
    assert words in capsys.readouterr().err
    assert data.read_text() == content


def test_a_filter_blanks_rows_that_a_transform_cannot_take(bench):
    bench.freeze(formula="y ~ log(w)")
    (data := bench.folder / "new.csv").write_text("w\n1\n0\n")
    words = ["predict", str(bench.path), str(data), "--out", str(out := bench.folder / "out.csv")]
    assert main(words) == 2
    assert main([*words, "--set", "data.filter=w > 0"]) == 0
    assert pd.read_csv(out).prediction.isna().tolist() == [False, True]
