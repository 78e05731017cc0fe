"""NIST's certified regressions, and files on which the usual tools crash or mislead."""

import json
import re
from pathlib import Path

import pytest

import auditor

CASES = sorted(file.parent for file in (Path(__file__).parent / "cases").rglob("audit.yaml"))


def names(words, text):
    return all(re.search(rf"\b{re.escape(word)}\b", text) for word in words)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    expected = json.loads((case / "expected.json").read_text())
    config = {"extends": str(case / "audit.yaml"), "remedies": {"refit": False}}
    if "error" in expected:
        with pytest.raises(auditor.AuditError) as refusal:
            auditor.run(config)
        assert names(expected["error"], str(refusal.value))
        return
    result = auditor.run(config).to_dict()
    findings = {finding["rule"]: finding for finding in result["findings"]}
    metrics = {
        k: v for each in [*findings.values(), result["model"]] for k, v in each["metrics"].items()
    }
    assert result["decided"]
    assert result["passed"] == expected.get("passed", result["passed"])
    for name, wanted in expected.get("values", {}).items():
        assert metrics[name] == pytest.approx(wanted, rel=1e-4 if name.endswith("_p") else 1e-6)
    for name, fields in expected.get("coefficients", {}).items():
        found = {field: result["model"]["coefficients"][name][field] for field in fields}
        assert found == pytest.approx(fields, rel=10 ** -expected["digits"], abs=0)
    for rule, allowed in expected.get("status", {}).items():
        assert findings[rule]["status"] in allowed
    for rule, rows in expected.get("rows", {}).items():
        assert set(rows) <= set(findings[rule]["rows"])
    for rule, words in expected.get("mentions", {}).items():
        assert names(words, findings[rule]["message"])
