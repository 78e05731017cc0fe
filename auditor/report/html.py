"""report.html: one file that needs no network."""

from jinja2 import Environment, PackageLoader

from auditor.results import Record


def render(record: Record) -> str:
    environment = Environment(loader=PackageLoader("auditor.templates", ""), autoescape=True)
    return environment.get_template("report.html").render(record=record)
