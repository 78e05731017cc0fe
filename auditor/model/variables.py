"""Every expression that a config applies to the data."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.config import Config
from auditor.errors import ConfigError
from auditor.model.expression import Expression, column_named, parse_expression
from auditor.model.formula import KEY, Formula, parse_formula
from auditor.model.functions import STATEFUL


@dataclass(frozen=True)
class Variables:
    formula: Formula
    weights: Expression | None = None
    offset: Expression | None = None
    trials: Expression | None = None
    frequencies: Expression | None = None
    filter: Expression | None = None
    exclusions: tuple[Expression | None, ...] = ()
    segments: tuple[str, ...] = ()
    predictions: Expression | None = None

    @staticmethod
    def of(config: Config, names: Sequence[str]) -> "Variables":
        """`names` are the data's columns."""

        def parsed(text: str | None, key: str) -> Expression | None:
            if text is None:
                return None
            node = column_named(text) if text in names else parse_expression(text, key)
            if not node.columns:
                raise ConfigError(f"{key}: '{text}' uses no column.", key)
            if learnt := [inner.op for inner in node.walk() if inner.op in STATEFUL]:
                raise ConfigError(f"{key}: {learnt[0]}() may be used only in the formula.", key)
            return node

        data, model = config.data, config.model
        if model.formula is None:
            raise ConfigError("model.formula is required, as in 'formula: y ~ x1 + x2'.", "model")
        keys = ("weights", "offset", "trials", "frequencies", "predictions")
        roles = {key: parsed(getattr(model, key), f"model.{key}") for key in keys}
        taken = {data.id, data.time, data.group, *(getattr(model, key) for key in keys)}
        taken |= set(roles["offset"].columns if roles["offset"] else ())
        return Variables(
            parse_formula(model.formula, [name for name in names if name and name not in taken]),
            **roles,
            filter=parsed(data.filter, "data.filter"),
            exclusions=tuple(
                parsed(item.where, f"data.exclude.{i}.where") for i, item in enumerate(data.exclude)
            ),
            segments=tuple(data.segments),
        )

    @property
    def modelled(self) -> list[tuple[str, Expression]]:
        """What a row must have to be fitted, with the key that asks for it."""
        pairs = [(KEY, node) for node in (self.formula.response, *self.formula.factors)]
        for key in ("weights", "offset", "trials", "frequencies"):
            pairs += [(f"model.{key}", node)] if (node := getattr(self, key)) else []
        return pairs

    @property
    def everything(self) -> list[tuple[str, Expression]]:
        pairs = self.modelled + [("data.segments", column_named(name)) for name in self.segments]
        pairs += [("data.filter", self.filter)] if self.filter else []
        return pairs + [
            (f"data.exclude.{i}", node) for i, node in enumerate(self.exclusions) if node
        ]

    @property
    def columns(self) -> dict[str, str]:
        """Each column in use, with the first key that names it."""
        used: dict[str, str] = {}
        for key, node in self.everything:
            used |= {name: key for name in node.columns if name not in used}
        return used

    @property
    def categories(self) -> set[str]:
        """Columns that are used as labels, whatever they hold."""
        wrapped = (node.args[0] for node in self.formula.factors if node.op == "C")
        return {node.value for node in wrapped if node.op == "column"} | {
            name for name in self.segments if self.columns[name] == "data.segments"
        }
