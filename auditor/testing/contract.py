"""What the engine, the gate and the reports assume of every rule."""

import json
import math
import pickle
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from auditor.assess import Assessment, assess
from auditor.config import Config
from auditor.config.settings import Settings
from auditor.config.validation import validated
from auditor.data import Coded, Frame, Held
from auditor.describe import charted
from auditor.pipeline import run
from auditor.production.auditing import assess_release
from auditor.production.loading import Release, load_release
from auditor.results import Finding, Status, plain
from auditor.rules import Rule
from auditor.rules.registry import explanation, installed, options_of
from auditor.sources import Loaded, load
from auditor.testing.scenarios import SCENARIOS, table

__all__ = ["SCENARIOS", "check_rule"]

BLOCKS = 3


def check_rule(rule: Rule | type[Rule], scenario: str | None = None) -> dict[str, Finding]:
    """Raise AssertionError where the rule breaks the contract, in one scenario or in all.

    Returns its finding in each scenario where it gave one.
    """
    rule = rule() if isinstance(rule, type) else rule
    kind = type(rule)
    name = next((name for name, each in installed().items() if each is kind), kind.__name__)
    _require(explanation(name, kind)["assumes"], f"{name} needs a docstring on what it assumes.")
    for option, _, reason in options_of(kind):
        _require(reason, f"{name}.{option} needs a reason: option(default, reason).")
    options = {option: getattr(rule, option) for option, _, _ in options_of(kind)}
    again = validated(kind, json.loads(json.dumps(plain(options))))
    kept = all(getattr(again, option) == value for option, value in options.items())
    _require(kept, f"The options of {name} change when they are written to a config and read.")
    found = {each: _checked(name, rule, each) for each in ([scenario] if scenario else SCENARIOS)}
    return {each: finding for each, finding in found.items() if finding}


def _checked(name: str, rule: Rule, scenario: str) -> Finding | None:
    where = f"In the scenario '{scenario}', {name}"
    assessment = _assessed(name, rule, scenario, blocks=1)
    if name not in assessment.findings:  # it is for another kind of model
        return None
    finding = assessment.findings[name]
    finding = finding if finding.status is Status.ERROR else charted(assessment, finding)
    if finding.status is Status.ERROR:
        cause = finding.clues if isinstance(finding.clues, Exception) else None
        raise AssertionError(f"{where} gave no verdict. {finding.message}") from cause
    _require(finding.message.strip(), f"{where} gave no message.")
    _require("nan" not in finding.message.lower().replace(".", " ").split(), f"{where} says 'nan'.")
    rows = range(1, SCENARIOS[scenario].rows + 1)
    _require(set(finding.rows) <= set(rows), f"{where} lists rows that are not from block.rows.")
    try:
        json.dumps(plain(finding), allow_nan=False)
        pickle.dumps(assessment.rules.get(name))
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise AssertionError(f"{where} cannot be stored or sent to a worker: {error}") from error
    split = _assessed(name, rule, scenario, BLOCKS).findings[name]
    whole, merged = (plain([f.status, f.rows, f.metrics]) for f in (finding, split))
    # What an exact fit leaves is rounding noise, which differs with the order of the sums.
    same = split.status is finding.status if scenario == "exact" else _close(whole, merged)
    _require(same, f"{where} gives {whole} on one block, and {merged} on {BLOCKS}. {split.message}")
    return finding


def _assessed(name: str, rule: Rule, scenario: str, blocks: int) -> Assessment:
    config, loaded = _loaded(scenario)
    whole = Frame.concat([frame for part in loaded.store.partitions for frame in part.frames()])
    frames = [whole[rows] for rows in np.array_split(np.arange(len(whole)), blocks)]
    loaded = replace(loaded, store=replace(loaded.store, partitions=[Held(f) for f in frames]))
    if isinstance(loaded, Release):
        assessment = assess_release(loaded, {name: rule})
    else:
        assessment = assess(config, loaded.variables, loaded.store, {name: rule})
    for column, values in Frame.concat(frames).columns.items():
        before = whole.columns[column]
        pair = [each.codes if isinstance(each, Coded) else each for each in (before, values)]
        _require(np.array_equal(pair[0], pair[1], equal_nan=True), f"{name} changes the data.")
    return assessment


@cache
def _loaded(name: str) -> tuple[Config, Loaded]:
    scenario = SCENARIOS[name]
    settings, rows = {"data": scenario.data, "model": scenario.model}, table(scenario.rows, seed=1)
    if not scenario.frozen:
        config = Settings.load(settings).config()
        return config, load(config, rows)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        off = {"rules": dict.fromkeys(installed(), False)}
        run(settings | off, table(scenario.rows, seed=2)).freeze(path)
        config = Settings.load(
            settings | {"model": {"frozen": path, "predictions": scenario.logged}}
        ).config()
        return config, load_release(config, rows)


def _close(left: Any, right: Any) -> bool:
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_close(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_close, left, right))
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-5, abs_tol=1e-8)
    return bool(left == right)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)
