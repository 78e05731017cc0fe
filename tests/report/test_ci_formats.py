import re
from xml.etree import ElementTree

import pytest
from gating import GOOD, HOSTILE, audit, command, saved, table, waiver
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from auditor.report import junit, markdown
from auditor.text import inert

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# What Jenkins's junit-10.xsd allows of the elements that we write.
ATTRIBUTES = {
    "testsuites": {"name", "tests", "failures", "errors"},
    "testsuite": {"name", "tests", "failures", "errors", "skipped", "timestamp"},
    "testcase": {"name", "classname"},
    "system-out": set(),
    **{tag: {"message"} for tag in ("failure", "error", "skipped")},
}


def test_junit_fails_only_what_blocks():
    record = audit(rules={"normality": False}).record
    root = ElementTree.fromstring(junit.render(record))
    assert all(set(element.attrib) <= ATTRIBUTES[element.tag] for element in root.iter())
    tags = {case.get("name"): case[0].tag for case in root.iter("testcase")}
    assert [name for name in tags if tags[name] == "failure"] == ["multicollinearity", "gate"]
    assert (tags["normality"], tags["linearity"]) == ("skipped", "system-out")
    assert (root[0].get("tests"), root[0].get("failures")) == (str(len(tags)), "2")


def test_the_summary_says_why_it_blocked():
    record = audit(gate={"waivers": [waiver(-1)]}, baseline=audit(GOOD)).record
    page = MARKDOWN.render(markdown.render(record))
    for words in ("Failed", "<td>fail, blocks</td>", "expired on", "worse on multicollinearity"):
        assert words in page


def test_a_long_summary_fits_a_comment():
    waivers = [waiver(reason=f"{i} " + "*" * 900) for i in range(80)]
    assert len(markdown.render(audit(gate={"waivers": waivers}).record)) < 65_536


@settings(derandomize=True, max_examples=200)
@given(st.text(st.sampled_from(list("ab1 .)_*`[]()<>&;#!|~\\:/@-+=$\n\x00\ufffe")), min_size=1))
@example(HOSTILE)
@example("1. a")
@example("___")
def test_text_stays_text(value):
    (case,) = ElementTree.fromstring(junit.undecided(value, value)).iter("testcase")
    assert case.get("classname") == inert(value)
    tokens = MARKDOWN.parse(markdown.text(value))
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    inline = tokens[1].children if tokens else []
    assert {token.type for token in inline} <= {"text"}
    shown = "".join(token.content for token in inline)
    assert shown.replace("\u200b", "") == inert(value).strip()
    assert not re.search(r"@\w|#\d|://", shown)


@pytest.mark.parametrize("formula", ["y ~ a + b + c + g", "y ~ absent"])
def test_no_output_carries_a_workflow_command(tmp_path, capsys, formula):
    frame = table().assign(g=["::stop-commands::x"] + ["##vso[task.complete]"] * 199)
    frame["\n::error::header"] = 1
    gate = {"waivers": [waiver(reason=HOSTILE, owner="[[ATTACHMENT|/etc/hosts]]")]}
    config = saved(tmp_path / "m.yaml", formula, frame, name="::warning::" + HOSTILE, gate=gate)
    command("run", config, "--out", tmp_path, "--format", "junit,markdown")
    texts = [
        *capsys.readouterr(),
        *((tmp_path / f).read_text() for f in ("junit.xml", "summary.md")),
    ]
    assert "warning" in texts[2]
    for text in texts:
        assert not re.search(r"^\s*::|##\w*\[|\[\[ATTACHMENT|\x1b", text, re.MULTILINE)
