"""On small, coarse or degenerate data, an audit gives findings or a clear refusal."""

import json
import os

import numpy as np
import pytest
from simulated import table

import auditor

FORMULAS = [
    "y ~ x1",
    "y ~ 1",
    "y ~ 0 + x1",
    "y ~ g",
    "y ~ 0 + g + x1",
    "y ~ x1 * g + x2",
    "y ~ x1 + x2 + x3 + I(x1^2)",
    "y ~ x1:x2",
    "y ~ ns(x3, 3) + x1",
    "y ~ poly(x3, 2) + x2",
    "y ~ x1 + lag(y)",
    "sqrt(y) ~ x1 + x2",
]
SPOILS = [
    lambda d: d,
    lambda d: d,
    lambda d: d.assign(x1=(d.x1 > 0) * 1.0),
    lambda d: d.assign(x1=d.x1.round(), x2=d.x2.round()),
    lambda d: d.assign(x1=7.0),
    lambda d: d.assign(x2=d.x1),
    lambda d: d.assign(x1=d.x1.mask(d.t == 1, 1e12)),
    lambda d: d.assign(x1=d.x1.mask(d.t % 3 == 0)),
    lambda d: d.assign(y=d.y.mask(d.t > 1, d.y.iloc[0])),
    lambda d: d.assign(y=1.0),
    lambda d: d.assign(g="a"),
    lambda d: d.assign(g=d.g.mask(d.t == 0, "lone")),
    lambda d: d.assign(t=d.t // 4),
    lambda d: d.assign(w=d.w**40),
]
RESPONSES = {
    "gaussian": lambda y: np.exp(y / 4),
    "binomial": lambda y: (y > 21) * 1.0,
    "poisson": lambda y: (y - 19).clip(0).round(),
    "negative_binomial": lambda y: np.exp(y - 19).round(),
    "quasipoisson": lambda y: (y - 19).clip(0),
    "gamma": lambda y: np.exp(y / 4),
    "tweedie": lambda y: (y - 19).clip(0),
}
ESTIMATORS = ["ols"] * 8 + ["gls_ar1", "huber", "mm", "median", "ridge", "lasso", "pcr", "pls"]
ROWS = [
    {},
    {"time": "t"},
    {"time": "t", "group": "g"},
    {"segments": ["g"]},
    {"holdout": {"share": 0.3}},
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(50 * int(os.environ.get("FUZZ_ROUNDS", "1"))))
def test_no_rule_or_remedy_breaks(seed):
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    family = pick(["gaussian"] * 6 + list(RESPONSES))
    data = table(pick([3, 5, 8, 15, 40, 150]), seed)
    data = pick(SPOILS)(data.assign(y=RESPONSES[family](data.y)))
    model = {"formula": pick(FORMULAS), "family": family, "weights": pick([None, None, "w"])}
    model["estimator"] = pick(ESTIMATORS) if family == "gaussian" else "ols"
    model["covariance"] = (
        pick(["classical"] * 3 + ["hc3", "hac"]) if model["estimator"] == "ols" else None
    )
    try:
        result = auditor.run({"data": pick(ROWS), "model": model}, data=data)
    except auditor.AuditError:
        return
    assert [f"{f.rule}: {f.message}" for f in result.findings if f.status == "error"] == []
    problems = [r.trial.problem for f in result.findings for r in f.remedies if r.trial]
    assert [problem for problem in problems if problem and "Error" in problem] == []
    assert " nan" not in " ".join(f.message for f in result.findings)
    json.dumps(result.to_dict(), allow_nan=False)
