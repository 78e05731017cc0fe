"""The tables of the model and the data, cut to a length that can be read."""

from bisect import bisect
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from typing import Any, NamedTuple

from auditor.lazy import lazy
from auditor.report.figures import exponential, number, span
from auditor.report.wording import Setting, settings
from auditor.results import Coefficient, ColumnSummary, Record

MOST_LINES = 240  # of a table; audit.json holds the rest
MOST_READINGS = 40

METRICS = {
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "rmse": "RMSE",
    "holdout_rmse": "Held-out RMSE",
    "training_rmse": "RMSE in training",
    "mae": "MAE",
    "sigma": "Residual SE",
    "f_statistic": "F statistic",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "pearson_dispersion": "Pearson dispersion",
    "log_likelihood": "Log likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "mallows_cp": "Mallows' Cp",
    "press": "PRESS",
}


class Line(NamedTuple):
    name: str
    coefficient: Coefficient
    ratio: tuple[float | None, ...]  # with its interval
    reading: str


@dataclass(eq=False)
class Tables:
    record: Record

    @lazy
    def metrics(self) -> dict[str, str]:
        given = dict(self.record.model.metrics, n=None)
        for finding in self.record.findings:
            given |= {k: value for k, value in finding.metrics.items() if k == "holdout_rmse"}
        names = (name for name in METRICS | given if isinstance(given.get(name), int | float))
        known: dict[str, Any] = {
            label(name): given[name] for name in names if given[name] == given[name]
        }
        # A longer number would wrap in its tile.
        return {k: number(v) if abs(v) < 1e9 else f"{v:.3e}" for k, v in known.items()}

    @lazy
    def challenger_metrics(self) -> dict[str, str]:
        return {name: label(name) for each in self.record.challengers for name in each.metrics}

    @lazy
    def coefficients(self) -> list[Line]:
        """In the formula's order; of very many, those with the largest effects."""
        overview, coefficients = self.record.overview, self.record.model.coefficients
        rank = {name: i for i, name in enumerate(overview.leading)}
        most, lines = _fitting(overview.leading), list[Line]()
        for name, each in coefficients.items():
            if (place := rank.get(name, -1)) < most and len(lines) < 2 * MOST_LINES:
                ratio = tuple(map(exponential, (each.estimate, each.ci_low, each.ci_high)))
                read = len(coefficients) <= MOST_READINGS or place < MOST_READINGS // 2
                lines.append(Line(name, each, ratio, overview.readings.get(name, "") * read))
        return lines

    @lazy
    def columns(self) -> list[ColumnSummary]:
        columns = self.record.overview.columns
        return columns[: _fitting([each.label + "".join(each.shares) for each in columns])]

    def between(self, column: ColumnSummary, low: float | None, high: float | None) -> str:
        if column.kind == "date":
            return f"{self.value(column, low)} to {self.value(column, high)}"
        return span(low, high, 4)

    def value(self, column: ColumnSummary, value: float | None) -> str:
        if column.kind != "date" or value is None or not -719_000 < value < 2_932_000:
            return number(value)
        return str(date(1970, 1, 1) + timedelta(int(value)))

    @property
    def settings(self) -> list[tuple[str, list[Setting]]]:
        """Without the untouched options of rules for other kinds of model."""
        record = self.record
        shown = {f"rules.{name}" for name in (*(f.rule for f in record.findings), *record.disabled)}
        return [
            (name, found)
            for name, found in settings(record.config, record.changed_defaults)
            if name in shown or not name.startswith("rules.") or any(each.changed for each in found)
        ]


def label(name: str) -> str:
    return METRICS.get(name) or name.replace("_", " ").capitalize()


def _fitting(names: list[str]) -> int:
    """How many rows a table may show, since long names wrap."""
    return bisect(list(accumulate(1 + len(name) // 32 for name in names)), MOST_LINES)
