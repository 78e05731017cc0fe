import json
import os
import re
from pathlib import Path

import pytest
from gating import GOOD, HOSTILE, command, saved, stored, waiver
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfReader

from auditor.cli.portfolio import folder_names
from auditor.rules.registry import installed

PATHS = [
    f"{folder}{stem}.yaml" for folder in ("", "a/", "a/b/", "a-b/") for stem in ("a", "A", "..")
]


@pytest.fixture
def configs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [
        saved("good.yaml", GOOD, history="h.db"),
        saved("broken.yaml", "y ~ absent", history="h.db"),
        saved("bad.yaml", name=HOSTILE, history="h.db"),
    ]


def test_the_worst_status_wins_and_a_broken_model_stops_no_other(configs):
    good, _, bad = configs
    assert command("run", good, bad, "--out", "o", "--format", "json") == 1
    assert command("run", *configs, "--out", "o", "--format", "json") == 2
    assert (stored("o/good")["passed"], stored("o/bad")["passed"]) == (True, False)
    members = json.loads(Path("o/index.json").read_text())["portfolio"]
    assert [(m["config"], m["outcome"], len(m["trend"])) for m in members] == [
        ("broken.yaml", "undecided", 0),
        ("bad.yaml", "failed", 2),
        ("good.yaml", "passed", 2),
    ]
    words = ["--out", "p", "--format", "json", "--baseline", "o", "--only-worse"]
    assert command("run", good, bad, *words) == 0


def test_the_index_page_keeps_the_trend_of_a_model_that_broke(configs):
    assert command("run", configs[2], "--format", "json") == 1
    Path("bad.csv").unlink()
    assert command("run", configs[1], configs[2], "--out", "o", "--format", "html,pdf") == 2
    page = Path("o/index.html").read_text()
    assert "<b>x</b>" not in page
    assert page.count('class="mark failed"') == 1
    text = " ".join(PdfReader("o/index.pdf").pages[0].extract_text().split())
    assert "2 with no decision" in text
    assert "<b>x</b>" in text
    assert command("run", configs[1], configs[2], "--out", "o", "--format", "json") == 2
    assert [path.name for path in Path("o").glob("index.*") if path.suffix != ".previous"] == [
        "index.json"
    ]


def test_models_share_neither_a_folder_nor_a_name_in_the_history(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    keys = {"name": "Same", "history": "../h.db", "report": {"out": "../shared"}}
    configs = [saved(f"{name}/audit.yaml", GOOD, **keys) for name in "ab"]
    assert command("run", *configs, "--format", "json") == 2
    assert stored("shared/a")["passed"]
    assert "a name of its own" in capsys.readouterr().out


@settings(derandomize=True, max_examples=40)
@given(st.lists(st.sampled_from(PATHS), min_size=2, max_size=5))
def test_folder_names_are_distinct_and_stay_inside(paths):
    names = folder_names(paths)
    assert len({name.lower() for name in names}) == len(paths)
    assert all(name.strip(".") and "/" not in name for name in names)


def test_the_log_and_the_metrics(configs):
    saved("waived.yaml", gate={"waivers": [waiver(expires="2999-12-31")]})
    words = ["--format", "json", "--log", "log.jsonl", "--metrics", "a.prom"]
    assert command("run", *configs, "waived.yaml", *words) == 2
    events = [json.loads(line) for line in Path("log.jsonl").read_text().splitlines()]
    assert [e["exit_status"] for e in events if e["event"] == "audit"] == [0, 2, 1, 0]
    assert [(e["model"], e["rule"]) for e in events if e.get("blocks")] == [
        (HOSTILE, "multicollinearity")
    ]
    assert "##[" not in Path("log.jsonl").read_text()
    label = r'\w+="(?:[^"\\\n]|\\["\\n])*"'
    samples = {}
    for line in Path("a.prom").read_text().rstrip("\n").split("\n"):
        if not line.startswith("# "):
            name, labels, value = re.fullmatch(
                rf"(\w+){{({label}(?:,{label})*)}} (\S+)", line
            ).groups()
            samples[name, labels.partition("config=")[2]] = float(value)
    assert samples["auditor_exit_status", '"broken.yaml"'] == 2
    assert samples["auditor_rule_status", '"bad.yaml",rule="multicollinearity"'] == 2
    expiry = samples[
        "auditor_waiver_expiry_timestamp_seconds", '"waived.yaml",rule="multicollinearity"'
    ]
    assert expiry == 32503680000  # the start of the year 3000


@pytest.mark.parametrize("workers_die", [False, True])
def test_many_models_give_the_results_of_each_alone(configs, monkeypatch, workers_die):
    rule, main = installed()["normality"], os.getpid()
    judge = rule.judge
    if workers_die:
        monkeypatch.setattr(
            rule, "judge", lambda *given: judge(*given) if os.getpid() == main else os._exit(0)
        )
    more = [saved(f"{i}.yaml", GOOD, history="h.db") for i in range(6)]
    assert command("run", *configs, *more, "--out", "o", "--format", "json") == 2
    members = json.loads(Path("o/index.json").read_text())["portfolio"]
    assert [(m["outcome"], len(m["trend"])) for m in members] == [
        ("undecided", 0),
        ("failed", 1),
        *[("passed", 1)] * 7,
    ]
    assert command("run", configs[2], "--out", "alone", "--format", "json") == 1
    assert stored("alone")["findings"] == stored("o/bad")["findings"]
