"""Every installed rule keeps the contract, and the contract catches rules that do not."""

import numpy as np
import pytest

from auditor.rules import Finding, Rule, Status, option
from auditor.rules.registry import installed
from auditor.testing import check_rule


@pytest.mark.parametrize("name", installed())
def test_installed_rules(name):
    findings = check_rule(installed()[name])
    assert findings


class Sound(Rule):
    """Assumes nothing."""

    limit: float = option(1.0, "A reason.")

    def judge(self, summary, context):
        return Finding(Status.PASS, "Fine.", {"value": summary})


def overwrite(_, block):
    block.frame.columns["x1"][:] = 0


@pytest.mark.parametrize(
    ("members", "says"),
    [
        ({"__doc__": None}, "docstring"),
        ({"summarize": lambda _, block: float(np.median(block.residuals))}, "on one block"),
        ({"summarize": lambda _, block: 1 / 0}, "ZeroDivisionError"),
        ({"summarize": overwrite}, "changes the data"),
        ({"judge": lambda *_: Finding(Status.PASS, " ")}, "no message"),
        ({"judge": lambda *_: Finding(Status.PASS, "It is nan.")}, "says 'nan'"),
        ({"judge": lambda *_: Finding(Status.FAIL, "Bad.", rows=[0])}, "block.rows"),
        ({"judge": lambda *_: Finding(Status.PASS, "Fine.", {"set": {1}})}, "cannot be stored"),
        ({"charts": lambda *_: ["picture"]}, "not a Chart"),
    ],
)
def test_it_catches(monkeypatch, members, says):
    check_rule(Sound, "plain")
    for name, member in members.items():
        monkeypatch.setattr(Sound, name, member)
    with pytest.raises(AssertionError, match=says):
        check_rule(Sound, "plain")


def test_an_option_needs_a_reason():
    class Bare(Sound):
        """Has an option without one."""

        size: int = 1

    with pytest.raises(AssertionError, match="size needs a reason"):
        check_rule(Bare)
