"""A policy that the pipeline imposes: a model's config may tighten it, and never loosen it."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from auditor.config import Config
from auditor.config.gate import Gate
from auditor.config.policy import load_policy
from auditor.config.settings import ConfigLike, Settings
from auditor.config.yaml_tree import Tree
from auditor.results import Imposed, plain
from auditor.rules import Rule
from auditor.rules.registry import configured, installed, options_of
from auditor.text import listed

# Settings with parts that make sense only together, so that they are pinned whole.
WHOLE = ("holdout", "covariance", "estimator", "sql", "coefficients")
# Lists to which a config may add.
GROWING = ("segments", "exclude")
# Keys that can turn a verdict, and that a reviewer should hear of unless the policy fixes them.
SOFTENING = (
    "model.purpose",
    "model.estimator",
    "data.filter",
    "data.exclude",
    "data.as_of",
    "data.training",
)


def impose(settings: Settings, source: ConfigLike | None) -> tuple[Settings, Imposed | None]:
    """The settings that the audit runs with, and an account of what the policy changed."""
    if source is None:
        return settings, None
    policy = load_policy(source)
    with policy.locating():
        floor = policy.config()
        floor_rules = configured(floor)
    imposing = _Imposing(settings.tree)
    combined = policy.under(settings)
    pinned = list(_leaves({key: policy.tree.get(key) or {} for key in ("data", "model")}))
    if (["model", "frozen"], None) in pinned:
        pinned.append((["data", "training"], None))  # which freezes the model too
    for path, value in pinned:
        combined = replace(combined, tree=_put(combined.tree, path, imposing.pin(path, value)))
    with combined.locating():
        own = combined.config()
        own_rules = configured(own)
    bound = {
        name: imposing.options(name, floor_rules.get(name) or kind(), own_rules.get(name))
        for name, kind in installed().items()
        if name in floor.gate.require or name in floor.rules.keys() & floor_rules
    }
    gate = (combined.tree.get("gate") or {}) | imposing.gate(floor.gate, own.gate)
    keys = [".".join(path) for path, _ in pinned]
    free = [
        f"rules.{n}" for n in own.rules if n not in floor.rules | bound and own.rules[n] is not True
    ]
    given, usual = own.model_dump(), Config().model_dump()
    free += [
        key
        for key in SOFTENING
        if key not in keys and _at(given, key.split(".")) != _at(usual, key.split("."))
    ]
    if free:
        imposing.notes.append(f"The policy leaves open, and the config sets: {listed(free, 20)}.")
    digest = hashlib.sha256(json.dumps(policy.tree, sort_keys=True, default=str).encode())
    name = "given in code" if isinstance(source, Mapping) else os.fspath(source)
    tree = combined.tree | {"rules": own.rules | bound, "gate": gate}
    imposed = Imposed(name, digest.hexdigest(), imposing.notes, keys)
    return replace(combined, tree=tree, path=settings.path), imposed


@dataclass
class _Imposing:
    """Each method returns what stands, and notes what the config asked for in vain."""

    asked: Tree
    notes: list[str] = field(default_factory=list)

    def pin(self, path: list[str], kept: Any) -> Any:
        asked = _at(self.asked, path)
        if path[-1] in GROWING and isinstance(kept, list) and isinstance(asked, list):
            return kept + [item for item in asked if item not in kept]
        if asked not in (None, kept):
            self._overrule(".".join(path), asked, kept)
        return kept

    def options(self, name: str, least: Rule, own: Rule | None) -> Tree | bool:
        """Options that the policy does not name are held at their defaults."""
        if own is None:
            self._overrule(f"rules.{name}", "off", "on")
        defaults = {option: default for option, default, _ in options_of(type(least))}
        options = {option: getattr(least, option) for option in defaults}
        for option, kept in options.items():
            if _at(self.asked, ["rules", name, option]) is not None:
                if _as_strict(option, asked := getattr(own, option), kept, defaults):
                    options[option] = asked
                else:
                    self._overrule(f"rules.{name}.{option}", asked, kept)
        return plain({k: value for k, value in options.items() if value != defaults[k]}) or True

    def gate(self, floor: Gate, own: Gate) -> Tree:
        def least(key: str) -> Any:
            return min({getattr(floor, key), getattr(own, key)} - {None}, default=None)

        waivable = floor.waivable if own.waivable is None else own.waivable
        gate = {
            "fail_on": "warn" if "warn" in (floor.fail_on, own.fail_on) else "fail",
            "waivable": waivable
            and [name for name in waivable if floor.waivable is None or name in floor.waivable],
            "max_waiver_days": least("max_waiver_days"),
            "max_left_out": least("max_left_out"),
        }
        for key, kept in gate.items():
            if _at(self.asked, ["gate", key]) is not None and getattr(own, key) != kept:
                self._overrule(f"gate.{key}", getattr(own, key), kept)
        return gate | {"require": list(dict.fromkeys([*floor.require, *own.require]))}

    def _overrule(self, key: str, asked: Any, kept: Any) -> None:
        self.notes.append(f"{key} stays {_shown(kept)}; the config asked for {_shown(asked)}.")


def _as_strict(option: str, asked: Any, kept: Any, defaults: Mapping[str, Any]) -> bool:
    """False when the option has no known direction, so that the policy's value stands."""
    if asked == kept:
        return True
    if option == "expect":
        return all(asked.get(term) == expected for term, expected in kept.items())
    if defaults[option] is None and option.startswith(("max_", "min_")):  # an optional limit
        return kept is None or (asked < kept) == option.startswith("max_")
    warn, fail = (defaults.get(option[:-4] + level) for level in ("warn", "fail"))
    numeric = all(isinstance(value, int | float) for value in (warn, fail, asked, kept))
    if option.endswith(("warn", "fail")) and numeric and warn != fail:
        # A warning comes sooner than a failure, so the defaults show which way is stricter.
        return (asked < kept) == (warn < fail)  # type: ignore[operator]
    return False


def _leaves(tree: Tree, path: tuple[str, ...] = ()) -> Iterator[tuple[list[str], Any]]:
    for key, value in tree.items():
        if isinstance(value, dict) and key not in WHOLE:
            yield from _leaves(value, (*path, key))
        else:
            yield [*path, key], value


def _at(tree: Any, path: list[str]) -> Any:
    for step in path:
        tree = tree.get(step) if isinstance(tree, dict) else None
    return tree


def _put(tree: Tree | None, path: list[str], value: Any) -> Tree:
    tree, (key, *rest) = tree if isinstance(tree, dict) else {}, path
    return tree | {key: _put(tree.get(key), rest, value) if rest else value}


def _shown(value: Any) -> str:
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(plain(value), default=str)
