"""What the templates show, chosen and ordered. No figure is worked out here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from auditor.charts.shapes import Chart
from auditor.config.report import Report
from auditor.lazy import lazy
from auditor.report.figures import exponential, number
from auditor.report.wording import Setting, settings
from auditor.results import Coefficient, ColumnSummary, Finding, Record, Remedy, Status, Trial
from auditor.text import count, listed

MOST_ROWS = 220  # of the tables of coefficients and columns; audit.json holds them all
MOST_READINGS = 40
LONGEST_FORMULA = 220

METRICS = {
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "rmse": "RMSE",
    "holdout_rmse": "Held-out RMSE",
    "mae": "MAE",
    "sigma": "Residual std. error",
    "f_statistic": "F statistic",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "pearson_dispersion": "Pearson dispersion",
    "log_likelihood": "Log likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "cp": "Mallows' Cp",
    "mallows_cp": "Mallows' Cp",
    "press": "PRESS",
}
HEADLINE = ("R²", "Held-out RMSE")
PURPOSES = {
    "both": "Prediction and inference",
    "prediction": "Prediction only",
    "inference": "Inference only",
}


class Line(NamedTuple):
    name: str
    coefficient: Coefficient
    ratio: tuple[float | None, ...]  # with its interval
    reading: str


@dataclass(eq=False)
class Page:
    record: Record
    report: Report

    @property
    def outcome(self) -> tuple[str, str]:
        """A class for the stylesheet, and the word."""
        record = self.record
        if record.passed:
            return "pass", "Passed"
        return ("fail", "Failed") if record.decided else ("error", "No decision")

    @property
    def facts(self) -> list[tuple[str, str]]:
        """For page one. The long ones come last, since each takes a line of its own."""
        model, data = self.record.model, self.record.data
        facts = [
            (name[:1].upper() + name[1:].replace("_", " "), value)
            for name, value in self.report.about.items()
        ]
        rows = count(data.rows_used, "row") + f" of {data.rows_read:,}" * (
            data.rows_used < data.rows_read
        )
        formula = model.formula
        if len(formula) > LONGEST_FORMULA:
            formula = (
                f"{formula[:LONGEST_FORMULA].rpartition(' + ')[0] or formula[:LONGEST_FORMULA]} + …"
            )
        facts += [
            ("Purpose", PURPOSES.get(model.purpose, model.purpose)),
            ("Data", f"{data.source}, {rows}"),
            ("Period", "" if getattr(data, "window", None) else _span(data.period)),
            (
                "Inputs judged" if getattr(data, "outcome_window", None) else "Period judged",
                _span(getattr(data, "window", None)),
            ),
            ("Outcomes judged", _span(getattr(data, "outcome_window", None))),
            ("Method", model.method),
            (
                "Fit",
                ", ".join(f"{name} {value}" for name, value in self.metrics if name in HEADLINE),
            ),
            ("Training", getattr(model, "trained", "")),
            ("Formula", formula),
        ]
        return sorted((fact for fact in facts if fact[1]), key=lambda fact: len(fact[1]) > 52)

    @property
    def next_step(self) -> str:
        record, cause = self.record, self.cause
        if not record.decided:
            return "Get the checks that broke or are required to run, then audit again."
        if record.prescription:
            return record.prescription.message
        if cause is None:
            return "Nothing needs changing. Use the model within the ranges of its data."
        advice = cause.advice or "Read the finding's evidence."
        if record.passed:
            return f"The gate requires no change. To address the finding: {advice[:1].lower()}{advice[1:]}"
        in_vain = self.remedies and not any(
            each.trial and each.trial.passed for each in self.remedies
        )
        return "No change that was tried clears the gate. " * bool(in_vain) + advice

    @lazy
    def remedies(self) -> list[Remedy]:
        """Each change that was tried, once."""
        found: dict[str, Remedy] = {}
        for remedy in (remedy for finding in self.judged for remedy in finding.remedies):
            if remedy.trial:
                found.setdefault(repr(remedy.change or remedy.title), remedy)
        return list(found.values())

    @property
    def has_remedies(self) -> bool:
        return bool(self.record.prescription or self.remedies)

    def verdict(self, trial: Trial) -> str:
        if trial.problem:
            return "Could not be tried"
        return "Clears the gate" if trial.passed else "Does not clear the gate"

    @property
    def error_before(self) -> float | None:
        trial = self.record.prescription.trial if self.record.prescription else Trial()
        if trial.error is None or trial.error_change is None or trial.error_change <= -1:
            return None
        return trial.error / (1 + trial.error_change)

    @property
    def dark_brand(self) -> bool:
        """Whether the brand's colour is dark enough for text on white."""
        digits = self.report.brand.color[1:]
        red, green, blue = bytes.fromhex(
            digits if len(digits) == 6 else "".join(2 * d for d in digits)
        )
        return 0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2 < 0.2 * 255**2.2

    @lazy
    def judged(self) -> list[Finding]:
        """Worst first, and among equals the cause."""
        ran = (finding for finding in self.record.findings if finding.status is not Status.SKIP)
        return sorted(ran, key=lambda f: (-f.status.severity, f.rule != self.record.cause))

    @lazy
    def not_run(self) -> list[tuple[str, str, str, str]]:
        """Each rule with its title, state and reason."""
        record = self.record
        found = [
            (f.rule, f.title, "skip", f.message) for f in record.findings if f.status is Status.SKIP
        ]
        found += [
            (name, self.title(name), "off", "The config turns it off.") for name in record.disabled
        ]
        known = {finding.rule for finding in record.findings} | {*record.disabled}
        foreign = [name for name in self.report.comments if name not in known]
        return found + [
            (n, self.title(n), "skip", "It is for another kind of model.") for n in foreign
        ]

    @lazy
    def cause(self) -> Finding | None:
        return next((each for each in self.record.findings if each.rule == self.record.cause), None)

    def title(self, rule: str) -> str:
        titles = (finding.title for finding in self.record.findings if finding.rule == rule)
        return next(titles, "") or label(rule)

    def titles(self, rules: list[str]) -> str:
        return listed(map(self.title, rules), 20)

    @property
    def followers(self) -> list[str]:
        return [
            f.rule for f in self.judged if f.follows_from and f.follows_from == self.record.cause
        ]

    @lazy
    def metrics(self) -> list[tuple[str, str]]:
        given = dict(self.record.model.metrics)
        for finding in self.record.findings:
            if "holdout_rmse" in finding.metrics:
                given["holdout_rmse"] = finding.metrics["holdout_rmse"]
        names = [name for name in METRICS | given if name != "n" and given.get(name) is not None]
        return [
            (label(name), number(given[name]))
            for name in names
            if isinstance(given[name], int | float)
        ]

    @lazy
    def challenger_metrics(self) -> dict[str, str]:
        names = (name for each in self.record.challengers for name in each.metrics)
        return {name: label(name) for name in names}

    @lazy
    def coefficients(self) -> list[Line]:
        """In the formula's order; of very many, those with the largest effects."""
        record, lines = self.record, []
        rank = {name: i for i, name in enumerate(record.overview.leading)}
        for name, each in record.model.coefficients.items():
            if (place := rank.get(name, 0)) < MOST_ROWS and len(lines) < 2 * MOST_ROWS:
                ratio = tuple(map(exponential, (each.estimate, each.ci_low, each.ci_high)))
                few = len(record.model.coefficients) <= MOST_READINGS or place < MOST_READINGS // 2
                lines.append(Line(name, each, ratio, record.overview.readings.get(name, "") * few))
        return lines

    @property
    def columns(self) -> list[ColumnSummary]:
        return self.record.overview.columns[:MOST_ROWS]

    def value(self, column: ColumnSummary, value: float | None) -> str:
        if column.kind != "date" or value is None or not -719_000 < value < 2_932_000:
            return number(value)
        return str(date(1970, 1, 1) + timedelta(int(value)))

    @property
    def before_and_after(self) -> list[tuple[Chart, Chart]]:
        prescription = self.record.prescription
        before = {chart.title: chart for chart in self.cause.charts} if self.cause else {}
        after = prescription.charts if prescription else []
        return [(before[chart.title], chart) for chart in after if chart.title in before]

    @property
    def settings(self) -> list[tuple[str, list[Setting]]]:
        return list(settings(self.record.config, self.record.changed_defaults))

    @property
    def limitations(self) -> Iterator[str]:
        record, data = self.record, self.record.data
        yield from self.report.limitations
        yield (
            "The audit tests the model against these rows. It cannot tell whether they represent "
            "future use, whether an unmeasured cause lies behind a coefficient, or whether an effect "
            "is causal."
        )
        yield (
            "A pass means that no departure was both beyond doubt and large enough to matter. It "
            "does not prove that the assumption holds."
        )
        yield "Outside the ranges of the data, predictions are extrapolations that nothing here tests."
        if sampled := [finding.rule for finding in record.findings if finding.sampled]:
            yield (
                f"The charts, and part of the evidence for {self.titles(sampled)}, rest on a fixed "
                f"sample of {data.rows_sampled:,} of the {data.rows_used:,} rows."
            )
        if self.not_run:
            yield f"{count(len(self.not_run), 'check')} did not run: {listed((each[1] for each in self.not_run), 20)}."
        if not self.report.rows:
            yield "Row numbers, identifiers and single rows' values are withheld from this report."


def _span(ends: tuple[str, str] | None) -> str:
    return "" if ends is None else f"{ends[0]} to {ends[1]}" if ends[0] else f"Up to {ends[1]}"


def label(name: str) -> str:
    return METRICS.get(name) or name.replace("_", " ").capitalize()
