"""What the author of a rule needs."""

from auditor.engine.summaries import Extent, Groups, Moments, Top, Triangle
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule, Weighed, option
from auditor.rules.context import Context

__all__ = [
    "Block",
    "Context",
    "Extent",
    "Figure",
    "Finding",
    "Groups",
    "Moments",
    "Need",
    "Rule",
    "Status",
    "Top",
    "Triangle",
    "Weighed",
    "option",
]
