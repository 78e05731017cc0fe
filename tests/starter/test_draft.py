import numpy as np
import pandas as pd
import pytest
import yaml

import auditor
from auditor.cli import main

N = 300


@pytest.fixture
def sales():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "area": rng.uniform(40, 200, N).round(1),
            "number_of_rooms": rng.integers(1, 7, N),
            "district": rng.choice(["Old town", "Harbour", "Hills"], N),
            "year_built": rng.integers(1900, 2020, N),
        }
    )
    return frame.assign(price=(90_000 + 2_000 * frame.area + rng.normal(0, 30_000, N)).round())


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Runs the command, then the config that it wrote."""
    monkeypatch.chdir(tmp_path)

    def run(frame, target="price", *more, out="audit.yaml", **csv):
        frame.to_csv("data.csv", index=False, **csv)
        assert main(["init", "data.csv", "--target", target, "--out", out, *more]) == 0
        audit = auditor.run({"extends": out, "remedies": {"refit": False}})
        assert audit.record.decided
        text = (tmp_path / out).read_text("utf-8")
        return yaml.safe_load(text), text

    return run


HONEST = "price ~ area + number_of_rooms + district + year_built"
RNG = np.random.default_rng(4)
UNWANTED = {
    "parcel": (lambda d: [f"P-{i:04}" for i in range(N)], "identifies"),
    "customerID": (lambda d: RNG.choice(10**8, N, replace=False), "identifies"),
    "n": (lambda d: RNG.permutation(N) + 1000, "identifies"),
    "sold_on": (lambda d: pd.date_range("2020-01-01", periods=N), "date"),
    "period": (lambda d: 202001 + np.arange(N) % 12, "date"),
    "currency": (lambda d: "EUR", "constant"),
    "notes": (lambda d: None, "empty"),
    "garden": (lambda d: np.where(RNG.random(N) < 0.6, np.nan, RNG.random(N)), "missing"),
    "street": (lambda d: [f"Street {i % 120}" for i in range(N)], "120 levels"),
    "tax": (lambda d: (d.price * 0.06).round(), "leaks"),
    "ln": (lambda d: np.log(d.price).round(3), "leaks"),
    "price_per_m2": (lambda d: (d.price / d.area).round(), "leaks"),
    "band": (lambda d: pd.qcut(d.price, 3, ["low", "mid", "high"]), "leaks"),
    "dear": (lambda d: (d.price > 350_000) * 1, "leaks"),
    "stray": (lambda d: ["twelve", *RNG.random(N - 1)], "twelve"),
}


@pytest.mark.parametrize("name", UNWANTED)
def test_a_column_is_left_out_with_its_reason(name, sales, init, capsys):
    make, words = UNWANTED[name]
    config, text = init(sales.assign(**{name: make(sales)}))
    assert config["model"]["formula"] == HONEST
    assert words in text.split(f"# - {name}: ")[1].split("formula:")[0]
    assert f"Left out {name}" in capsys.readouterr().out


def test_roles_are_given_to_ids_dates_and_codes(sales, init):
    more = {name: UNWANTED[name][0](sales) for name in ("parcel", "sold_on")}
    config, text = init(sales.assign(agent_id=np.arange(N) % 7, **more), "Price", out="a/b.yaml")
    assert config["data"] == {"path": "../data.csv", "id": "parcel", "time": "sold_on"}
    assert config["model"]["formula"] == HONEST + " + C(agent_id)"
    assert len(text.splitlines()) < 20


def test_a_panel(sales, init):
    config, _ = init(sales.assign(firm_id=np.arange(N) // 5, year=2015 + np.arange(N) % 5))
    assert (config["data"]["time"], config["data"]["group"]) == ("year", "firm_id")


def test_the_parts_of_a_total_leak(sales, init):
    cash = (sales.price * RNG.random(N)).round()
    assert init(sales.assign(cash=cash, loan=sales.price - cash))[0]["model"]["formula"] == HONEST


def test_series_that_grow_together_are_no_leak(init):
    level = np.exp(np.cumsum(RNG.normal(0.01, 0.002, (N, 2)), axis=0))
    frame = pd.DataFrame(level, columns=["price", "income"]).assign(cents=100 * level[:, 0])
    assert frame.price.corr(frame.income) > 0.999
    assert init(frame)[0]["model"]["formula"] == "price ~ income"


@pytest.mark.parametrize("dose", [range(21), [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]])
def test_a_run_of_doses_is_no_id(dose, init):
    frame = pd.DataFrame({"dose": dose, "price": RNG.normal(size=len(dose))})
    assert init(frame)[0]["model"]["formula"] == "price ~ dose"


def test_a_strong_honest_predictor_stays(sales, init):
    sales["price"] = 2_000 * sales.area + 1e6 * (sales.district == "Hills") + RNG.normal(0, 9e3, N)
    assert init(sales)[0]["model"]["formula"] == HONEST


@pytest.mark.parametrize(("labels", "event"), [((0, 1), None), (("no", "yes"), "yes"), ((1, 2), 2)])
def test_a_target_with_two_values_is_binomial(labels, event, sales, init):
    sold = sales.pop("price") > 330_000
    sales["outcome"], sales["fee"] = np.where(sold, "won", "lost"), sold * RNG.uniform(1, 2, N)
    model = init(sales.assign(price=np.where(sold, labels[1], labels[0])))[0]["model"]
    assert (model["formula"], model["family"]) == (HONEST, "binomial")
    assert model.get("event") == (event and str(event))


def test_any_header_stays_text(sales, init):
    names = ["m² (net)", "a: b # c", 'it\'s "x"', "class", "2024"]
    frame = sales.set_axis(names, axis=1).assign(**{"": 1, "x\u200ey": 5, "a`b": RNG.random(N)})
    config, _ = init(frame, "2024")
    assert config["model"]["formula"].count("+") == 3


def test_more_columns_than_rows_can_bear(init):
    frame = pd.DataFrame(RNG.normal(size=(12, 30))).add_prefix("v")
    assert init(frame, "v0")[0]["model"]["formula"].count("+") == 4


def test_set_says_how_to_read_the_file_and_is_kept(sales, init):
    sales = sales.astype({"area": object})
    sales.loc[:5, "area"] = "?"
    config, _ = init(sales, "price", "--set", "data.read.missing=['?']", "--set", "name=Flats")
    assert config["model"]["formula"] == HONEST and config["name"] == "Flats"


def test_nothing_is_overwritten_or_half_written(sales, init, tmp_path, capsys):
    _, text = init(sales.assign(flat=1))
    for target, out, words in [
        ("area", "audit.yaml", "never overwrites"),
        ("prize", "new.yaml", "Did you mean 'price'"),
        ("district", "new.yaml", "holds the labels"),
        ("flat", "new.yaml", "constant"),
    ]:
        assert main(["init", "data.csv", "--target", target, "--out", out]) == 2
        assert words in capsys.readouterr().err
    assert (tmp_path / "audit.yaml").read_text() == text and not (tmp_path / "new.yaml").exists()
