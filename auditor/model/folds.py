"""Folds for cross-validation: spans of time, whole groups, or rows by a hash of their number."""

from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.data import Frame
from auditor.engine.hashing import uniform
from auditor.model.dataset import observations
from auditor.model.selection import units

FOLDS = 5


@dataclass(frozen=True)
class Folds:
    kind: str
    cuts: Floats

    @staticmethod
    def of(sample: Frame) -> "Folds":
        shares = np.arange(1, FOLDS) / FOLDS
        for kind in ("time", "group", "row"):
            if (sample.times if kind == "time" else sample.ticks) is not None or kind == "row":
                keys = Folds(kind, shares).keys(sample)
                cuts = np.unique(np.quantile(keys, shares, method="higher"))
                if kind == "row" or len(cuts := cuts[cuts > keys.min()]):
                    break
        return Folds(kind, cuts)

    def keys(self, frame: Frame) -> Floats:
        if self.kind == "time" and frame.times is not None:
            return frame.times
        return uniform(units(frame) if self.kind == "group" else observations(frame), salt=3)

    def assign(self, frame: Frame) -> Ints:
        return np.searchsorted(self.cuts, self.keys(frame), side="right")

    def __str__(self) -> str:
        what = {"time": "spans of time", "group": "sets of whole groups", "row": "random folds"}
        return f"{len(self.cuts) + 1} {what[self.kind]}"
