"""The textbook figures, against statsmodels and scikit-learn."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from simulated import FORMULA, audit, autoregressive, finding, table
from sklearn import metrics as scores
from statsmodels.stats import diagnostic, stattools
from statsmodels.stats.outliers_influence import variance_inflation_factor

DATA = table(250, rest=lambda rng, d: autoregressive(rng, d, 0.7, 4) * np.exp(0.2 * d.x1))
FIT = smf.ols(FORMULA, DATA).fit()


def test_least_squares():
    tests = {"homoscedasticity": {"tests": ["white", "goldfeld_quandt", "breusch_pagan_original"]}}
    result = audit(DATA, data={"time": "t"}, rules=tests)
    found = {k: v for each in result.findings for k, v in each.metrics.items()}
    x, influence, order = FIT.model.exog, FIT.get_influence(), np.argsort(FIT.fittedvalues)
    wanted = {
        "reset": diagnostic.linear_reset(FIT, 3, use_f=True).fvalue,
        "breusch_pagan": diagnostic.het_breuschpagan(FIT.resid, x)[0],
        "breusch_pagan_original": diagnostic.het_breuschpagan(FIT.resid, x, robust=False)[0],
        "white_p": diagnostic.het_white(FIT.resid, x)[1],
        "goldfeld_quandt": diagnostic.het_goldfeldquandt(
            DATA.y.to_numpy()[order], x[order], result_object=True
        )[0],
        "jarque_bera": stattools.jarque_bera(FIT.resid)[0],
        "durbin_watson": stattools.durbin_watson(FIT.resid),
        "breusch_godfrey": diagnostic.acorr_breusch_godfrey(FIT, 1, result_object=True)[0],
        "breusch_godfrey_seasonal": diagnostic.acorr_breusch_godfrey(FIT, 4, result_object=True)[0],
        "ljung_box": diagnostic.acorr_ljungbox(FIT.resid, [24]).lb_stat.iloc[0],
        "cusum": diagnostic.breaks_cusumolsresid(FIT.resid, 4)[0],
        "max_vif": max(variance_inflation_factor(x, j) for j in (1, 2, 3)),
        "max_cooks_distance": influence.cooks_distance[0].max(),
        "max_abs_studentized": np.abs(influence.resid_studentized_external).max(),
    }
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)


def test_held_out_error_equals_refitting():
    result = audit(DATA, data={"time": "t"})
    folds = [DATA.t // 50 == k for k in range(5)]
    misses = [DATA.y[f] - smf.ols(FORMULA, DATA[~f]).fit().predict(DATA[f]) for f in folds]
    found = finding(result, "generalization").metrics["holdout_rmse"]
    assert found == pytest.approx(np.sqrt(np.mean(np.concatenate(misses) ** 2)))
    held = audit(DATA, data={"time": "t", "holdout": {"from": 200}})
    assert finding(held, "generalization").metrics["holdout_mae"] == pytest.approx(
        abs(misses[4]).mean()
    )


def test_the_fit_without_blamed_rows_equals_refitting():
    data = table(200)
    data.loc[[4, 9, 30], "x1"] = 9
    found = finding(audit(data, data={"id": "t"}), "influence")
    wanted = smf.ols(FORMULA, data.drop([4, 9, 30])).fit().params
    assert sorted(found.rows) == [5, 10, 31]
    assert found.row_ids["31"] == "30"
    assert found.metrics["without"]["x1"] == pytest.approx(wanted["x1"])


def test_logistic():
    data = DATA.assign(y=(DATA.y > 20) * 1)
    result = audit(data, model={"family": "binomial"}, rules={"discrimination": {"min_auc": 0.99}})
    fit = smf.glm(FORMULA, data, family=sm.families.Binomial()).fit()
    ranking, (false, true, _) = finding(result, "discrimination"), scores.roc_curve(data.y, fit.mu)
    wanted = (
        scores.roc_auc_score(data.y, fit.mu),
        max(true - false),
        scores.brier_score_loss(data.y, fit.mu),
    )
    assert [ranking.metrics[name] for name in ("auc", "ks", "brier")] == pytest.approx(wanted)
    assert ranking.status == "fail"
    cooks = fit.get_influence().cooks_distance[0].max()
    assert finding(result, "influence").metrics["max_cooks_distance"] == pytest.approx(cooks, 1e-5)
    assert finding(result, "calibration").metrics["calibration_slope"] == pytest.approx(1)
