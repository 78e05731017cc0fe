"""Which way a metric gets worse, and which metrics give the size of a finding."""

import math
from collections.abc import Mapping
from typing import Any

# The value of a faultless model, by the end of the metric's name. For all others it is zero.
IDEAL = {
    "durbin_watson": 2.0,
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
    "replication": {"refit_gain": 0.01},
    "separation": {"separated_rows": 0.0},
    "events_per_parameter": {"events_per_parameter": 0.0},
    "calibration": {"calibration_gap": 0.02},
    "discrimination": {"auc": 0.02},
    "excess_zeros": {"excess_zero_share": 0.01},
    "freshness": {"stale_share": 0.05},
    "inputs": {"missing_share": 0.02, "unseen_share": 0.02},
    "outcomes": {"overdue_share": 0.02},
    "logged_predictions": {"differing_share": 0.01},
    "extrapolation": {"outside_share": 0.02, "far_share": 0.02},
    "bias": {"bias_size": 0.1},
    "coefficient_shift": {"shift_size": 0.1},
    "calibration_slope": {"slope_size": 0.1},
    "error_growth": {"error_ratio": 0.1},
    "coverage": {"miss_share": 0.02},
    "drift": {"max_weighted_psi": 0.05, "prediction_psi": 0.05},
}


def badness(name: str, value: float | None) -> float:
    """The distance from the ideal. An infinite value is stored as null."""
    if name.endswith("_per_parameter"):  # there cannot be too many
        return 1 / value if value and value > 0 else math.inf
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
