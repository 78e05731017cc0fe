"""What the Record says of a released model's origin, and of the periods that were judged."""

from typing import Any

from auditor.rules import Context
from auditor.text import count


def training_sentence(context: Context) -> str:
    if (frozen := context.frozen) is None:
        return ""
    training = frozen.training
    period = " from {} to {}".format(*training.period) if training.period else ""
    file = f" The frozen model's SHA-256 is {frozen.sha256}." if frozen.sha256 else ""
    return f"Built on {count(training.rows, 'row')} of {training.source}{period}.{file}"


def windows(context: Context) -> dict[str, Any]:
    """The fields of a DataSummary that name the periods."""
    periods, deployment = context.periods, context.deployment
    found: dict[str, Any] = {"input_rows": deployment and deployment.inputs.n}
    if periods:
        # Without a training reference no rule reads the rows whose outcomes are not due.
        found["window"] = (periods.inputs if deployment else periods.outcomes).labels
        if deployment and context.config.data.outcome_delay:
            found["outcome_window"] = periods.outcomes.labels
    return found
