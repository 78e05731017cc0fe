"""The `gate` keys."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, StringConstraints, field_validator, model_validator

from auditor.config.section import Section, Text

Words = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1)]


class Waiver(Section):
    rule: str = Field(description="The rule whose finding is accepted.")
    reason: Words = Field(description="Why it is accepted; shown on page one.")
    owner: Words = Field(description="Who answers for it.")
    expires: date = Field(description="The last day on which it holds, in UTC, as 2030-12-31.")
    up_to: dict[str, float | tuple[float, float]] = Field(
        {}, description="For each metric, the worst value covered, or a range [low, high]."
    )

    @field_validator("expires", mode="before")
    @classmethod
    def _written_as_a_date(cls, value: object) -> date:
        try:
            return date.fromisoformat(str(value))
        except ValueError:
            raise ValueError("write a date as year-month-day, such as 2030-12-31") from None

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        if any(isinstance(bound, tuple) and bound[0] > bound[1] for bound in self.up_to.values()):
            raise ValueError("write a range under up_to as [low, high]")
        return self


class Gate(Section):
    fail_on: Literal["fail", "warn"] = Field("fail", description="The mildest status that blocks.")
    require: list[str] = Field([], description="Rules that must run, or there is no decision.")
    waivers: list[Waiver] = Field([], description="Known findings that do not block, for a time.")
    waivable: list[str] | None = Field(None, description="The only rules that may be waived.")
    max_waiver_days: NonNegativeInt | None = Field(
        None, description="A waiver that ends more days than this after the run is refused."
    )
    max_left_out: float | None = Field(
        None, ge=0, le=1, description="The gate fails if a larger share of the rows is left out."
    )

    @property
    def rules_named(self) -> list[tuple[str, str]]:
        """Each rule that is named here, after the key that names it."""
        named = [(f"gate.waivers.{i}.rule", each.rule) for i, each in enumerate(self.waivers)]
        named += [("gate.waivable", name) for name in self.waivable or ()]
        return named + [("gate.require", name) for name in self.require]
