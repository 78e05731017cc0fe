"""report.pdf: the HTML report on pages, as PDF/A-3 with audit.json attached."""

import contextlib
import hashlib
import io
import re
from datetime import datetime
from types import ModuleType

from auditor.errors import ReportError
from auditor.results import Record

NO_PANGO = (
    "The PDF needs the Pango library. Install it with 'sudo apt-get install libpango-1.0-0 "
    "libpangoft2-1.0-0 libharfbuzz-subset0' (Debian, Ubuntu), 'sudo dnf install pango' (Fedora) or "
    "'brew install pango' (macOS), then run 'auditor render' on audit.json."
)


def render(record: Record, html: str, stored: str) -> bytes:
    weasyprint = _weasyprint()
    created = datetime.fromisoformat(record.provenance.created)
    attachment = weasyprint.Attachment(
        file_obj=io.BytesIO(stored.encode()),
        name="audit.json",
        description="The audit's result, from which this report can be made again",
        created=created,
        modified=created,
        relationship="Source",
    )
    return paged(html, pdf_variant="pdf/a-3b", attachments=[attachment])


def paged(html: str, **options: object) -> bytes:
    """It opens no file and no URL, whatever the page asks for."""
    weasyprint = _weasyprint()
    pictures: dict[str, str] = {}

    def set_aside(found: re.Match[str]) -> str:
        pictures[short := f"data:,{len(pictures)}"] = found[1]
        return f'src="{short}"'

    class OnlyEmbedded(weasyprint.URLFetcher):  # type: ignore[name-defined]
        def fetch(self, url: str, headers: object = None) -> object:
            return super().fetch(pictures.get(url, url), headers)

    identifier = hashlib.sha256(html.encode()).hexdigest()[:32].encode()
    # The images go round WeasyPrint's HTML parser, which would read them letter by letter.
    html = re.sub(r'src="(data:image/png;base64,[^"]*)"', set_aside, html)
    # WeasyPrint 70 can strand a word on a line of its own when a run of text ends in a space.
    html = re.sub(r"(?<=\S)\s+(?=</(?:p|li|td)>)", "", html).replace(": <b>", ":<b> ")
    document = weasyprint.HTML(string=html, url_fetcher=OnlyEmbedded(allowed_protocols={"data"}))
    return document.write_pdf(pdf_identifier=identifier, **options)


def _weasyprint() -> ModuleType:
    try:
        # Without Pango it prints advice of its own before it raises.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError as error:
        raise ReportError(NO_PANGO) from error
    return weasyprint
