"""The `data` keys that say where the rows come from and how to read them."""

from typing import Literal

from pydantic import Field

from auditor.config.section import Location, Section, Text


class Read(Section):
    missing: list[Text] = Field([], description="Values that mean 'missing', beside a blank.")


class Column(Section):
    type: Literal["number", "category", "date"] | None = Field(None, description="How to read it.")
    reference: Text | None = Field(None, description="The level that the others are set against.")
    label: Text | None = Field(None, description="Its name in reports.")
    unit: Text | None = Field(None, description="Its unit in reports.")


class Source(Section):
    path: Location | None = Field(None, description="The data file.")
    read: Read = Field(default_factory=Read, description="How to read the file.")
    columns: dict[Text, Column] = Field({}, description="Types, reference levels and labels.")
    id: Text | None = Field(None, description="The column that names rows in reports.")
    time: Text | None = Field(None, description="The column that orders rows.")
    group: Text | None = Field(None, description="The column of the panel unit or cluster.")
