"""The forms that general rules take on rows that a released model never saw."""

import numpy as np

from auditor.arrays import Floats
from auditor.data import Coded
from auditor.engine.summaries import Groups
from auditor.rules.context import Context
from auditor.rules.production import evidence


def luck(context: Context) -> float:
    """How much the training sample's luck inflates the variance of a total over the new rows."""
    if (frozen := context.frozen) is None:
        return 1.0
    return 1 + context.model.n / frozen.training.rows * frozen.document.covariance.understated


def segment_allowances(context: Context, column: str, groups: Groups) -> tuple[Floats, Floats]:
    """What training already explains of each level's weighted total error, and its variance."""
    explained, variance = np.zeros((2, len(groups.keys)))
    if (frozen := context.frozen) is None:
        return explained, variance
    sample, values = context.sample, context.sample.frame.columns[column]
    x = sample.weighted_x * evidence.root_weights(sample)[:, None]
    seen = Groups.of(values.codes if isinstance(values, Coded) else values, *x.T)
    at = np.searchsorted(groups.keys, seen.keys)
    directions = seen.sums.T * (groups.counts[at] / seen.counts)[:, None]
    explained[at] = directions @ frozen.lean
    variance[at] = evidence.estimation_variance(frozen, directions)
    return explained, variance
