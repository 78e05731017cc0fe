"""report.html: one file that needs no network."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from html import escape

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    DictLoader,
    Environment,
    PackageLoader,
    PrefixLoader,
    StrictUndefined,
)
from jinja2.sandbox import ImmutableSandboxedEnvironment

from auditor import text
from auditor.charts import Plot
from auditor.config.report import Report
from auditor.config.validation import validated
from auditor.errors import ReportError
from auditor.report import figures, wording
from auditor.report.page import Page
from auditor.report.tables import Tables
from auditor.results import Record

_FILTERS = {
    "number": figures.number,
    "span": figures.span,
    "digits_for": figures.digits_for,
    "p_value": figures.p_value,
    "percent": text.percent,
    "count": text.count,
    "listed": text.listed,
    "rows_named": text.rows_named,
    "thousands": "{:,}".format,
    "signed_percent": figures.signed_percent,
    "change_lines": wording.change_lines,
}


def render(record: Record) -> str:
    from auditor.report.drawing import easel

    report, tables = validated(Report, record.config.get("report", {}), "report"), Tables(record)
    page = Page(record, report, tables)
    own = record.assets.templates
    with easel() as pictures, _blaming(own):
        template = (environment(own) if own else _stock()).get_template("report.html")
        return template.render(
            record=record, page=page, report=report, tables=tables, draw=pictures.draw
        )


def warm_up() -> None:
    """Load and compile whatever a first report would."""
    from auditor.report.drawing import easel

    for name in _stock().list_templates(
        filter_func=lambda name: "/" not in name and name.endswith(("html", "css"))
    ):
        _stock().get_template(name)
    with easel() as pictures:
        pictures.draw(Plot("x", "y").points([0, 1], [0, 1], name="a").chart("", "", ""), 0.5)


def framed(record: Record) -> str:
    # Inside a frame's source, "#model" would lead to the notebook's own address.
    page = render(record).replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe title="Audit of {escape(record.name)}" sandbox srcdoc="{escape(page)}" '
        'style="width: 100%; height: 46rem; border: 1px solid #d3d8df"></iframe>'
    )


def environment(own: Mapping[str, str] | None = None) -> Environment:
    """Sandboxed, since a stored result brings its blocks along; they can read no file."""
    stock = PackageLoader("auditor.templates", "")
    loaders: list[BaseLoader] = [DictLoader(own or {}), stock, PrefixLoader({"stock": stock})]
    made = ImmutableSandboxedEnvironment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters |= _FILTERS
    made.globals["chart_rows"] = wording.chart_rows
    return made


_stock = cache(partial(environment, None))


@contextmanager
def _blaming(own: Mapping[str, str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not own:
            raise
        where = getattr(error, "name", None) or text.listed(own)
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise ReportError(f"report.templates: cannot render {where}{line}: {error}") from error
