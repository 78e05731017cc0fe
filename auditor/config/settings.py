"""Config files, mappings and overrides, merged into one tree that remembers its origins."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from auditor.config import Config
from auditor.config.section import IsPath
from auditor.config.validation import fields_of, members, validated
from auditor.config.yaml_tree import MAX_DEPTH, Origins, Tree, parse, read_tree, too_large
from auditor.errors import ConfigError

MAX_EXTENDS = 10
MAX_ITEMS = 1_000_000  # in a mapping, which may list more rows than anyone writes in a file
APPENDED = ("waivers", "exclude")
POLICIES = Path(import_module("auditor.policies").__path__[0])

ConfigLike = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Settings:
    tree: Tree = field(default_factory=dict)
    origins: Origins = field(default_factory=dict)
    path: Path | None = None

    @staticmethod
    def load(source: "ConfigLike | Settings | None") -> "Settings":
        return source if isinstance(source, Settings) else _load(source or {}, ())

    def under(self, other: "Settings") -> "Settings":
        """These settings with `other` merged on top."""
        origins = self.origins | other.origins
        return Settings(merged(self.tree, other.tree), origins, other.path or self.path)

    def changed(self, change: Mapping[str, Any]) -> "Settings":
        return self.under(Settings.load(change))

    def assigned(self, assignment: str) -> "Settings":
        """Apply `--set KEY=VALUE`."""
        key, equals, text = assignment.partition("=")
        if not equals or not key:
            raise ConfigError(f"--set {assignment}: write KEY=VALUE, as in gate.fail_on=warn.")
        # Formulas and conditions hold characters that YAML would take for syntax.
        structured = text[:1] in "[{'\"" or text.replace(".", "").replace("-", "").isalnum()
        value = parse(text, f"--set {key}")[0] if structured else text
        for step in reversed(key.split(".")):
            value = {step: value}
        steps = key.split(".")
        origins = {".".join(steps[: i + 1]): f"--set {key}" for i in range(len(steps))}
        return self.under(Settings(_as_tree(value), origins | self.origins | {key: f"--set {key}"}))

    def config(self) -> Config:
        with self.locating():
            return validated(Config, _without_nulls(self.tree))

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Put the file and line of its key before the message of a ConfigError."""
        try:
            yield
        except ConfigError as error:
            key, error.key = error.key, None
            error.args = (re.sub(r"(\S{200})\S{100,}", r"\1…", str(error)),)
            while key and key not in self.origins:
                key = key.rpartition(".")[0]
            if key is not None and (where := self.origins.get(key) if key else self.path):
                error.args = (f"{where}: {error}",)
            raise


def merged(base: Mapping[str, Any], top: Mapping[str, Any]) -> Tree:
    """Key by key; null unsets; waivers and exclusions append, and other lists replace."""
    result = dict(base)
    for key, value in top.items():
        old = result.get(key)
        if isinstance(value, dict) and isinstance(old, str) and key in ("covariance", "estimator"):
            old = {"type": old}
        if isinstance(value, dict) and isinstance(old, dict):
            other_type = "type" in value and key in ("covariance", "estimator")
            value = value if other_type and value["type"] != old.get("type") else merged(old, value)
        elif key in APPENDED and isinstance(value, list) and isinstance(old, list):
            value = old + value
        result[key] = value
    return result


def policy_file(name: str, folder: Path = Path()) -> Path:
    """A shipped policy by its name, or else a file relative to `folder`."""
    shipped = POLICIES / f"{name}.yaml"
    plain = name.replace("-", "").isalnum() and os.path.isfile(shipped)  # noqa: PTH113
    return shipped if plain else folder / name


def _load(source: ConfigLike, chain: tuple[Path, ...]) -> Settings:
    if isinstance(source, Mapping):
        own, folder = Settings(_as_tree(source)), Path()
    elif isinstance(source, str | os.PathLike):
        path = Path(source)
        real = Path(os.path.realpath(_as_tree(path)))
        if real in chain or len(chain) > MAX_EXTENDS:
            raise ConfigError(
                f"{path} extends itself, or goes past {MAX_EXTENDS} files.", "extends"
            )
        tree, origins = read_tree(path)
        folder, chain = path.parent, (*chain, real)
        own = Settings(_resolved(_as_tree(tree, path), Config, folder), origins, path)
    else:
        raise ConfigError(f"A config is a path or a mapping, not {type(source).__name__}.")
    parent = own.tree.pop("extends", None)
    if parent is None:
        return own
    with own.locating():
        if not isinstance(parent, str) or not os.path.isfile(policy_file(parent, folder)):  # noqa: PTH113
            shipped = ", ".join(sorted(file.stem for file in POLICIES.glob("*.yaml")))
            message = (
                f"extends: {parent!r:.200} is neither a file nor a shipped policy ({shipped})."
            )
            raise ConfigError(message, "extends")
        base = _load(policy_file(parent, folder), chain)
    return Settings(merged(base.tree, own.tree), base.origins | own.origins, own.path)


def _resolved(value: Any, annotation: Any, folder: Path) -> Any:
    """Paths are relative to the file that names them."""
    if isinstance(value, dict) and (fields := fields_of(annotation)):
        return {key: _resolved(item, fields.get(key), folder) for key, item in value.items()}
    if isinstance(value, str) and IsPath in members(annotation):
        return str(folder / os.path.expanduser(value))  # noqa: PTH111
    return value


def _as_tree(top: Any, where: object = "The config") -> Any:
    """Plain mappings and lists, of values that can be opened as paths, printed and stored."""
    budget = iter(range(MAX_ITEMS))

    def convert(value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH or next(budget, None) is None:
            raise too_large(str(where), MAX_ITEMS)
        if isinstance(value, Mapping):
            return {str(convert(k, depth)): convert(item, depth + 1) for k, item in value.items()}
        if isinstance(value, list | tuple):
            return [convert(item, depth + 1) for item in value]
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
            raise ConfigError(f"{where}: {value!a:.80} holds a character that is not text.")
        if isinstance(value, int) and value.bit_length() > 1000:
            raise ConfigError(f"{where}: a number has over 300 digits.")
        return value

    return convert(top, 0)


def _without_nulls(tree: Tree) -> Tree:
    return {
        key: _without_nulls(value) if isinstance(value, dict) else value
        for key, value in tree.items()
        if value is not None
    }
