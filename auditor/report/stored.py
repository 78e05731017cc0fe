"""audit.json."""

import json

from auditor.results import Record, plain


def render(record: Record) -> str:
    """One top-level key to a line: the charts' numbers would otherwise take a line each."""
    lines = (
        f" {json.dumps(key)}: {json.dumps(value, allow_nan=False, separators=(',', ':'))}"
        for key, value in plain(record).items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"
