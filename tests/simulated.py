"""Seeded data, and short ways to audit it."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import auditor

FORMULA = "y ~ x1 + x2 + x3"


def table(n=300, seed=0, rest=None):
    """A linear signal plus `rest(rng, data)`, by default standard normal noise."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x1": rng.normal(size=n), "x3": rng.uniform(-2, 2, n), "t": np.arange(n)})
    data["x2"] = 0.4 * data.x1 + rng.normal(size=n)
    data["g"] = rng.choice(list("abc"), n)
    data["w"] = rng.uniform(0.5, 3, n)
    noise = rest(rng, data) if rest else rng.normal(size=n)
    return data.assign(y=20 + 2 * data.x1 - data.x2 + 0.5 * data.x3 + noise)


def white(rng, data):
    return rng.normal(size=len(data))


def autoregressive(rng, data, rho=0.7, lag=1):
    return lfilter([1], [1, *[0] * (lag - 1), -rho], white(rng, data))


def audit(frame, formula=FORMULA, refit=False, data=None, model=None, **sections):
    config = {"data": data or {}, "model": {"formula": formula, **(model or {})}, **sections}
    config["remedies"] = {"refit": refit, **config.get("remedies", {})}
    result = auditor.run(config, data=frame)
    assert [f.message for f in result.findings if f.status == "error"] == []
    return result


def finding(result, rule):
    return next(each for each in result.findings if each.rule == rule)


def column(result, field="estimate"):
    coefficients = result.record.model.coefficients
    return pd.Series({name: getattr(each, field) for name, each in coefficients.items()})


def numbers_in(value, path=""):
    """Every number of a nested result, by its path."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in numbers_in(item, f"{path}.{key}").items()}
    return {path: value} if isinstance(value, int | float) else {}


def essentials(result):
    found = result.to_dict()
    findings = {f["rule"]: [f["metrics"], f["rows"]] for f in found["findings"]}
    return numbers_in([found["model"]["metrics"], found["model"]["coefficients"], findings])


def statuses(result):
    return {each.rule: each.status for each in result.findings}
