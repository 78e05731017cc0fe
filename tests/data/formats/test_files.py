import sys
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from auditor.errors import AuditError, DataError

WRITERS = {
    "parquet": lambda t, path: t.to_parquet(path, row_group_size=7),
    "feather": lambda t, path: t.to_feather(path, chunksize=7),
    "jsonl": lambda t, path: t.to_json(path, orient="records", lines=True, date_format="iso"),
    "xlsx": lambda t, path: t.to_excel(path, index=False, startrow=2, startcol=1),
    "dta": lambda t, path: t.to_stata(path, write_index=False, version=118),
    "sav": lambda t, path: pyreadstat.write_sav(t, str(path)),
    "xpt": lambda t, path: pyreadstat.write_xport(t, str(path)),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_one_table_from_every_format(load, tmp_path, table, expected, ending):
    path = tmp_path / f"data.{ending}"
    WRITERS[ending](table, path)
    assert load(path).values == expected
    assert load(path, ["units", "region"]).values == {k: expected[k] for k in ("units", "region")}
    path.write_bytes(path.read_bytes()[:701])
    with pytest.raises(DataError, match=path.name):
        load(path)


def test_dataframes_and_arrow_streams(load, table, expected):
    arrow = pa.Table.from_pandas(table)
    views = arrow.set_column(1, "region", pa.array(arrow["region"].to_pylist(), pa.string_view()))
    for data in (table, arrow, views, arrow.to_reader(max_chunksize=3)):
        assert load(data).values == expected


@pytest.mark.usefixtures("cramped")
def test_a_long_stata_file_is_read_in_chunks(load, tmp_path):
    for n in (468 * 2, 1000):
        pd.DataFrame({"x": range(n)}).to_stata(tmp_path / "d.dta", write_index=False)
        assert load(tmp_path / "d.dta").values["x"] == list(range(n))


def test_value_labels_make_a_category_only_when_complete(load, tmp_path):
    path, frame = tmp_path / "d.sav", pd.DataFrame({"sex": [1, 2, None], "age": [30, 99, 41]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    pyreadstat.write_sav(
        frame, str(path), variable_value_labels=labels, missing_ranges={"age": [99]}
    )
    assert load(path).values == {"sex": ["male", "female", None], "age": [30, None, 41]}
    assert load(path, types={"sex": "number"}).values["sex"] == [1, 2, None]


def test_json_lines_with_uneven_records(load):
    text = '{"x": 1, "k": "a"}\n\n{"x": "2.5"}\n{"k": "b", "x": null}\n'
    assert load(text, name="d.jsonl").values == {"x": [1, 2.5, None], "k": ["a", None, "b"]}
    with pytest.raises(DataError, match="data row 4 is not a whole JSON object"):
        load(text + '{"x": 3', name="d.jsonl")


@pytest.fixture
def workbook(tmp_path):
    def write(merge=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def test_the_choice_of_sheet(load, workbook):
    old, new = [["x", "y"], [1, 2], [3, 4]], [["x", "y"], [5, 6]]
    got = load(workbook(Cover=[["Report"]], Data=old))
    assert got.values["x"] == [1, 3]
    assert "'Data'" in got.notes
    path = workbook(Old=old, New=new)
    with pytest.raises(DataError, match=r"'Old' and 'New'.*data\.read\.sheet"):
        load(path)
    for sheet in ("new", 2):
        assert load(path, read={"sheet": sheet}).values["x"] == [5]
    with pytest.raises(AuditError, match="Did you mean 'New'"):
        load(path, read={"sheet": "Neww"})


def test_a_sheet_laid_out_by_hand(load, workbook):
    rows = [["Sales"], [], ["k", "x", 2024], ["a", 1.234, 1], [None, "2,5", 2], [], ["b", 4, 4]]
    path = workbook(merge="A4:A5", Data=[*rows, ["Total", 7.734, 7], ["Source: us"]])
    assert load(path).values == {"k": ["a", "a", "b"], "x": [1.234, 2.5, 4], "2024": [1, 2, 4]}


def test_opendocument(load, tmp_path):
    cells = ['"string"><text:p>x</text:p>', '"float" office:value="1.5">']
    rows = "".join(
        f"<table:table-row><table:table-cell office:value-type={cell}"
        "</table:table-cell></table:table-row>"
        for cell in cells
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert load(tmp_path / "book.ods").values == {"x": [1.5]}


def test_a_stray_cell_in_the_far_corner_is_refused(load, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD20000"] = "x", 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(DataError, match="XFD20000"):
        load(tmp_path / "book.xlsx")


def test_a_missing_extra_names_its_install_command(load, workbook, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(DataError, match=r'pip install "\.\[excel\]"'):
        load(workbook(Data=[["x"], [1]]))


def test_a_folder_or_glob_joins_files_by_column_name(load, tmp_path):
    folder = tmp_path / "sales [2024]"
    folder.mkdir()
    files = {"p10.csv": "k,x\nb,3\n", "p9.csv": "x;k\n1,5;a\n", "_SUCCESS": "", ".p1.csv": "junk"}
    for name, text in files.items():
        (folder / name).write_text(text)
    for path in (folder, folder / "*.csv"):
        assert load(path).values == {"x": [1.5, 3], "k": ["a", "b"]}
    (folder / "p11.csv").write_text("x\n1\n")
    with pytest.raises(AuditError, match=r"p11\.csv has no column 'k'"):
        load(folder)
    (folder / "p9.parquet").write_text("copy")
    with pytest.raises(DataError, match="copies"):
        load(folder)


def test_partition_folders_give_a_column(load, tmp_path, table, expected):
    table.to_parquet(tmp_path / "set", partition_cols=["region"])
    assert load(tmp_path / "set", time="day").values == expected
    assert load(tmp_path / "set", ["region"]).values["region"] == sorted(expected["region"])


def test_a_dated_path_reads_the_files_that_the_period_touches(load, tmp_path):
    for month in (1, 2, 4, 5):
        (tmp_path / f"2024-{month:02}.csv").write_text(f"x\n{month}\n")
    path = tmp_path / "{date:%Y-%m}.csv"
    got = load(path, period=(datetime(2024, 2, 29), datetime(2024, 5, 1)))
    assert got.values["x"] == [2, 4]
    assert "no file 2024-03.csv" in got.notes
    with pytest.raises(AuditError, match="needs a period"):
        load(path)
    with pytest.raises(DataError, match="There is no file"):
        load(path, period=(datetime(2025, 1, 1), datetime(2025, 2, 1)))


def test_a_wrong_path_offers_the_nearest_file(load, tmp_path):
    (tmp_path / "sales.csv").write_text("x\n1\n")
    with pytest.raises(DataError, match=r"Did you mean 'sales\.csv'"):
        load(tmp_path / "sale.csv")


def test_a_pickle_is_never_opened(load):
    with pytest.raises(DataError, match="can run code"):
        load(b"x", name="data.pkl")


@pytest.mark.parametrize("ending", ["parquet", "feather"])
def test_a_stored_category_of_numbers_stays_a_category(load, tmp_path, ending):
    WRITERS[ending](pd.DataFrame({"k": pd.Categorical([10, 9])}), tmp_path / f"d.{ending}")
    assert load(tmp_path / f"d.{ending}").values["k"] == ["10", "9"]
    assert load(tmp_path / f"d.{ending}", types={"k": "number"}).values["k"] == [10, 9]
