import json
import re
from dataclasses import replace

import numpy as np
import pytest

import auditor
from auditor.charts import Plot
from auditor.charts.withheld import without_rows
from auditor.privacy import withheld
from auditor.results import Finding, Status, plain
from auditor.text import rows_named

TELLS = r"ID-0|9,?87[67]|\b[Rr]ows? \d+\b(?!%)"


@pytest.fixture(scope="module")
def private(sales, config):
    return auditor.run(config | {"report": config["report"] | {"rows": False}}, data=sales)


def test_no_output_names_a_row_or_its_value(audit, private, tmp_path, parsed):
    assert len(set(re.findall(TELLS, json.dumps(audit.to_dict())))) >= 3
    for path in private.write(tmp_path, ["json", "html", "junit", "markdown"]):
        text = path.read_text()
        text = parsed(text).text if path.suffix == ".html" else text
        # Long decimals and hashes hold every run of digits by chance.
        assert not re.findall(TELLS, re.sub(r'(?<=\.)\d+|[0-9a-f]{64}|"\d{4,}"', "", text))


def test_no_list_of_rows_is_left(private):
    def lists(value):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key in ("rows", "ids", "row_ids", "max_cooks_row") and item:
                yield key, item
            if isinstance(item, dict | list):
                yield from lists(item)

    assert not list(lists(private.to_dict()))


def test_verdicts_and_coefficients_are_the_same(audit, private):
    assert [f.status for f in private.findings] == [f.status for f in audit.findings]
    assert private.to_dict()["model"] == audit.to_dict()["model"]
    assert "One row pulls the fit" in json.dumps(private.to_dict())


def test_ranges_still_cover_the_data_and_twice_is_once(audit, private):
    pairs = zip(audit.record.overview.columns, private.record.overview.columns, strict=True)
    for exact, blurred in (pair for pair in pairs if pair[0].kind == "number"):
        assert blurred.low < exact.low < exact.high <= blurred.high
    assert plain(withheld(private.record)) == private.to_dict()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (f"See {rows_named([5])}.", "See one row."),
        (f"See {rows_named([5, 1200, 7])}, twice.", "See 3 rows, twice."),
        (f"See {rows_named(range(1, 9), 6, 1234)}.", "See 1,234 rows."),
        ("Rows 10-19 differ.", "Some rows differ."),
        ("In 20 rows 5% miss, 1 row apart.", "In 20 rows 5% miss, 1 row apart."),
    ],
)
def test_a_plug_ins_message_is_covered_too(audit, message, expected):
    record = replace(audit.record, findings=[Finding(Status.WARN, message)])
    assert withheld(record).findings[0].message == expected


def test_rows_chosen_on_the_command_line_are_withheld(audit):
    command = "auditor run a.yaml --set 'data.exclude=[{rows: [578], reason: x}]' --set name=B"
    record = replace(audit.record, provenance=replace(audit.record.provenance, command=command))
    shown = withheld(record).provenance.command
    assert "578" not in shown
    assert shown.endswith("--set name=B")


@pytest.mark.parametrize("n", [40, 5000])
def test_a_lone_point_leaves_no_mark(n):
    x, y = np.random.default_rng(n).normal(size=(2, n))
    x[0] = y[0] = 9
    [panel] = without_rows(Plot().points(x, y).chart("", "", "")).panels
    [layer] = panel.layers
    assert layer.mark == "density"
    assert set(layer.shades[-1]) == {"0"}


def test_a_released_model_withholds_the_extremes_of_new_rows(sales, tmp_path):
    clean = sales.drop(index=76).rename(columns={"Größe αβ Цена": "x"})
    auditor.check(clean, "price ~ x").freeze(tmp_path / "model.json")
    new = clean[:40].assign(x=np.r_[4321, 50, 60, 70, 80, 90, clean.x[6:40]])
    config = {"model": {"frozen": tmp_path / "model.json"}}
    messages = [
        " ".join(f.message for f in auditor.run(config | {"report": {"rows": rows}}, new).findings)
        for rows in (True, False)
    ]
    assert ["4,321" in each for each in messages] == [True, False]
