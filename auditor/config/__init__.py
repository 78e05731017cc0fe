"""The validated, frozen config."""

from typing import Any

from pydantic import Field

from auditor.config.data import Data
from auditor.config.engine import Engine
from auditor.config.gate import Gate
from auditor.config.model import Model, Remedies
from auditor.config.report import Report
from auditor.config.section import Location, Section, Text


class Config(Section):
    name: Text | None = Field(None, description="The model's name in reports.")
    data: Data = Field(default_factory=Data, description="The rows to audit.")
    model: Model = Field(default_factory=Model, description="The model to audit.")
    rules: dict[str, Any] = Field({}, description="Each rule's options, or false to turn it off.")
    remedies: Remedies = Field(default_factory=Remedies, description="How remedies are tried.")
    gate: Gate = Field(default_factory=Gate, description="What blocks a release.")
    engine: Engine = Field(default_factory=Engine, description="Where the data is scanned.")
    history: Location | None = Field(None, description="The SQLite file that the command adds to.")
    report: Report = Field(default_factory=Report, description="What is written, and its look.")
