import csv
import gzip

import numpy as np
import pandas as pd
import pytest

from auditor.errors import DataError


def saved(table, **options):
    return table.to_csv(index=False, **options)


def german(table):
    price = table.price.map(lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")))
    return saved(table.assign(price=price), sep=";", decimal=",", date_format="%d.%m.%Y")


WAYS = {
    "clean": saved,
    "tabs": lambda t: saved(t, sep="\t"),
    "bars": lambda t: saved(t, sep="|"),
    "spaces": lambda t: saved(t, sep=" ", na_rep="NA"),
    "german": lambda t: german(t).encode("cp1252"),
    "bom": lambda t: saved(t).encode("utf-8-sig"),
    "utf-16": lambda t: saved(t, sep="\t").encode("utf-16"),
    "windows": lambda t: saved(t, lineterminator="\r\n"),
    "old mac": lambda t: saved(t, lineterminator="\r"),
    "quoted": lambda t: saved(t, quoting=csv.QUOTE_ALL),
    "quoted and padded": lambda t: saved(t, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "padded": lambda t: saved(t).replace(",", " , "),
    "title": lambda t: "Sales, by day\nExported:,2024-05-01\n\n" + saved(t),
    "padded title": lambda t: "Sales,,,,\n,,,,\n" + saved(t),
    "sep line": lambda t: "sep=;\n" + saved(t, sep=";"),
    "units": lambda t: saved(t).replace("\n", "\n,,EUR,%,pcs\n", 1),
    "blank rows": lambda t: saved(t).replace("\n", "\n\n,,,,\n  \n"),
    "bare separators": lambda t: saved(t) + ",,,,\n" * 3,
    "footnote": lambda t: saved(t) + "\nSource: our books\n",
    "padded footnote": lambda t: saved(t) + "Source: our books,,,,\n",
    "repeated header": lambda t: saved(t[:20]) + saved(t[20:]),
    "separator at the end": lambda t: saved(t).replace("\n", ",\n").replace(",\n", "\n", 1),
    "pandas index": lambda t: t.to_csv(),
    "R row names": lambda t: t.set_axis(t.index + 1).to_csv(index_label=False),
    "upper case": lambda t: saved(t.rename(columns=str.upper)),
    "no last line end": lambda t: saved(t).rstrip(),
    "line breaks in a cell": lambda t: saved(t.assign(note='a\n"b", c')),
    "inch mark": lambda t: saved(t.assign(note="@")).replace("@", '5" pipe', 1),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("block", [None, 150])
def test_every_way_to_save_gives_the_same_rows(load, table, expected, monkeypatch, way, block):
    if block:
        monkeypatch.setattr("auditor.data.formats.textfile.BLOCK_BYTES", block)
    got = load(WAYS[way](table), list(table))
    assert got.values == expected
    assert got.frame.rows.tolist() == list(range(1, len(table) + 1))


def test_incomplete_first_and_last_rows_are_data(load):
    got = load("y,x,k\nn.k.,n.k.,\n1,2,a\n,,North East\n", read={"missing": ["n.k."]})
    assert got.values == {
        "y": [None, 1, None],
        "x": [None, 2, None],
        "k": [None, "a", "North East"],
    }


def test_gzip(load, table, expected):
    assert load(gzip.compress(saved(table).encode()), name="d.csv.gz").values == expected


@pytest.mark.parametrize("word", ["€2", "é", "Müller", "“a”", "µg/m³", "São Paulo", "£", "ÅÄÖ"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_single_special_word_shows_the_encoding(load, word, encoding):
    assert load(f"k,x\n{word},1\nb,2\n".encode(encoding)).values["k"] == [word, "b"]


def test_the_notes_say_how_it_was_read(load, table):
    notes = load(("Umsatz\n" + german(table)).encode("cp1252")).notes
    for part in ("semicolons", "cp1252", "decimal comma", "row 2", "day first", "€"):
        assert part in notes


def test_the_config_overrides_every_guess(load):
    text = "a~b\nc~d\nx~k\n1.500~Łódź\n".encode("cp1250")
    read = {"delimiter": "~", "encoding": "cp1250", "header_row": 3, "decimal": ","}
    assert load(text, read=read).values == {"x": [1500], "k": ["Łódź"]}


def test_what_first_shows_far_down_a_file(load, monkeypatch):
    monkeypatch.setattr("auditor.data.formats.textfile.HEAD_BYTES", 500)
    monkeypatch.setattr("auditor.data.formats.textfile.BLOCK_BYTES", 500)
    start = "x,k,late\n" + "".join(f"{k}.5,a,\n" for k in range(300))
    got = load((start + '"1,200.5",Zürich,NA\n1,a,EU\n').encode("cp1252")).values
    assert [got[name][300] for name in got] == [1200.5, "Zürich", "NA"]
    for row, message in [("?,a,\n", "in row 301"), ("1,a,b,c\n", "data row 301 has 4 cells")]:
        with pytest.raises(DataError, match=message):
            load(start + row + "1,a,\n")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("x,y\n", "no rows"),
        ("x,y", "no rows"),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "data row 2 has 2 cells where the header has 3"),
        ("x,y\n1,2\n4,5,6\n7,8\n", "data row 2 has 3 cells"),
        ("k,x,y\na,1,2\nb,3", "cut short"),
        ("k,x,y\nabe,1,2\nbe", "cut short"),
        ('x,k\n1,a\n2,"b\n3,c\n', "data row 2 has a quote"),
        *[(np.random.default_rng(k).bytes(4000 + k), "not text") for k in range(6)],
        (pd.DataFrame({"x": [1.5]}).to_parquet(), "not text"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "binary",
)
def test_a_damaged_file_gets_a_clear_error(load, data, message):
    with pytest.raises(DataError, match=message):
        load(data)


def test_a_truncated_archive_is_an_error(load, table):
    with pytest.raises(DataError, match=r"Cannot read d\.csv\.gz"):
        load(gzip.compress(saved(table).encode())[:-40], name="d.csv.gz")
