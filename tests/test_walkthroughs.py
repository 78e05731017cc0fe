"""docs/walkthroughs.md and the replayed year, run as a reader would."""

import json
import re
import runpy
import shlex
import shutil
from datetime import date
from pathlib import Path

import pytest
from gating import command

ROOT = Path(__file__).parents[1]
INTRODUCTION, *SECTIONS = (ROOT / "docs/walkthroughs.md").read_text().split("\n## ")


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.partition("\n")[0])
def test_walkthrough(section, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/monitoring", tmp_path / "work"))
    monkeypatch.setattr("auditor.gate.waivers.today", lambda: date(2030, 1, 1))
    status = None
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", INTRODUCTION + section, re.DOTALL):
        if kind == "yaml":
            Path(block.split()[1]).write_text(block)
            continue
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            line, *expected = step.splitlines()
            program, *words = shlex.split(line)
            if program == "python":
                runpy.run_path(words[0])
            elif program == "echo":
                assert [str(status)] == expected
            else:
                status, output = command(*words), capsys.readouterr()
                assert status != 2, output.err
                assert [shown for shown in expected if shown not in output.out] == [], output.out
    assert status is not None


def test_the_replayed_year_alarms_only_in_september(tmp_path):
    runpy.run_path(str(ROOT / "examples/monitoring/replay.py"))["replay"](tmp_path)
    trend = json.loads((tmp_path / "2024-12/audit.json").read_text())["history"]["trend"]
    assert len(trend) == 12
    assert [point["day"] for point in trend if point["outcome"] != "passed"] == ["2024-09-30"]
    assert "harbour" in (tmp_path / "2024-09/report.html").read_text()
