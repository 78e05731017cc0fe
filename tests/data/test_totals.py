import numpy as np
import pandas as pd
import pytest

from auditor.errors import DataError

BODY = "name,x,y\na,1,10\nb,2,30\nc,4,20\n"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (BODY + "Total,7,60\n", [1, 2, 3]),
        (BODY + "TOTAL:,2.9,18\n", [1, 2, 3]),
        (BODY + ",7,60\n", [1, 2, 3]),
        (BODY + "Grand Total,7,60\nAverage,2.333,20\n", [1, 2, 3]),
        ("name,x,y\nTotal,7,60\na,1,10\nb,2,30\nc,4,20\n", [2, 3, 4]),
        (
            BODY + "North total,7,60\nd,5,5\ne,6,9\nSouth total,11,14\nTotal,18,74\n",
            [1, 2, 3, 5, 6],
        ),
        ("x,y\n2020,1\n2021,2\n2022,4\nTotal,7\n", [1, 2, 3]),
    ],
)
def test_totals_are_left_out_and_reported(load, text, rows):
    got = load(text, ["x", "y"])
    assert got.frame.rows.tolist() == rows
    assert "a total of other rows" in got.notes


def test_a_total_added_to_a_dataframe(load, table):
    frame = table[["price", "units"]].copy()
    frame.loc["Total"] = frame.sum()
    assert load(frame).store.n_rows == len(table)


def test_a_company_named_total_is_data(load):
    text = "name,x,y\nBP,1,10\nTotal,3,25\nShell,2,30\nEni,4,20\nTotal Gas,5,9\n"
    assert load(text).store.n_rows == 5


@pytest.mark.parametrize("seed", range(30))
def test_small_counts_beside_a_level_like_all_are_data(load, seed):
    rng, n = np.random.default_rng(seed), 30
    levels = rng.choice(["All", "Some", "Total"], n)
    frame = pd.DataFrame({"k": levels, "x": rng.integers(0, 3, n), "y": rng.integers(0, 2, n)})
    assert load(frame).store.n_rows == n


@pytest.mark.parametrize("x", [[1, 2, 3], 2.0 ** np.arange(20)])
def test_a_series_that_adds_up_by_nature_is_data(load, x):
    assert load(pd.DataFrame({"x": x, "y": x})).store.n_rows == len(x)


def test_a_very_common_label_is_examined_in_bounded_memory(load, monkeypatch):
    monkeypatch.setattr("auditor.data.totals.MAX_SUSPECTS", 5)
    sales = [f"Total,{k * k + 1},{k}\nShell,{90 + k},7\n" for k in range(1, 20)]
    assert load("firm,a,b\n" + "".join(sales) + "BP,3,4\n").store.n_rows == 39
    sections = [f"x,{k},1\ny,2,{k}\nSubtotal,{k + 2},{k + 1}\n" for k in range(1, 20)]
    with pytest.raises(DataError, match="from row 3 on, are subtotals"):
        load("firm,a,b\n" + "".join(sections))


@pytest.mark.parametrize("foot", ["Average,2.3,20", "Gesamtergebnis,2.3,60", "Median,2,20"])
def test_rounded_and_translated_summaries(load, foot):
    assert load(f"{BODY}{foot}\n").store.n_rows == 3


def test_text_below_the_table_is_never_quoted(load):
    notes = load(f"{BODY}Note: ask about parcel P17\n").store.notes
    assert notes == ["Left out 1 line of text below the table."]
