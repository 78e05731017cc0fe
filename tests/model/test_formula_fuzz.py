"""Whatever the text, a formula is either fitted or refused with an AuditError."""

import os
import random
from contextlib import suppress

import formulaic
import numpy as np
import pandas as pd
import pytest

from auditor.assess import assess, fitted
from auditor.config.settings import Settings
from auditor.errors import AuditError, ConfigError
from auditor.model.expression import parse_expression
from auditor.model.formula import parse_formula
from auditor.model.functions import ELEMENTWISE, LAGGING, OPTIONS, RECODING, STATEFUL
from auditor.sources import load

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
ARITY = dict.fromkeys([*LAGGING, *STATEFUL, "C", "Q", "c"], 1) | RECODING
ARITY |= {name: arity for name, (_, arity) in ELEMENTWISE.items()}
LEAVES = [*"xxxzzgbdtn", "`a b`", "0", "1", "2", "-1", "0.5", "1e300", "9" * 30, "True"]
LEAVES += ["'a'", "''", "'2020-01-05'", "[]", "[1, 2]", "['a', 'b']", "c(1, 'a')", "[[1]]"]
OPERATORS = ["+", "-", "*", "/", "//", "%", "^", "==", "!=", "<", ">=", "&", "|", "in", "not in"]
DEBRIS = [*"()[]{}~+-*/:^%.,'\"`\\#=!|@;\n\t\0 ", "**", "%in%", "²", "٣", "\ud800", "_0_", "1j"]
DEBRIS += ["lambda", " if ", " for ", "__import__('os')", "...", "0x1", "1_0", "f'{x}'", "*x"]


@pytest.fixture(scope="module")
def frame():
    rng, n = np.random.default_rng(0), 40
    numbers = {name: rng.uniform(1, 2, n) for name in ("x", "y", "a b")}
    return pd.DataFrame(numbers).assign(
        z=rng.normal(size=n).round(),
        g=rng.choice([*"abc", None], n),
        b=rng.random(n) < 0.5,
        d=pd.date_range("2020-01-01", periods=n),
        t=range(n),
        n=np.where(rng.random(n) < 0.2, np.nan, rng.random(n)),
    )


def expression(draw, depth):
    chance = draw.random()
    if not depth or chance < 0.25:
        return draw.choice(LEAVES)
    if chance < 0.45:
        left, right = (expression(draw, depth - 1) for _ in "ab")
        return f"{draw.choice(['', '', '-', '!'])}({left} {draw.choice(OPERATORS)} {right})"
    name = draw.choice(sorted(draw.choice([ARITY, OPTIONS, RECODING, STATEFUL])))
    arguments = [expression(draw, depth - 1) for _ in range(ARITY[name])]
    for option in OPTIONS.get(name, ()):
        if draw.random() < 0.4:
            arguments.append(f"{option}={draw.choice([*LEAVES[-18:], *'3344556'])}")
    return f"{name}({', '.join(arguments)})"


def terms(draw, depth, factor):
    if not depth or draw.random() < 0.3:
        return factor()
    left, right = (terms(draw, depth - 1, factor) for _ in "ab")
    joined = f"{left} {draw.choice('+++-*:/')} {right}"
    return draw.choice([joined, joined, f"({joined})", f"({joined}) ** 2"])


def damaged(draw, text):
    for _ in range(draw.randint(1, 3)):
        at = draw.randrange(len(text) + 1)
        text = text[:at] + draw.choice(DEBRIS) + text[at + draw.choice([0, 0, 1, 3]) :]
    return text


def drawn_config(draw):
    def factor():
        return draw.choice(["x", "g", expression(draw, 2), f"I({expression(draw, 2)})"])

    response = expression(draw, 2) if draw.random() < 0.25 else "y"
    model, data = {"formula": f"{response} ~ {terms(draw, 1, factor)}"}, {"time": "t"}
    if draw.random() < 0.4:
        key = draw.choice(["filter", "weights", "offset", "frequencies", "predictions"])
        (data if key == "filter" else model)[key] = expression(draw, 2)
        model["formula"] = "y ~ x"
    return {"model": model, "data": data}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_well_formed_formula_is_fitted_or_refused(seed, frame):
    draw, fits = random.Random(seed), 0
    for _ in range(200):
        tree = drawn_config(draw)
        print(tree)
        with suppress(AuditError):
            config = Settings.load(tree).config()
            loaded = load(config, frame)
            assess(config, loaded.variables, loaded.store, {})
            fits += 1
    assert 20 < fits < 180


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_damaged_text_is_refused_or_reads_back_the_same(seed):
    draw, read = random.Random(seed), 0
    for _ in range(800):
        text = damaged(
            draw, "y ~ " + terms(draw, 2, lambda: draw.choice(["x", expression(draw, 1)]))
        )
        print(ascii(text))
        with suppress(ConfigError):
            parse_expression(text[4:], "data.filter")
        try:
            formula = parse_formula(text, ["u", "v w"])
        except ConfigError:
            continue
        again, read = parse_formula(str(formula)), read + 1
        assert (set(again.terms), again.response) == (set(formula.terms), formula.response)
    assert read > 10


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_terms_expand_as_formulaic_expands_them(seed):
    draw = random.Random(seed)
    for _ in range(100):
        text = terms(draw, 3, lambda: draw.choice("abcde"))
        with suppress(ConfigError):
            ours = parse_formula(f"y ~ {text}").terms
            theirs = {
                frozenset(f.expr for f in t.factors) for t in formulaic.Formula(f"0 + {text}")
            }
            assert {frozenset(f.text for f in term) for term in ours} == theirs, text


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_designs_equal_formulaics_and_are_counted_exactly(seed, monkeypatch):
    draw, rng = random.Random(seed), np.random.default_rng(seed)
    table = pd.DataFrame({name: rng.choice([*"pqr"], 150) for name in "abc"})
    table = table.assign(x=rng.random(150), y=rng.random(150))
    for _ in range(15):
        start = draw.choice(["", "", "0 + "])
        right = start + terms(draw, 2, lambda: draw.choice("abcx")).replace("-", "+")
        config = Settings.load({"model": {"formula": f"y ~ {right}"}}).config()
        loaded, theirs = load(config, table), formulaic.model_matrix(right, table)
        design = fitted(config, loaded.variables, loaded.store).model.design
        assert design.names == list(theirs.columns), right
        with monkeypatch.context() as patch:
            patch.setattr("auditor.model.design.MAX_COLUMNS", 0)
            with pytest.raises(AuditError, match=f"has {theirs.shape[1]} columns"):
                fitted(config, loaded.variables, loaded.store)


def many(joint, n):
    return joint.join(f"x{i}" for i in range(n))


PAST_A_LIMIT = {
    "length": "y ~ " + "x + " * 30_000 + "x",
    "terms": "y ~ " + many("+", 2_001),
    "products": "y ~ " + many("*", 40),
    "power": f"y ~ ({many('+', 100)}) ** 6",
    "powers": "y ~ " + "(" * 20 + many("+", 8) + ") ** 6" * 20,
    "empty power": f"y ~ ({many('+', 100)}) ** 23456",
    "order": "y ~ " + many(":", 7),
    "long product": "y ~ " + many(":", 10_000),
    "nesting": "y ~ " + many("/", 1_500),
    "brackets": "y ~ " + "(" * 40_000 + "x" + ")" * 40_000,
    "many dots": "y ~ " + ".:" * 5 + ".",
    "wide product": f"y ~ ({many(':', 1_000)}):({many('+', 1_000)})",
    "deep and long": "y ~ " + "abs(" * 28 + "x in [" + "1," * 5_000 + "]" + ")" * 28,
    "signs": "y ~ " + "-" * 90_000 + "x",
    "calls": "y ~ " + "log(" * 150 + "x" + ")" * 150,
    "sum": "y ~ I(" + "x+" * 40_000 + "x)",
    "sums": "y ~ " + "+".join(f"I({i}" + "+x" * 99 + ")" for i in range(20)) + "+",
    "comparisons": "y ~ I(" + "(x<" * 14 + "x" + "<x)" * 14 + ")",
    "lists": "y ~ I(x in " + "[" * 150 + "]" * 150 + ")",
    "quotes": "y ~ " + "`'" * 45_000 + '"',
    "spaces": "y ~ I(x" + " " * 99_000 + "x)",
    "digits": "y ~ I(x + " + "9" * 90_000 + ")",
    "dots": "y ~ " + ".+" * 40_000 + ".",
}


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_a_formula_past_a_limit_is_refused(kind):
    with pytest.raises(ConfigError, match=r"model\.formula") as refusal:
        parse_formula(PAST_A_LIMIT[kind], [f"c{i}" for i in range(1_500)])
    assert len(str(refusal.value)) < 600


def test_the_largest_formulas_are_read():
    total = parse_expression(f"log({many(' + ', 100)})", "data.filter").args[0]
    assert (len(total.columns), total.args[0].text) == (100, many(" + ", 99))
    assert parse_expression("log(" * 30 + "x" + ")" * 30, "data.filter").columns == ["x"]
    assert len(parse_formula("y ~ " + many(" + ", 2_000)).terms) == 2_000
    assert len(parse_formula(f"y ~ ({many('+', 60)}) ** 2").terms) == 60 * 61 // 2


@pytest.mark.parametrize(
    "right",
    [
        "C(t):C(x):C(`a b`):C(d)",
        "bs(x, df=100):bs(t, df=100):bs(`a b`, df=100)",
        "lag(x, 10000)",
    ],
)
def test_a_design_past_a_limit_is_refused(right, frame):
    config = Settings.load({"model": {"formula": f"y ~ {right}"}, "data": {"time": "t"}}).config()
    loaded = load(config, frame)
    with pytest.raises(AuditError):
        fitted(config, loaded.variables, loaded.store)


def test_a_formula_runs_no_code(tmp_path):
    mark = tmp_path / "mark"
    for code in (f"open('{mark}', 'w')", f"__import__('pathlib').Path('{mark}').touch()"):
        for text in (f"y ~ {code}", f"{code} ~ x", f"y ~ {{{code}}}", f"y ~ bs(x, df={code})"):
            with pytest.raises(ConfigError):
                parse_formula(text)
    assert not mark.exists()
