"""A remedy is data: a change to the config, which is tried before it is recommended."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from auditor.model.expression import Expression, parse_expression
from auditor.model.formula import KEY, Formula
from auditor.results import Finding, Json
from auditor.rules import Context


@dataclass(frozen=True)
class Proposal:
    """`cost` ranks how hard it is to explain: 1 for a log, 4 for a spline, 6 for a patch."""

    title: str  # an imperative, such as "Use log(price)"
    change: Json  # only `data` and `model`; empty for advice that no config can carry out
    cost: float = 3
    steps: list[str] = field(default_factory=list)
    repairs: bool = False  # whether it removes the fault itself, and so shows what follows from it
    # For a change that was tuned on the data: makes it again from part of the rows.
    tune: Callable[[Context], "Proposal | None"] | None = None
    caveat: str = ""  # a sentence for whoever adopts it


class Proposer:
    """Registered under the `auditor.remedies` entry point."""

    rules: ClassVar[tuple[str, ...]] = ()  # the rules whose findings it answers

    def propose(self, finding: Finding, context: Context) -> Iterable[Proposal | None]:
        raise NotImplementedError("A remedy must define propose().")


def expression(text: str) -> Expression:
    return parse_expression(text, KEY)


def with_formula(formula: Formula) -> Json:
    return {"model": {"formula": str(formula)}}
