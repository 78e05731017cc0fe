import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from auditor.cli import main
from auditor.report import helper, write

FILES = ("audit.json", "report.html", "report.pdf")


@pytest.fixture
def render(tmp_path):
    def rendered(stored, keys, *more):
        (tmp_path / "review.yaml").write_text(json.dumps(keys))
        return main(["render", str(stored), "--config", str(tmp_path / "review.yaml"), *more])

    return rendered


def test_another_process_gives_the_same_bytes_and_audit_json_alone_gives_them_again(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    (tmp_path / "d.csv").write_text("x,y\n1,1.1\n2,1.9\n3,3.2\n4,3.8\n5,5.1\n6,6\n")
    (tmp_path / "blocks").mkdir()
    (tmp_path / "blocks/appendix.html").write_text("Our own appendix")
    Image.new("RGB", (40, 20), "navy").save("logo.png")
    (tmp_path / "a.yaml").write_text(
        "data: {path: d.csv}\nmodel: {formula: y ~ x}\n"
        "rules: {linearity: false, normality: false, autocorrelation: false}\n"
        "report: {templates: blocks, brand: {logo: logo.png}}"
    )
    command = "import sys; from auditor.cli import main; sys.exit(main())"
    subprocess.run(
        [sys.executable, "-c", command, "run", "a.yaml", "--out", "first"],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        check=True,
    )
    assert main(["run", "a.yaml", "--out", "second", "--format", "json"]) == 0
    for name in ("d.csv", "logo.png", "blocks/appendix.html"):
        (tmp_path / name).unlink()
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    assert main(["render", "second/audit.json", "--out", "again"]) == 0
    for name in FILES:
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()
    assert "Our own appendix" in (tmp_path / "again/report.html").read_text()


def test_a_helper_process_that_dies_costs_no_report(small, tmp_path, monkeypatch):
    dead = subprocess.Popen(
        [sys.executable, "-c", "pass"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    monkeypatch.setattr(helper, "_running", [dead])
    [path] = write(small().record, tmp_path, ["html"])
    assert "Passed" in path.read_text()
    assert not helper.running()


def test_a_review_changes_only_the_report_keys(small, tmp_path, render, parsed):
    audit = small(report={"about": {"owner": "Desk"}}, rules={"generalization": {"max_rmse": 0}})
    [stored] = audit.write(tmp_path, ["json"])
    review = {"report": {"conclusion": "Approved", "formats": ["json", "html"]}}
    assert render(stored, review | {"name": "Other", "gate": {"fail_on": "warn"}}) == 0
    before, after = audit.to_dict(), json.loads(stored.read_text())
    assert {key for key in before if before[key] != after[key]} == {"config", "changed_defaults"}
    assert after["config"] | {"report": 0} == before["config"] | {"report": 0}
    assert "report.conclusion" in after["changed_defaults"]
    text = parsed((tmp_path / "report.html").read_text()).text
    assert text.index("Desk") < text.index(before["decision"]) < text.index("Approved")


def test_a_review_can_withhold_rows_but_never_loses_the_stored_ones(
    written, tmp_path, render, capsys
):
    stored, private = written / "audit.json", {"report": {"rows": False, "formats": ["json"]}}
    original = stored.read_bytes()
    assert render(stored, private) == 2
    assert "--out" in capsys.readouterr().err
    assert stored.read_bytes() == original
    assert render(stored, private, "--out", str(tmp_path)) == 0
    assert b"ID-0" in original
    assert "ID-0" not in (tmp_path / "audit.json").read_text()
    assert render(tmp_path / "audit.json", {"report": {"rows": True}}) == 2


def test_a_mistake_in_a_review_is_located(written, render, capsys):
    assert render(written / "audit.json", {"report": {"conclusoin": "x"}}) == 2
    assert "review.yaml" in (error := capsys.readouterr().err)
    assert "Did you mean 'conclusion'" in error
