"""Arithmetic on columns, parsed into a tree of allowed operations. Nothing is ever `eval`ed."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from auditor.errors import ConfigError
from auditor.model.functions import (
    BASES,
    ELEMENTWISE,
    FILLING,
    LAGGING,
    OPERATORS,
    OPTIONS,
    RECODING,
    STATEFUL,
)
from auditor.text import nearest

MAX_LENGTH = 100_000
MAX_NESTING = 30
MAX_OPERANDS = 100  # of one sum or product

NAME = r"`[^`]+`|(?:[^\W\d]|\.(?=[^\W\d]))[\w.]*"
STRING = r"'[^']*'|\"[^\"]*\""
_TOKEN = re.compile(
    rf"(?P<string>{STRING})|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    rf"|(?P<name>{NAME})(?P<use>\s*\(|\s*=(?!=))?|(?P<symbol>\^|&&?|\|\|?|!(?!=)|%in%|\n|#)"
)
_SYMBOLS = {"^": "**", "&": " and ", "|": " or ", "!": " not ", "%": " in ", "\n": " ", "#": "?"}
_WORDS = {word: word for word in ("and", "or", "not", "in", "True", "False")}
_WORDS |= {"TRUE": "True", "FALSE": "False", "true": "True", "false": "False"}
_ALIASES = {"factor": "C", "as.factor": "C", "ln": "log", "standardize": "scale", "where": "ifelse"}
_OPERAND_DEPTH = 0.8 * MAX_NESTING / MAX_OPERANDS  # which leaves room for calls around a long sum
_CHAINS = ((ast.Add, ast.Sub), (ast.Mult, ast.Div))
_FUNCTIONS = {*ELEMENTWISE, *LAGGING, *STATEFUL, *RECODING, "C"}


@dataclass(frozen=True)
class Expression:
    """An operation on other expressions, or the leaves `column` and `constant` with a `value`."""

    op: str
    text: str
    args: tuple["Expression", ...] = ()
    value: Any = None
    options: tuple[tuple[str, Any], ...] = ()

    def __hash__(self) -> int:
        # A string caches its hash, whereas hashing every field would walk the tree for each block.
        return hash(self.text)

    def walk(self, into_lags: bool = True) -> Iterator["Expression"]:
        yield self
        if into_lags or self.op not in LAGGING:
            for argument in self.args:
                yield from argument.walk(into_lags)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(node.value for node in self.walk() if node.op == "column"))

    @property
    def inputs(self) -> list[str]:
        """The frame's columns that it reads: a lag is worked out beforehand, under its text."""
        nodes = [node for node in self.walk(False) if node.op == "column" or node.op in LAGGING]
        return list(dict.fromkeys(node.value or node.text for node in nodes))

    @property
    def required(self) -> list[str]:
        """The inputs that a row may not lack."""
        if self.op == "column" or self.op in LAGGING:
            return self.inputs
        arguments = self.args[self.op in FILLING :]
        return list(dict.fromkeys(name for argument in arguments for name in argument.required))

    @property
    def reach(self) -> int:
        """How many periods it looks back."""
        own = dict(self.options)["k"] if self.op in LAGGING else 0
        return own + max((argument.reach for argument in self.args), default=0)

    def option(self, name: str, default: Any = None) -> Any:
        return dict(self.options).get(name, default)


def quoted(column: str) -> str:
    """A column's name as a formula must spell it."""
    return column if re.fullmatch(NAME, column) and column not in _WORDS else f"`{column}`"


def column_named(name: str) -> Expression:
    return Expression("column", quoted(name), value=name)


def parse_expression(text: str, key: str) -> Expression:
    if len(text) > MAX_LENGTH:
        raise ConfigError(f"{key} is over {MAX_LENGTH:,} characters long.", key)
    return _Parser(text, key).parse()


def _is_table(levels: Any, values: Any) -> bool:
    lists = isinstance(levels, tuple) and isinstance(values, tuple) and len(levels) == len(values)
    return lists and all(isinstance(value, int | float) for value in values)


class _Parser:
    """Names are swapped for placeholders first, so Python's grammar accepts `class` or `m²`."""

    def __init__(self, text: str, key: str) -> None:
        self.text, self.key = text, key
        self.originals: dict[str, str] = {}
        # Each level spells its operands out again, and a < b < c spells b twice.
        self.allowance = 8 * len(text) + 10_000

    def refuse(self, problem: str) -> ConfigError:
        return ConfigError(f"{self.key}: {problem}", self.key)

    def parse(self) -> Expression:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(_TOKEN.sub(self.swap, self.text).strip(), mode="eval")
            return self.convert(tree.body, 0)
        except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
            raise self.refuse(
                f"cannot read '{self.text:.200}'. Check the brackets, write == to compare, quote "
                "dates, and put `backquotes` around a name with spaces or symbols."
            ) from None

    def swap(self, token: re.Match[str]) -> str:
        name, use = token["name"], token["use"] or ""
        if token["symbol"]:
            return _SYMBOLS[token["symbol"][0]]
        if token["number"]:
            return token["number"]
        if name in _WORDS:
            return _WORDS[name] + use
        placeholder = f"_{len(self.originals)}_"
        self.originals[placeholder] = name or token["string"]
        return placeholder + use

    def spelled(self, node: ast.AST) -> str:
        text = ast.unparse(node)
        self.allowance -= len(text) // 2
        if self.allowance < 0:
            raise self.refuse(f"'{self.text:.200}' is too long for how deeply it nests.")
        text = text.replace("**", "^") if "^" in self.text and "**" not in self.text else text
        return re.sub(r"_\d+_", lambda found: self.originals.get(found[0], found[0]), text)

    def convert(self, node: ast.expr, depth: float, text: str = "") -> Expression:
        if depth > MAX_NESTING + 1:
            raise self.refuse(
                f"an expression may nest {MAX_NESTING} deep, or join {MAX_OPERANDS} operands."
            )
        text = text or self.spelled(node)

        def operation(op: ast.AST | str, *operands: ast.expr) -> Expression:
            name = op if isinstance(op, str) else type(op).__name__
            if name not in OPERATORS:
                raise self.refuse(f"the operator in '{text}' is not allowed.")
            return self.checked(name, text, tuple(self.convert(o, depth + 1) for o in operands))

        match node:
            case ast.Name() if text[0] not in "'\"":
                return column_named(text.strip("`"))
            case ast.Name() | ast.Constant() | ast.List() | ast.Tuple():
                return Expression("constant", text, value=self.literal(node))
            case ast.UnaryOp(ast.USub(), ast.Constant()):
                return Expression("constant", text, value=self.literal(node))
            case ast.BinOp(ast.BinOp() as left, op, right) if any(
                isinstance(op, alike) and isinstance(left.op, alike) for alike in _CHAINS
            ):
                tail = self.spelled(ast.BinOp(ast.Name("_"), op, right))[1:]
                start = self.convert(left, depth + _OPERAND_DEPTH, text[: -len(tail)])
                return self.checked(
                    type(op).__name__, text, (start, self.convert(right, depth + 1))
                )
            case ast.BinOp(left, op, right):
                return operation(op, left, right)
            case ast.UnaryOp(op, operand):
                return operation(op, operand)
            case ast.BoolOp(op, values):
                return operation(op, *values)
            case ast.Compare(left, [op], [right]):
                return operation(op, left, right)
            case ast.Compare(left, ops, rights):
                pairs = zip([left, *rights], ops, rights, strict=False)
                return operation("And", *(ast.Compare(a, [op], [b]) for a, op, b in pairs))
            case ast.Call(ast.Name() as function):
                return self.call(self.spelled(function), node, depth)
        raise self.refuse(f"'{text:.200}' is not allowed; use columns, numbers and functions.")

    def call(self, written: str, node: ast.Call, depth: float) -> Expression:
        name = written.removeprefix("np.").removeprefix("numpy.")
        name, text = _ALIASES.get(name, name), self.spelled(node)
        if name == "c":
            return Expression("constant", text, value=self.literal(node))
        if name == "Q" and len(node.args) == 1:
            return Expression("column", text, value=str(self.literal(node.args[0])))
        if name not in _FUNCTIONS:
            hint = nearest(name, sorted(_FUNCTIONS))
            raise self.refuse(f"the function '{written}' is not allowed. {hint}")
        arity = ELEMENTWISE[name][1] if name in ELEMENTWISE else RECODING.get(name, 1)
        allowed = OPTIONS.get(name, {})
        if not arity <= len(node.args) <= arity + len(allowed):
            raise self.refuse(f"'{text}' has the wrong number of arguments.")
        given = dict(zip(allowed, node.args[arity:], strict=False))
        given |= {self.originals.get(word.arg or "", "**"): word.value for word in node.keywords}
        options = {"k": 1} if name in LAGGING else {}
        for option, value in given.items():
            if option not in allowed:
                raise self.refuse(f"{name} takes no '{option}'. {nearest(option, allowed)}")
            options[option] = self.literal(value)
            if not allowed[option][0](options[option]):
                raise self.refuse(f"in '{text}', {option} must be {allowed[option][1]}.")
        args = tuple(self.convert(argument, depth + 1) for argument in node.args[:arity])
        for inner in (inner for argument in args for inner in argument.walk()):
            if inner.op in (*BASES, "C") or (name in LAGGING and inner.op in STATEFUL):
                raise self.refuse(f"in '{text}', {inner.op}() must be the outer function.")
        if name == "recode" and not _is_table(args[1].value, args[2].value):
            raise self.refuse(f"in '{text:.200}', list the levels, then as many numbers.")
        if name not in ELEMENTWISE and not args[0].columns:
            raise self.refuse(f"in '{text:.200}', {name}() needs a column.")
        return replace(self.checked(name, text, args), options=tuple(options.items()))

    def checked(self, op: str, text: str, args: tuple[Expression, ...]) -> Expression:
        membership = op in ("In", "NotIn")
        if membership and args[1].op != "constant":
            raise self.refuse(f"in '{text:.200}', 'in' needs a list of values, such as [1, 2].")
        single = args[:1] if membership or op == "recode" else args
        if any(isinstance(argument.value, tuple) for argument in single):
            raise self.refuse(
                f"'{text:.200}' uses a list as a value; write 'in' to compare with one."
            )
        return Expression(op, text, args)

    def literal(self, node: ast.expr, listed: bool = False) -> Any:
        text = self.spelled(node)
        match node:
            case ast.Constant(int() | float() as value) if abs(value) < 1e308:
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
                return -self.literal(node.operand)
            case ast.Name() if text[0] in "'\"":
                return text[1:-1]
            case ast.List(items) | ast.Tuple(items) if not listed:
                return tuple(self.literal(item, True) for item in items)
            case ast.Call(args=items, keywords=[]) if text.startswith("c(") and not listed:
                return tuple(self.literal(item, True) for item in items)
            case ast.Call(args=[], keywords=[ast.keyword(value=level)]) | ast.Call(args=[level]):
                if text.startswith(("Treatment(", "contr.treatment(")):
                    return self.literal(level, True)
        raise self.refuse(f"'{text:.200}' is not allowed here; give a number or quoted text.")
