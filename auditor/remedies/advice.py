"""From an assessment to its cause, its tried remedies and the prescription."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from auditor.cause import first_cause, trace
from auditor.config.model import UNGIVEN
from auditor.config.settings import merged
from auditor.gate import waived
from auditor.model.fitted import Need
from auditor.remedies.challengers import challengers
from auditor.remedies.lab import Lab, Outcome
from auditor.remedies.prescribe import Search, summary
from auditor.results import Challenger, Finding, Json, Prescription, Remedy, Status, plain
from auditor.text import count

MOST_REPAIRS = 3
MOST_FOR_OTHERS = 2  # trials for each finding besides the one that the search began with


@dataclass
class Advice:
    findings: dict[str, Finding]
    cause: str | None
    prescription: Prescription | None = None
    cured: Outcome | None = None
    note: str = ""
    challengers: list[Challenger] = field(default_factory=list)


def advise(lab: Lab) -> Advice:
    context, start = lab.audited.context, lab.start
    options, obstacle = context.config.remedies, context.lacks(Need.REFIT)
    follows = {} if obstacle else trace(start.findings, lambda rule: _repairs(lab, rule))
    findings = {
        finding.rule: replace(finding, follows_from=follows.get(finding.rule, finding.follows_from))
        for finding in waived(list(start.findings.values()), context.config.gate)
    }
    advice, search = Advice(findings, first_cause(findings)), Search(lab)
    wanted = [
        name
        for name, finding in findings.items()
        if finding.status.flagged or (options.always and finding.status is Status.PASS)
    ]
    wanted.sort(key=lambda name: (name != advice.cause, name in follows))
    blocked = bool(search.blocking(start))
    trying = options.refit and not obstacle and (blocked or options.always)
    if trying:
        if blocked and (cured := search.best(start, wanted)):
            cured = search.pruned(cured)
            advice.prescription, advice.cured = _prescription(search, cured), cured
        for name in wanted:
            if options.always or name not in follows:
                list(search.tries(start, name, 8 if options.always else MOST_FOR_OTHERS))
    for name in wanted:
        named = [] if obstacle else _remedies(search, name, trying)
        findings[name].remedies = [*findings[name].remedies, *named]
    if wanted:
        advice.note = obstacle or _note(lab, trying, blocked, advice)
    if options.challengers and not obstacle:
        advice.challengers = challengers(lab, advice.cured)
    return advice


def _repairs(lab: Lab, rule: str) -> list[Mapping[str, Status]]:
    repairs = [each for each in lab.start.proposals(rule) if each.repairs][:MOST_REPAIRS]
    trials = filter(None, (lab.after(lab.start, each) for each in repairs))
    return [{name: finding.status for name, finding in t.findings.items()} for t in trials]


def _remedies(search: Search, rule: str, trying: bool) -> list[Remedy]:
    """Those that were tried come first, the best of them at the top."""
    start, ranked = search.lab.start, []
    for proposal in start.proposals(rule):
        outcome = search.lab.known(proposal.change) if trying and proposal.change else None
        change = _complete(search.lab, proposal.change)
        remedy = Remedy(
            proposal.title, change, proposal.steps, search.recorded(outcome) if outcome else None
        )
        if outcome and not outcome.problem:
            rank = (0, len(search.blocking(outcome)), search.price(outcome))
        else:
            rank = (1 if proposal.change else -1, 0, proposal.cost)
        ranked.append((rank, remedy))
    ranked.sort(key=lambda each: each[0])
    return [remedy for _, remedy in ranked] + start.offers[rule][1]


def _complete(lab: Lab, change: Json) -> Json:
    """A changed model is refitted, so coefficients that the config gives must go."""
    model = lab.audited.context.config.model
    given = dict.fromkeys(key for key in UNGIVEN if key != "origin" and getattr(model, key, None))
    return plain(merged({"model": given}, change) if given and change else change)


def _prescription(search: Search, cured: Outcome) -> Prescription:
    titles = [proposal.title for proposal, _ in cured.chain]
    title = ", then ".join([titles[0], *(each[0].lower() + each[1:] for each in titles[1:])])
    trial = search.recorded(cured)
    steps = [step for proposal, _ in cured.chain for step in proposal.steps]
    message = summary(title, trial, search.lab.start.findings)
    message = " ".join([message, *filter(None, (proposal.caveat for proposal, _ in cured.chain))])
    return Prescription(title, message, _complete(search.lab, cured.change), trial, steps)


def _note(lab: Lab, trying: bool, blocked: bool, advice: Advice) -> str:
    context = lab.audited.context
    if not trying:
        reason = "remedies.refit is false" if blocked else "the gate passed"
        return f"Remedies are named but were not tried, since {reason}."
    where = f"a sample of {len(context.sample):,} rows" if lab.sampled else "all rows"
    if not lab.tried:
        return "No change to the config is known to help, so none was tried."
    note = (
        f"{count(len(lab.tried), 'change was', 'changes were')} refitted and audited again on "
        f"{where}. Errors are cross-validated on {context.folds}, on the response's own scale."
    )
    return (
        f"No change that was tried clears the gate. {note}"
        if blocked and not advice.cured
        else note
    )
