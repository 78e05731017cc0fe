"""The `gate` keys."""

from typing import Literal

from pydantic import Field

from auditor.config.section import Section


class Gate(Section):
    fail_on: Literal["fail", "warn"] = Field("fail", description="The mildest status that blocks.")
    require: list[str] = Field([], description="Rules that must run, or there is no decision.")
