"""The `data` keys that say where the rows come from and how to read them."""

import codecs
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from auditor.config.section import Location, Section, Text


class Read(Section):
    delimiter: str | None = Field(None, description="What separates the cells of a text file.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    thousands: Literal[".", ",", " ", "'"] | None = Field(None, description="The thousands mark.")
    encoding: Text | None = Field(None, description="The text encoding, such as cp1252.")
    header_row: int | None = Field(None, ge=1, le=1000, description="The header's row, from 1.")
    sheet: Text | None = Field(None, description="The workbook's sheet, by name or number from 1.")
    date_format: str | None = Field(None, description="How dates are written, such as %d/%m/%Y.")
    missing: list[Text] = Field([], description="Values that mean 'missing', beside a blank.")

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        value = "\t" if value in ("\\t", "tab") else value
        if value is not None and (len(value) != 1 or not value.isascii() or value in '"\r\n\0'):
            raise ValueError('give one character, such as ";", or the word tab')
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            "".encode(value or "utf-8")
            return value and codecs.lookup(value).name
        except LookupError:
            raise ValueError("name a text encoding, such as utf-8, cp1252 or utf-16") from None

    @model_validator(mode="after")
    def _marks_differ(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError("decimal and thousands must be different marks")
        return self

    @property
    def decimal_mark(self) -> str | None:
        """The decimal mark as declared, or as the thousands mark implies."""
        return self.decimal or {".": ",", ",": "."}.get(self.thousands or "")


class Sql(Section):
    url_env: str = Field(description="The environment variable that holds the database URL.")
    query: str = Field(description="One SELECT. :start and :end are bound to the audited period.")


class Column(Section):
    type: Literal["number", "category", "date"] | None = Field(None, description="How to read it.")
    match_case: bool = Field(False, description="Keep levels apart that differ by letter case.")
    reference: Text | None = Field(None, description="The level that the others are set against.")
    label: Text | None = Field(None, description="Its name in reports.")
    unit: Text | None = Field(None, description="Its unit in reports.")


class Source(Section):
    path: Location | None = Field(None, description="The data file, or a folder or glob of them.")
    sql: Sql | None = Field(None, description="A database query, in place of a file.")
    read: Read = Field(default_factory=Read, description="How to read the file.")
    columns: dict[Text, Column] = Field({}, description="Types, reference levels and labels.")
    id: Text | None = Field(None, description="The column that names rows in reports.")
    time: Text | None = Field(None, description="The column that orders rows.")
    group: Text | None = Field(None, description="The column of the panel unit or cluster.")
