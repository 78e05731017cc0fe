import gc
import json
import pickle
import re
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import auditor
from auditor.cli import main

FIXTURE = Path(__file__).with_name("model-format-1.json")


def test_a_format_1_file_still_predicts(bench):
    bench.path = FIXTURE
    b = {k: v["estimate"] for k, v in json.loads(FIXTURE.read_text())["coefficients"].items()}
    found = bench.predict(pd.DataFrame({"x": [1.0], "z": 0.5, "g": "b"}))
    assert found.prediction[0] == pytest.approx(b["Intercept"] + b["x"] + b["z"] / 2 + b["g[T.b]"])
    assert bench.audit(bench.rows()).passed


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda d: d.update(format=2, coefficients=None), "format 2.*Upgrade"),
        (lambda d: d.pop("training"), "not a model.*training"),
        (lambda d: d["coefficients"].pop("z"), "do not match"),
        (lambda d: d["covariance"]["root"].pop(), "do not match"),
        (lambda d: d["transforms"].clear(), "learnt is missing"),
        (lambda d: d["model"].update(formula="y ~ __import__('os')"), "not a model"),
        (lambda d: d["errors"].update(variance=float("nan")), "not a model"),
        (lambda d: d["errors"].update(rho=1), "not a model"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(bench, change, words):
    bench.freeze(formula="y ~ bs(x, df=4) + z")
    change(stored := json.loads(bench.path.read_text()))
    bench.path.write_text(json.dumps(stored))
    with pytest.raises(auditor.AuditError, match=words):
        bench.audit(bench.rows())


@pytest.mark.parametrize("content", [b"", b"[1]", b'{"format": "1"}', pickle.dumps({"format": 1})])
def test_other_files_are_refused(bench, content):
    bench.path.write_bytes(content)
    with pytest.raises(auditor.AuditError, match="not a model"):
        bench.audit(bench.rows())


def test_the_file_holds_no_row_and_does_not_grow_with_them(bench):
    sizes = []
    for n in (200, 5000):
        train = bench.rows(n)
        bench.freeze(train)
        numbers = {float(each) for each in re.findall(r"-?\d+\.\d{6,}", bench.path.read_text())}
        assert numbers & {*train.x, *train.z, *train.y} == {
            *train[["x", "z"]].agg(["min", "max"]).stack()
        }
        sizes.append(bench.path.stat().st_size)
    assert sizes[1] < 1.2 * sizes[0]


def test_an_audit_freezes_after_its_data_is_gone(bench):
    train = bench.rows(5000)
    result, alive = auditor.check(train, "y ~ x + z + g"), weakref.ref(train)
    del train
    gc.collect()
    assert alive() is None
    assert len(pickle.dumps(result)) - len(pickle.dumps(result.record)) < 10_000
    assert json.loads(result.freeze(bench.path).read_text())["training"]["rows"] == 5000


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ poly(x, 3) + scale(z)",
        "y ~ ns(x, df=3) * g + cr(z, df=4)",
        "sqrt(y + 9) ~ cc(x, df=4) + poly(z, 2, raw=True)",
        "scale(y) ~ C(round(w)) + x:g + I(g == 'a')",
        "y ~ x + I(2 * x) + `odd name`",
        "y ~ .",
    ],
)
def test_a_frozen_model_repeats_its_training_error(bench, formula):
    train = bench.rows().assign(**{"odd name": lambda d: 1e9 + d.z})
    fitted = bench.freeze(train.drop(columns="z") if formula == "y ~ ." else train, formula)
    again = bench.audit(train.iloc[::-1]).record.model
    assert again.metrics["rmse"] == pytest.approx(fitted.record.model.metrics["rmse"], rel=1e-6)
    assert again.coefficients == fitted.record.model.coefficients


def test_the_command_writes_what_the_result_does(bench):
    bench.rows().to_csv(data := bench.folder / "train.csv", index=False)
    (config := bench.folder / "a.yaml").write_text(
        "data: {path: train.csv}\nmodel: {formula: y ~ x}"
    )
    assert main(["freeze", str(config), "--out", str(bench.path)]) == 0
    assert auditor.run(config).freeze(bench.folder / "b.json").read_text() == bench.path.read_text()
    assert main(["freeze", str(config), "--out", str(data)]) == 2


def test_a_statsmodels_result_keeps_its_own_covariance(bench):
    fit, new = smf.ols("y ~ x + g", bench.rows()).fit(cov_type="HC1"), bench.rows(9)
    auditor.check(fit).freeze(bench.path)
    theirs = fit.get_prediction(new).summary_frame().mean_ci_lower
    np.testing.assert_allclose(bench.predict(new).ci_low, theirs)


def pipeline(final):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

    numeric = make_pipeline(
        SimpleImputer(), StandardScaler(), PolynomialFeatures(include_bias=False)
    )
    return make_pipeline(
        make_column_transformer((numeric, ["x", "z"]), (OneHotEncoder(), ["g"])), final
    )


def test_a_pipeline_freezes_with_equal_predictions_and_watches_what_it_fills(bench):
    from sklearn.linear_model import Ridge

    train, new = (
        d.assign(z=d.z.mask(d.index % k == 0)) for d, k in ((bench.rows(), 50), (bench.rows(), 2))
    )
    model = pipeline(Ridge()).fit(train[["x", "z", "g"]], train.y)
    auditor.check(model, X=train[["x", "z", "g"]], y=train.y).freeze(bench.path)
    np.testing.assert_allclose(bench.predict(new).prediction, model.predict(new))
    assert "z is missing and filled in for 50%" in bench.findings(new)["inputs"].message


@pytest.mark.parametrize("opaque", [False, True])
def test_an_estimator_is_compared_with_its_training_file(bench, opaque):
    from sklearn.linear_model import LinearRegression
    from sklearn.svm import SVR

    train, columns = bench.rows(), ["x", "z", "g"]
    train.to_csv(path := bench.folder / "train.csv", index=False)
    model = pipeline(SVR(kernel="linear") if opaque else LinearRegression()).fit(
        train[columns], train.y
    )
    new, config = bench.rows(), {"data": {"training": path}}
    result = auditor.check(model, X=new[columns], y=new.y, config=config)
    assert result.passed and "train.csv" in result.record.model.trained
    rmse = np.sqrt(np.mean((new.y - model.predict(new)) ** 2))
    assert result.record.model.metrics["rmse"] == pytest.approx(rmse)
    moved = auditor.check(model, X=new[columns].assign(x=new.x + 1), y=new.y, config=config)
    assert {"bias", "drift"} <= {f.rule for f in moved.findings if f.status.flagged}


@pytest.mark.parametrize("given", ["coefficients", "predictions", "formula"])
def test_training_data_is_the_reference_for_any_model(bench, given):
    train, new = bench.rows(), bench.rows().assign(x=lambda d: d.x + 1, t=range(400))
    fit = smf.ols("y ~ x + z", train).fit()
    train.assign(score=fit.predict(train)).to_csv(path := bench.folder / "train.csv", index=False)
    keys = {
        "coefficients": {"coefficients": fit.params.to_dict()},
        "predictions": {"predictions": "score"},
    }
    config = {"model": {"formula": "y ~ x + z"} | keys.get(given, {})}
    new["score"] = fit.predict(new)
    result = auditor.run(config | {"data": {"training": path, "time": "t"}}, data=new)
    found = {f.rule: f for f in result.findings}
    assert found["bias"].metrics["bias"] == pytest.approx((new.y - new.score).mean())
    assert found["bias"].status == "fail" and "x" in found["drift"].columns
    assert result.record.decided and result.record.prescription is None
    if given != "formula":
        alone = {f.rule: f for f in auditor.run(config, data=new).findings}
        assert alone["bias"].status == "fail"
        assert alone["drift"].status == "skip" and "data.training" in alone["drift"].message
    if given == "predictions":
        with pytest.raises(auditor.AuditError, match="cannot be frozen"):
            result.freeze(bench.path)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"model": {"formula": "y ~ x"}}, "model.formula is fixed"),
        ({"model": {"family": "gamma"}}, "model.family is fixed"),
        ({"data": {"holdout": {"share": 0.2}}}, "remove data.holdout"),
        ({"data": {"training": "a.csv"}}, "Remove data.training"),
    ],
)
def test_a_config_may_not_contradict_the_frozen_model(bench, keys, words):
    bench.freeze()
    assert bench.audit(bench.rows(), model={"formula": "y~x+z+g", "family": "gaussian"}).passed
    with pytest.raises(auditor.ConfigError, match=words):
        bench.audit(bench.rows(), **keys)
