"""Which rules give evidence under the usual heads of model validation."""

from collections.abc import Sequence

from auditor.results import Finding, Status

_RULES = {
    "Conceptual soundness": """data_quality replication separation specification influence linearity
        stationarity multicollinearity homoscedasticity excess_zeros autocorrelation normality
        events_per_parameter""",
    "Outcomes analysis": """bias segments calibration_slope error_growth coverage calibration
        discrimination generalization""",
    "Ongoing monitoring": """freshness inputs outcomes logged_predictions extrapolation stability
        coefficient_shift drift""",
}
HEADS = {head: rules.split() for head, rules in _RULES.items()}


def heads_of(findings: Sequence[Finding]) -> dict[str, list[str]]:
    ran = [finding.rule for finding in findings if finding.status is not Status.SKIP]
    return {head: [rule for rule in ran if rule in rules] for head, rules in HEADS.items()}
