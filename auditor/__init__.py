"""Audit a regression model's assumptions: whether to trust it, and how to fix it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from auditor.errors import AuditError, ConfigError, DataError, ReportError

if TYPE_CHECKING:
    from auditor.audit import Audit
    from auditor.pipeline import check, run

__all__ = ["Audit", "AuditError", "ConfigError", "DataError", "ReportError", "check", "run"]

# Loaded on first use, so that `auditor --help` and `auditor render` do not wait for pandas.
_HOMES = {"Audit": "auditor.audit", "check": "auditor.pipeline", "run": "auditor.pipeline"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'auditor' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
