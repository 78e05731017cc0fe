import pandas as pd
import pytest
from simulated import audit, table

import auditor


@pytest.mark.parametrize("condition", ["g != 'a'", "g not in ('a', 'z')", "'a ' != g"])
def test_a_literal_matches_every_spelling_of_its_level(condition):
    data = table()
    shouted = data.assign(g=data.g.where(data.t % 4 == 0, data.g.str.upper()))
    used = audit(shouted, data={"filter": condition}).record.data.rows_used
    assert used == (data.g != "a").sum()


def test_a_filter_that_does_nothing_is_pointed_out():
    notes = audit(table(), data={"filter": "g != 'aa'"}).record.data.notes
    assert any("leaves out no row" in note for note in notes)


@pytest.mark.parametrize("condition", ["day >= 2022", "day >= 2022-10-10", "20221010 < day"])
def test_a_date_is_never_compared_with_a_bare_number(condition):
    data = table().assign(day=pd.date_range("2022-06-01", periods=300))
    with pytest.raises(auditor.ConfigError, match="Quote the date"):
        audit(data, data={"filter": condition})
    assert audit(data, data={"filter": "day < '2022-09-01'"}).record.data.rows_used == 92
