"""What an audit found. These classes are the format of audit.json."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

import numpy as np
from pydantic.json_schema import SkipJsonSchema

from auditor.charts.shapes import Chart

FORMAT = 1

Json = dict[str, Any]
Outcome = Literal["passed", "failed", "undecided"]


class Status(StrEnum):
    SKIP = "skip"
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    ERROR = "error"

    @property
    def severity(self) -> int:
        return list(Status).index(self)

    @property
    def flagged(self) -> bool:
        return self in (Status.WARN, Status.FAIL)


def worst(*statuses: Status) -> Status:
    return max(statuses, key=lambda status: status.severity, default=Status.PASS)


@dataclass
class Figure:
    """One line of evidence, worded for a reader. A finding's first figure is its key figure."""

    label: str
    value: str
    limit: str = ""


@dataclass
class Trial:
    """What happened when a remedy was applied and the model audited again."""

    statuses: dict[str, Status] = field(default_factory=dict)
    key_figures: dict[str, str] = field(default_factory=dict)
    cures: list[str] = field(default_factory=list)
    breaks: list[str] = field(default_factory=list)
    passed: bool = False
    error: float | None = None  # cross-validated RMSE on the response's original scale
    error_change: float | None = None  # relative to the audited model
    problem: str | None = None  # why the trial could not be made


@dataclass
class Remedy:
    title: str
    change: Json = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    trial: Trial | None = None


@dataclass
class Finding:
    status: Status
    message: str
    metrics: Json = field(default_factory=dict)
    rows: list[int] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # the columns or terms blamed, worst first
    rule: str = ""
    title: str = ""
    assumes: str = ""
    matters: str = ""
    method: str = ""
    advice: str = ""
    sampled: bool = False
    row_ids: dict[str, str] = field(default_factory=dict)
    follows_from: str | None = None
    waiver: Json | None = None
    remedies: list[Remedy] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    # The rule's working notes, for its charts and remedies. They are never stored.
    clues: SkipJsonSchema[Any] = field(default=None, repr=False, compare=False)


@dataclass
class Prescription:
    title: str
    message: str
    change: Json
    trial: Trial
    steps: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)  # the chart that showed the fault, afterwards


@dataclass
class Challenger:
    name: str
    error: float | None  # cross-validated RMSE on the response's original scale
    metrics: Json = field(default_factory=dict)  # only those comparable with the audited model's
    note: str = ""


@dataclass
class Coefficient:
    """`se` is the classical standard error; the interval and p-value follow model.covariance."""

    estimate: float | None
    se: float | None = None
    se_hc3: float | None = None
    se_reported: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None


@dataclass
class ModelSummary:
    formula: str
    response: str
    method: str  # such as "Weighted least squares"
    family: str
    link: str
    purpose: str
    covariance: str  # a sentence: the kind of standard errors, with lags and correction
    metrics: Json
    coefficients: dict[str, Coefficient]
    notes: list[str] = field(default_factory=list)
    outcome: str = ""  # the response on its original scale, where errors are measured
    trained: str = ""  # a sentence on where a released model came from


@dataclass
class LeftOut:
    kind: Literal["missing", "lag", "weight", "unseen", "filter", "excluded", "holdout", "period"]
    reason: str
    count: int
    rows: list[int]  # the first few


@dataclass
class DataSummary:
    source: str
    sha256: str
    rows_read: int
    rows_used: int
    rows_sampled: int
    left_out: list[LeftOut]
    period: tuple[str, str] | None = None
    notes: list[str] = field(default_factory=list)
    window: tuple[str, str] | None = None  # the first and last day judged; the first may be blank
    outcome_window: tuple[str, str] | None = None  # the same, moved back by data.outcome_delay
    input_rows: int | None = None  # those that the input rules judged, for a released model


@dataclass
class ColumnSummary:
    """`low` and `high` are of all rows used; the other figures of numbers are of the sample."""

    name: str
    role: str
    kind: str
    label: str
    unit: str
    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    low: float | None = None
    high: float | None = None
    usual_low: float | None = None  # the 1st percentile
    usual_high: float | None = None  # the 99th
    distinct: int | None = None  # of a category, its number of levels
    shares: dict[str, float] = field(default_factory=dict)  # of its commonest levels


@dataclass
class Overview:
    """The model and its data, described for a reader."""

    equation: str = ""
    event: str = ""  # what a binomial model gives the chance of
    ratio: str = ""  # the name of a coefficient's exponential, such as "Odds ratio"
    readings: dict[str, str] = field(default_factory=dict)  # each coefficient in plain words
    leading: list[str] = field(default_factory=list)  # the slopes, largest effect first
    columns: list[ColumnSummary] = field(default_factory=list)
    model_charts: list[Chart] = field(default_factory=list)
    data_charts: list[Chart] = field(default_factory=list)


@dataclass
class Assets:
    """The files that the `report` keys name, so that a stored result renders alone."""

    logo: str = ""  # a data URI
    templates: dict[str, str] = field(default_factory=dict)


@dataclass
class Provenance:
    created: str
    command: str
    config_sha256: str
    versions: dict[str, str]


@dataclass
class WaiverUse:
    """What became of a waiver. Only one that holds is also put on its finding."""

    rule: str
    reason: str
    owner: str
    expires: str
    up_to: Json
    state: Literal["holds", "expiring", "expired", "exceeded", "refused", "unneeded"]
    message: str  # the whole story, with owner and reason

    @property
    def holds(self) -> bool:
        return self.state in ("holds", "expiring")


@dataclass
class Imposed:
    """The policy that a pipeline imposed."""

    name: str
    sha256: str
    notes: list[str]  # what it overrode in the model's config, and what it left open
    pinned: list[str]  # the data and model keys that it fixes


@dataclass
class Change:
    subject: str  # a rule, a coefficient or a measure of error
    direction: Literal["worse", "better", "same", "changed"]
    before: str
    after: str


@dataclass
class Comparison:
    """With an earlier audit. The lists are empty when the two cannot be compared."""

    against: str
    comparable: bool
    summary: str
    verdicts: list[Change] = field(default_factory=list)
    errors: list[Change] = field(default_factory=list)
    coefficients: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Point:
    """One period of a model's history."""

    period: str
    day: str  # the period's last day, or else the day of the run
    outcome: Outcome
    rows: int
    rmse: float | None
    statuses: dict[str, Status]
    key_figures: dict[str, str]


@dataclass
class Open:
    """A finding that has been flagged in every audit since a period."""

    rule: str
    since: str
    audits: int
    days: int


@dataclass
class History:
    trend: list[Point]  # oldest first; the last is this audit
    open: list[Open]
    since_last: Comparison | None
    charts: list[Chart]


@dataclass(kw_only=True)
class Record:
    """Everything that the reports show."""

    format: int = FORMAT
    name: str
    passed: bool
    decided: bool  # false when a rule crashed, or a required rule did not run
    status: Status
    cause: str | None
    decision: str
    model: ModelSummary
    data: DataSummary
    findings: list[Finding]
    disabled: list[str] = field(default_factory=list)
    prescription: Prescription | None = None
    remedies_note: str = ""
    challengers: list[Challenger] = field(default_factory=list)
    blocking: list[str] = field(default_factory=list)  # the rules that fail the gate
    waivers: list[WaiverUse] = field(default_factory=list)
    policy: Imposed | None = None
    baseline: Comparison | None = None
    history: History | None = None
    heads: dict[str, list[str]] = field(default_factory=dict)  # of validation, with their rules
    config: Json = field(default_factory=dict)  # resolved, defaults included
    changed_defaults: list[str] = field(default_factory=list)  # dotted keys
    overview: Overview = field(default_factory=Overview)
    assets: Assets = field(default_factory=Assets)
    provenance: Provenance

    @property
    def outcome(self) -> Outcome:
        return "passed" if self.passed else "failed" if self.decided else "undecided"


def plain(value: Any) -> Any:
    """Strict JSON: dataclasses become mappings, and NaN and infinities become null."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        stored = (item.name for item in dataclasses.fields(value) if item.repr)
        return {name: plain(getattr(value, name)) for name in stored}
    return value
