"""Which of a released model's findings follow from which. No repair can be tried on it."""

from dataclasses import replace

import numpy as np

from auditor.results import Finding, Status

SYSTEMATIC = ("bias", "segments", "coefficient_shift", "calibration_slope")
CURED = 1.2  # the error after a refit, over the training's
UNEVEN = 0.7  # the spread of the segments' biases, over their mean


def traced(findings: dict[str, Finding]) -> dict[str, Finding]:
    flagged = {name: each for name, each in findings.items() if each.status.flagged}
    follows: dict[str, str] = {}

    def blame(root: str, *symptoms: str) -> None:
        for name in symptoms:
            if name in flagged and flagged[name].status.severity <= flagged[root].status.severity:
                follows[name] = follows.get(root, root)

    if {"stability", "autocorrelation"} <= flagged.keys() and _break_explains_memory(flagged):
        blame("stability", "autocorrelation", "stationarity")
    if {"bias", "segments"} <= flagged.keys():
        unevenness = _unevenness(flagged["segments"])
        if unevenness >= UNEVEN:
            blame("segments", "bias")
        elif flagged["segments"].metrics["max_error_ratio"] < 1.5:
            blame("bias", "segments")
    if (
        {"segments", "coefficient_shift"} <= flagged.keys()
        and "segments" not in follows
        and set(flagged["coefficient_shift"].columns) <= set(flagged["segments"].columns)
    ):
        blame("segments", "coefficient_shift")
    roots = [name for name in SYSTEMATIC if name in flagged and name not in follows]
    growth = findings.get("error_growth", Finding(Status.SKIP, ""))
    if roots and (growth.metrics.get("error_ratio_after_refit") or np.inf) < CURED:
        blame(
            max(roots, key=lambda name: flagged[name].status.severity), "error_growth", "coverage"
        )
    elif "error_growth" in flagged:
        blame("error_growth", "coverage")
    if "coefficient_shift" in roots:
        blame("coefficient_shift", "calibration_slope")
    return {name: replace(each, follows_from=follows.get(name)) for name, each in findings.items()}


def _break_explains_memory(flagged: dict[str, Finding]) -> bool:
    """A step that holds a share of the variance adds that share to the correlation at lag one."""
    correlation = 1 - flagged["autocorrelation"].metrics["durbin_watson"] / 2
    share = flagged["stability"].metrics["break_share"]
    return bool(correlation - share < 0.2 * (1 - share))


def _unevenness(segments: Finding) -> float:
    found = 0.0
    for table in segments.metrics["segments"].values():
        rows, biases = (np.array([level[key] for level in table.values()]) for key in ("n", "bias"))
        mean = np.average(biases, weights=rows)
        found = max(found, np.average((biases - mean) ** 2, weights=rows) ** 0.5 / (abs(mean) or 1))
    return found
