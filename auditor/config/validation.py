"""Pydantic's complaints, reworded as one ConfigError that names the key."""

import dataclasses
import typing
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from auditor.errors import ConfigError
from auditor.text import nearest

T = TypeVar("T")


def validated(kind: type[T], value: Any, *prefix: str) -> T:
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        # A misspelt key also makes a required one seem missing, so it is told first.
        problem = min(error.errors(), key=lambda item: item["type"] == "missing")
    path = _written_part(value, problem["loc"], problem["type"] == "missing")
    key = ".".join([*prefix, *path])
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        message = f"unknown key '{key}'. {nearest(path[-1], _keys_at(kind, path[:-1]))}"
    elif problem["type"] == "missing":
        message = f"{key} is required."
    elif problem["type"] == "value_error":
        message = f"{key}: {problem['ctx']['error']}."
    elif problem["type"] in ("model_type", "dict_type", "dataclass_type"):
        message = f"{key} must hold keys and values, not {problem['input']!r:.60}."
    else:
        wanted = problem["msg"].removeprefix("Input ").split(", unable")[0]
        message = f"{key} {wanted[0].lower()}{wanted[1:]}, not {problem['input']!r:.60}."
        if problem["type"] == "literal_error":
            choices = problem["ctx"]["expected"].split("'")[1::2]
            hint = nearest(str(problem["input"]), choices)
            message += f" {hint}" if hint.endswith("?") else ""
    raise ConfigError(message, key)


def _written_part(value: Any, location: tuple[int | str, ...], missing: bool) -> list[str]:
    """Pydantic adds the names of union members to a location; the user wrote none of those."""
    path = []
    for step in location:
        if isinstance(value, dict) and (step in value or missing):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int):
            value = value[step]
        else:
            continue
        path.append(str(step))
    return path


def members(annotation: Any) -> Iterator[Any]:
    """An annotation and everything inside it."""
    yield annotation
    for argument in typing.get_args(annotation):
        yield from members(argument)


def fields_of(annotation: Any) -> dict[str, Any]:
    """The YAML keys of the section that an annotation holds, each with its own annotation."""
    for member in members(annotation):
        if isinstance(member, type) and issubclass(member, BaseModel):
            fields = ((k, field) for k, field in member.model_fields.items() if not field.exclude)
            return {field.alias or name: field.rebuild_annotation() for name, field in fields}
        if isinstance(member, type) and dataclasses.is_dataclass(member):
            return {field.name: field.type for field in dataclasses.fields(member)}
    return {}


def _keys_at(kind: Any, path: list[str]) -> list[str]:
    for step in path:
        # List positions and column names are not fields, and stay within the same section.
        kind = fields_of(kind).get(step, kind)
    return list(fields_of(kind))
