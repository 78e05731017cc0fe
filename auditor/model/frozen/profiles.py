"""The distribution of an input: learnt from the training rows, then laid over new ones."""

from dataclasses import replace

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.data import Coded, Column, Frame
from auditor.engine.hashing import uniform
from auditor.model.evaluate import missing
from auditor.model.frozen.document import Profile

BINS = 10
ROWS_PER_BIN = 8
MOST_LEVELS = 30
MOST_PERSISTENCE = 0.999999


def time_order(frame: Frame) -> Ints | None:
    """Rows of the same time are shuffled, so that the file's sorting is not taken for memory."""
    if frame.times is None:
        return None
    rising = (np.diff(frame.times) > 0).all()
    return np.arange(len(frame)) if rising else np.lexsort((uniform(frame.rows, 3), frame.times))


def profile_of(values: Column, order: Ints | None) -> Profile:
    profile = _of_levels(values) if isinstance(values, Coded) else _of_numbers(values)
    profile.missing = float(missing(values).mean())
    if order is None or profile.commonest == 1:
        return profile
    if isinstance(values, Coded):
        codes = values.codes[order]
        chance = np.sum((np.bincount(codes + 1) / len(codes)) ** 2)
        persistence = (np.mean(codes[1:] == codes[:-1]) - chance) / (1 - chance)
    else:
        centred = np.nan_to_num(values[order] - (profile.mean or 0))
        persistence = 1 - np.sum(np.diff(centred) ** 2) / (2 * (centred @ centred) or 1)
    return replace(profile, persistence=float(np.clip(persistence, 0, MOST_PERSISTENCE)))


def _of_levels(values: Coded) -> Profile:
    counts = np.bincount(values.codes + 1, minlength=len(values.levels) + 1)[1:]
    kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    # A label that only one row has would name that row.
    kept = kept[counts[kept] > 1]
    shares = (np.append(counts[kept], len(values) - counts[kept].sum()) / len(values)).tolist()
    commonest = float(counts.max(initial=0) / len(values))
    return Profile(shares, levels=[values.levels[code] for code in kept], commonest=commonest)


def _of_numbers(values: Floats) -> Profile:
    ordered = np.sort(values)
    n = int(np.searchsorted(ordered, np.nan))
    if not n:
        return Profile([1.0], [], commonest=1.0)
    ordered, bins = ordered[:n], int(np.clip(n // ROWS_PER_BIN, 2, BINS))
    marks = ordered[n * np.arange(1, bins) // bins]
    first, after = (np.searchsorted(ordered, marks, side) for side in ("left", "right"))
    # A common value, such as zero, gets a bin to itself.
    edges = np.union1d(first, after[after - first > n / bins / 2])
    edges = edges[(edges > 0) & (edges < n)]
    runs = np.diff(np.flatnonzero(np.diff(ordered, prepend=-np.inf, append=np.inf)))
    return Profile(
        (np.diff([0, *edges, n]) / n).tolist(),
        cuts=(ordered[edges - 1] / 2 + ordered[edges] / 2).tolist(),
        range=(float(ordered[0]), float(ordered[-1])),
        mean=float(ordered.mean()),
        commonest=float(runs.max() / n),
    )


def bins_of(profile: Profile, values: Column) -> Ints:
    """Each row's position in the profile's shares; -1 for a missing number."""
    if isinstance(values, Coded):
        position = {level: j for j, level in enumerate(profile.levels or ())}
        rest = len(profile.shares) - 1
        return np.array([position.get(level, rest) for level in values.levels] + [rest])[
            values.codes
        ]
    return np.where(np.isnan(values), -1, np.searchsorted(profile.cuts or [], values))


def inflation(correlation: float) -> float:
    """Of the variance of a mean, when rows follow each other with this correlation."""
    return (1 + correlation) / (1 - correlation)
