"""How often the verdicts and the prescriptions are right, on simulated data whose truth is known.

    python benchmarks/verdicts.py scenarios|more_scenarios|glm_scenarios [--remedies]

Prints a Markdown table by sample size. The textbook gate fails a model when RESET, Breusch-Pagan,
Shapiro-Wilk or Breusch-Godfrey rejects at 5%, a VIF is over 10 or a Cook's distance is over 1.
"""

import argparse
import importlib
from collections import defaultdict
from statistics import fmean

import auditor
from auditor.config.settings import merged

TEXTBOOK = {
    "linearity": lambda m: (m.get("reset_p") or 0) < 0.05,
    "homoscedasticity": lambda m: (m.get("breusch_pagan_p") or 0) < 0.05,
    "normality": lambda m: (m.get("shapiro_wilk_p") or 0) < 0.05,
    "autocorrelation": lambda m: (m.get("breusch_godfrey_p") or 0) < 0.05,
    "multicollinearity": lambda m: m["max_vif"] is None or m["max_vif"] > 10,
    "influence": lambda m: m["max_cooks_distance"] > 1,
}


def audit(scenario, data, change=None, refit=False):
    config = {
        "data": {"time": "t"},
        "model": {"formula": scenario.formula} | scenario.model,
        "remedies": {"refit": refit},
    }
    result = auditor.run(merged(config, change or {}), data=data)
    if not result.record.decided:
        raise SystemExit(f"{scenario.name}: {result.record.decision}")
    return result


def verdicts(scenario, options):
    """Good models get four times the repeats, since a rate under 1% takes more draws to see."""
    for data in scenario.samples(options.repeats * (1 if scenario.faults else 4), options.seed):
        result = audit(scenario, data)
        findings = {finding.rule: finding for finding in result.findings}
        if scenario.faults:
            enough = ("warn", "fail") if scenario.faults == ("normality",) else ("fail",)
            caught = all(findings[rule].status in enough for rule in scenario.faults)
            yield len(data), "Faults caught", caught
            yield len(data), "Right cause", result.cause in scenario.faults + scenario.also_causes
        else:
            yield len(data), "Good models failed", not result.passed
            yield len(data), "Good models warned", any(f.status == "warn" for f in result.findings)
        if not scenario.model:
            rejects = {rule: test(findings[rule].metrics) for rule, test in TEXTBOOK.items()}
            if scenario.faults:
                yield len(data), "Textbook: caught", all(rejects[rule] for rule in scenario.faults)
            else:
                yield len(data), "Textbook: good failed", any(rejects.values())


def remedies(scenario, options):
    """A cure must pass the gate on fresh data; bad rows are cured in the data that has them."""
    if scenario.faults in ((), ("normality",)):
        return
    seen, unseen = (scenario.samples(options.repeats, options.seed + k) for k in (0, 1_000))
    for data, fresh in zip(seen, unseen, strict=True):
        prescription = audit(scenario, data, refit=True).record.prescription
        trial = data if "influence" in scenario.faults else fresh
        after = prescription and audit(scenario, trial, prescription.change)
        cured = after and after.passed and after.record.data.rows_used >= 0.9 * len(data)
        yield len(data), "Cured", bool(cured)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families")
    parser.add_argument("--remedies", action="store_true")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    outcomes = defaultdict(lambda: defaultdict(list))
    for scenario in importlib.import_module(options.families).SCENARIOS:
        for n, measure, happened in (remedies if options.remedies else verdicts)(scenario, options):
            outcomes[measure][n].append(happened)
    sizes = sorted({n for by_size in outcomes.values() for n in by_size})
    print(f"| Rows | {' | '.join(f'{n:,}' for n in sizes)} | All | Audits |")
    print("|---" * (len(sizes) + 3) + "|")
    for measure, by_size in outcomes.items():
        everything = [each for found in by_size.values() for each in found]
        cells = [f"{fmean(by_size[n]):.1%}" if n in by_size else "" for n in sizes]
        print(
            f"| {measure} | {' | '.join(cells)} | {fmean(everything):.1%} | {len(everything):,} |"
        )


if __name__ == "__main__":
    main()
