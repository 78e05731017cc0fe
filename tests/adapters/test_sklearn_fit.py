import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn import linear_model as lm
from sklearn import preprocessing as pp
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline as pipe
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import auditor
from auditor.cli import main

pytestmark = pytest.mark.filterwarnings("ignore")

NUMBERS, INPUTS = ["x", "area"], ["x", "area", "region"]


def mixed(numbers, labels, **options):
    return make_column_transformer((numbers, NUMBERS), (labels, ["region"]), **options)


def usual(last):
    return pipe(mixed(pp.StandardScaler(), pp.OneHotEncoder()), last)


def predicted(estimator, X):
    return (
        estimator.predict_proba(X)[:, 1] if hasattr(estimator, "classes_") else estimator.predict(X)
    )


def flat(findings):
    return {
        (each.rule, name): value
        for each in findings
        for name, value in each.metrics.items()
        if isinstance(value, float)
    }


@pytest.mark.parametrize("weighted", [False, True])
def test_one_table_gives_the_same_findings_from_every_tool(weighted, table):
    table["y"] += table.x**2
    formula, w = "y ~ x + area + region", table.w if weighted else None
    own = auditor.check(table, formula, config={"model": {"weights": "w" if weighted else None}})
    estimator = usual(lm.LinearRegression())
    estimator.fit(table[INPUTS], table.y, linearregression__sample_weight=w)
    for audit in (
        auditor.check(smf.wls(formula, table, weights=1.0 if w is None else w).fit()),
        auditor.check(estimator, X=table[INPUTS], y=table.y, sample_weight=w),
    ):
        told = [[(f.rule, f.status, f.message) for f in a.findings] for a in (audit, own)]
        assert told[0] == told[1]
        assert flat(audit.findings) == pytest.approx(flat(own.findings), rel=1e-6, abs=1e-12)
        assert (audit.cause, audit.record.model.method) == ("linearity", own.record.model.method)
        assert audit.record.prescription.change == own.record.prescription.change


ESTIMATORS = [
    (lm.LinearRegression(), "y", True),
    (lm.LinearRegression(fit_intercept=False), "y", True),
    (lm.Ridge(30), "y", False),
    (lm.LassoCV(), "y", False),
    (lm.HuberRegressor(), "y", False),
    (lm.LinearRegression(positive=True), "y", False),
    (lm.LogisticRegression(), "event", False),
    (lm.LogisticRegression(C=np.inf), "event", True),
    (lm.LogisticRegression(C=np.inf, class_weight={0: 1, 1: 3}), "event", False),
    (lm.PoissonRegressor(alpha=0), "claims", True),
    (lm.PoissonRegressor(), "cost", False),
    (lm.GammaRegressor(alpha=0), "cost", True),
    (lm.TweedieRegressor(power=1.5, alpha=0), "claims", True),
    (lm.TweedieRegressor(power=0, link="log"), "cost", False),
]


@pytest.mark.parametrize(("last", "target", "ordinary"), ESTIMATORS, ids=str)
def test_only_an_ordinary_fit_gets_its_theory(last, target, ordinary, table, quick, by_rule):
    X, y = table[INPUTS], table[target]
    estimator = usual(last).fit(X, y)
    audit = auditor.check(estimator, X=X, y=y, config=quick)
    model, found = audit.record.model, by_rule(audit)
    rmse = np.sqrt(np.mean((y - predicted(estimator, X)) ** 2))
    assert model.metrics["rmse"] == pytest.approx(rmse, rel=1e-9)
    assert (model.coefficients["x"].se is not None) == ordinary
    assert (found["influence"].status != "skip") == ordinary
    assert (type(last).__name__ in model.method) != ordinary
    assert "error" not in {finding.status for finding in audit.findings}


def with_gaps(table):
    table = table.astype({"region": object})
    table.loc[::9, "x"], table.loc[::13, "region"] = np.nan, np.nan
    return table


IMPUTED = pipe(SimpleImputer(strategy="most_frequent"), pp.OneHotEncoder(drop="first"))
PIPELINES = {
    "scaled": (pipe(pp.StandardScaler(), lm.Lasso(0.4)), NUMBERS, False),
    "cubic": (pipe(pp.RobustScaler(), pp.PolynomialFeatures(3), lm.Ridge()), NUMBERS, False),
    "clipped": (pipe(pp.MinMaxScaler(clip=True), lm.LinearRegression()), NUMBERS, False),
    "no constant": (pipe(pp.MinMaxScaler(), lm.Ridge(0, fit_intercept=False)), NUMBERS, False),
    "crossed": (
        pipe(mixed(pp.MaxAbsScaler(), pp.OneHotEncoder()), pp.PolynomialFeatures(), lm.Ridge()),
        INPUTS,
        False,
    ),
    "imputed": (
        pipe(mixed(SimpleImputer(add_indicator=True), IMPUTED), lm.LinearRegression()),
        INPUTS,
        True,
    ),
    "late imputer": (
        pipe(mixed(pipe(pp.StandardScaler(), SimpleImputer()), pp.OneHotEncoder()), lm.Ridge()),
        INPUTS,
        True,
    ),
    "ordinal": (pipe(mixed("passthrough", pp.OrdinalEncoder()), lm.Ridge(0)), INPUTS, False),
    "target": (pipe(mixed("drop", pp.TargetEncoder()), lm.LinearRegression()), INPUTS, False),
    "rare codes": (
        pipe(
            make_column_transformer(
                (pp.OneHotEncoder(max_categories=3), ["tries"]),
                (pp.OneHotEncoder(drop=["North"]), slice(1, 2)),
                (pp.OneHotEncoder(), ["claims"]),
                remainder=pp.StandardScaler(),
            ),
            lm.Ridge(),
        ),
        ["tries", "region", "x", "claims"],
        False,
    ),
    "flags": (pipe(pp.PolynomialFeatures(), lm.Ridge()), ["x", "big"], False),
    "encoded flags": (pipe(pp.OneHotEncoder(), lm.Ridge()), ["big", "note"], False),
    "numbers as labels": (pipe(pp.StandardScaler(), lm.Ridge()), ["x", "grade"], False),
    "tied columns": (pipe(pp.StandardScaler(), lm.Ridge(50)), ["x", "twice"], False),
    "logistic": (usual(lm.LogisticRegression(C=np.inf)), INPUTS, False),
    "poisson": (usual(lm.PoissonRegressor()), INPUTS, False),
}


@pytest.mark.parametrize("kind", PIPELINES)
def test_a_standard_pipeline_freezes_with_equal_predictions(kind, table, quick, tmp_path):
    estimator, inputs, gaps = PIPELINES[kind]
    table = (with_gaps(table) if gaps else table).assign(twice=2 * table.x, big=table.area > 100)
    table["note"], table["grade"] = table.region.replace("East", ""), table.tries.astype("category")
    y = table[{"logistic": "event", "poisson": "claims"}.get(kind, "y")]
    audit = auditor.check(estimator.fit(table[inputs], y), X=table[inputs], y=y, config=quick)
    assert audit.record.data.rows_used == len(table)
    audit.freeze(tmp_path / "model.json")
    rng = np.random.default_rng(1)
    new = table.assign(x=rng.permutation(table.x) * 2, area=table.area + 30)
    new[inputs].to_parquet(tmp_path / "new.parquet")
    files = [str(tmp_path / name) for name in ("model.json", "new.parquet", "out.csv")]
    assert main(["predict", *files[:2], "--out", files[2]]) == 0
    frozen = pd.read_csv(files[2])["prediction"]
    np.testing.assert_allclose(frozen, predicted(estimator, new[inputs]), 1e-8, 1e-10)


@pytest.mark.parametrize(
    ("estimator", "step", "linear"),
    [
        (pipe(pp.StandardScaler(), PCA(1), lm.LinearRegression()), "PCA", True),
        (pipe(KNNImputer(), lm.LinearRegression()), "KNNImputer", True),
        (pipe(pp.FunctionTransformer(np.abs), lm.LinearRegression()), "FunctionTransformer", True),
        (DecisionTreeRegressor(max_depth=3, random_state=0), "DecisionTreeRegressor", False),
        (TransformedTargetRegressor(func=np.log, inverse_func=np.exp), "TransformedTarget", False),
    ],
    ids=str,
)
def test_another_step_is_audited_but_not_frozen(estimator, step, linear, table, quick, tmp_path):
    X, y = table[NUMBERS], table.cost
    audit = auditor.check(estimator.fit(X, y), X=X, y=y, config=quick)
    model = audit.record.model
    assert model.metrics["rmse"] == pytest.approx(np.sqrt(np.mean((y - estimator.predict(X)) ** 2)))
    assert (model.method == "Ordinary least squares") == linear == bool(model.coefficients)
    with pytest.raises(auditor.AuditError, match=f"{step}.*model.predictions"):
        audit.freeze(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_model_that_memorizes_is_found_out_by_its_own_refits(table, quick, by_rule):
    X, y = table[NUMBERS], table.y
    tree = DecisionTreeRegressor(min_samples_leaf=2, random_state=0).fit(X, y)
    found = by_rule(auditor.check(tree, X=X, y=y, config=quick))
    assert found["generalization"].status == "fail"


def test_other_rows_than_it_was_fitted_to(table, quick, by_rule):
    old, new = table[:120], table[120:]
    for estimator, rule, status, words in [
        (lm.LinearRegression(), "replication", "warn", "other rows"),
        (lm.Ridge(), "generalization", "skip", "other rows"),
    ]:
        estimator.fit(old[NUMBERS], old.y)
        audit = auditor.check(estimator, X=new[NUMBERS], y=new.y, config=quick)
        assert audit.record.model.coefficients["x"].estimate == pytest.approx(estimator.coef_[0])
        assert by_rule(audit)[rule].status == status and words in by_rule(audit)[rule].message


@pytest.mark.parametrize("form", ["array", "single", "lists", "sparse", "polars", "numbered"])
def test_x_comes_in_any_form(form, table, quick, by_rule):
    from scipy import sparse

    X = table[NUMBERS]
    X = {
        "array": X.to_numpy,
        "single": lambda: X.to_numpy(np.float32),
        "lists": lambda: X.to_numpy().tolist(),
        "sparse": lambda: sparse.csr_array(X.to_numpy()),
        "polars": lambda: pytest.importorskip("polars").from_pandas(X),
        "numbered": lambda: pd.DataFrame(X.to_numpy()),
    }[form]()
    y = table[["y"]].to_numpy()
    audit = auditor.check(lm.LinearRegression().fit(X, y), X=X, y=y, config=quick)
    expected = smf.ols("y ~ x + area", table).fit()
    shown = audit.record.model.coefficients.values()
    assert [each.se for each in shown] == pytest.approx(list(expected.bse), rel=1e-4)
    assert "replication" not in by_rule(audit)


def test_more_columns_than_rows(quick):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 90))
    y = 3 * X[:, 5] + rng.normal(size=60)
    for estimator, known in ((lm.Lasso(0.5), True), (lm.Ridge(100), False)):
        model = auditor.check(estimator.fit(X, y), X=X, y=y, config=quick).record.model
        assert model.metrics["rmse"] == pytest.approx(np.std(y - estimator.predict(X)))
        assert ("x5" in model.coefficients) == known


def test_labels_flags_and_a_search(table, quick):
    X = table[["x"]].assign(big=table.area > 100)
    y = pd.Series(np.where(table.event, "default", "repaid"), name="x")
    search = GridSearchCV(lm.LogisticRegression(), {"C": [0.1, 1]}).fit(X, y)
    model = auditor.check(search, X=X, y=y, config=quick).record.model
    slopes = [model.coefficients[name].estimate for name in ("x", "big[T.True]")]
    assert slopes == pytest.approx(search.best_estimator_.coef_[0])
    assert model.coefficients["Intercept"].se is None
    assert list(X.columns) == ["x", "big"] and X.big.dtype == bool


def test_bad_input_is_named(table):
    X, y = table[NUMBERS], table.y
    fitted = lm.Ridge().fit(X, y)
    classifier = DecisionTreeClassifier().fit(X, table.event)
    for subject, arrays, words in [
        (fitted, {}, "X=X, y=y"),
        (lm.Ridge(), {"X": X, "y": y}, "not fitted"),
        (fitted, {"X": X, "y": y[1:]}, "240 rows, but y has 239"),
        (fitted, {"X": table[["w", "x"]], "y": y}, "cannot predict"),
        (fitted, {"X": X.x, "y": y}, "must be a table"),
        (fitted, {"X": X, "y": table.region}, "must hold numbers"),
        (fitted, {"X": X, "y": y, "formula": "y ~ x"}, "takes no formula"),
        (lm.Ridge().fit(X, X), {"X": X, "y": X}, "several responses"),
        (lm.LogisticRegression().fit(X, table.region), {"X": X, "y": table.region}, "3 classes"),
        (LinearSVC().fit(X, table.event), {"X": X, "y": table.event}, "no probabilities"),
        (classifier, {"X": X, "y": table.tries}, "never saw"),
        (pp.StandardScaler().fit(X), {"X": X, "y": y}, "cannot predict"),
        (table, {"X": X}, "go with a fitted"),
        (smf.ols("y ~ x", table).fit(), {"y": y}, "its own data"),
    ]:
        with pytest.raises(auditor.AuditError, match=words):
            auditor.check(subject, **arrays)
