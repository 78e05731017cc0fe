import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from gating import GOOD, audit, command, config, saved, table

import auditor
from auditor.history.store import opened
from auditor.history.trend import remembered
from auditor.report import html


@pytest.fixture(scope="module")
def states():
    off = audit(rules={"multicollinearity": False})
    return {"good": audit(GOOD).record, "bad": audit().record, "off": off.record}


@pytest.fixture
def add(states, tmp_path):
    def add(month, state):
        record = states[state]
        data = replace(record.data, period=(f"2024-{month:02}",) * 2)
        return remembered(replace(record, data=data), tmp_path / "h.db", "model")

    return add


def test_how_long_a_finding_has_been_open(add):
    for month, state in enumerate(["bad", "good", "bad", "off"], 1):
        add(month, state)
    record = add(5, "bad")
    (still,) = record.history.open
    assert (still.rule, still.since, still.audits, still.days) == (
        "multicollinearity",
        "2024-03",
        2,
        61,
    )
    page = html.render(record)
    for words in (
        "2 audits, 61 days",
        "Against the last audit (2024-04): worse",
        "Error over time",
    ):
        assert words in page


def test_a_period_that_is_run_again_keeps_its_earlier_record(add, tmp_path):
    add(1, "good"), add(2, "bad"), add(2, "good")
    history = add(3, "good").history
    assert [point.outcome for point in history.trend] == ["passed"] * 3
    with opened(tmp_path / "h.db") as store:
        assert [(e.point.outcome, e.superseded) for e in store.entries()][1] == ("failed", True)


def test_a_backfilled_period_sees_only_its_past(add):
    add(1, "good"), add(3, "bad")
    history = add(2, "bad").history
    assert [point.period for point in history.trend] == ["2024-01", "2024-02"]
    assert "worse on multicollinearity" in history.since_last.summary
    assert add(4, "bad").history.open[0].since == "2024-02"


def test_only_the_command_writes_it(tmp_path):
    auditor.run(config(history=tmp_path / "h.db"), table()).write(tmp_path, ["json"])
    assert not (tmp_path / "h.db").exists()


def test_listing_and_export(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for path, keys in {
        "a.yaml": {"formula": GOOD},
        "b.yaml": {},
        "c.yaml": {"name": "=1+1"},
    }.items():
        command("run", saved(path, history="h.db", **keys), "--format", "json")
    capsys.readouterr()
    assert command("history", "b.yaml") == 0
    _, line = capsys.readouterr().out.splitlines()
    assert all(word in line for word in ("b.yaml", "failed", "multicollinearity"))
    assert command("history", "h.db", "--out", "all.csv") == 0
    rows = csv.DictReader(Path("all.csv").read_text().splitlines())
    assert [(row["model"], row["multicollinearity"]) for row in rows] == [
        ("'=1+1", "fail"),
        ("a.yaml", "pass"),
        ("b.yaml", "fail"),
    ]
    assert command("history", "h.db", "--out", "all.json") == 0
    assert len(json.loads(Path("all.json").read_text())) == 3
    assert command("history", "h.db", "--id", 3, "--out", "one.json") == 0
    assert Path("one.json").read_text() == Path("audit-report/audit.json").read_text()
    for words in (["absent.db"], ["a.csv"], ["h.db", "--model", "x"], ["h.db", "--id", 9]):
        assert command("history", *words) == 2
    assert "Traceback" not in capsys.readouterr().err
    assert not Path("absent.db").exists()
