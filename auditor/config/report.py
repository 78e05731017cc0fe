"""The `report` keys."""

from typing import Literal

from pydantic import Field

from auditor.config.section import Location, Section

Format = Literal["json", "html", "pdf"]


class Report(Section):
    out: Location = Field("audit-report", description="The folder that the command writes to.")
    formats: list[Format] = Field(["json", "html", "pdf"], description="What to write.")
