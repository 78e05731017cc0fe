import builtins
import io
import shutil
import subprocess

import pytest
from PIL import Image
from pypdf import PdfReader

import auditor
from auditor.report import pdf


def test_page_one_holds_the_decision_the_waiver_the_cause_and_the_scorecard(audit, written, pages):
    first, record = pages((written / "report.pdf").read_bytes())[0], audit.record
    cause = next(finding for finding in audit.findings if finding.rule == record.cause)
    expected = [record.name, "Valuation desk", "2.1", "Failed", record.decision, "Größe αβ Цена"]
    expected += [record.waivers[0].message, cause.message, record.prescription.message]
    expected += [f.title for f in audit.findings]
    for text in expected:
        assert text.replace(" ", "") in first.replace(" ", "")


def test_every_page_has_its_number_and_the_notice(written, pages):
    texts = pages((written / "report.pdf").read_bytes())
    for number, text in enumerate(texts, 1):
        assert f"Page {number} of {len(texts)}" in text
        assert '"; } </style> Confidential' in text


def test_the_contents_agree_with_the_bookmarks(written):
    reader = PdfReader(written / "report.pdf")
    contents = reader.pages[1].extract_text(extraction_mode="layout")
    parts = [item for item in reader.outline if not isinstance(item, list)]
    assert [part.title for part in parts[:4]] == ["Summary", "The model", "The data", "Findings"]
    for part in parts:
        number = reader.get_destination_page_number(part) + 1
        assert f"{part.title}{number}".replace(" ", "") in contents.replace(" ", "")


def test_the_result_is_attached(written):
    attached = PdfReader(written / "report.pdf").attachments["audit.json"]
    assert attached == [(written / "audit.json").read_bytes()]


@pytest.mark.skipif(not shutil.which("verapdf"), reason="needs veraPDF")
def test_it_is_pdf_a_3(written):
    command = ["verapdf", "--flavour", "3b", "--format", "text", written / "report.pdf"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.startswith("PASS")


def test_paper_is_a4_or_letter(small, written, tmp_path):
    [letter] = small(report={"paper": "Letter"}).write(tmp_path, ["pdf"])
    sizes = [PdfReader(path).pages[0].mediabox[2:] for path in (written / "report.pdf", letter)]
    assert [[round(side) for side in size] for size in sizes] == [[595, 842], [612, 792]]


def test_it_opens_no_file_that_a_page_names(tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "private.png")
    (tmp_path / "private.txt").write_text("private")
    reader = PdfReader(
        io.BytesIO(
            pdf.paged(
                f'<link rel="attachment" href="{(tmp_path / "private.txt").as_uri()}">'
                f'<p>text</p><img src="{(tmp_path / "private.png").as_uri()}">'
            )
        )
    )
    assert not reader.attachments
    assert not len(reader.pages[0].images)


def test_without_pango_the_other_formats_are_still_written(small, tmp_path, monkeypatch, capsys):
    def importing(name, *rest, real=builtins.__import__, **more):
        if name == "weasyprint":
            print("WeasyPrint could not import some external libraries.")
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real(name, *rest, **more)

    monkeypatch.setattr(builtins, "__import__", importing)
    with pytest.raises(auditor.ReportError, match=r"apt-get install libpango.*report\.html"):
        small().write(tmp_path, ["pdf", "json", "html"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["audit.json", "report.html"]
    assert not capsys.readouterr().out
