"""Data beyond the memory budget gives the audit that data in memory does."""

import numpy as np
import pandas as pd
import pytest

import auditor
from auditor.errors import DataError
from auditor.model import survey

CASES = {
    "plain": ({"id": "id"}, {"formula": "y ~ x + z + kind + price"}),
    "series": ({"time": "step"}, {"formula": "y ~ x + lag(x, 2) + kind", "covariance": "hac"}),
    "panel": (
        {"time": "month", "group": "shop", "segments": ["kind"], "holdout": {"share": 0.2}},
        {"formula": "y ~ x + lag(x) + bs(z, df=4) + kind", "covariance": "cluster"},
    ),
    "counts": ({"group": "shop"}, {"formula": "visits ~ x + kind", "family": "poisson"}),
}


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("case", CASES)
def test_streaming_changes_no_finding(
    panel, tmp_path, monkeypatch, cramp, assert_same, case, ending
):
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 2_000)
    path = tmp_path / f"panel.{ending}"
    panel.to_csv(path) if ending == "csv" else panel.to_parquet(path, row_group_size=500)
    config = dict(zip(("data", "model"), CASES[case], strict=True))
    in_memory = auditor.run(config, path)
    cramp()
    monkeypatch.setattr("auditor.data.pieces.MEMORY_BUDGET", 50_000)
    assert_same(auditor.run(config, path), in_memory)
    assert "a total of other rows" in " ".join(in_memory.record.data.notes)


def test_the_sample_does_not_depend_on_how_a_file_is_split(tmp_path, monkeypatch, cramp, panel):
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 4_000)
    panel.to_csv(path := tmp_path / "panel.csv")
    config = {"model": {"formula": "y ~ x"}}
    whole = auditor.run(config, path)
    cramp()
    for split, one in zip(auditor.run(config, path).findings, whole.findings, strict=True):
        assert split.message == one.message


def test_a_holdout_file_is_typed_as_the_training_data(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"zone": rng.choice(["007", "12", "A", "B", "C"], 400)})
    table["y"] = (table.zone == "007") * 50 + rng.normal(size=400)
    table[:300].to_csv(tmp_path / "fit.csv", index=False)
    held = table[300:].query("zone in ['007', '12']")
    held.to_csv(tmp_path / "held.csv", index=False)
    config = {
        "data": {"holdout": {"path": tmp_path / "held.csv"}},
        "model": {"formula": "y ~ zone"},
    }
    audit = auditor.run(config, tmp_path / "fit.csv")
    (found,) = (finding for finding in audit.findings if finding.rule == "generalization")
    misses = held.y - held.zone.map(table[:300].groupby("zone").y.mean())
    assert found.metrics["holdout_rmse"] == pytest.approx(np.sqrt((misses**2).mean()))


def test_summaries_that_would_grow_with_the_rows_are_refused(tmp_path, cramp, monkeypatch):
    """No single block shows too many values."""
    monkeypatch.setattr("auditor.rules.segments.MAX_LEVELS", 2_000)
    x, y = np.random.default_rng(0).normal(size=(2, 5_000))
    path = tmp_path / "data.parquet"
    pd.DataFrame({"x": x, "y": y}).to_parquet(path, row_group_size=500)
    cramp()
    with pytest.raises(DataError, match="x, which has over 2,000 distinct values"):
        auditor.run({"data": {"segments": ["x"]}, "model": {"formula": "y ~ x"}}, path)
    with pytest.raises(DataError, match=r"has 2,\d+ distinct values"):
        auditor.run({"model": {"formula": "y ~ C(x)"}}, path)
