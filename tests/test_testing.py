import pytest
from gating import GOOD, audit, config, table

from auditor.testing import assert_passes


def test_it_fails_with_the_findings():
    with pytest.raises(AssertionError, match=r"fails the audit.*\n  FAIL multicollinearity: \w"):
        assert_passes(config(), data=table())


def test_no_decision_fails_too():
    with pytest.raises(AssertionError, match="SKIP stability: There is no time column"):
        assert_passes(audit(GOOD, gate={"require": ["stability"]}))


def test_it_returns_a_passing_result():
    result = audit(GOOD)
    assert assert_passes(result) is result
    with pytest.raises(TypeError):
        assert_passes(result, policy="strict")
