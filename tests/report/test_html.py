import base64
import io
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import matplotlib
import pytest
from PIL import Image

import auditor
from auditor.report import html


@pytest.fixture(scope="module")
def page(written, parsed):
    return parsed((written / "report.html").read_text())


def test_users_text_stays_text(page):
    for text in (
        "<i>Sales</i> {{ 6*7 }}",
        "<b>$x$ {{7*7}}</b>",
        "<script>alert(1)</script>",
        "{% raw %} <u>checked</u>",
        '"; } </style> Confidential',
    ):
        assert text in page.text
    assert not {"script", "i", "u"} & {tag for tag, _ in page.tags}


def test_it_needs_no_other_file_and_every_link_leads_somewhere(page):
    ids = {attributes.get("id") for _, attributes in page.tags}
    for tag, attributes in page.tags:
        assert attributes.get("src", "data:").startswith("data:")
        assert "href" not in attributes or attributes["href"].removeprefix("#") in ids
        assert tag != "img" or len(attributes["alt"]) > 5


def test_it_gives_every_finding_with_its_evidence_worst_first(audit, page):
    for finding in audit.findings:
        assert " ".join(finding.message.split()) in page.text
        assert all(figure.label in page.text for figure in finding.figures)
        assert all(chart.good in page.text for chart in finding.charts)
    body = page.text.partition("Worst first.")[2]
    judged = [finding for finding in audit.findings if finding.status != "skip"]
    in_order = sorted(judged, key=lambda finding: body.index(finding.assumes))
    severities = [finding.status.severity for finding in in_order]
    assert severities == sorted(severities, reverse=True)
    assert severities[0] > severities[-1]
    assert "AutocorrelationOffThe config turns it off." in page.text


def test_it_shows_the_prescription_before_and_after(audit, page):
    assert page.text.count(audit.record.prescription.message) == 2
    assert "Before: Leverage and residuals" in page.text
    assert "After: Leverage and residuals" in page.text


def test_it_tells_of_rows_left_out_labels_and_changed_defaults(page):
    assert "Excluded: Row 141 (ID-00140) was mistyped" in page.text
    assert "Sale price (EUR)" in page.text
    assert "id: parcel *" in page.text
    assert "family: gaussian;" in page.text


def test_unused_columns_never_appear(sales, config):
    labelled = config["data"] | {"columns": {"salary_of_owner": {"label": "Salary"}}}
    audit = auditor.run(config | {"data": labelled, "remedies": {"refit": False}}, data=sales)
    assert "salary" not in json.dumps(audit.to_dict()).lower()


def test_a_gate_that_fails_without_a_finding_does_not_say_all_is_well(small):
    record = replace(small().record, passed=False, cause=None)
    assert "Nothing needs changing" not in html.render(record)


def test_the_users_own_matplotlib_style_changes_nothing_and_is_kept(small):
    record = small().record
    usual = html.render(record)
    with matplotlib.rc_context({"figure.facecolor": "black", "text.usetex": True}):
        assert html.render(record) == usual
        assert matplotlib.rcParams["text.usetex"]


def test_a_notebook_gets_the_report_in_a_frame(small, parsed):
    [(tag, attributes)] = parsed(small(name='a "b" <c>')._repr_html_()).tags
    assert (tag, attributes["sandbox"]) == ("iframe", None)
    assert 'a "b" <c>' in parsed(attributes["srcdoc"]).text


def test_a_block_can_be_replaced_and_can_include_ours(small, tmp_path, parsed):
    (tmp_path / "signoff.html").write_text('{% include "stock/signoff.html" %}By {{ record.name }}')
    (tmp_path / "scorecard.html").write_text("No scorecard")
    audit = small(name="<Us>", report={"templates": tmp_path, "signoff": ["Chair"]})
    text = parsed(html.render(audit.record)).text
    assert "Chair By <Us>" in text
    assert "No scorecard" in text
    assert "Key figure" not in text


@pytest.mark.parametrize(
    "block",
    [
        "{{ record.__class__.__init__.__globals__ }}",
        "{{ record.findings.clear() }}",
        '{% include "../pyproject.toml" %}',
        "{% if %}",
        "{{ recrod.name }}",
    ],
)
def test_a_block_that_is_broken_or_reaches_outside_is_a_clear_error(small, tmp_path, block):
    (tmp_path / "masthead.html").write_text(block)
    with pytest.raises(auditor.ReportError, match=r"report\.templates"):
        html.render(small(report={"templates": tmp_path}).record)


@pytest.mark.parametrize(
    ("report", "words"),
    [
        ({"brand": {"color": "red; } body { display: none"}}, "report.brand.color"),
        ({"brand": {"logo": "absent.png"}}, "cannot read"),
        ({"brand": {"logo": "sign_off.html"}}, "not a PNG, JPEG or SVG"),
        ({"templates": "."}, "Did you mean 'signoff.html'"),
        ({"templates": "absent"}, "not a folder"),
        ({"comments": {"normalty": "x"}}, "Did you mean 'normality'"),
    ],
)
def test_bad_report_keys_are_named(small, tmp_path, monkeypatch, report, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sign_off.html").write_text("text")
    with pytest.raises(auditor.ConfigError, match=words):
        small(report=report)


def test_a_large_print_logo_becomes_a_small_screen_one(small, tmp_path):
    Image.new("CMYK", (3000, 1000)).save(tmp_path / "logo.jpg")
    stored = small(report={"brand": {"logo": tmp_path / "logo.jpg"}}).record.assets.logo
    logo = Image.open(io.BytesIO(base64.b64decode(stored.partition(",")[2])))
    assert (logo.mode, logo.size) == ("RGBA", (720, 240))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_it_fits_a_phone_and_a_desk_and_loads_every_image(written, tmp_path):
    frames = "".join(f'<iframe width="{width}"></iframe>' for width in (360, 1280))
    report = json.dumps((written / "report.html").read_text()).replace("</", "<\\/")
    (tmp_path / "frames.html").write_text(
        f"""<meta charset="utf-8">{frames}<script>
        for (const frame of document.querySelectorAll("iframe")) frame.srcdoc = {report};
        onload = () => document.write("RESULT" + JSON.stringify([...Array(2).keys()].map(i => ({{
          overflow: frames[i].document.documentElement.scrollWidth - frames[i].innerWidth,
          images: [...frames[i].document.images].map(image => image.naturalWidth),
          fetched: frames[i].performance.getEntriesByType("resource").length,
        }}))) + "END");
        </script>"""
    )
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --dump-dom"
    flags += " --disable-component-update --disable-sync --disable-quic"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.check_output(
        [*command, (tmp_path / "frames.html").as_uri()], stderr=subprocess.DEVNULL, timeout=120
    )
    for seen in json.loads(re.search(rb"RESULT(\[.*?)END", dom)[1]):
        assert seen["overflow"] <= 0
        assert len(seen["images"]) > 10
        assert min(seen["images"]) > 0
        assert seen["fetched"] == 0
