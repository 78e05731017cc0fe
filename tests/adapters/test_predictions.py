import numpy as np
import pytest

import auditor


@pytest.fixture
def audit(table, quick):
    signal = 0.5 * table.x + 0.004 * table.area + 0.4 * (table.region == "North") - 0.3
    table["score"], table["chance"] = 2 + 3 * signal, 1 / (1 + np.exp(-signal))
    table["rate"] = np.exp(signal)

    def run(formula, predictions="score", data=(), **model):
        model |= {"formula": formula, "predictions": predictions}
        return auditor.run(quick | {"model": model, "data": dict(data)}, table)

    return run


@pytest.mark.parametrize(
    ("formula", "predictions", "keys", "expected"),
    [
        ("y ~ 1", "score", {}, "score"),
        ("y ~ x + area + region", "score", {}, "score"),
        ("y ~ 0 + x", "score", {"weights": "I(0 * w + 2)"}, "score"),
        ("log(cost) ~ x", "rate", {}, "rate"),
        ("event ~ 1", "chance", {"family": "binomial"}, "chance"),
        ("event ~ x", "100 * chance / 100", {"family": "binomial", "link": "probit"}, "chance"),
        ("wins ~ x", "chance", {"family": "binomial", "trials": "tries"}, "chance * tries"),
        ("claims ~ x", "2 * w * rate", {"family": "negative_binomial"}, "2 * w * rate"),
        ("cost ~ region", "rate", {"family": "gamma"}, "rate"),
    ],
)
def test_the_errors_are_the_columns_own(
    formula, predictions, keys, expected, audit, table, by_rule
):
    result = audit(formula, predictions, **keys)
    observed = table[formula.split(" ~")[0].removeprefix("log(").removesuffix(")")]
    rmse = np.sqrt(np.mean((observed - table.eval(expected)) ** 2))
    assert result.record.model.metrics["rmse"] == pytest.approx(rmse)
    assert result.record.model.coefficients == {}
    assert "error" not in {finding.status for finding in result.findings}
    assert result.passed or "log" in formula


@pytest.mark.parametrize(
    ("formula", "predictions", "rule"),
    [
        ("y ~ 1", "score + 1", "replication"),
        ("y ~ 1", "2 * score - 3", "replication"),
        ("y ~ x", "score - 0.8 * x", "replication"),
        ("y ~ x", "score + x^2 - 1", "linearity"),
    ],
)
def test_faults_in_the_predictions_fail(formula, predictions, rule, audit, by_rule):
    assert by_rule(audit(formula, predictions))[rule].status == "fail"


def test_a_dot_leaves_the_predictions_out_and_only_a_holdout_tests_them(audit, table, by_rule):
    for name in table.columns.difference(["y", "x", "score"]):
        del table[name]
    result = audit("y ~ .")
    assert result.record.model.formula == "y ~ x + score"
    assert by_rule(result)["generalization"].status == "skip"
    held = audit("y ~ .", data={"holdout": {"share": 0.3}})
    assert by_rule(held)["generalization"].status == "pass"


def test_certain_predictions_are_allowed_and_impossible_ones_are_named(audit, table):
    table.loc[table.event.idxmax(), "chance"] = 1.0
    assert audit("event ~ 1", "chance", family="binomial").record.data.rows_used == len(table)
    table.loc[4, "chance"] = 55
    with pytest.raises(auditor.DataError, match=r"probability.*row 5"):
        audit("event ~ 1", "chance", family="binomial")


@pytest.mark.parametrize(
    ("predictions", "keys", "words"),
    [
        ("scor", {}, "Did you mean 'score'"),
        ("region", {}, "holds text"),
        ("y", {}, "the response itself"),
        ("score", {"offset": "w"}, "whole model"),
        ("score", {"estimator": "ridge"}, "no estimator"),
    ],
)
def test_bad_settings_are_refused(predictions, keys, words, audit):
    with pytest.raises(auditor.AuditError, match=words):
        audit("y ~ x", predictions, **keys)
