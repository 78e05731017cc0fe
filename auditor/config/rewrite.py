"""Apply a change to a config file's text, keeping its comments and layout."""

import io
import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from auditor.config import Config
from auditor.config.section import IsPath
from auditor.config.settings import APPENDED, policy_file
from auditor.config.validation import fields_of, members
from auditor.config.yaml_tree import Tree
from auditor.errors import ConfigError


def rewritten(path: Path, change: Tree, folder: Path) -> tuple[str, str]:
    """The text before and after. Relative paths are restated for a file in `folder`."""
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 100_000
    try:
        before = path.read_text("utf-8-sig")
        _, indent, offset = load_yaml_guess_indent(before)
        tree = editor.load(before)
    except (YAMLError, UnicodeError) as error:
        raise ConfigError(
            f"Cannot rewrite {path}: {error}. Save it as plain UTF-8 YAML."
        ) from error
    editor.indent(mapping=2, sequence=indent if offset else 4, offset=offset or 2)
    if path.parent.resolve() != folder.resolve():
        _restate(tree, Config, path.parent, folder)
        if (parent := tree.get("extends")) and policy_file(
            parent, path.parent
        ) == path.parent / parent:
            tree["extends"] = _moved(parent, path.parent, folder)
    _apply(tree, change)
    editor.dump(tree, text := io.StringIO())
    return before, text.getvalue()


def _apply(tree: Any, change: Tree) -> None:
    for key, value in change.items():
        if isinstance(value, dict) and isinstance(tree.get(key), dict) and "type" not in value:
            _apply(tree[key], value)
        elif key in APPENDED and isinstance(tree.get(key), list):
            tree[key].extend(value)
        else:
            tree[key] = value


def _restate(tree: Any, annotation: Any, old: Path, new: Path) -> None:
    for key, inner in fields_of(annotation).items():
        if isinstance(value := tree.get(key), dict):
            _restate(value, inner, old, new)
        elif isinstance(value, str) and IsPath in members(inner):
            tree[key] = _moved(value, old, new)


def _moved(value: str, old: Path, new: Path) -> str:
    if Path(value).is_absolute() or value.startswith("~"):
        return value
    return os.path.relpath(old.resolve() / value, new.resolve())
