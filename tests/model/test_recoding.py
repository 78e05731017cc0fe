import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import auditor

QUICK = {"remedies": {"refit": False}}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=90), "y": rng.normal(size=90), "t": range(90)})
    frame["size"] = rng.choice(["S", "M", "L"], 90)
    frame.loc[::7, "x"], frame.loc[::11, "size"] = np.nan, None
    return frame


def test_filled_rows_are_fitted(frame):
    formula = "y ~ fillna(x, 2) + isna(x) + recode(fillna(size, 'M'), ['S', 'M', 'L'], [1, 2, 5])"
    by_hand = frame.assign(
        a=frame.x.fillna(2),
        b=frame.x.isna() * 1,
        c=frame["size"].fillna("M").map({"S": 1, "M": 2, "L": 5}),
    )
    shown = auditor.check(frame, formula, config=QUICK).record.model.coefficients.values()
    expected = smf.ols("y ~ a + b + c", by_hand).fit().params
    assert [each.estimate for each in shown] == pytest.approx(list(expected))


def test_filled_labels_are_a_factor(frame):
    model = auditor.check(frame, "y ~ fillna(size, 'unknown')", config=QUICK).record.model
    assert (model.metrics["n"], len(model.coefficients)) == (90, 4)


def test_a_column_that_is_also_used_bare_is_still_required(frame):
    audit = auditor.check(frame, "y ~ x + fillna(x, 0):t", config=QUICK)
    assert audit.record.data.rows_used == frame.x.count()


def test_filling_works_with_autoregressive_errors(frame):
    config = QUICK | {"data": {"time": "t"}, "model": {"estimator": "gls_ar1"}}
    filled = auditor.check(frame, "y ~ fillna(x, 0)", config=config).record.model
    plain = auditor.check(frame.fillna({"x": 0}), "y ~ x", config=config).record.model
    assert filled.metrics == pytest.approx(plain.metrics)


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("recode(size, ['S', 'M'], [1, 2])", "size is L in rows"),
        ("recode(size, ['S', 'M'], [1])", "as many numbers"),
        ("fillna(x, 'M')", "holds text"),
        ("x + fillna(1, x)", "needs a column"),
        ("I(x in t)", "list of values"),
    ],
)
def test_misuse_is_named(right, words, frame):
    with pytest.raises(auditor.AuditError, match=words):
        auditor.check(frame, f"y ~ {right}")
