"""The action's script runs, and every recipe's command is one that auditor accepts."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from gating import GOOD, saved

from auditor.cli import parser
from auditor.cli.signals import HELP
from auditor.heads import HEADS
from auditor.rules.registry import installed

ROOT = Path(__file__).parents[1]
RECIPES = ROOT / "examples/recipes"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.mark.parametrize("name", ["crontab", "gitlab-ci.yml", "airflow_dag.py"])
def test_commands(name):
    (line,) = re.findall(r"auditor (run [^>'\n]+)", (RECIPES / name).read_text())
    assert parser().parse_args(shlex.split(line)).out


def test_alerts_and_docs_name_the_real_gauges():
    gauges = set(re.findall(r"auditor_(\w+)", (RECIPES / "alerts.yml").read_text()))
    assert gauges
    assert gauges <= set(HELP)
    assert set(re.findall(r"auditor_(\w+)", (ROOT / "docs/scheduling.md").read_text())) == set(HELP)


def test_every_rule_has_a_head_and_the_docs_show_it():
    assert {rule for rules in HEADS.values() for rule in rules} == set(installed())
    page = (ROOT / "docs/gate.md").read_text()
    for head, rules in HEADS.items():
        assert f"| {head} | {', '.join(rules)} |" in page


@pytest.mark.skipif(os.name != "posix", reason="The action runs on Linux and macOS.")
def test_the_actions_script(tmp_path):
    (tmp_path / "auditor").symlink_to(Path(sys.executable).parents[1])
    saved(tmp_path / "my models/good.yaml", GOOD)
    saved(tmp_path / "my models/bad.yaml")
    step = ACTION["runs"]["steps"][-1]
    inputs = {name: spec.get("default") for name, spec in ACTION["inputs"].items()}
    inputs |= {"config": "my models/*.yaml\n", "out": "$(touch hacked)", "format": "markdown"}
    given = {
        name: inputs[re.search(r"inputs\.(\S+)", text)[1]] for name, text in step["env"].items()
    }
    given |= {
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_OUTPUT": "output",
        "GITHUB_STEP_SUMMARY": "page",
    }
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    assert subprocess.run(shell, cwd=tmp_path, env=os.environ | given).returncode == 1
    assert (tmp_path / "output").read_text() == "exit-status=1\n"
    assert sorted(re.findall(r"## . (\w+)", (tmp_path / "page").read_text())) == [
        "Failed",
        "Passed",
    ]
    assert not (tmp_path / "hacked").exists()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed.")
def test_actionlint(tmp_path):
    for folder in (".git", ".github/workflows", "vendor/auditor"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path / "vendor/auditor")
    for workflow in RECIPES.glob("github-*.yml"):
        shutil.copy(workflow, tmp_path / ".github/workflows")
    # actionlint reads an action's inputs, but checks steps only in a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    inlined = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"audit": job}}
    (tmp_path / ".github/workflows/steps.yml").write_text(yaml.safe_dump(inlined))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
