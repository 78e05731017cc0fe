"""Outputs. They know only the Record."""

import json
from pathlib import Path

from auditor.files import write_whole
from auditor.results import Record, plain


def write(record: Record, out: Path, formats: list[str]) -> list[Path]:
    return [write_whole(out / "audit.json", json.dumps(plain(record), allow_nan=False))]


def check_formats(formats: list[str]) -> list[str]:
    return formats
