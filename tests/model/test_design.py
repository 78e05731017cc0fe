import formulaic
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from simulated import audit, column, essentials, table

from auditor import AuditError

DATA = table(120).assign(h=lambda d: np.where(d.t % 2, "u", "v"), k=lambda d: d.t % 3 * 5)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x1 * g",
        "y ~ 0 + g + x1",
        "y ~ g * h + x1:h",
        "y ~ g:h - 1",
        "y ~ g / x1",
        "y ~ (x1 + x2 + g)**2",
        "y ~ C(k) + log(w)",
        "log(y) ~ poly(x1, 3) + center(x2) + scale(x3)",
        "y ~ bs(x1, df=5) + I(x2 / w)",
        "y ~ poly(x1, 2):h",
    ],
)
def test_columns_and_names_are_formulaics(formula):
    y, x = formulaic.model_matrix(formula, DATA)
    wanted = sm.OLS(y, x).fit().params
    assert column(audit(DATA, formula)).to_dict() == pytest.approx(wanted.to_dict())


def test_natural_splines_keep_full_rank():
    y, x = formulaic.model_matrix("y ~ 0 + cr(x1, df=5)", DATA)
    result = audit(DATA, "y ~ cr(x1, df=5)")
    assert result.record.model.metrics["aic"] == pytest.approx(sm.OLS(y, x).fit().aic + 2)
    assert len(column(audit(DATA, "y ~ ns(x1, 4)"))) == 5


def test_awkward_names_and_the_dot():
    renamed = DATA[["y", "x1", "w", "g", "t"]].rename(columns={"x1": "class", "w": "m²", "g": "C"})
    found = column(audit(renamed, "y ~ . - m² + log(m²)", data={"time": "t"}))
    assert found.to_numpy() == pytest.approx(column(audit(DATA, "y ~ x1 + g + log(w)")).to_numpy())


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        ("y ~ __import__('os')", "__import__"),
        ("y ~ I(np.load('x'))", "np.load"),
        ("y ~ I(x1[0])", "not allowed"),
        ("y ~ x1 + x1**2", r"I\(x\*\*2\)"),
        ("y ~ log(x1)", "undefined in rows"),
        ("y ~ lag(x1)", "data.time"),
        ("y ~ xx1", "x1"),
        ("g ~ x1", "holds text"),
    ],
)
def test_refusals(formula, named):
    with pytest.raises(AuditError, match=named):
        audit(DATA, formula)


def test_lags_follow_time_within_groups_and_stop_at_gaps():
    panel = table(160).assign(unit=np.repeat(list("pqrs"), 40), q=np.tile(np.arange(40), 4))
    panel["when"] = [f"{2000 + q // 4}Q{q % 4 + 1}" for q in panel.q]
    panel.loc[[7, 90, 91], ["x1", "y"]] = np.nan
    by_unit = panel.groupby("unit")
    panel["dy"], panel["old"] = by_unit.y.diff(), by_unit.x1.diff().groupby(panel.unit).shift(2)
    given = panel.dropna(subset="y").sample(frac=1, random_state=0)
    found = audit(given, "diff(y) ~ lag(diff(x1), 2)", data={"time": "when", "group": "unit"})
    wanted = sm.OLS.from_formula("dy ~ old", panel).fit()
    assert column(found).to_numpy() == pytest.approx(wanted.params.to_numpy())
    assert found.record.data.rows_used == wanted.nobs


def test_filter_exclusions_and_reference_levels():
    rows = {
        "id": "t",
        "filter": "x3 > -1.5 & g != 'c'",
        "exclude": [
            {"rows": [1, 2], "ids": [5], "reason": "Typo"},
            {"where": "w > 2.9", "reason": "Test"},
        ],
        "columns": {"g": {"reference": "b"}},
    }
    kept = DATA.drop([0, 1, 5]).query("x3 > -1.5 and g != 'c' and w <= 2.9")
    result = audit(DATA, "y ~ x1 + g", data=rows)
    wanted = sm.OLS.from_formula("y ~ x1 + g", kept).fit().params
    assert column(result)["g[T.a]"] == pytest.approx(-wanted["g[T.b]"])
    assert sum(each.count for each in result.record.data.left_out) == len(DATA) - len(kept)


def test_frequencies_equal_the_long_table():
    short = DATA.assign(n=DATA.t % 4)
    long = short.loc[short.index.repeat(short.n)]
    found, wanted = essentials(audit(short, model={"frequencies": "n"})), essentials(audit(long))
    shared = [
        k for k in wanted if k.startswith((".0", ".1")) or "breusch_pagan" in k or "reset" in k
    ]
    assert {k: found[k] for k in shared} == pytest.approx({k: wanted[k] for k in shared})


def test_error_is_on_the_original_scale_with_smearing():
    fit = sm.OLS.from_formula("np.log(w) ~ x1", DATA).fit()
    predicted = np.exp(fit.fittedvalues) * np.exp(fit.resid).mean()
    rmse = audit(DATA, "log(w) ~ x1").record.model.metrics["rmse"]
    assert rmse == pytest.approx(np.sqrt(np.mean((DATA.w - predicted) ** 2)))


def test_calendar_parts():
    days = DATA.assign(day=pd.date_range("2023-11-20", periods=len(DATA)))
    days["m"], days["d"] = days.day.dt.month, days.day.dt.day_of_week + 1
    found, wanted = (column(audit(days, f)) for f in ("y ~ month(day) + weekday(day)", "y ~ m + d"))
    assert found.to_numpy() == pytest.approx(wanted.to_numpy())
