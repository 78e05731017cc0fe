"""What the templates show, chosen and ordered. No figure is worked out here."""

from collections.abc import Iterator
from dataclasses import dataclass

from auditor.charts.shapes import Chart
from auditor.config.report import Report
from auditor.lazy import lazy
from auditor.report.tables import Tables, label
from auditor.results import Finding, Record, Remedy, Status, Trial
from auditor.text import count, listed

LONG_FACT, LONGEST_FORMULA = 64, 220

HEADLINE = ("R²", "Held-out RMSE")
PURPOSES = {
    "both": "Prediction and inference",
    "prediction": "Prediction only",
    "inference": "Inference only",
}


@dataclass(eq=False)
class Page:
    record: Record
    report: Report
    tables: Tables

    @property
    def outcome(self) -> tuple[str, str]:
        """A class for the stylesheet, and the word."""
        record = self.record
        if record.passed:
            return "pass", "Passed"
        return ("fail", "Failed") if record.decided else ("error", "No decision")

    @property
    def facts(self) -> list[tuple[str, str, bool]]:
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
            ("Period", "" if data.window else _period(data.period)),
            (
                "Inputs judged" if data.outcome_window else "Period judged",
                _period(data.window),
            ),
            ("Outcomes judged", _period(data.outcome_window)),
            ("Method", model.method),
            (
                "Fit",
                ", ".join(
                    f"{name} {value}"
                    for name, value in self.tables.metrics.items()
                    if name in HEADLINE
                ),
            ),
            ("Training", model.trained),
            ("Formula", formula),
        ]
        sized = ((name, value, len(value) > LONG_FACT) for name, value in facts if value)
        return sorted(sized, key=lambda fact: fact[2])

    @property
    def next_step(self) -> str:
        record, cause = self.record, self.cause
        if not record.decided:
            return "Get the checks that broke or are required to run, then audit again."
        if record.prescription:
            return record.prescription.message
        if cause is None and not record.passed:
            return "Put right what the decision names, then audit again."
        if cause is None:
            return "Nothing needs changing. Use the model within the ranges of its data."
        advice = cause.advice or "Read the finding's evidence."
        if record.passed:
            return (
                "The gate requires no change. To address the finding: "
                f"{advice[:1].lower()}{advice[1:]}"
            )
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

    def verdict(self, trial: Trial, rule: str = "") -> str:
        if trial.problem:
            return "Could not be tried"
        if rule in trial.cures and not trial.passed:
            return "Cures this, but alone does not clear the gate"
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

    @property
    def contents(self) -> list[tuple[str, str, bool]]:
        """Each anchor and title, and whether it lies within a part."""
        record = self.record
        rules = [
            (f"rule-{i}", f.title + f" ({f.status})" * (f.status is not Status.PASS), True)
            for i, f in enumerate(self.judged, 1)
        ]
        parts = [
            ("summary", "Summary", True),
            ("baseline", "Against the baseline", record.baseline),
            ("history", "Over time", record.history),
            ("model", "The model", True),
            ("data", "The data", True),
            ("findings", "Findings", True),
            *rules,
            ("rules-not-run", "Checks that did not run", self.not_run),
            ("remedies", "Remedies", self.has_remedies),
            ("challengers", "Challengers", record.challengers),
            ("limitations", "Limitations", True),
            ("signoff", "Sign-off", self.report.signoff),
            ("appendix", "Appendix", True),
        ]
        return [(at, title, at.startswith("rule")) for at, title, present in parts if present]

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

    @property
    def before_and_after(self) -> list[tuple[Chart, Chart]]:
        prescription = self.record.prescription
        before = {chart.title: chart for chart in self.cause.charts} if self.cause else {}
        after = prescription.charts if prescription else []
        return [(before[chart.title], chart) for chart in after if chart.title in before]

    @property
    def limitations(self) -> Iterator[str]:
        data = self.record.data
        yield from self.report.limitations
        yield (
            "The audit tests the model against these rows. It cannot tell whether they represent "
            "future use, whether an unmeasured cause lies behind a coefficient, or whether an "
            "effect is causal."
        )
        yield (
            "A pass means that no departure was found that the limits forbid. It does not prove "
            "that the assumption holds."
        )
        yield (
            "Outside the ranges of the data, predictions are extrapolations that nothing here "
            "tests."
        )
        if sampled := [finding.rule for finding in self.judged if finding.sampled]:
            yield (
                f"The charts, and part of the evidence for {self.titles(sampled)}, rest on a fixed "
                f"sample of {data.rows_sampled:,} of the {data.rows_used:,} rows."
            )
        if self.not_run:
            yield (
                f"{count(len(self.not_run), 'check')} did not run: "
                f"{listed((each[1] for each in self.not_run), 20)}."
            )
        if not self.report.rows:
            yield "Row numbers, identifiers and single rows' values are withheld from this report."


def _period(ends: tuple[str, str] | None) -> str:
    return "" if ends is None else f"{ends[0]} to {ends[1]}" if ends[0] else f"Up to {ends[1]}"
