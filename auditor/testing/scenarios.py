"""Small synthetic audits of every kind that a rule may meet."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from auditor.results import Json

FORMULA = "y ~ x1 + x2 + g"


@dataclass(frozen=True)
class Scenario:
    model: Json = field(default_factory=lambda: {"formula": FORMULA})
    data: Json = field(default_factory=dict)
    rows: int = 240
    frozen: bool = False  # fitted on other rows, then frozen
    logged: str | None = None  # the column that stands for its logged predictions


def _model(formula: str, **keys: object) -> Json:
    return {"formula": formula, **keys}


_PANEL = {"time": "day", "group": "unit", "segments": ["g"]}

SCENARIOS = {
    "plain": Scenario(),
    "faulty": Scenario(_model("bent ~ x1 + x2 + twin + g"), {"time": "t", "segments": ["g"]}),
    "weighted": Scenario(_model("log(y) ~ x1 + gappy", weights="w")),
    "panel": Scenario(_model("y ~ x1 + lag(x2) + g", covariance="cluster"), _PANEL),
    "no_predictors": Scenario(_model("y ~ 1")),
    "no_intercept": Scenario(_model("y ~ 0 + x1")),
    "aliased": Scenario(_model("y ~ x1 + x2 + I(x1 + x2)")),
    "exact": Scenario(_model("I(x1 + 2 * x2) ~ x1 + x2")),
    "tiny": Scenario(_model("y ~ x1"), rows=5),
    "ridge": Scenario(_model(FORMULA, estimator="ridge")),
    "binomial": Scenario(_model("event ~ x1 + g", family="binomial"), {"time": "t"}),
    "poisson": Scenario(_model("visits ~ x1 + g", family="poisson")),
    "given": Scenario(_model("y ~ x1", coefficients={"Intercept": 20.5, "x1": 2.0})),
    "frozen": Scenario(data={"time": "day", "segments": ["g"]}, frozen=True),
    "scheduled": Scenario(
        data={"time": "day", "window": "2w", "as_of": "2024-01-28"}, frozen=True, logged="twin"
    ),
    "frozen_binomial": Scenario(_model("event ~ x1 + g", family="binomial"), frozen=True),
}


def table(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    x1, x2, noise = rng.normal(size=(3, rows))
    t, level = np.arange(rows), rng.integers(3, size=rows)
    y = 20 + 2 * x1 - x2 + level / 2 + noise
    return pd.DataFrame(
        {
            "t": t,
            "unit": t % 8,
            "day": np.datetime64("2024-01-01") + (t // 8).astype("m8[D]"),
            "g": np.array(list("abc"))[level],
            "x1": x1,
            "x2": x2,
            "twin": x2 + 0.05 * rng.normal(size=rows),
            "gappy": np.where(t % 50 == 3, np.nan, x2),
            "w": rng.uniform(0.5, 2, rows),
            "y": y,
            "bent": y + 2 * x1**2 + noise * np.exp(x2) + 60 * (t == 2) + 6 * t / rows,
            "event": (x1 + rng.logistic(size=rows) > 0).astype(int),
            "visits": rng.poisson(np.exp(0.5 + x1 / 2)),
        }
    )
