"""summary.md: short enough for a comment on a pull request."""

import re
from collections.abc import Iterable, Sequence

from auditor.results import Comparison, Finding, Record, Status
from auditor.text import count, inert, listed

MARK = "<!-- auditor summary -->"
MAX_TEXT = 700
MAX_ROWS = 25
MAX_LENGTH = 60_000  # GitHub refuses a comment of more than 65,536 characters

_SYNTAX = re.compile(r"[\\`*\[\]<>|~&$#!{}]|(?<![^\W_])_|_(?![^\W_])|^[-+/=]|(?<=\d)[.)](?= )")
# Mentions, references, links and emoji are found after escapes are undone, so only a
# zero-width space breaks them.
_ACTIVE = re.compile(r"(@(?=\w)|[#!](?=\d)|:(?=//|[a-z_+-]+:)|www(?=\.))", re.IGNORECASE)


def render(record: Record) -> str:
    verdict = "✅ Passed" if record.passed else "❌ Failed" if record.decided else "⚠️ No decision"
    blocks = [f"## {verdict}: {text(record.name)}", text(record.decision)]
    if record.cause:
        blocks.append(f"**Start with:** {text(record.cause)}")
    if record.prescription:
        blocks.append(f"**Fix:** {text(record.prescription.message)}")
    quiet = (Status.PASS, Status.SKIP)
    notable = [finding for finding in record.findings if finding.status not in quiet]
    notable.sort(key=lambda f: (f.rule not in record.blocking, f.rule != record.cause))
    blocks += _table(("Rule", "Status", "Finding"), [_row(f, record) for f in notable])
    blocks += _list("Waivers", [use.message for use in record.waivers])
    if record.policy:
        blocks += _list("Policy", [f"Imposed: {record.policy.name}", *record.policy.notes])
    blocks += _comparison(record.baseline)
    if record.history:
        blocks += _comparison(record.history.since_last)
        ages = [
            f"{o.rule}: since {o.since} ({count(o.audits, 'audit')})" for o in record.history.open
        ]
        blocks += _list("Open", ages)
    rest = {
        "Passed": [f.rule for f in record.findings if f.status is Status.PASS],
        "Did not run": [f.rule for f in record.findings if f.status is Status.SKIP],
        "Turned off": record.disabled,
    }
    blocks += [f"**{head}:** {text(listed(rules, 40))}" for head, rules in rest.items() if rules]
    rows = f"{record.data.rows_used:,} of {count(record.data.rows_read, 'row')}"
    blocks.append(f"**Model:** {text(record.model.formula)} on {rows}")
    return _document(blocks)


def undecided(name: str, problem: str) -> str:
    return _document([f"## ⚠️ No decision: {text(name)}", text(problem)])


def text(value: str) -> str:
    value = inert(value).strip()
    value = value if len(value) <= MAX_TEXT else f"{value[:MAX_TEXT]}…"
    return _SYNTAX.sub(r"\\\g<0>", _ACTIVE.sub("\\1\u200b", value))


def _row(finding: Finding, record: Record) -> tuple[str, str, str]:
    remark = ", blocks" if finding.rule in record.blocking else ", waived" * bool(finding.waiver)
    follows = f" Probably follows from {finding.follows_from}." * bool(finding.follows_from)
    return finding.rule, f"{finding.status}{remark}", finding.message + follows


def _comparison(comparison: Comparison | None) -> list[str]:
    if comparison is None:
        return []
    changes = [*comparison.verdicts, *comparison.errors, *comparison.coefficients]
    rows = [(c.subject, c.direction, c.before, c.after) for c in changes if c.direction != "same"]
    return [
        f"**{text(comparison.summary)}**",
        *_table(("What", "Change", "Before", "Now"), rows),
        *map(text, comparison.notes),
    ]


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [
        heads,
        ["---"] * len(heads),
        *([text(cell) for cell in row] for row in rows[:MAX_ROWS]),
    ]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    more = [f"And {len(rows) - MAX_ROWS:,} more, in audit.json."] * (len(rows) > MAX_ROWS)
    return [table, *more] if rows else []


def _list(head: str, items: Iterable[str]) -> list[str]:
    lines = "\n".join(f"- {text(item)}" for item in items)
    return [f"**{head}**", lines] if lines else []


def _document(blocks: list[str]) -> str:
    whole = "\n\n".join([MARK, *blocks])
    if len(whole) > MAX_LENGTH:
        whole = whole[:MAX_LENGTH].rpartition("\n")[0] + "\n\nThe rest is in audit.json."
    return whole + "\n"
