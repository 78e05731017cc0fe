"""Small models with a known verdict, for the tests of the gate and the commands."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import auditor
from auditor.cli import main
from auditor.rules import registry

GOOD, TANGLED = "y ~ a + c", "y ~ a + b + c"
QUICK = {"remedies": {"refit": False}}
HOSTILE = "</testcase><b>x</b> &amp; | **b** [l](http://e.x) @all #1 `c`\n::error::x\x1b ##[group]y"


def table(vif=12.0, rows=200, seed=0):
    """`a` and `b` have exactly this variance inflation factor."""
    draws = np.random.default_rng(seed).normal(size=(rows, 4))
    a, apart, c, noise = np.linalg.qr(draws - draws.mean(0))[0].T * rows**0.5
    b = (1 - 1 / vif) ** 0.5 * a + apart / vif**0.5
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": 10 + 2 * a + c + noise})


def config(formula=TANGLED, **keys):
    return QUICK | keys | {"model": {"formula": formula} | keys.get("model", {})}


def audit(formula=TANGLED, data=None, policy=None, baseline=None, only_worse=False, **keys):
    options = {"policy": policy, "baseline": baseline, "only_worse": only_worse}
    return auditor.run(config(formula, **keys), table() if data is None else data, **options)


def finding(result, rule="multicollinearity"):
    return next(each for each in result.findings if each.rule == rule)


def waiver(days=100, **keys):
    expires = str(datetime.now(UTC).date() + timedelta(days))
    terms = {"reason": "Both are required", "owner": "Model risk", "expires": expires}
    return {"rule": "multicollinearity"} | terms | keys


def saved(path, formula=TANGLED, frame=None, **keys):
    """Write a config, and its data beside it."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    (table() if frame is None else frame).to_csv(path.with_suffix(".csv"), index=False)
    data = {"path": path.with_suffix(".csv").name} | keys.pop("data", {})
    path.write_text(yaml.safe_dump(config(formula, data=data, **keys)))
    return path


def command(*words):
    return main([str(word) for word in words])


def stored(folder):
    return json.loads(Path(folder, "audit.json").read_text())


def break_rule(monkeypatch, name="normality", error=None):
    def judge(*_):
        raise error or ZeroDivisionError("planted")

    monkeypatch.setattr(registry.installed()[name], "judge", judge)
