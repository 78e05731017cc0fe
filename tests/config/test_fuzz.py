"""Whatever the file, mapping or --set, a config is either loaded or refused with a ConfigError."""

import datetime
import json
import os
import random
from contextlib import suppress

import pytest
import yaml

from auditor.config import Config
from auditor.config.settings import MAX_EXTENDS, Settings
from auditor.config.validation import fields_of
from auditor.config.yaml_tree import parse
from auditor.errors import ConfigError
from auditor.rules.registry import configured, installed, options_of

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
SAMPLE = b"""\
name: House prices  # a comment
data:
  path: sales.csv
  read: &read {delimiter: ";", encoding: cp1252, missing: ["?", -999]}
  columns: {region: {type: category, reference: North}}
  exclude:
    - rows: [578]
      reason: >
        Typing error
model:
  formula: log(price) ~ area
  covariance: {type: hac, lags: 4}
  coefficients: {Intercept: 1.50, area: {estimate: 2, se: 0.1}}
rules:
  normality: false
  multicollinearity: {warn: 5, fail: 10}
gate:
  waivers:
    - {rule: normality, reason: Known, owner: Risk, expires: 2030-12-31}
"""
DEBRIS = [bytes([c]) for c in b"[]{}:,-?&*!|>'\"%@`#\t\n\r \\\0\xff\x85"]
DEBRIS += [
    b"*read",
    b"&read ",
    b"<<: ",
    b"!!python/name:os.system ",
    b"!!int ",
    b"!!set ",
    b"---\n",
]
DEBRIS += [b'"\\ud800"', b'"\\0"', b'"\\U99999999"', b"%YAML 9.9\n", b"\nextends: ", b"9" * 5000]
SCALARS = [None, True, 0, -1, 2, 0.5, 10**400, float("nan"), float("inf"), "", " ", "x", "hac"]
SCALARS += ["\0", "\ud800", "~nobody/x", "x" * 5000, "1e999", "9999y", "2024-13-45", "idna", "."]
OBJECTS = [b"x", {1}, object(), datetime.date(2024, 1, 1), 1j, 10**5000]


def loaded(source):
    settings = Settings.load(source)
    with settings.locating():
        return (config := settings.config()), configured(config)


def keys_below(annotation, path=()):
    for key, inner in fields_of(annotation).items():
        yield (*path, key)
        yield from keys_below(inner, (*path, key))


KEYS = [("extends",), ("model", "origin"), *keys_below(Config)]
KEYS += [("rules", name, o) for name, kind in installed().items() for o, _, _ in options_of(kind)][
    ::4
]
KEYS += [("rules", "normality"), ("rules", "specification", "expect", "x")]


def value(draw, scalars, depth=2):
    chance = draw.random()
    if not depth or chance < 0.6:
        return draw.choice(scalars)
    items = [value(draw, scalars, depth - 1) for _ in range(draw.randint(0, 2))]
    names = [draw.choice(KEYS)[-1], "type", "a.b", "", 1]
    return items if chance < 0.8 else {draw.choice(names): item for item in items}


def tree(draw, scalars):
    made = value(draw, scalars)
    for key in reversed(draw.choice(KEYS)):
        made = {key: made}
        if key in ("rule", "expires", "up_to", "rows", "where", "ids") and draw.random() < 0.8:
            made = [made]
    return made if isinstance(made, dict) else {}


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_damaged_file_loads_or_is_refused(seed, tmp_path):
    draw, path, loads = random.Random(seed), tmp_path / "audit.yaml", 0
    for _ in range(120):
        text = SAMPLE
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(text))
            text = text[:at] + draw.choice(DEBRIS) + text[at + draw.choice([0, 1, 9]) :]
        path.write_bytes(text)
        with suppress(ConfigError):
            loads += bool(loaded(path))
    assert 0 < loads < 120


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_value_under_any_key_loads_or_is_refused(seed, tmp_path):
    draw, base, path, loads = random.Random(seed), tmp_path / "base.yaml", tmp_path / "a.yaml", 0
    base.write_bytes(SAMPLE)
    for _ in range(120):
        written = tree(draw, SCALARS)
        path.write_text(yaml.safe_dump(written, sort_keys=False))
        assignment = ".".join(draw.choice(KEYS)) + f"={value(draw, SCALARS)}"
        for attempt in (
            lambda: path,
            lambda: Settings.load(base).changed(tree(draw, SCALARS + OBJECTS)),
            lambda: Settings.load(base).assigned(assignment),  # noqa: B023
        ):
            try:
                config, _ = loaded(attempt())
            except ConfigError as refusal:
                assert len(str(refusal)) < 1_000
            else:
                # What loads is stored in audit.json.
                assert config.model_dump_json().encode()
                loads += 1
    assert 20 < loads < 340


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_plain_yaml_reads_as_it_was_written(seed):
    draw = random.Random(seed)
    scalars = [None, True, 0, -17, 0.25, "no", "007", "2.10", "a: b", "é\n", "1e3", "null", " x"]
    for _ in range(100):
        written = {"key": value(draw, scalars, 3)}
        text = yaml.safe_dump(written, sort_keys=False, default_flow_style=draw.random() < 0.5)
        assert parse(text, "test")[0] == json.loads(json.dumps(written))  # keys become text


def laughs(merge):
    lines = ["a0: &a0 {x: 1, y: 2}"]
    for i in range(1, 18):
        inner = ", ".join(f"{'<<' if merge and not k else f'k{k}'}: *a{i - 1}" for k in range(9))
        lines.append(f"a{i}: &a{i} {{{inner}}}")
    return "\n".join(lines)


PAST_A_LIMIT = {
    "size": ("name: " + "x" * 1_000_000, "1,000,000 bytes"),
    "nesting": ("name: " + "[" * 400_000, "nest 20 deep"),
    "block nesting": ("name:\n" + "- " * 400_000, "nest 20 deep"),
    "aliases": (laughs(False), "aliases included"),
    "merges": (laughs(True), "aliases included"),
    "long aliases": (f"a: &a {'x' * 500_000}\nname: [{'*a,' * 20_000}]", "aliases included"),
    "long keys": (f"? &a {'x' * 300_000}\n: [{'1,' * 20_000}]", "aliases included"),
    "values": ("name: [" + "1," * 450_000 + "]", "values"),
    "a cycle": ("a: &a [*a]", "nest 20 deep"),
    "a tag": ("name: !!python/object/apply:os.getcwd []", "tags"),
    "itself": ("extends: audit.yaml", "extends itself"),
    "a table": ("a,b\n1,2\n", "must hold YAML keys"),
    "nothing": ("", "must hold YAML keys"),
}


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(kind, tmp_path):
    text, words = PAST_A_LIMIT[kind]
    (tmp_path / "audit.yaml").write_text(text)
    with pytest.raises(ConfigError, match=words) as refusal:
        loaded(tmp_path / "audit.yaml")
    assert len(str(refusal.value)) < 600


def test_a_mapping_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr("auditor.config.settings.MAX_ITEMS", 10_000)
    cycle, shared = {}, [1]
    cycle["data"] = cycle
    for _ in range(18):
        shared = [shared] * 9
    for mapping in (cycle, {"name": shared}):
        with pytest.raises(ConfigError, match="nest 20 deep"):
            loaded(mapping)


def test_extends_goes_as_deep_as_stated(tmp_path):
    (tmp_path / "0.yaml").write_text("name: Deep")
    for i in range(1, MAX_EXTENDS + 2):
        (tmp_path / f"{i}.yaml").write_text(f"extends: {i - 1}.yaml")
    assert loaded(tmp_path / f"{MAX_EXTENDS}.yaml")[0].name == "Deep"
    with pytest.raises(ConfigError, match=f"past {MAX_EXTENDS} files"):
        loaded(tmp_path / f"{MAX_EXTENDS + 1}.yaml")
