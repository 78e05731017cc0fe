import pytest
from gating import GOOD, audit, break_rule, finding, table, waiver

import auditor
from auditor.config.gate import Gate
from auditor.gate import blocks, waived
from auditor.results import Finding, Status


def test_a_waiver_changes_only_the_decision():
    plain, covered = audit(), audit(gate={"waivers": [waiver(up_to={"max_vif": 15})]})
    assert (plain.exit_status, covered.exit_status) == (1, 0)
    assert [f.status for f in covered.findings] == [f.status for f in plain.findings]
    assert covered.status == "fail"
    assert finding(covered).waiver["owner"] == "Model risk"
    assert "a waiver for multicollinearity" in covered.record.decision


@pytest.mark.parametrize(
    ("given", "limits", "state", "says"),
    [
        (waiver(0), {}, "expiring", "expires today"),
        (waiver(30), {}, "expiring", "in 30 days"),
        (waiver(31), {"max_waiver_days": 31}, "holds", "holds until"),
        (waiver(-1), {}, "expired", "expired on"),
        (waiver(32), {"max_waiver_days": 31}, "refused", "allows 31"),
        (waiver(), {"waivable": ["normality"]}, "refused", "allows normality"),
        (waiver(), {"waivable": []}, "refused", "allows none"),
        (
            waiver(up_to={"max_vif": 11.9}),
            {},
            "exceeded",
            "max_vif is 12, and it allows up to 11.9",
        ),
        (waiver(up_to={"vif.a": [11, 13]}), {}, "holds", "vif.a from 11 to 13"),
        (waiver(up_to={"maxvif": 99}), {}, "exceeded", "Did you mean 'max_vif'"),
    ],
)
def test_states(given, limits, state, says):
    result = audit(gate={"waivers": [given], **limits})
    (use,) = result.record.waivers
    assert (use.state, says in use.message) == (state, True)
    assert result.passed == (state in ("holds", "expiring")) == bool(finding(result).waiver)


@pytest.mark.parametrize(
    ("metric", "value", "bound", "holds"),
    [
        ("reset_p", 0.01, 0.001, True),
        ("reset_p", 0.0001, 0.001, False),
        ("durbin_watson", 1.3, 1.2, True),
        ("durbin_watson", 0.4, 1.2, False),
        ("durbin_watson", 3.5, 1.2, False),
        ("holdout_r_squared", -0.9, 0.2, False),
        ("rows_per_parameter", 1.2, 1.5, False),
        ("skew", -3.0, 2, False),
        ("max_vif", None, 1e9, False),
        ("max_vif", float("nan"), 1e9, False),
    ],
)
def test_a_bound_faces_the_way_in_which_the_metric_gets_worse(metric, value, bound, holds):
    gate = Gate(waivers=[waiver(rule="r", up_to={metric: bound})])
    (result,) = waived([Finding(Status.FAIL, "", {metric: value}, rule="r")], gate)
    assert blocks(result, gate) != holds


def test_an_unneeded_waiver_is_pointed_out():
    result = audit(GOOD, gate={"waivers": [waiver(-5)]})
    assert result.passed
    assert "no longer needed" in result.record.waivers[0].message


def test_a_renewed_waiver_outlives_the_old_one():
    assert audit(gate={"waivers": [waiver(-5), waiver()]}).passed


def test_back_dating_revives_nothing(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1000000000")
    assert not audit(gate={"waivers": [waiver(-1)]}, data=table()).passed


def test_no_waiver_covers_a_crash_or_a_required_rule_that_did_not_run(monkeypatch):
    gate = {"waivers": [waiver(rule="stability")], "require": ["stability"]}
    assert audit(GOOD, gate=gate).exit_status == 2
    break_rule(monkeypatch)
    result = audit(GOOD, gate={"waivers": [waiver(rule="normality")]})
    assert (result.exit_status, result.record.waivers[0].state) == (2, "refused")


def test_the_cause_is_an_unwaived_failure():
    data = table().assign(y=lambda d: d.y.mask(d.index % 5 < 2))
    assert audit(data=data).cause == "data_quality"
    gate = {"waivers": [waiver(rule="data_quality")]}
    assert audit(data=data, gate=gate).cause == "multicollinearity"


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"reason": None}, "reason"),
        ({"owner": "  "}, "owner"),
        ({"expires": "31/12/2030"}, "year-month-day"),
        ({"expires": 86400}, "year-month-day"),
        ({"rule": "multicolinearity"}, "Did you mean 'multicollinearity'"),
        ({"up_to": {"max_vif": [5, 1]}}, "low, high"),
    ],
)
def test_an_incomplete_waiver_is_refused(change, says):
    with pytest.raises(auditor.ConfigError, match=says):
        audit(gate={"waivers": [waiver(**change)]})
