import numpy as np
import pytest
import statsmodels.formula.api as smf
import yaml

import auditor

FORMULA = "y ~ x * region + log(area) + I(x^2)"
THEIRS = "y ~ x * region + np.log(area) + I(x ** 2)"


@pytest.fixture
def fitted(table):
    return smf.ols(THEIRS, table).fit()


@pytest.fixture
def audit(table, quick):
    def run(coefficients, frame=table, data=(), **model):
        model = {"formula": FORMULA, "coefficients": coefficients} | model
        return auditor.run(quick | {"model": model, "data": dict(data)}, frame)

    return run


def printed(fitted, digits=4):
    return {
        name: {"estimate": f"{value:.{digits}f}", "se": f"{fitted.bse[name]:.{digits}f}"}
        for name, value in fitted.params.items()
    }


def test_a_sheet_that_replicates_is_audited_in_full(audit, fitted, table, quick, by_rule):
    given, own = audit(printed(fitted)), auditor.check(table, FORMULA, config=quick)
    found = by_rule(given)
    assert "8 coefficients and 8 standard errors" in found.pop("replication").message
    assert {k: f.status for k, f in found.items()} == {f.rule: f.status for f in own.findings}
    shown = given.record.model.coefficients["x"]
    assert shown.estimate == round(fitted.params["x"], 4)
    assert shown.se == pytest.approx(fitted.bse["x"])


@pytest.mark.parametrize("digits", [2, 4, 6])
def test_one_unit_of_the_last_digit_is_a_mismatch(digits, audit, fitted, by_rule):
    sheet = printed(fitted, digits)
    assert by_rule(audit(sheet))["replication"].status == "pass"
    away = np.sign(float(sheet["x"]["estimate"]) - fitted.params["x"])
    sheet["x"]["estimate"] = f"{float(sheet['x']['estimate']) + away * 10**-digits:.{digits}f}"
    result = audit(sheet)
    found = by_rule(result)
    assert (found["replication"].status, found["replication"].columns) == ("fail", ["x"])
    assert result.record.model.coefficients["x"].estimate == float(sheet["x"]["estimate"])
    assert result.record.model.coefficients["x"].se is None
    assert found["influence"].status == "skip" and result.record.prescription is None


def test_trailing_zeros_in_yaml_are_digits(table, tmp_path, by_rule):
    table["y"] += (1.53 - smf.ols("y ~ 0 + x", table).fit().params["x"]) * table.x
    for written, status in [("1.5", "pass"), ("1.50", "fail"), ("153e-2", "pass")]:
        path = tmp_path / "audit.yaml"
        path.write_text(f"model:\n  formula: y ~ 0 + x\n  coefficients:\n    x: {written}\n")
        assert by_rule(auditor.run(path, table))["replication"].status == status


def test_standard_errors_follow_the_configs_covariance(audit, table, by_rule):
    sheet = printed(smf.ols(THEIRS, table).fit(cov_type="HC3"))
    assert by_rule(audit(sheet, covariance="hc3"))["replication"].status == "pass"
    found = by_rule(audit(sheet))["replication"]
    assert found.status.flagged and "model.covariance" in found.message


def test_too_few_digits_are_a_finding(audit, table, by_rule):
    table["income"] = table.area * 1000
    params = smf.ols("y ~ x + income", table).fit().params
    result = audit({k: f"{v:.3f}" for k, v in params.items()}, formula="y ~ x + income")
    found = by_rule(result)
    assert found["replication"].status == "fail" and "more digits" in found["replication"].message
    misses = table.y - params.round(3)["Intercept"] - params.round(3)["x"] * table.x
    assert result.record.model.metrics["rmse"] == pytest.approx(np.sqrt(np.mean(misses**2)))
    assert found["influence"].status != "skip"


SPELLINGS = {
    "R": (
        '"","Estimate","Std. Error","t value"',
        "(Intercept)|regionNorth|regionSouth|x|x:regionNorth|regionSouth:x|log(area)|I(x^2)",
        '"{}",{:.5e},{:.5e},1',
    ),
    "a German spreadsheet": (
        "Variable;Coefficient;Standard Error",
        "Constant|REGION_North|region = South|X|x × region north|x × region south|LN_AREA|x²",
        "{};{:.4f}***;({:.4f})",
    ),
}


@pytest.mark.parametrize("tool", SPELLINGS)
def test_a_file_as_another_tool_writes_it(tool, audit, fitted, tmp_path, by_rule):
    header, names, line = SPELLINGS[tool]
    rows = map(line.format, names.split("|"), fitted.params, fitted.bse)
    text = "\n".join([header, *rows])
    (tmp_path / "sheet.csv").write_text(text.replace(".", ",") if ";" in text else text, "utf-8")
    assert "8 standard errors" in by_rule(audit(tmp_path / "sheet.csv"))["replication"].message


def test_the_sheet_decides_the_reference_level(audit, table, by_rule):
    own = smf.ols("y ~ x + C(region, Treatment('South'))", table).fit()
    sheet = dict(zip(["Intercept", "region East", "region North", "x"], own.params, strict=True))
    for extra in ({}, {"region South": 0}):
        result = audit(sheet | extra, formula="y ~ x + region")
        assert by_rule(result)["replication"].status == "pass"
        assert "region[T.East]" in result.record.model.coefficients
    scorecard = {k: v + (k != "x") * (-7 if k == "Intercept" else 7) for k, v in sheet.items()}
    result = audit(scorecard | {"region South": 7}, formula="y ~ x + region")
    assert by_rule(result)["replication"].status == "pass"


def test_terms_give_our_names(audit, table, by_rule):
    table["t"] = range(len(table))
    own = smf.ols("y ~ earlier", table.assign(earlier=table.x.shift(2))).fit()
    sheet = dict(zip(["_cons", "UNEMP_L2"], own.params, strict=True))
    keys = {"formula": "y ~ lag(x, 2)", "data": {"time": "t"}}
    result = audit(sheet, terms={"unemp_l2": "lag(x,2)"}, **keys)
    assert by_rule(result)["replication"].status == "pass"
    with pytest.raises(auditor.ConfigError, match=r"'UNEMP_L2' matches no column.*model.terms"):
        audit(sheet, **keys)


def test_a_logistic_sheet(audit, table, by_rule):
    own = smf.logit("event ~ x + region", table).fit(disp=0)
    keys = {"formula": "event ~ x + region", "family": "binomial"}
    assert by_rule(audit(printed(own), **keys))["replication"].status == "pass"
    flipped = audit(dict(-own.params), **keys)
    assert by_rule(flipped)["replication"].status == "fail"
    misses = table.event - (1 - own.predict())
    assert flipped.record.model.metrics["rmse"] == pytest.approx(np.sqrt(np.mean(misses**2)))
    assert "error" not in {finding.status for finding in flipped.findings}


def test_a_column_that_cannot_be_estimated(audit, table, by_rule):
    table["copy"] = table.x
    a, b = smf.ols("y ~ x", table).fit().params
    for x, copy, status in [(b, "NA", "pass"), (b / 2, b / 2, "pass"), (b, b, "fail")]:
        result = audit({"Intercept": a, "x": x, "copy": copy}, formula="y ~ x + copy")
        assert by_rule(result)["replication"].status == status


def test_a_replicated_sheet_gets_a_remedy_that_runs(table, tmp_path):
    table["y"] += 2 * table.x**2
    params = {k: float(v) for k, v in smf.ols("y ~ x", table).fit().params.items()}
    (tmp_path / "a.yaml").write_text(
        yaml.dump({"model": {"formula": "y ~ x", "coefficients": params}})
    )
    change = auditor.run(tmp_path / "a.yaml", table).record.prescription.change
    assert auditor.run({"extends": str(tmp_path / "a.yaml")} | change, table).passed


@pytest.mark.parametrize(
    ("sheet", "keys", "words"),
    [
        ({"Intercept": 1}, {}, "none for x"),
        ({}, {}, "none for Intercept and x"),
        ({"Intercept": 1, "x": 2, "x2": 0}, {}, "'x2' matches no column"),
        ({"Intercept": 1, "const": 1, "x": 2}, {}, "both give Intercept"),
        ({"Intercept": 1, "x": "two"}, {}, "'two', given for x"),
        ({"Intercept": 1, "x": "1e999"}, {}, "not a number"),
        ({"Intercept": 1, "x": {"estimat": 2}}, {}, "Did you mean 'estimate'"),
        ({"Intercept": 1, "x": 2}, {"terms": {"z": "x"}}, "sheet has no 'z'"),
        (None, {"terms": {"z": "x"}}, "terms needs coefficients"),
        ("absent.csv", {}, "absent.csv"),
        ("model.pkl", {}, "model.pkl"),
    ],
)
def test_bad_sheets_are_refused(sheet, keys, words, audit):
    with pytest.raises(auditor.ConfigError, match=words):
        audit(sheet, formula="y ~ x", **keys)


def test_new_rows_are_judged_against_the_training_file(audit, fitted, table, tmp_path, by_rule):
    table.to_csv(tmp_path / "development.csv", index=False)
    new, data = table.assign(y=table.y + 2), {"training": tmp_path / "development.csv"}
    found = by_rule(audit(printed(fitted), new, data))
    assert (found["replication"].status, found["bias"].status) == ("pass", "fail")
    period = {"time": "day", "window": "90d", "as_of": "2024-06-30"}
    new["day"] = np.datetime64("2024-01-01") + np.arange(len(new)).astype("m8[D]")
    found = by_rule(audit(printed(fitted), new, period))
    assert (found["replication"].status, found["bias"].status) == ("skip", "fail")
