"""A rule is a frozen dataclass whose fields are its YAML options."""

import copy
import dataclasses
from typing import Annotated, Any, ClassVar, Self, TypeVar, dataclass_transform

from pydantic import ConfigDict, Field

from auditor.charts import Chart
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.context import Context
from auditor.text import p_value

T = TypeVar("T")

Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[float, Field(ge=0)]

_WEAK = "that is weak evidence among the many tests of an audit"


def option(default: T, reason: str) -> T:
    """An option with the reason for its default, which `auditor rules` and the docs show."""
    return dataclasses.field(
        default_factory=lambda: copy.copy(default), metadata={"description": reason}
    )


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Rule:
    """A subclass's docstring says what it assumes."""

    title: ClassVar[str] = ""
    matters: ClassVar[str] = ""  # why the assumption matters
    method: ClassVar[str] = ""  # the tests' variants, and how the rule decides
    advice: ClassVar[str] = ""  # what to do when it fails
    needs: ClassVar[tuple[Need, ...]] = ()
    uses_sample: ClassVar[bool] = False  # whether the verdict rests on the sample
    on_inputs: ClassVar[bool] = False  # in production: sees the current rows, outcomes or not
    plan: ClassVar[Any] = None  # what `prepare` returned

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)

    def prepare(self, context: Context) -> Any:
        """Learn from the sample whatever `summarize` needs; it finds that in `self.plan`."""

    def summarize(self, block: Block) -> Any:
        """Reduce one block to a mergeable summary."""

    def judge(self, summary: Any, context: Context) -> Finding:
        raise NotImplementedError("A rule must define judge().")

    def charts(self, finding: Finding, context: Context) -> list[Chart]:
        """The charts that show the evidence, the clearest first."""
        return []

    def prepared(self, context: Context) -> Self:
        rule = copy.copy(self)
        object.__setattr__(rule, "plan", self.prepare(context))
        return rule


class Weighed(Rule):
    """A rule that flags a departure only when it is both beyond doubt and large."""

    doubt_warn: Share = option(
        0.005,
        "A warning needs a p-value below this, after allowing for the rule's many comparisons. "
        "With a dozen rules it keeps chance warnings to a few audits in a hundred.",
    )
    doubt_fail: Share = option(
        0.001, "The same for a failure. It keeps chance failures under one audit in a hundred."
    )
    significance: Share | None = option(
        None,
        "Set a level, such as 0.05, to fail whenever the textbook test rejects, however small the "
        "departure. Most good models then fail once there is enough data.",
    )

    def weigh(self, p: float, size: float, warn: float, fail: float) -> Status:
        if p < self.doubt_fail and size >= fail:
            return Status.FAIL
        return Status.WARN if p < self.doubt_warn and size >= min(warn, fail) else Status.PASS

    def qualify(self, figures: list[Figure], p: float, past_limit: bool) -> None:
        """Say beside the key figure why it passes, when it lies past its limit."""
        if past_limit and not p < self.doubt_warn:
            figures[0] = dataclasses.replace(
                figures[0], value=f"{figures[0].value}, perhaps by chance"
            )

    def with_textbook(self, finding: Finding, test: str, p: float, why: str) -> Finding:
        """Let the textbook test decide if the policy says so, or else explain a disagreement."""
        if self.significance is not None and p == p:
            rejects = p < self.significance
            weighed = "" if finding.status.flagged == rejects else "Weighed by consequence: "
            finding.status = Status.FAIL if rejects else Status.PASS
            finding.message = (
                f"The {test} test {'rejects' if rejects else 'does not reject'} at the "
                f"{self.significance:g} level ({p_value(p)}). {weighed}{finding.message}"
            )
        elif p < 0.05 and finding.status is not Status.FAIL:
            if why == _WEAK and p < self.doubt_fail:
                why = "this rule's own test, which is harder to fool, does not confirm it"
            finding.message += f" The {test} test rejects ({p_value(p)}), but {why}."
        return finding

    def why_not(self, p: float) -> str:
        """Why a rejection at 5% did not fail the model."""
        if p < self.doubt_fail:
            return "the departure is too small to fail the model"
        return _WEAK


def graded(size: float, warn: float, fail: float) -> Status:
    """For a size that is known, not estimated."""
    return Status.FAIL if size >= fail else Status.WARN if size >= warn else Status.PASS


def limits(warn: str, fail: str) -> str:
    return f"warn at {warn}, fail at {fail}"
