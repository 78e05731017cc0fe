"""How single columns are typed: numbers, dates and levels."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from auditor.data import parse_date
from auditor.errors import AuditError, DataError, MissingColumnError


def column(*cells, delimiter=","):
    return f"k{delimiter}x\n" + "".join(f'r{k}{delimiter}"{c}"\n' for k, c in enumerate(cells))


def days(*ymd):
    return (date(*ymd) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.500"], [1234.5, 1500]),
        (["1\u00a0234,5", "-0,25"], [1234.5, -0.25]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$1,500", "($20)", "-$3", "$-4"], [1500, -20, -3, -4]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "0", "7 %"], [12.5, 0, 7]),
        (["−2.5", "3.5-", "+1e-3", "１２．５"], [-2.5, -3.5, 0.001, 12.5]),
        (["1,5E-3", "-2,5e+2"], [0.0015, -250]),
        (["1", "NA", " n/a ", "", "null", "NaN", "."], [1, *[None] * 6]),
    ],
)
def test_numbers_as_people_write_them(load, cells, values):
    assert load(column(*cells)).values["x"] == values


@pytest.mark.parametrize("mark", [".", ","])
def test_numbers_are_correctly_rounded(load, mark):
    rng = np.random.default_rng(1)
    values = (rng.normal(size=500) * 10.0 ** rng.integers(-200, 200, 500)).tolist()
    for suffix in ("", " €"):
        cells = [repr(value).replace(".", mark) + suffix for value in values]
        assert load(column(*cells, delimiter=";")).values["x"] == values


def test_an_ambiguous_mark_is_refused_until_something_settles_it(load):
    text = "x;y\n1.500;3\n2.250;4\n"
    with pytest.raises(DataError, match=r"'1\.500'.*data\.read\.decimal"):
        load(text)
    assert load(text, read={"decimal": "."}).values["x"] == [1.5, 2.25]
    assert load(text, read={"thousands": "."}).values["x"] == [1500, 2250]
    assert load(text.replace(";4", ";4,5")).values["x"] == [1500, 2250]
    assert load(text.replace(";4", ";4.5")).values["x"] == [1.5, 2.25]
    assert load(text.replace(";", ",")).values["x"] == [1.5, 2.25]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "?", "4"], r"'x'.*'\?' in row 3.*data\.read\.missing"),
        (["1.5", "2.5", "3,5"], r"'3,5' in row 3"),
        (["1", "inf", "-inf"], r"'x' is infinite in rows 2 and 3"),
        (["$1", "€2"], r"mixes \$ and €"),
        (["12%", "0.13"], "mixes % and plain numbers"),
        (["2024-01-31", "2024-02-30", "2024-03-01"], "'2024-02-30' in row 2"),
        (["03/04/2026", "05/04/2026"], "'03/04/2026'.*date_format"),
        (["24-01-29", "24-01-30", "24-01-31"], "ambiguous"),
        (["AA", "Aa", "aa"], "match_case"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(load, cells, message):
    with pytest.raises(DataError, match=message):
        load(column(*cells))


def test_one_odd_cell_does_not_turn_decimals_into_thousands(load):
    with pytest.raises(DataError, match="decimal"):
        load('x,y\n1.234,0.5\n2.345,0.25\n"3,5",0.75\n')


def test_declared_markers_apply_to_every_type(load):
    frame = pd.DataFrame(
        {"i": [1, -999], "f": np.float32([1, -99.9]), "s": ["a", "?"], "c": [3.0, -999.0]}
    )
    got = load(frame, types={"c": "category"}, read={"missing": [-999, -99.9, "?"]}).values
    assert got == {"i": [1, None], "f": [1, None], "s": ["a", None], "c": ["3", None]}
    text = "x;d\n1,5;2024-01-01\n-999,0;9999-12-31\n"
    got = load(text, read={"missing": [-999, date(9999, 12, 31)]}).values
    assert got == {"x": [1.5, None], "d": [days(2024, 1, 1), None]}


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[
            (cell, days(2024, 1, 31))
            for cell in (
                *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24"),
                *("January 31st, 2024", "Wed, 31 Jan 2024", "31JAN2024", "2024-01-31 00:00:00"),
                "2024-01-31T00:00:00+01:00",
            )
        ],
        *[
            (cell, days(2005, 4, 1))
            for cell in ("2005Q2", "2005-Q2", "Q2 2005", "2005-04", "Apr 2005", "2005M04", "Apr-05")
        ],
        ("01.02.2024", days(2024, 2, 1)),
        ("2024-W05", days(2024, 1, 29)),
        ("1/31/2024 6:00 PM", days(2024, 1, 31) + 0.75),
        ("1/31/2024 12:00 AM", days(2024, 1, 31)),
        ("2024-01-31T08:30:00+02:30", days(2024, 1, 31) + 0.25),
    ],
)
def test_dates_as_people_write_them(load, cell, value):
    got = load(column(cell, "NA"))
    assert (got.store.kinds["x"], got.values["x"]) == ("date", [value, None])


def test_other_dates_or_the_config_settle_day_and_month(load):
    april = days(2026, 4, 3)
    assert load(column("03/04/2026", "13/04/2026")).values["x"][0] == april
    assert load(column("04/03/2026", "04/13/2026")).values["x"][0] == april
    assert load(column("03/04/2026"), read={"date_format": "%d/%m/%Y"}).values["x"] == [april]
    months = column("11/1/2020", "12/1/2020", "1/1/2021")
    assert load(months).values["x"][0] == days(2020, 11, 1)


def test_a_date_format_of_digits_keeps_a_leading_zero(load):
    got = load("t\n01022020\n", time="t", read={"date_format": "%d%m%Y"})
    assert got.values["t"] == [days(2020, 2, 1)]


def test_numbers_declared_as_dates(load):
    assert load("x\n20240131\n45322\n", types={"x": "date"}).values["x"] == [days(2024, 1, 31)] * 2


def test_parse_date():
    for value in ("2022Q1", "2022-01", date(2022, 1, 1), datetime(2022, 1, 1, tzinfo=UTC), 2022):
        assert parse_date(value) == days(2022, 1, 1)
    for value in ("03/04/2026", "soon", ""):
        with pytest.raises(AuditError):
            parse_date(value)


def test_spellings_of_a_level_are_merged_and_reported(load):
    text = column("Zürich", " zu\u0308rich", "Zürich", "ZÜRICH.", "NA", "")
    got = load(text)
    assert got.values["x"] == [*["Zürich"] * 4, "NA", None]
    assert "one level" in got.notes
    assert "'NA' (1 row) was read as a category" in got.notes
    exact = load(column("AA", "Aa", "aa "), types={"x": {"match_case": True}})
    assert exact.values["x"] == ["AA", "Aa", "aa"]


def test_spans_are_not_dates(load):
    for cells in (["2001-02", "2002-03"], ["1-5", "6-10"]):
        assert load(column(*cells)).values["x"] == cells


def test_booleans(load):
    for data in (column("TRUE", "true", "NA"), pd.DataFrame({"x": [True, True, None]})):
        got = load(data)
        assert got.values["x"] == ["True", "True", None]
        assert got.frame.columns["x"].levels == ("False", "True")


def test_numeric_categories_sort_as_numbers(load):
    got = load(column("10", "4.0", "4", "NA", "007"), types={"x": "category"})
    assert got.frame.columns["x"].levels == ("4", "007", "10")
    assert got.values["x"] == ["10", "4", "4", None, "007"]


def test_a_label_may_hold_any_text(load):
    assert load(column("1", "2", "3+"), categories=["x"]).values["x"] == ["1", "2", "3+"]
    assert load("x;y\n1,5;1\n2;2\n", categories=["x"]).values["x"] == [1.5, 2]
    long = [2**60, 2**60 + 1]
    for data in (column(*long), pd.DataFrame({"x": long})):
        assert load(data, categories=["x"]).values["x"] == list(map(str, long))


@pytest.mark.parametrize(
    ("series", "values"),
    [
        *[
            (pd.Series([100, 3], dtype=kind), [100, 3])
            for kind in ("int8", "uint64", "Int16", "float16", "Float32", "object", "Sparse[int]")
        ],
        *[
            (pd.Series(["b", None], dtype=kind), ["b", None])
            for kind in ("object", "string", "string[pyarrow]", "category")
        ],
        (pd.Series([10, 9, None], dtype="category"), ["10", "9", None]),
        (pd.Series([date(1970, 1, 2), datetime(1970, 1, 2, 12)]), [1, 1.5]),
        (pd.Series([1.5, "2", None]), [1.5, 2, None]),
        (pd.Series([Decimal("0.1"), Decimal("1234.567")]), [0.1, 1234.567]),
        (pd.cut(pd.Series([1, 5]), [0, 2, 9]), ["(0, 2]", "(2, 9]"]),
        (pd.Series(pd.period_range("1970Q1", periods=2, freq="Q")), [0, 90]),
        (pd.Series(pd.date_range("1970-01-02", periods=2, tz="Asia/Tokyo")), [1, 2]),
        (pd.Series(pd.to_timedelta(["36h", None])), [1.5, None]),
    ],
)
def test_pandas_storage_types(load, series, values):
    assert load(series.to_frame("x")).values["x"] == values


def test_a_named_index_is_a_column(load):
    assert load(pd.DataFrame({"x": [5]}, pd.Index([7], name="t"))).values == {"x": [5], "t": [7]}


def test_nested_values_and_other_objects_are_refused(load):
    with pytest.raises(DataError, match="'x' holds list"):
        load(pa.table({"x": [[1], [2]]}))
    with pytest.raises(DataError, match="from a dict"):
        load({"x": [1]})


def test_names_match_exactly_before_loosely(load):
    text = " Lot Size ,x,X,a,a\n1,2,3,4,5\n"
    assert load(text, ["lot_size", "X"]).values == {"lot_size": [1], "X": [3]}
    with pytest.raises(DataError, match="'a' names columns 4 and 5"):
        load(text, ["a"])
    with pytest.raises(MissingColumnError, match="Did you mean 'Lot Size'") as caught:
        load(text, ["lot sise"])
    assert caught.value.column == "lot sise"


def test_an_accountants_dash_is_zero(load):
    assert load("a,b\n $ 1.50 ,1\n $ -   ,2\n $ 2.25 ,3\n").values["a"] == [1.5, 0, 2.25]
