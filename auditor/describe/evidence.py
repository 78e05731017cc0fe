"""Each rule's charts, asked for only once its finding is final."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from auditor.charts import Chart
from auditor.results import Finding, Status

if TYPE_CHECKING:
    from auditor.assess import Assessment


def charts_of(assessment: "Assessment", rule: str) -> list[Chart]:
    """The one that best shows the fault comes first."""
    finding, context = assessment.findings.get(rule), assessment.context
    if finding is None or finding.status in (Status.SKIP, Status.ERROR):
        return []
    influence = assessment.findings.get("influence")
    if context.sampled and (extremes := getattr(influence and influence.clues, "extremes", None)):
        context.worst_misses = extremes.standardized
    with np.errstate(all="ignore"):
        made = assessment.rules[rule].charts(finding, context) if rule in assessment.rules else []
    charts = [*finding.charts, *made]
    for chart in charts:
        if not isinstance(chart, Chart):
            raise TypeError(f"charts() returned {type(chart).__name__}, not a Chart")
    return charts


def charted(assessment: "Assessment", finding: Finding) -> Finding:
    """A rule whose chart breaks has broken."""
    try:
        return replace(finding, charts=charts_of(assessment, finding.rule))
    except (Exception, SystemExit) as error:
        message = f"The rule's chart broke: {type(error).__name__}: {error}"
        return Finding(Status.ERROR, message, finding.metrics, rule=finding.rule)


def charts_after(fault: Finding, cured: "Assessment") -> list[Chart]:
    """The first of a finding's charts that the changed model has too."""
    if fault.rule not in cured.findings:
        return []
    # The same columns are drawn, though the rule no longer blames them.
    blaming = replace(cured.findings[fault.rule], columns=fault.columns)
    cured = replace(cured, findings=cured.findings | {fault.rule: blaming})
    after = {chart.title: chart for chart in charted(cured, blaming).charts}
    return [after[chart.title] for chart in fault.charts if chart.title in after][:1]
