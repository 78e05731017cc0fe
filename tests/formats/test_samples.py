"""Files that earlier versions wrote stay usable, and files of later versions are refused."""

import json
import shutil
from pathlib import Path

import pytest
from gating import command, saved, stored

HERE = Path(__file__).parent


@pytest.mark.parametrize("sample", sorted(HERE.glob("audit-*.json")), ids=lambda path: path.name)
def test_a_stored_audit_renders_and_compares(sample, tmp_path):
    assert command("render", sample, "--out", tmp_path, "--format", "html,junit,markdown") == 0
    for name in ("report.html", "junit.xml", "summary.md"):
        assert "expired on 2020-12-31" in (tmp_path / name).read_text()
    assert command("compare", sample, sample) == 0


@pytest.mark.parametrize("sample", sorted(HERE.glob("history-*")), ids=lambda path: path.name)
def test_a_stored_history_can_be_added_to(sample, tmp_path):
    shutil.copy(sample, tmp_path / "h.db")
    config = saved(tmp_path / "m.yaml", name="Sample", history="h.db")
    assert command("run", config, "--out", tmp_path, "--format", "json") == 1
    trend = stored(tmp_path)["history"]["trend"]
    assert [point["outcome"] for point in trend] == ["passed", "failed", "failed"]


def test_a_newer_audit_is_refused(tmp_path, capsys):
    newer = tmp_path / "newer.json"
    newer.write_text(json.dumps({"format": 99, "findings": "in another shape"}))
    run = ["run", saved(tmp_path / "m.yaml"), "--out", tmp_path, "--format", "json", "--baseline"]
    for words in (["render"], ["compare", HERE / "audit-1.json"], run):
        assert command(*words, newer) == 2
        assert "format 99; upgrade auditor" in capsys.readouterr().err
