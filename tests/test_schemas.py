import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from jsonschema import Draft202012Validator

import auditor
from auditor import schemas
from auditor.cli import main
from auditor.config.settings import Settings
from auditor.rules import Rule
from auditor.rules.registry import configured, installed

ROOT = Path(__file__).parent.parent


def as_an_editor_reads(path):
    from ruamel.yaml import YAML

    return json.loads(json.dumps(YAML(typ="safe").load(path), default=str))


@pytest.fixture(scope="module")
def config():
    return Draft202012Validator(schemas.config_schema())


@pytest.mark.parametrize("kind", ["config", "audit"])
def test_the_command_prints_a_valid_schema(kind, capsys):
    assert main(["schema", kind]) == 0
    Draft202012Validator.check_schema(json.loads(capsys.readouterr().out))


GOOD = [
    {"name": 2024, "model": {"covariance": "hac", "estimator": {"type": "ols"}}},
    {"model": {"covariance": {"type": "hac", "lags": 4}, "weights": None}, "gate": None},
    {"model": {"coefficients": {"x": 1.5, "z": {"estimate": "2.0", "se": 0.1}}}},
    {"model": {"coefficients": "sheet.csv", "terms": {"A": "a"}}},
    {"data": {"holdout": {"from": "2022Q1"}, "read": {"missing": ["?", -999]}}},
    {"data": {"columns": {"a": {"type": "category"}, "b": None}}},
    {"rules": {"normality": False, "multicollinearity": {"warn": 5, "fail": None}}},
    {"rules": {"specification": {"expect": {"x": "positive", "z": [0, None]}}}},
]
BAD = [
    {"modle": {}},
    {"model": {"family": "normal"}},
    {"model": {"covariance": "hc9"}},
    {"model": {"origin": "x"}},
    {"data": {"holdout": {"share": 2}}},
    {"data": {"exclude": [{"rows": [1]}]}},
    {"rules": {"normalty": False}},
    {"rules": {"multicollinearity": {"warm": 5}}},
    {"rules": {"data_quality": {"dropped_warn": 7}}},
]


@pytest.mark.parametrize("tree", GOOD + BAD, ids=str)
def test_the_schema_and_the_loader_agree(tree, config):
    try:
        loads = bool(configured(Settings.load(tree).config()))
    except auditor.ConfigError:
        loads = False
    assert config.is_valid(tree) == loads == (tree in GOOD)


def test_every_config_of_the_project_is_valid(config):
    paths = [path for folder in ("configs", "examples") for path in (ROOT / folder).rglob("*.yaml")]
    trees = [tree for tree in map(as_an_editor_reads, paths) if "jobs" not in tree]
    assert trees
    for tree in trees:
        config.validate(tree)


def test_a_plug_ins_options_are_included(monkeypatch):
    class Cap(Rule):
        """Nothing is too large."""

        limit: float = 3.0

    class Odd(Rule):
        shape: slice = None

    monkeypatch.setattr(schemas, "installed", lambda: installed() | {"cap": Cap, "odd": Odd})
    valid = Draft202012Validator(schemas.config_schema()).is_valid
    assert valid({"rules": {"cap": {"limit": 5}, "odd": {"shape": 1}}})
    assert not valid({"rules": {"cap": {"limit": "high"}}})


def closed(schema):
    """With no key allowed that the schema does not describe."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    shut = {"additionalProperties": False} if "required" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | shut


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_results_and_their_resolved_configs_are_valid(family, config):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = x**2 + rng.normal(size=300)
    frame = pd.DataFrame({"x": x, "copy": x, "t": range(300), "y": y})
    frame["y"] = y if family == "gaussian" else (y > 1) * 1
    model = {"formula": "y ~ x + copy", "family": family}
    result = auditor.run({"data": {"time": "t"}, "model": model}, frame).to_dict()
    validator = Draft202012Validator(closed(schemas.audit_schema()))
    validator.validate(result)
    config.validate(result["config"])
    assert not validator.is_valid(result | {"status": "fine"})
    assert not validator.is_valid({key: result[key] for key in result if key != "passed"})
