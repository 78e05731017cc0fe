"""Each way to each exit status, and what is left in the folder afterwards."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from gating import GOOD, TANGLED, break_rule, command, saved, stored, table, waiver

from auditor.rules.registry import installed

FORMATS = ["--format", "json,junit,markdown"]


@pytest.fixture
def passed(tmp_path, monkeypatch):
    """A folder in which an earlier run has left its passing reports."""
    monkeypatch.chdir(tmp_path)
    saved("m.yaml", GOOD, report={"out": "out"})
    assert command("run", "m.yaml", *FORMATS) == 0
    return tmp_path / "out"


def assert_no_pass_in(out):
    for name, sign in {"audit.json": '"passed": true', "summary.md": "✅"}.items():
        assert not (out / name).exists() or sign not in (out / name).read_text()
    junit = out / "junit.xml"
    assert not junit.exists() or 'errors="0"' not in junit.read_text()


@pytest.mark.parametrize(
    ("formula", "vif", "keys", "status"),
    [
        (GOOD, 12, {}, 0),
        (TANGLED, 6, {}, 0),
        (TANGLED, 12, {"gate": {"waivers": [waiver()]}}, 0),
        (TANGLED, 12, {}, 1),
        (TANGLED, 6, {"gate": {"fail_on": "warn"}}, 1),
        (TANGLED, 12, {"gate": {"waivers": [waiver(-1)]}}, 1),
        (GOOD, 12, {"gate": {"require": ["stability"]}}, 2),
        (GOOD, 12, {"gate": {"require": ["calibration"]}}, 2),
        (GOOD, 12, {"gate": {"require": ["normality"]}, "rules": {"normality": False}}, 2),
        (GOOD, 12, {"rules": dict.fromkeys(installed(), False)}, 2),
    ],
)
def test_decisions(tmp_path, formula, vif, keys, status):
    config = saved(tmp_path / "m.yaml", formula, table(vif), **keys)
    assert command("run", config, "--out", tmp_path, *FORMATS) == status
    assert stored(tmp_path)["passed"] == (status == 0)
    assert ('failures="0" errors="0"' in (tmp_path / "junit.xml").read_text()) == (status == 0)


@pytest.mark.parametrize(
    "words",
    [
        ["--set", "gate.fial_on=warn"],
        ["--set", "nonsense"],
        ["--set", "model.formula=y ~ absent"],
        ["--data", "absent.csv"],
        ["--data", ""],
        ["--policy", "absent.yaml"],
        ["--baseline", "m.csv"],
        ["--only-worse"],
        ["--format", "docx"],
        ["--set", "history=m.csv"],
    ],
)
def test_bad_input(passed, words, capsys):
    assert command("run", "m.yaml", *FORMATS, *words) == 2
    assert_no_pass_in(passed)
    assert (passed / "audit.json.previous").exists()
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.parametrize("addition", ["a: [", "extends: absent.yaml", "unknown: 1"])
def test_a_config_that_no_longer_loads(passed, addition):
    Path("m.yaml").write_text(Path("m.yaml").read_text() + addition)
    assert command("run", "m.yaml") == 2
    assert_no_pass_in(passed)


@pytest.mark.parametrize("error", [ZeroDivisionError(), SystemExit(0), KeyboardInterrupt()])
def test_a_rule_that_breaks_exits_or_is_interrupted(passed, monkeypatch, error):
    break_rule(monkeypatch, error=error)
    assert command("run", "m.yaml", *FORMATS, "--metrics", "m.prom") == 2
    assert_no_pass_in(passed)
    assert "No decision" in (passed / "summary.md").read_text()
    assert '"m.yaml"} 2.0' in Path("m.prom").read_text()


def test_sigterm(passed, monkeypatch):
    monkeypatch.setattr(
        installed()["normality"], "judge", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    assert command("run", "m.yaml", *FORMATS) == 2
    assert_no_pass_in(passed)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("a bug")])
def test_a_failure_outside_the_rules(passed, monkeypatch, error):
    def load(*_):
        raise error

    monkeypatch.setattr("auditor.pipeline.configured", load)
    assert command("run", "m.yaml", *FORMATS) == 2
    assert_no_pass_in(passed)


def test_a_full_disk(passed, monkeypatch, capsys):
    def write_bytes(path, content):
        path.write_text("part")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    assert command("run", "m.yaml", *FORMATS) == 2
    assert "No space left" in capsys.readouterr().err
    assert {path.suffix for path in passed.iterdir()} == {".previous"}


def test_an_unwritable_folder(passed, monkeypatch, capsys):
    def refuse(*_):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    # Permissions do not stop the root user, who runs the tests in a container.
    for method in ("replace", "unlink", "write_bytes"):
        monkeypatch.setattr(Path, method, refuse)
    assert command("run", "m.yaml", *FORMATS) == 2
    assert "Cannot write to out: Permission denied" in capsys.readouterr().err
    assert_no_pass_in(passed)


@pytest.mark.parametrize("option", ["--out", "--log", "--metrics"])
def test_an_output_that_cannot_be_made(passed, option, capsys):
    assert command("run", "m.yaml", *FORMATS, option, "m.csv/below") == 2
    assert "Cannot write" in capsys.readouterr().err


def test_only_our_own_files_are_set_aside(passed):
    (passed / "junit.xml").write_text("<testsuites name='pytest'/>")
    assert command("run", "m.yaml", "--format", "json") == 0
    names = {path.name for path in passed.iterdir()}
    assert names == {"audit.json", "junit.xml", "summary.md.previous"}


def test_a_closed_pipe_leaves_the_decision_alone(passed):
    reader, writer = os.pipe()
    os.close(reader)
    words = ["run", "m.yaml", "--format", "json", "--set", f"model.formula={TANGLED}"]
    code = "import sys; from auditor.cli import main; sys.exit(main())"
    assert subprocess.run([sys.executable, "-c", code, *words], stdout=writer).returncode == 1
    os.close(writer)
    assert stored(passed)["blocking"] == ["multicollinearity"]


def test_earlier_reports_of_every_format_are_set_aside(passed):
    assert command("run", "m.yaml", "--format", "html,pdf") == 0
    assert command("run", "m.yaml", "--format", "json", "--data", "absent.csv") == 2
    assert {path.suffix for path in passed.iterdir()} == {".previous"}
