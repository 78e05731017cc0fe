"""Rules are found through the `auditor.rules` entry point, built in or not."""

import dataclasses
import inspect
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from auditor.config import Config
from auditor.config.validation import validated
from auditor.errors import ConfigError
from auditor.results import Finding, Status
from auditor.rules.base import Rule
from auditor.rules.context import Context
from auditor.text import nearest

# The order of reports, and of causes when nothing else tells them apart: what comes earlier
# distorts what comes later. Other rules follow, by name.
ORDER = [
    "freshness",
    "inputs",
    "outcomes",
    "logged_predictions",
    "extrapolation",
    "data_quality",
    "replication",
    "separation",
    "specification",
    "influence",
    "linearity",
    "stationarity",
    "multicollinearity",
    "homoscedasticity",
    "excess_zeros",
    "autocorrelation",
    "stability",
    "bias",
    "segments",
    "coefficient_shift",
    "calibration_slope",
    "error_growth",
    "coverage",
    "normality",
    "events_per_parameter",
    "calibration",
    "discrimination",
    "generalization",
    "drift",
]


@cache
def installed() -> dict[str, type[Rule]]:
    found: dict[str, type[Rule]] = {}
    for point in entry_points(group="auditor.rules"):
        try:
            rule = point.load()
            if not (isinstance(rule, type) and issubclass(rule, Rule)):
                raise TypeError("it is not a subclass of auditor.rules.Rule")
            if found.get(point.name, rule) is not rule:
                raise TypeError("another installed rule has the same name")
        except (Exception, SystemExit) as error:
            rule = _broken(f"The plug-in {point.value} cannot be loaded: {error!r}")
        found[point.name] = rule
    rank = {name: i for i, name in enumerate(ORDER)}
    return dict(sorted(found.items(), key=lambda item: (rank.get(item[0], len(rank)), item[0])))


def _broken(message: str) -> type[Rule]:
    class Broken(Rule):
        __doc__ = unloadable = message
        __pydantic_config__ = {"extra": "ignore"}  # noqa: RUF012

        def judge(self, summary: None, context: Context) -> Finding:
            return Finding(Status.ERROR, message)

    return Broken


def configured(config: Config) -> dict[str, Rule]:
    """The rules that are on, with their options."""
    kinds = installed()
    for key, name in [("rules", name) for name in config.rules] + config.gate.rules_named:
        if name not in kinds:
            where = f"rules.{name}" if key == "rules" else key
            raise ConfigError(f"{key} has no rule '{name}'. {nearest(name, kinds)}", where)
    rules = {}
    for name, kind in kinds.items():
        options = config.rules.get(name, True)
        if not isinstance(options, Mapping) and not validated(bool, options, "rules", name):
            continue
        try:
            given = options if isinstance(options, Mapping) else {}
            rules[name] = validated(kind, given, "rules", name) if given else kind()
        except TypeError as error:
            raise ConfigError(f"rules.{name} needs options: {error}", f"rules.{name}") from error
    return rules


def explanation(name: str, kind: type[Rule]) -> dict[str, str]:
    """The one source of `auditor rules`, the docs and the reports' wording."""
    documented = (
        kind.__doc__ if kind.__doc__ and not kind.__doc__.startswith(kind.__name__ + "(") else ""
    )
    return {
        "title": kind.title or name.replace("_", " ").capitalize(),
        "assumes": " ".join(inspect.cleandoc(documented).split()),
        "matters": kind.matters,
        "method": kind.method,
        "advice": kind.advice,
    }


def options_of(kind: type[Rule]) -> list[tuple[str, Any, str]]:
    """Each option's name, default and reason, the rule's own first."""
    own = inspect.get_annotations(kind)
    fields = sorted(dataclasses.fields(kind), key=lambda f: f.name not in own)  # type: ignore[arg-type]
    return [
        (
            f.name,
            f.default_factory() if callable(f.default_factory) else f.default,
            f.metadata.get("description", ""),
        )
        for f in fields
    ]
