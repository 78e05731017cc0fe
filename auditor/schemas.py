"""JSON Schemas of the config and of audit.json, made from the classes that read and write them."""

from contextlib import suppress
from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from auditor.config import Config
from auditor.config.model import Estimate, Typed
from auditor.results import FORMAT, Json, Record, plain
from auditor.rules.registry import explanation, installed, options_of

_NULL = {"type": "null"}
_SHORTHANDS = {Typed: "type", Estimate: "estimate"}  # may be written as this key's value alone


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _AsWritten(_Untitled):
    def model_schema(self, schema: Any) -> Json:
        made = super().model_schema(schema)
        for kind, key in _SHORTHANDS.items():
            if issubclass(schema["cls"], kind):
                made = {"anyOf": [made["properties"][key], made]}
        return made

    def dict_schema(self, schema: Any) -> Json:
        made = super().dict_schema(schema)
        made.pop("propertyNames", None)
        return made


class _AsStored(_Untitled):
    def field_is_required(self, field: Any, total: bool) -> bool:
        return True

    def float_schema(self, schema: Any) -> Json:
        return {"type": ["number", "null"]}  # NaN is stored as null


def audit_schema() -> Json:
    schema = TypeAdapter(Record).json_schema(mode="serialization", schema_generator=_AsStored)
    schema["properties"]["format"] = {"const": FORMAT}
    return _headed(schema, "auditor's audit.json")


def config_schema() -> Json:
    """With the options of every installed rule, plug-ins included."""
    adapters: dict[str, TypeAdapter[Any]] = {"": TypeAdapter(Config)}
    for name, kind in installed().items():
        with suppress(PydanticUserError):  # a plug-in's option may have any type
            adapter = TypeAdapter(kind)
            adapter.json_schema()
            adapters[name] = adapter
    references, schema = TypeAdapter.json_schemas(
        [(name, "validation", adapter) for name, adapter in adapters.items()],
        schema_generator=_AsWritten,
    )
    sections = schema["$defs"]
    own = {name: found["$ref"].rpartition("/")[2] for (name, _), found in references.items()}
    schema |= sections.pop(own.pop(""))
    rules = {name: _rule(name, sections.get(own.get(name))) for name in installed()}
    for name in own.values():
        sections.pop(name, None)
    keys = schema["properties"]
    keys["rules"] |= {"properties": rules, "additionalProperties": False}
    keys["extends"] = {"type": "string", "description": "A file or shipped policy to build on."}
    sections["Sql"].pop("required")  # the file that it extends may give either half
    return _headed(_unsettable(schema), "auditor config")


def _rule(name: str, options: Json | None) -> Json:
    kind = installed()[name]
    if options:
        options = {
            key: options[key]
            for key in ("type", "properties", "additionalProperties")
            if key in options
        }
        for option, default, reason in options_of(kind):
            shown: Json = {"description": reason} if reason else {}
            if isinstance(value := plain(default), str | int | float | list | dict):
                shown["default"] = value
            options["properties"].get(option, {}).update(shown)
    choices = [{"type": "boolean"}, options or {"type": "object"}]
    return {"anyOf": choices, "description": explanation(name, kind)["assumes"]}


def _unsettable(schema: Any) -> Any:
    """Any key may be null, which removes what an extended file gave it."""
    if isinstance(schema, list):
        return [_unsettable(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    made = {}
    for word, value in schema.items():
        if word in ("properties", "$defs"):
            value = {key: _unsettable(item) for key, item in value.items()}
        elif word != "default":
            value = _unsettable(value)
        made[word] = value
    for key in made.get("properties", {}).keys() - set(made.get("required", ())):
        made["properties"][key] = _or_null(made["properties"][key])
    if isinstance(made.get("additionalProperties"), dict):
        made["additionalProperties"] = _or_null(made["additionalProperties"])
    return made


def _or_null(schema: Json) -> Json:
    notes: Json = {word: schema[word] for word in ("description", "default") if word in schema}
    rest = {word: value for word, value in schema.items() if word not in notes}
    choices = rest["anyOf"] if list(rest) == ["anyOf"] else [rest]
    return {"anyOf": [*(choice for choice in choices if choice != _NULL), _NULL], **notes}


def _headed(schema: Json, title: str) -> Json:
    return {"$schema": GenerateJsonSchema.schema_dialect} | schema | {"title": title}
