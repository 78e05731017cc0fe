import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import linalg
from simulated import FORMULA, audit, autoregressive, column, finding, table
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from auditor import AuditError

pytestmark = pytest.mark.filterwarnings("ignore")

DATA = table(400).assign(unit=lambda d: d.t // 10)
RNG = np.random.default_rng(1)
MEAN = np.exp(0.5 + 0.4 * DATA.x1 - 0.2 * DATA.x3)
X = ["x1", "x2", "x3"]


def same(found, wanted, rel=1e-6):
    assert np.asarray(found, float) == pytest.approx(np.asarray(wanted), rel=rel, abs=1e-10)


@pytest.mark.parametrize(
    ("covariance", "options"),
    [
        ("classical", {}),
        ("hc3", {"cov_type": "HC3"}),
        ({"type": "hac", "lags": 5}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 5}}),
        ("cluster", {"cov_type": "cluster", "cov_kwds": {"groups": DATA.unit}}),
    ],
)
def test_weighted_covariances(covariance, options):
    rows = {"group": "unit"} if covariance == "cluster" else {"time": "t"}
    result = audit(DATA, data=rows, model={"weights": "w", "covariance": covariance})
    wanted = smf.wls(FORMULA, DATA, weights=DATA.w).fit(**options)
    same(column(result, "se_reported"), wanted.bse)
    same(column(result, "ci_low"), wanted.conf_int()[0])
    same(column(result, "p"), wanted.pvalues)


families, links = sm.families, sm.families.links
EVENTS = RNG.binomial(1, MEAN / (1 + MEAN))


@pytest.mark.parametrize(
    ("model", "family", "y"),
    [
        ({"family": "binomial"}, families.Binomial(), EVENTS),
        ({"family": "binomial", "link": "probit"}, families.Binomial(links.Probit()), EVENTS),
        ({"family": "binomial", "link": "cloglog"}, families.Binomial(links.CLogLog()), EVENTS),
        ({"family": "poisson"}, families.Poisson(), RNG.poisson(MEAN)),
        (
            {"family": "negative_binomial", "alpha": 0.5},
            families.NegativeBinomial(alpha=0.5),
            RNG.poisson(MEAN),
        ),
        ({"family": "gamma"}, families.Gamma(links.Log()), RNG.gamma(3, MEAN)),
        (
            {"family": "tweedie"},
            families.Tweedie(var_power=1.5),
            RNG.gamma(RNG.poisson(MEAN) * 2.0, 1),
        ),
        ({"link": "log"}, families.Gaussian(links.Log()), MEAN + RNG.uniform(0, 1, 400)),
    ],
    ids=lambda value: "-".join(map(str, value.values())) if isinstance(value, dict) else "",
)
def test_families_with_weights_and_an_offset(model, family, y):
    data = DATA.assign(y=y, o=DATA.x2**2 / 20)
    result = audit(data, model=model | {"weights": "w", "offset": "o"})
    wanted = smf.glm(FORMULA, data, family=family, var_weights=data.w, offset=data.o).fit(tol=1e-13)
    metrics = result.record.model.metrics
    same(column(result), wanted.params, 1e-5)
    same(column(result, "se"), wanted.bse, 1e-5)
    same([metrics["deviance"], metrics["null_deviance"]], [wanted.deviance, wanted.null_deviance])


def test_negative_binomial_estimates_alpha():
    data = DATA.assign(y=RNG.negative_binomial(2, 2 / (2 + MEAN)))
    result = audit(data, model={"family": "negative_binomial"})
    wanted = smf.negativebinomial(FORMULA, data).fit(method="newton", disp=0)
    same([*column(result), result.record.model.metrics["alpha"]], wanted.params, 1e-5)
    same(result.record.model.metrics["aic"], wanted.aic)


def test_quasi_poisson_scales_the_errors_and_has_no_likelihood():
    data = DATA.assign(y=2.5 * RNG.poisson(MEAN))
    result = audit(data, model={"family": "quasipoisson"})
    same(
        column(result, "se"),
        smf.glm(FORMULA, data, family=families.Poisson()).fit(scale="X2").bse,
        1e-5,
    )
    assert "aic" not in result.record.model.metrics


def test_successes_of_trials_and_labels():
    data = DATA.assign(n=DATA.t % 7 + 1).assign(y=lambda d: RNG.binomial(d.n, MEAN / (1 + MEAN)))
    result = audit(data, model={"family": "binomial", "trials": "n"})
    wanted = smf.glm(
        "y + rest ~ x1 + x2 + x3", data.assign(rest=data.n - data.y), family=families.Binomial()
    ).fit()
    same([*column(result), result.record.model.metrics["aic"]], [*wanted.params, wanted.aic])
    labelled = audit(
        DATA.assign(y=np.where(EVENTS, "bad", "good")), model={"family": "binomial", "event": "bad"}
    )
    same(column(labelled), smf.logit(FORMULA, DATA.assign(y=EVENTS)).fit(disp=0).params)
    assert "y = bad" in labelled.record.model.notes[0]


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma", "tweedie"])
def test_a_response_out_of_range_names_its_rows(family):
    with pytest.raises(AuditError, match="rows 4 and 18"):
        audit(DATA.assign(y=np.where(DATA.t.isin([3, 17]), -1, 1)), model={"family": family})


def test_ar1_errors_are_generalized_least_squares():
    data = table(200, rest=autoregressive)
    result = audit(data, data={"time": "t"}, model={"estimator": "gls_ar1"})
    rho = result.record.model.metrics["rho"]
    wanted = smf.gls(FORMULA, data, sigma=linalg.toeplitz(rho ** np.arange(200))).fit()
    same(column(result), wanted.params)
    same(column(result, "se"), wanted.bse)
    same(result.record.model.metrics["log_likelihood"], wanted.llf)
    assert rho == pytest.approx(
        smf.glsar(FORMULA, data, rho=1).iterative_fit(20).model.rho[0], abs=0.02
    )


def test_robust_fits():
    data = table(400, rest=lambda rng, d: rng.standard_t(2, len(d)))
    huber, wanted = audit(data, model={"estimator": "huber"}), smf.rlm(FORMULA, data).fit()
    same(column(huber), wanted.params, 1e-5)
    same(column(huber, "se"), wanted.bse, 1e-4)
    median = audit(data, model={"estimator": "median"})
    same(column(median), smf.quantreg(FORMULA, data).fit().params, 1e-3)
    assert column(median, "se").isna().all()
    assert finding(median, "normality").status == "skip"


def test_mm_ignores_bad_leverage_points():
    from statsmodels.robust.resistant_linear_model import RLMDetSMM

    data = table(200)
    data.loc[:19, "x1"] += 9
    wanted = RLMDetSMM(data.y.to_numpy(), sm.add_constant(data[X].to_numpy())).fit()
    same(column(audit(data, model={"estimator": "mm"})), wanted.params, 5e-3)


@pytest.mark.parametrize(
    ("estimator", "steps"),
    [
        ({"type": "ridge", "penalty": 0.3}, [Ridge(0.3 * 400)]),
        ({"type": "lasso", "penalty": 0.7}, [Lasso(0.7, tol=1e-12)]),
        ({"type": "pcr", "components": 2}, [PCA(2), LinearRegression()]),
        ({"type": "pls", "components": 2}, [PLSRegression(2)]),
    ],
)
def test_shrinkage(estimator, steps):
    result = audit(DATA, model={"estimator": estimator})
    wanted = make_pipeline(StandardScaler(), *steps).fit(DATA[X], DATA.y).predict(DATA[X])
    same(sm.add_constant(DATA[X]) @ column(result).to_numpy(), wanted)
    assert column(result, "se").isna().all()
    assert finding(result, "influence").status == "skip"


def test_a_cross_validated_lasso_drops_noise():
    noise = DATA[:60].assign(**{f"n{j}": RNG.normal(size=60) for j in range(25)})
    found = column(
        audit(noise.drop(columns=["g", "t", "unit"]), "y ~ .", model={"estimator": "lasso"})
    )
    assert found["x1"] > 1.2
    assert (found.filter(like="n") == 0).sum() > 8
