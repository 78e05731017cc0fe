"""The example plug-in, built and installed as its author would."""

import json
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gating import GOOD, command, saved, stored, waiver
from pypdf import PdfReader

from auditor.remedies import registry as remedies
from auditor.rules.registry import installed
from auditor.testing import check_rule

EXAMPLE = Path(__file__).parents[1] / "examples/plugin"
RULE = "negative_predictions"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("plugin") / "source")
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    return next(source.glob("dist/*.whl"))


@pytest.fixture
def site(wheel, tmp_path, monkeypatch):
    def forget():
        sys.modules.pop(RULE, None)
        installed.cache_clear()
        remedies._points.cache_clear()

    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.chdir(tmp_path)
    forget()
    yield tmp_path / "site"
    forget()


def test_it_shows_in_the_schema_the_terminal_and_the_pdf(site, capsys):
    assert RULE in entry_points(group="auditor.rules").names
    assert command("schema", "config") == 0
    assert "The least value that the response can take." in json.dumps(
        json.loads(capsys.readouterr().out)
    )
    rng = np.random.default_rng(0)
    x = rng.normal(size=150)
    frame = pd.DataFrame({"x": x, "y": np.exp(x) * rng.gamma(30, 1 / 30, 150)})
    rules = dict.fromkeys(installed(), False) | {RULE: {"floor": -0.5}}
    config = saved("m.yaml", "y ~ x", frame, rules=rules, remedies={"refit": True})
    assert command("run", config, "--format", "json,pdf") == 1
    below = (np.polyval(np.polyfit(x, frame.y, 1), x) < -0.5).sum()
    message = f"{below} of 150 predictions are below -0.5."
    assert message in capsys.readouterr().out
    assert stored("audit-report")["prescription"]["change"]["model"]["family"] == "gamma"
    pages = PdfReader("audit-report/report.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    for words in (message, "Predictions and their floor", "positive with a log link"):
        assert words in text


def test_it_keeps_the_contract(site):
    assert check_rule(installed()[RULE])["plain"].status == "pass"


@pytest.mark.parametrize(
    "source", ["import absent", "raise SystemExit(0)", "NegativePredictions = 1"]
)
def test_a_broken_plug_in_is_named_and_never_passes(site, capsys, source):
    (site / f"{RULE}.py").write_text(source)
    config = saved("m.yaml", GOOD, gate={"waivers": [waiver(rule=RULE)]})
    assert command("run", config, "--format", "json") == 2
    assert f"The plug-in {RULE}:NegativePredictions cannot be loaded" in capsys.readouterr().out
    assert command("validate", config) == 2
