from pathlib import Path

import pytest
from simulated import audit, table

import auditor
from auditor.cli.rules import defaults, manual
from auditor.config.settings import Settings

ROOT = Path(__file__).parents[2]
START = "data:\n  path: data.csv\nmodel:\n  formula: y ~ x1\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "  famly: poisson\n", "line 5: unknown key 'model.famly'. Did you mean 'family'"),
        (START + "  family: poison\n", "line 5: .*Did you mean 'poisson'"),
        (START + "  formula: y ~ x2\n", "line 5: model.formula is repeated .*line 4"),
        (START + "  weights: ww\n", "line 5: .*Did you mean 'w'"),
        (START + "rules:\n  linearty: false\n", "line 6: .*Did you mean 'linearity'"),
        (START + "rules:\n  linearity:\n    fial: 1\n", "line 7: .*Did you mean 'fail'"),
        (START + "rules:\n  linearity:\n    fail: lots\n", "line 7: .*should be a valid number"),
        (START + "extends: audit.yaml\n", "extends itself"),
        (START + "name: !!python/object/apply:os.getcwd []\n", "line 5: YAML tags are not allowed"),
    ],
)
def test_mistakes_are_located(tmp_path, text, message):
    table(30).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "audit.yaml").write_text(text)
    with pytest.raises(auditor.ConfigError, match=rf"audit\.yaml.*{message}"):
        auditor.run(tmp_path / "audit.yaml")


def test_extends_merges_unsets_appends_and_resolves_paths(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/p.yaml").write_text(
        "data: {path: d.csv, time: t, segments: [a], exclude: [{rows: [1], reason: no}]}"
    )
    (tmp_path / "own.yaml").write_text(
        "extends: base/p.yaml\n"
        "data: {time: null, segments: [b], exclude: [{rows: [2], reason: 2.10}]}"
    )
    config = Settings.load(tmp_path / "own.yaml").assigned("gate.fail_on=warn").config()
    assert (config.data.path, config.data.time) == (str(tmp_path / "base/d.csv"), None)
    assert [each.reason for each in config.data.exclude] == ["no", "2.10"]
    assert (config.data.segments, config.gate.fail_on) == (["b"], "warn")


def test_the_default_policy_changes_nothing():
    assert audit(table(), extends="default").record.config == audit(table()).record.config


@pytest.mark.parametrize("name", ["strict", "textbook", "prediction-only"])
def test_shipped_policies_load_and_differ(name):
    assert audit(table(), extends=name).record.config != audit(table()).record.config


def test_generated_pages_match_the_code():
    assert (ROOT / "configs/default.yaml").read_text() == defaults() + "\n"
    assert (ROOT / "docs/rules.md").read_text() == manual() + "\n"


@pytest.mark.parametrize(
    ("name", "passes"), [("okun", True), ("votes", True), ("engel", False), ("visits", False)]
)
def test_examples(name, passes):
    result = auditor.run(ROOT / "examples" / name / "audit.yaml")
    assert result.passed == passes
    assert (result.record.prescription is None) == passes
