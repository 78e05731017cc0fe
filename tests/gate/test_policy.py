import numpy as np
import pytest
import yaml
from gating import GOOD, audit, command, finding, saved, stored, table, waiver

import auditor
from auditor.config.settings import POLICIES, Settings
from auditor.gate.policy import impose

POLICY = {
    "rules": {"multicollinearity": {"warn": 3, "fail": 8}, "linearity": True},
    "model": {"purpose": "both"},
    "gate": {"max_left_out": 0.1, "max_waiver_days": 90},
}


@pytest.mark.parametrize(
    "loosening",
    [
        {"rules": {"multicollinearity": {"fail": 100}}},
        {"rules": {"multicollinearity": {"fail": "100"}}},
        {"rules": {"multicollinearity": {"fail": None}}},
        {"rules": {"multicollinearity": False}},
        {"rules": {"multicollinearity": "off"}},
        {"rules": {"multicollinearity": True}},
        {"rules": {"multicollinearity": None}},
        {"rules": None},
        {"model": {"purpose": "prediction"}},
        {"gate": {"waivers": [waiver(200)], "max_waiver_days": 999}},
        {"gate": {"waivers": [waiver(200)], "max_waiver_days": None}},
    ],
)
def test_a_config_cannot_loosen_it(loosening):
    result = audit(data=table(vif=9), policy=POLICY, **loosening)
    assert (result.exit_status, result.record.blocking) == (1, ["multicollinearity"])


def test_it_says_what_it_overrode_and_what_it_left_open():
    rules = {"multicollinearity": {"fail": 100}, "linearity": False, "normality": False}
    assert audit(policy=POLICY, rules=rules).record.policy.notes == [
        "rules.linearity stays on; the config asked for off.",
        "rules.multicollinearity.fail stays 8.0; the config asked for 100.0.",
        "The policy leaves open, and the config sets: rules.normality.",
    ]


def test_a_waiver_is_the_way_out_and_tightening_is_allowed():
    assert audit(policy=POLICY, gate={"waivers": [waiver(60)]}).passed
    tight = audit(data=table(vif=6), policy=POLICY, rules={"multicollinearity": {"fail": 5}})
    assert (finding(tight).status, tight.record.policy.notes) == ("fail", [])


@pytest.mark.parametrize(
    ("rule", "option", "stricter", "looser"),
    [
        ("linearity", "fail", 0.01, 0.9),
        ("linearity", "doubt_fail", 0.05, 0.0),
        ("data_quality", "rows_per_parameter_fail", 20.0, 1.0),
        ("generalization", "max_rmse", 1.0, 3.0),
        ("generalization", "min_r_squared", 0.9, 0.1),
        ("specification", "expect", {"a": "positive", "c": "negative"}, {"a": "negative"}),
        ("autocorrelation", "lags", None, 1),
        ("linearity", "significance", None, 1e-12),
        ("generalization", "cost_over", None, 0.0),
    ],
)
def test_each_option_binds_in_its_own_direction(rule, option, stricter, looser):
    policy = {
        "gate": {"require": ["linearity", "data_quality", "autocorrelation"]},
        "rules": {
            "generalization": {"max_rmse": 2, "min_r_squared": 0.5},
            "specification": {"expect": {"a": "positive"}},
        },
    }

    def standing(value):
        settings, _ = impose(Settings.load({"rules": {rule: {option: value}}}), policy)
        options = settings.tree["rules"][rule]
        return None if options is True else options.get(option)

    assert standing(looser) == standing(None) != looser
    assert stricter is None or standing(stricter) == stricter


@pytest.mark.parametrize("gate", [None, {"fail_on": "fail"}, {"require": []}, {"waivable": None}])
def test_the_gate_keys_bind(gate):
    floor = {"fail_on": "warn", "require": ["linearity"], "waivable": ["normality"]}
    settings, _ = impose(Settings.load({"gate": gate}), {"gate": floor})
    assert settings.config().gate.model_dump(include=set(floor)) == floor


@pytest.mark.parametrize(
    "keys",
    [
        {"data": {"filter": "n >= 40"}},
        {"data": {"exclude": [{"where": "n < 40", "reason": "Odd"}]}},
        {"data": {"holdout": {"share": 0.3}}},
        {"model": {"weights": "w"}},
        {"model": {"formula": "y ~ a + gappy"}, "rules": {"data_quality": False}},
    ],
)
def test_every_way_of_leaving_rows_out_counts(keys):
    n = np.arange(200)
    data = table().assign(n=n, w=1.0 * (n >= 40), gappy=lambda d: d.c.mask(n < 40))
    given = {"model": {"formula": GOOD} | keys.get("model", {})}
    assert auditor.run(keys | given, data).passed
    result = auditor.run(keys | given | {"gate": {"max_left_out": 1}}, data, policy=POLICY)
    assert result.exit_status == 1
    assert "of the rows are left out, and gate.max_left_out allows 10%" in result.record.decision


def test_the_policys_own_holdout_replaces_the_configs_and_is_not_counted():
    policy = POLICY | {"data": {"holdout": {"share": 0.3}, "filter": None}}
    given = {"model": {"formula": GOOD}, "data": {"holdout": {"from": 2020}, "filter": "a > 0"}}
    result = auditor.run(given, table(), policy=policy)
    assert result.passed
    assert [item.kind for item in result.record.data.left_out] == ["holdout"]


def test_set_cannot_loosen_it_and_extending_it_repeats_no_waiver(tmp_path):
    policy = tmp_path / "policy.yaml"
    gate = {"waivers": [waiver(up_to={"max_vif": 11})]}
    policy.write_text(yaml.safe_dump(POLICY | {"gate": gate}))
    words = ["run", saved(tmp_path / "m.yaml", extends="policy.yaml"), "--format", "json"]
    words += ["--out", tmp_path, "--set", "rules.multicollinearity=false"]
    assert command(*words) == 0
    assert command(*words, "--policy", policy) == 1
    assert len(stored(tmp_path)["waivers"]) == 1


@pytest.mark.parametrize("name", ["default", "strict", "textbook"])
def test_shipped_policies_bind_by_name(name):
    assert (POLICIES / f"{name}.yaml").exists()
    result = audit(policy=name, rules={"multicollinearity": False})
    assert "multicollinearity" in result.record.blocking


@pytest.mark.parametrize("name", ["nope", ""])
def test_a_missing_policy_is_an_error(name):
    with pytest.raises(auditor.ConfigError, match="neither a file nor a shipped"):
        audit(policy=name)


def test_forbidding_a_frozen_model_forbids_training_data(tmp_path):
    table(100).to_csv(path := tmp_path / "same.csv", index=False)
    config = {"data": {"path": path, "training": path}, "model": {"formula": "y ~ a + b + c"}}
    assert auditor.run(config).passed
    assert not auditor.run(config, policy={"model": {"frozen": None}}).passed
