"""Earlier audits of a model, kept in one SQLite file."""

import os
from pathlib import Path

from auditor.config.settings import Settings


def model_key(name: str | None, settings: Settings, history: Path) -> str:
    """What a model is filed under. Unnamed models of the same response must stay apart."""
    if name or settings.path is None:
        return name or str(settings.tree["model"]["formula"])
    return Path(os.path.relpath(settings.path.resolve(), history.resolve().parent)).as_posix()
