"""junit.xml: a test for each rule, and one for the gate. It is red exactly when the gate is."""

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from auditor.results import Finding, Record, Status
from auditor.text import inert


def render(record: Record) -> str:
    cases = [_rule_case(finding, record) for finding in record.findings]
    cases += [
        _case(record.name, rule, "skipped", "The rule is turned off.") for rule in record.disabled
    ]
    outcome = None if record.passed else "failure" if record.decided else "error"
    details = [use.message for use in record.waivers]
    details += record.policy.notes if record.policy else []
    details += [record.baseline.summary] if record.baseline else []
    details += [record.prescription.message] if record.prescription else []
    cases.append(_case(record.name, "gate", outcome, record.decision, details))
    return _document(record.name, cases, timestamp=record.provenance.created[:19])


def undecided(name: str, problem: str) -> str:
    return _document(name, [_case(name, "gate", "error", f"No decision: {problem}")])


def _rule_case(finding: Finding, record: Record) -> Element:
    outcomes = {Status.ERROR: "error", Status.SKIP: "skipped"}
    outcome = "failure" if finding.rule in record.blocking else outcomes.get(finding.status)
    details = [
        f"{figure.label}: {figure.value}" + f" ({figure.limit})" * bool(figure.limit)
        for figure in finding.figures
    ]
    details += [use.message for use in record.waivers if use.rule == finding.rule]
    details += [f"Remedy: {remedy.title}" for remedy in finding.remedies]
    message = f"{finding.status.upper()}: {finding.message}"
    return _case(record.name, finding.rule, outcome, message, details)


def _case(
    model: str, name: str, outcome: str | None, message: str, details: Iterable[str] = ()
) -> Element:
    case = Element("testcase", classname=inert(model), name=inert(name))
    body = (
        SubElement(case, outcome, message=inert(message))
        if outcome
        else SubElement(case, "system-out")
    )
    body.text = "\n".join(map(inert, [message, *details]))
    return case


def _document(name: str, cases: list[Element], **attributes: str) -> str:
    def total(tag: str) -> str:
        return str(sum(case.find(tag) is not None for case in cases))

    counts = {"tests": str(len(cases)), "failures": total("failure"), "errors": total("error")}
    root = Element("testsuites", {"name": "auditor"} | counts)
    suite = SubElement(root, "testsuite", {"name": inert(name)} | counts | attributes)
    suite.set("skipped", total("skipped"))
    suite.extend(cases)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
