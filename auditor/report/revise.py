"""Reviewers write after reading: a stored result with other `report` keys, the same findings."""

from dataclasses import replace

from auditor.assets import assets_of, check_comments
from auditor.config.differences import differences
from auditor.config.report import Report
from auditor.config.settings import Settings
from auditor.errors import ConfigError
from auditor.results import Record


def revised(record: Record, given: Settings) -> Record:
    """The given keys merge into the stored ones as `extends` does. Files not named are kept."""
    stored = Settings.load({"report": record.config["report"]}).under(given)
    report, own = stored.config().report, given.config().report
    with given.locating():
        if report.rows and not record.config["report"]["rows"]:
            message = "report.rows: this result was stored without its rows; audit again for them."
            raise ConfigError(message, "report.rows")
        check_comments(own, list(record.config["rules"]))
        fresh = assets_of(own)
    assets = replace(
        record.assets,
        logo=fresh.logo or (record.assets.logo if report.brand.logo else ""),
        templates=fresh.templates or (record.assets.templates if report.templates else {}),
    )
    keys = report.model_dump(mode="json")
    changed = [key for key in record.changed_defaults if not key.startswith("report.")]
    changed += differences(keys, Report().model_dump(mode="json"), "report")
    config = record.config | {"report": keys}
    return replace(record, config=config, changed_defaults=changed, assets=assets)
