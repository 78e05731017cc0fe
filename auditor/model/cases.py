"""A block of rows as the numbers that a model reads."""

from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Index
from auditor.data import Frame
from auditor.lazy import lazy
from auditor.model.design import Design
from auditor.model.evaluate import coded, evaluate, numbers
from auditor.model.expression import Expression
from auditor.model.selection import previous_rows


@dataclass(eq=False)
class Cases:
    """Each array is worked out when first read, so rows without outcomes can be predicted."""

    design: Design
    frame: Frame

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, index: Index) -> "Cases":
        part = Cases(self.design, self.frame[index])
        if "x" in self.__dict__:
            part.__dict__["x"] = self.x[index]
        return part

    def _values(self, node: Expression | None) -> Floats | None:
        return node and numbers(node, self.frame, self.design.states)  # type: ignore[return-value]

    @lazy
    def x(self) -> Floats:
        """The design matrix, less the design's shift."""
        return self.design.matrix(self.frame)

    @lazy
    def y(self) -> Floats:
        """The response as modelled: after its transform, and as a share of any trials."""
        response, event = self.design.formula.response, self.design.event
        if event is not None:
            labels = coded(evaluate(response, self.frame))
            return np.array([level == event for level in labels.levels], float)[labels.codes]
        values = numbers(response, self.frame, self.design.states)
        return values if self.trials is None else values / self.trials

    @lazy
    def trials(self) -> Floats | None:
        return self._values(self.design.variables.trials)

    @lazy
    def weights(self) -> Floats | None:
        """Precision weights, times any trials; None when all are equal."""
        given = self._values(self.design.variables.weights)
        if given is None or self.trials is None:
            return self.trials if given is None else given
        return given * self.trials

    @lazy
    def offset(self) -> Floats | float:
        values = self._values(self.design.variables.offset)
        return 0.0 if values is None else values

    @lazy
    def previous(self) -> "Cases":
        return Cases(self.design, previous_rows(self.frame))
