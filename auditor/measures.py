"""Which way a metric gets worse, and which metrics give the size of a finding."""

import math
from collections.abc import Mapping
from typing import Any

# The value of a faultless model, by the end of the metric's name. For all others it is zero.
IDEAL = {
    "durbin_watson": 2.0,
    "_per_parameter": 1e9,
    **dict.fromkeys(("_p", "r_squared", "shapiro_wilk", "auc", "slope", "coverage"), 1.0),
}

# The sizes that the built-in rules judge, each with the least change that is worth a mention.
SIZES = {
    "data_quality": {"dropped_share": 0.02, "duplicate_share": 0.02},
    "specification": {},
    "influence": {"prediction_move": 0.05},
    "linearity": {"missed_share": 0.01, "missed_on_link": 0.03},
    "stationarity": {},
    "multicollinearity": {"max_vif": 1.0},
    "homoscedasticity": {"spread_ratio": 0.2, "se_ratio": 0.1, "dispersion": 0.1},
    "autocorrelation": {"max_correlation": 0.05},
    "stability": {"break_share": 0.02},
    "segments": {"max_bias": 0.1, "max_error_ratio": 0.2},
    "normality": {"miss_below": 0.01, "miss_above": 0.01},
    "generalization": {"error_ratio": 0.1},
}


def badness(name: str, value: float | None) -> float:
    """The distance from the ideal. An infinite value is stored as null."""
    ideal = next((best for ending, best in IDEAL.items() if name.endswith(ending)), 0.0)
    return math.inf if value is None else abs(value - ideal)


def numbers_in(metrics: Mapping[str, Any], prefix: str = "") -> dict[str, float | None]:
    """The numeric metrics, nested ones under dotted names such as vif.area."""
    found: dict[str, float | None] = {}
    for name, value in metrics.items():
        if isinstance(value, Mapping):
            found |= numbers_in(value, f"{prefix}{name}.")
        elif value is None or (hasattr(value, "__float__") and not getattr(value, "ndim", 0)):
            finite = value is not None and math.isfinite(value)
            found[f"{prefix}{name}"] = float(value) if finite else None
    return found


def sizes(rule: str, metrics: Mapping[str, Any]) -> dict[str, float]:
    """Another rule's size is its first numeric metric."""
    return SIZES.get(rule, dict.fromkeys(list(numbers_in(metrics))[:1], 0.0))
