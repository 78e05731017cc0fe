"""Samples and folds come from a hash of the row, so they do not depend on how rows are split."""

import numpy as np

from auditor.arrays import Floats, Ints


def uniform(keys: Ints, salt: int = 0) -> Floats:
    """A fixed number strictly between 0 and 1 for each key, by the SplitMix64 finalizer."""
    z = (keys.astype(np.uint64) + np.uint64((salt + 1) << 48)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z >> np.uint64(12)).astype(np.int64) + 0.5) / 2.0**52


def thinned(rows: Ints, most: int) -> Ints:
    """The positions, in order, of at most `most` of the rows."""
    if len(rows) <= most:
        return np.arange(len(rows))
    return np.sort(np.argpartition(uniform(rows + (np.arange(len(rows)) << 32), 7), most)[:most])
