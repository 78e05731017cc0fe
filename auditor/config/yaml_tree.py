"""YAML as plain mappings, lists and scalars, with the line of every key."""

import re
from pathlib import Path
from typing import Any

import yaml

from auditor.errors import ConfigError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000  # after aliases are expanded; each 100 characters count as one more

Tree = dict[str, Any]
Origins = dict[str, str]

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.(\d*[1-9]|0))?")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


def read_tree(path: Path) -> tuple[Tree, Origins]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path} is over {MAX_BYTES:,} bytes. Is it the data, not the config?")
    tree, origins = parse(content, str(path))
    if not isinstance(tree, dict):
        raise ConfigError(f"{path} must hold YAML keys such as data: and model:.")
    return tree, origins


def parse(content: str | bytes, name: str) -> tuple[Any, Origins]:
    """Tags build no objects, and `no`, `2.10` or `007` stay text until a key wants a number."""
    origins: Origins = {}
    budget = MAX_VALUES

    def convert(node: yaml.Node, path: tuple[str, ...]) -> Any:
        nonlocal budget
        where = f"{name}, line {node.start_mark.line + 1}"
        budget -= 1 + (len(node.value) + sum(map(len, path))) // 100
        if len(path) > MAX_DEPTH or budget < 0:
            raise too_large(where)
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise ConfigError(f"{where}: YAML tags are not allowed; quote the value.")
        origins.setdefault(".".join(path), where)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, (*path, str(i))) for i, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _plain(node.value)
        inherited: Tree = {}
        mapping: Tree = {}
        for key, value in node.value:
            where = f"{name}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise ConfigError(f"{where}: a key must be plain text.")
            dotted = ".".join((*path, key.value))
            if key.value in mapping:
                raise ConfigError(f"{where}: {dotted} is repeated (first in {origins[dotted]}).")
            origins[dotted] = where
            converted = convert(value, (*path, key.value))
            if key.value == "<<" and isinstance(converted, dict):
                inherited |= converted
            else:
                mapping[key.value] = converted
        return inherited | mapping

    try:
        _measure(content, name)
        root = yaml.compose(content, _LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):
            raise too_large(f"{name}, line {line}") from error
        raise ConfigError(
            f"{name}, line {line}: not valid YAML ({error.problem}). Check the indentation, and "
            "quote a value that starts with a backquote or holds ': '."
        ) from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise ConfigError(f"{name} is not a YAML text file. Save it as UTF-8.") from error
    return None if root is None else convert(root, ()), origins


def too_large(where: str, values: int = MAX_VALUES) -> ConfigError:
    return ConfigError(
        f"{where}: a config may nest {MAX_DEPTH} deep and hold {values:,} values, aliases included."
    )


def _measure(content: str | bytes, name: str) -> None:
    """Before anything is built: the composer recurses in C, where too deep a text would crash."""
    depth = 0
    for count, event in enumerate(yaml.parse(content, _LOADER)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH + 1 or count > 2 * MAX_VALUES:
            raise too_large(f"{name}, line {event.start_mark.line + 1}")  # type: ignore[union-attr]


def _plain(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    return _WORDS.get(text.lower(), text)
