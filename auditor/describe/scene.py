"""What the stock charts share: names for columns, the residuals to draw, and what matters most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats
from auditor.charts import Plot
from auditor.lazy import lazy
from auditor.model.evaluate import numbers
from auditor.model.expression import Expression
from auditor.model.fitted import Block
from auditor.model.formula import factor_name, without_basis
from auditor.rules.context import Context, Direction

HELD = "Held out"


@dataclass(eq=False)
class Scene:
    context: Context

    def name(self, node: Expression) -> str:
        """A plain column goes by its label."""
        column = self.context.config.data.columns.get(node.value) if node.op == "column" else None
        return (column and column.label) or factor_name(node)

    def unit(self, node: Expression) -> str:
        column = self.context.config.data.columns.get(node.value) if node.op == "column" else None
        return (column and column.unit) or ""

    def title(self, node: Expression) -> str:
        return self.name(node) + (f" ({unit})" if (unit := self.unit(node)) else "")

    def along(self, direction: Direction) -> str:
        return self.title(_argument(direction)) if direction.factor else self.fitted_label

    def values(self, direction: Direction, block: Block) -> Floats:
        """The direction, on other rows than the sample's."""
        if direction.factor is None:
            return block.linear
        return numbers(_argument(direction), block.frame, block.model.design.states)

    @property
    def fitted_label(self) -> str:
        link = self.context.model.family.link.name
        return "Fitted value" if link == "identity" else f"Fitted value, on the {link} scale"

    @property
    def in_own_units(self) -> bool:
        family = self.context.model.family
        return family.normal or not family.has_distribution

    @property
    def residual_label(self) -> str:
        if not self.context.model.family.normal:
            return "Pearson residual" if self.in_own_units else "Quantile residual"
        return "Residual" if self.context.sample.cases.weights is None else "Weighted residual"

    def residuals(self, block: Block) -> Floats:
        return block.residuals if self.in_own_units else block.scores

    def residual_plot(self, direction: Direction) -> Plot:
        context, held = self.context, self.context.holdout
        x, y = direction.values, self.residuals(context.sample)
        plot = Plot(self.along(direction), self.residual_label).points(x, y)
        if direction.factor is None and (unseen := self.unseen_misses) is not None:
            plot.points(unseen[0], unseen[1] * context.model.sigma)
        if held is not None:
            plot.points(self.values(direction, held), self.residuals(held), "held", HELD)
        return plot.level(0).smooth(x, y)

    @lazy
    def unseen_misses(self) -> tuple[Floats, Floats] | None:
        """Fitted values and scores of the largest residuals of all the data, if not sampled."""
        context, worst = self.context, self.context.worst_misses
        if worst is None or not context.model.family.linear:
            return None
        new = ~np.isin(worst.rows, context.sample.rows)
        scores = worst.extras["standardized"] * np.sqrt(1 - worst.extras["leverage"])
        return worst.extras["fitted"][new], scores[new]

    @lazy
    def effects(self) -> dict[Expression, float]:
        """How much the terms that hold each factor move the predictions."""
        model, x = self.context.model, self.context.sample.cases.x
        x = x[:: max(len(x) // 2000, 1)]
        found: dict[Expression, float] = {}
        for term in model.design.terms:
            size = float((x[:, term.span] @ model.beta[term.span]).std())
            found |= {factor: max(found.get(factor, 0), size) for factor in term.factors}
        return found

    def leading(self, blamed: Sequence[str] = ()) -> list[Direction]:
        """The numeric predictors: those blamed, then those that move the predictions most."""

        def rank(direction: Direction) -> tuple[int, bool, float]:
            at = blamed.index(direction.name) if direction.name in blamed else len(blamed)
            size = self.effects[direction.factor] if direction.factor else 0
            return at, not _bends(direction.values), -float(np.float32(size))

        return sorted(self.context.predictors, key=rank)

    def time_plot(self, y_label: str) -> Plot:
        clock = self.context.clock
        if clock is None:
            return Plot("Position in the file", y_label)
        column = self.context.config.data.columns.get(time := self.context.config.data.time or "")
        return Plot((column and column.label) or time, y_label, "date" if clock.dated else "number")

    @property
    def sampling(self) -> str:
        """A sentence for the caption of a chart that does not hold every row."""
        drawn, n = len(self.context.sample), self.context.survey.n
        return f" Drawn from a sample of {drawn:,} of the {n:,} rows." if drawn < n else ""


def chosen(shown: int, total: int, how: str = "that matter most") -> str:
    return f" Shown: the {shown} {how}, of {total:,}." if shown < total else ""


def _argument(direction: Direction) -> Expression:
    assert direction.factor
    return without_basis(direction.factor)


def _bends(values: Floats) -> bool:
    return bool(((values > values.min()) & (values < values.max())).any())
