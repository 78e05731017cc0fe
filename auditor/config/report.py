"""The `report` keys."""

from typing import Literal

from pydantic import Field, field_validator

from auditor.config.section import Location, Section, Text

Format = Literal["json", "html", "pdf", "junit", "markdown"]


class Brand(Section):
    organization: Text | None = Field(None, description="Shown at the head of every page.")
    logo: Location | None = Field(None, description="A PNG, JPEG or SVG file for page one.")
    color: str = Field("#1f3a5f", description="The colour of headings and rules, as #rrggbb.")
    notice: Text | None = Field(None, description="A confidentiality line for every page.")

    @field_validator("color")
    @classmethod
    def _hexadecimal(cls, value: str) -> str:
        digits = value.removeprefix("#").lower()
        if len(digits) not in (3, 6) or digits.strip("0123456789abcdef"):
            raise ValueError('write it in quotes, as in "#003366"')
        return f"#{digits}"


class Report(Section):
    out: Location = Field("audit-report", description="The folder that the command writes to.")
    formats: list[Format] = Field(["json", "html", "pdf"], description="What to write.")
    paper: Literal["A4", "Letter"] = Field("A4", description="The PDF's page size.")
    rows: bool = Field(True, description="False leaves out row numbers, ids and rows' values.")
    about: dict[Text, Text] = Field({}, description="Facts for page one: owner, version, use.")
    brand: Brand = Field(default_factory=Brand, description="The organisation's look.")
    templates: Location | None = Field(None, description="A folder of blocks that replace ours.")
    conclusion: Text | None = Field(None, description="The reviewers' own, beside the gate's.")
    comments: dict[Text, Text] = Field({}, description="The analyst's comment on each rule.")
    limitations: list[Text] = Field([], description="Known limits, added to the report's own.")
    signoff: list[Text] = Field([], description="The roles that sign the report.")
