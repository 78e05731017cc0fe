import json

import pytest
from gating import GOOD, audit, command, saved, stored, table, waiver

import auditor


def directions(changes):
    return {change.subject: change.direction for change in changes}


@pytest.mark.parametrize(
    ("before", "now", "direction", "passed"),
    [
        (12, 13, "same", True),
        (12, 40, "worse", False),
        (40, 12, "better", True),
        (6, 10.5, "worse", False),
        (1.5, 12, "worse", False),
        (12, 1.5, "better", True),
    ],
)
def test_only_what_is_new_or_worse_blocks(before, now, direction, passed):
    old = audit(data=table(before))
    new = audit(data=table(now), baseline=old, only_worse=True)
    assert directions(new.record.baseline.verdicts)["multicollinearity"] == direction
    assert new.passed == passed
    assert audit(data=table(now), baseline=old).passed == (now < 10)


def test_a_baseline_excuses_no_lapsed_or_removed_waiver_and_no_rule_that_it_did_not_run():
    waived = audit(gate={"waivers": [waiver()]})
    assert not audit(baseline=waived, only_worse=True).passed
    assert not audit(baseline=audit(), only_worse=True, gate={"waivers": [waiver(-1)]}).passed
    assert not audit(baseline=audit(rules={"multicollinearity": False}), only_worse=True).passed


def test_another_fault_under_the_same_rule_is_new():
    gappy = table().assign(y=lambda d: d.y.mask(d.index % 5 < 2))
    old = audit(GOOD, gappy)
    assert audit(GOOD, gappy, baseline=old, only_worse=True).passed
    leaky = audit("y ~ a + log(y)", gappy, baseline=old, only_worse=True)
    assert "data_quality" in leaky.record.blocking


def test_errors_and_coefficients():
    old = audit(GOOD)
    dropped = audit("y ~ a", baseline=old).record.baseline
    assert directions(dropped.errors)["held-out RMSE"] == "worse"
    assert directions(dropped.coefficients) == {"Intercept": "same", "a": "same", "c": "changed"}
    moved = audit(GOOD, table().assign(y=lambda d: d.y + d.a), baseline=old).record.baseline
    change = next(each for each in moved.coefficients if each.direction == "changed")
    assert (change.subject, change.before, change.after) == ("a", "2", "3")
    assert "different rows" in moved.notes[0]


def test_a_rule_that_was_turned_off_is_not_an_improvement():
    comparison = audit(rules={"multicollinearity": False}, baseline=audit()).record.baseline
    assert "multicollinearity no longer checked" in comparison.summary
    assert "better on" not in comparison.summary


def test_what_cannot_be_compared():
    logged = audit("log(y) ~ a + c", baseline=audit(GOOD)).record.baseline
    assert (logged.comparable, bool(logged.errors), logged.coefficients) == (True, True, [])
    other = audit("z ~ a + b + c", table().rename(columns={"y": "z"}), None, audit(), True)
    assert not other.passed
    assert "cannot be compared" in other.record.baseline.summary
    with pytest.raises(auditor.ConfigError, match="needs a baseline"):
        audit(only_worse=True)


def test_the_command(tmp_path, capsys):
    results = {"good": audit(GOOD), "bad": audit(), "other": audit("c ~ a")}
    good, bad, other = (r.write(tmp_path / name, ["json"])[0] for name, r in results.items())
    assert command("compare", good, bad) == 0
    assert "worse on multicollinearity" in capsys.readouterr().out
    assert command("compare", good, bad, "--only-worse", "--json") == 1
    assert json.loads(capsys.readouterr().out)["comparable"]
    assert command("compare", bad, bad, "--only-worse") == 0
    assert command("compare", good, other) == 2
    assert command("compare", good, tmp_path / "absent.json") == 2


def test_the_baseline_may_be_the_report_that_the_run_replaces(tmp_path):
    words = ["run", saved(tmp_path / "m.yaml"), "--out", tmp_path / "o", "--format", "json"]
    assert command(*words) == 1
    assert command(*words, "--baseline", tmp_path / "o/audit.json", "--only-worse") == 0
    assert "no better and no worse" in stored(tmp_path / "o")["baseline"]["summary"]
