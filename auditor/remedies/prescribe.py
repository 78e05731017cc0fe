"""The search for the simplest change, or short chain of changes, that clears the gate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from auditor.gate import blocks, decide, waived
from auditor.remedies.lab import Lab, Outcome
from auditor.results import Finding, Status, Trial
from auditor.text import listed, percent

MAX_STEPS = 4
# Each point of cost must buy this much held-out error; a warning left over costs 1.5 points.
ERROR_PER_COST = 0.02
WARNING_COST = 1.5
SLOW_COST = 7  # costlier changes are tried only when no simpler one cures the fault
BRANCHES = 2
LARGE_GAIN = 0.3  # a step that cuts the error this much is progress even if it cures nothing yet


@dataclass
class Search:
    lab: Lab

    def blocking(self, outcome: Outcome) -> list[str]:
        gate = outcome.context.config.gate
        findings = waived(list(outcome.findings.values()), gate)
        return [finding.rule for finding in findings if blocks(finding, gate)]

    def passes(self, outcome: Outcome) -> bool:
        if outcome.problem:
            return False
        context = outcome.context
        findings = waived(list(outcome.findings.values()), context.config.gate)
        return decide(findings, context.config.gate, self.lab.left_out_share(outcome)).passed

    def tries(self, outcome: Outcome, rule: str, most: int) -> Iterator[Outcome]:
        """Apply a rule's proposals, simplest first."""
        cured = False
        for proposal in [each for each in outcome.proposals(rule) if each.change][:most]:
            if cured and proposal.cost > SLOW_COST:
                return
            if trial := self.lab.after(outcome, proposal):
                cured |= not trial.problem and rule not in self.blocking(trial)
                yield trial

    def best(self, outcome: Outcome, order: list[str], depth: int = 1) -> Outcome | None:
        """`order` lists the rules with causes before their effects."""
        blocking = sorted(self.blocking(outcome), key=[*order, *outcome.findings].index)
        progress: list[Outcome] = []
        for rule in blocking:
            trials = [t for t in self.tries(outcome, rule, 8 if depth == 1 else 4) if not t.problem]
            if clear := [trial for trial in trials if self.passes(trial)]:
                progress = clear
                break
            if progress := [t for t in trials if self._advances(t, rule, outcome)]:
                break
        progress.sort(key=lambda trial: (len(self.blocking(trial)), self.price(trial)))
        for trial in progress[:BRANCHES]:
            if self.passes(trial):
                return trial
            if depth < MAX_STEPS and (found := self.best(trial, order, depth + 1)):
                return found
        return None

    def _advances(self, trial: Outcome, rule: str, before: Outcome) -> bool:
        left = self.blocking(trial)
        if trial.status(rule) is Status.SKIP:
            return False
        if rule not in left and len(left) <= len(self.blocking(before)):
            return True
        return 1 + self._error_change(trial) < (1 - LARGE_GAIN) * (1 + self._error_change(before))

    def pruned(self, cured: Outcome) -> Outcome:
        """Without any earlier step that the later ones make needless."""
        steps = [proposal for proposal, _ in cured.chain]
        for i in range(len(steps) - 1):
            # A later formula or weight was written on top of the earlier one.
            later = {key for step in steps[i + 1 :] for key in step.change.get("model", ())}
            if later & {"formula", "weights"} & set(steps[i].change.get("model", ())):
                continue
            shorter: Outcome | None = self.lab.start
            for step in steps[:i] + steps[i + 1 :]:
                shorter = self.lab.after(shorter, step) if shorter and not shorter.problem else None
            if shorter is cured:  # a later step overwrote this one
                return self.pruned(replace(cured, chain=cured.chain[:i] + cured.chain[i + 1 :]))
            if shorter and self.passes(shorter) and self.price(shorter) < self.price(cured):
                return self.pruned(shorter)
        return cured

    def price(self, outcome: Outcome) -> float:
        warnings = sum(finding.status.flagged for finding in outcome.findings.values())
        # A failure that is only eased may come back with the next sample.
        after = [outcome.status(rule) for rule in self.blocking(self.lab.start)]
        # One that no longer applies was dodged, not cured.
        warnings += sum(status.flagged + 2 * (status is Status.SKIP) for status in after)
        error = math.log(max(1 + self._error_change(outcome), 1e-9)) / ERROR_PER_COST
        return sum(proposal.cost for proposal, _ in outcome.chain) + WARNING_COST * warnings + error

    def _error_change(self, outcome: Outcome) -> float:
        # A model that reads earlier outcomes forecasts better only by answering another question.
        lags = [
            len(each.assessment.fit.dataset.selection.lags)
            for each in (outcome, self.lab.start)
            if each.assessment
        ]
        return (self.lab.error(outcome)[1] or 0.0) if lags[0] <= lags[1] else 0.0

    def recorded(self, outcome: Outcome) -> Trial:
        if outcome.problem:
            return Trial(problem=outcome.problem)
        before, after = self.lab.start, outcome.findings
        error, change = self.lab.error(outcome)
        return Trial(
            statuses={name: finding.status for name, finding in after.items()},
            key_figures={name: f.figures[0].value for name, f in after.items() if f.figures},
            cures=[
                name
                for name, finding in before.findings.items()
                if finding.status.flagged and outcome.status(name) is Status.PASS
            ],
            breaks=[
                name
                for name, finding in after.items()
                if finding.status.severity > max(before.status(name).severity, Status.PASS.severity)
            ],
            passed=self.passes(outcome),
            error=error,
            error_change=change,
        )


def summary(title: str, trial: Trial, before: dict[str, Finding]) -> str:
    """Such as: Use log(price). That clears linearity, and held-out error falls 18%."""
    flagged = [name for name, finding in before.items() if finding.status.flagged]
    after = {name: trial.statuses.get(name, Status.SKIP) for name in flagged}
    eased = [n for n, s in after.items() if s is Status.WARN and before[n].status is Status.FAIL]
    moot = [name for name, status in after.items() if status is Status.SKIP]
    effects = [f"clears {listed(trial.cures, 12)}"] * bool(trial.cures)
    effects += [f"eases {listed(eased)} to a warning"] * bool(eased)
    effects += [f"makes {listed(moot)} no longer apply"] * bool(moot)
    effects += [f"brings a warning on {listed(trial.breaks)}"] * bool(trial.breaks)
    error = "its held-out error cannot be compared"
    if (change := trial.error_change) is not None:
        error = f"held-out error {'falls' if change < 0 else 'rises'} {percent(abs(change))}"
        error = error if abs(change) >= 0.005 else "held-out error stays the same"
    return f"{title}. That {', '.join(effects) or 'passes the gate'}, and {error}."
