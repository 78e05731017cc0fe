"""The `data` keys that choose rows."""

import re
from typing import Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from auditor.config.section import Location, Section, Text
from auditor.config.source import Source

LENGTH = r"(?P<count>\d{1,6}) ?(?P<unit>[hdwmqy]|mo|(?:hour|day|week|month|quarter|year)s?)"


class Exclusion(Section):
    rows: list[PositiveInt] = Field([], description="Row numbers, counted from 1 below the header.")
    ids: list[Text] = Field([], description="Values of data.id.")
    where: Text | None = Field(None, description="A condition that selects the rows.")
    reason: Text = Field(min_length=1, description="Why they are left out; shown in the report.")

    @model_validator(mode="after")
    def _selects_rows(self) -> Self:
        if not (self.rows or self.ids or self.where):
            raise ValueError("give rows, ids or where")
        return self


class Holdout(Section):
    start: Text | None = Field(None, alias="from", description="Hold out this time and all later.")
    share: float | None = Field(None, gt=0, lt=1, description="Hold out this share of the rows.")
    path: Location | None = Field(None, description="A file of rows that the fit never sees.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if [self.start, self.share, self.path].count(None) != 2:
            raise ValueError("give exactly one of from, share and path")
        return self


class Data(Source):
    segments: list[Text] = Field([], description="Columns whose levels are checked one by one.")
    filter: Text | None = Field(None, description="Use only the rows that meet this condition.")
    exclude: list[Exclusion] = Field([], description="Rows to leave out, each with a reason.")
    holdout: Holdout | None = Field(None, description="Rows kept out of the fit, to test it on.")
    training: Location | None = Field(None, description="The rows that the model was built on.")
    window: Text | None = Field(None, description="The audited period's length: 7d, 2w, 1m, 1q.")
    outcome_delay: Text | None = Field(None, description="How long outcomes take to arrive.")
    as_of: Text | None = Field(None, description="The period's last day; yesterday by default.")

    @field_validator("window", "outcome_delay")
    @classmethod
    def _a_length(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(rf"{LENGTH}|\d+(\.\d+)?", value):
            raise ValueError("write a whole number and h, d, w, m, q or y, as in 30d or 1m (month)")
        return value

    @field_validator("window")
    @classmethod
    def _not_empty(cls, value: str | None) -> str | None:
        if value is not None and not re.search("[1-9]", value):
            raise ValueError("it must be longer than zero")
        return value
