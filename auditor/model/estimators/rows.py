"""The rows that an estimator may pass over."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from auditor.data import Frame
from auditor.lazy import lazy
from auditor.model.cases import Cases
from auditor.model.design import Design
from auditor.model.fitted import Block, Model

S = TypeVar("S")


@dataclass(frozen=True)
class Rows:
    design: Design
    n: int
    sample: Frame
    scan_frames: Callable[[Callable[[Frame], Any], str], Any] | None = None  # None: only the sample

    @staticmethod
    def held(design: Design, frame: Frame) -> "Rows":
        return Rows(design, len(frame), frame)

    @property
    def sampled(self) -> bool:
        return len(self.sample) < self.n

    def scan(self, model: Model, summarize: Callable[[Block], S]) -> S:
        if self.scan_frames is None:
            return summarize(self.scored(model))
        return self.scan_frames(lambda frame: summarize(model.score(frame)), "Fitting")

    def scored(self, model: Model) -> Block:
        """The sample, whose design is built once however many models score it."""
        return (
            Block(model, self._cases) if model.design is self.design else model.score(self.sample)
        )

    @lazy
    def _cases(self) -> Cases:
        return Cases(self.design, self.sample)
