"""The rows that an estimator may pass over."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from auditor.data import Frame
from auditor.model.design import Design
from auditor.model.fitted import Block, Model

S = TypeVar("S")


@dataclass(frozen=True)
class Rows:
    design: Design
    n: int
    sample: Frame
    scan_frames: Callable[[Callable[[Frame], Any], str], Any]

    @staticmethod
    def held(design: Design, frame: Frame) -> "Rows":
        return Rows(design, len(frame), frame, lambda summarize, _: summarize(frame))

    @property
    def sampled(self) -> bool:
        return len(self.sample) < self.n

    def scan(self, model: Model, summarize: Callable[[Block], S]) -> S:
        return self.scan_frames(lambda frame: summarize(model.score(frame)), "Fitting")
