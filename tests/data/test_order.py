"""Order, ticks, the clock, and storage beyond the memory budget."""

import gc
import hashlib
import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from auditor.data import GROUP_STRIDE, Held, order, pieces
from auditor.errors import AuditError


def series(times):
    return pd.DataFrame({"t": times, "y": np.ones(len(times))})


@pytest.mark.parametrize(
    ("times", "unit", "season", "label"),
    [
        (pd.date_range("2001", periods=30, freq="YE"), "year", None, "2001"),
        (pd.date_range("2001", periods=30, freq="QE"), "quarter", 4, "2001Q1"),
        (pd.period_range("2001Q2", periods=30, freq="Q").astype(str), "quarter", 4, "2001Q2"),
        *[
            (pd.date_range("2001", periods=30, freq=freq), "month", 12, "2001-01")
            for freq in ("MS", "ME", "BME")
        ],
        ([y * 100 + m for y in (2023, 2024) for m in range(1, 13)], "month", 12, "2023-01"),
        (pd.date_range("2001", periods=30, freq="W"), "week", 52, "2001-01-07"),
        (pd.date_range("2001", periods=30, freq="28D"), "4 weeks", None, "2001-01-01"),
        (pd.date_range("2001-03-20", periods=30, tz="Europe/Paris"), "day", 7, "2001-03-20"),
        (
            pd.date_range("2001-03-25", periods=30, freq="h", tz="CET"),
            "hour",
            24,
            "2001-03-24 23:00:00",
        ),
        (pd.date_range("2001", periods=30, freq="15min"), "15 minutes", 96, "2001-01-01"),
        (1950 + np.arange(30) / 4, "step of 0.25", 4, "1950"),
        ((1950 + np.arange(30) / 12).round(3), "step of 0.08333", 12, "1950"),
        (np.arange(30) * 0.1 + 3, "step of 0.1", None, "3"),
    ],
)
def test_a_regular_clock_counts_periods_across_a_gap(load, times, unit, season, label):
    kept = np.delete(np.arange(len(times)), [7, 8])
    got = load(series(times).iloc[kept[::-1]], time="t")
    clock = got.store.clock
    assert got.frame.ticks.tolist() == kept.tolist()
    assert (clock.regular, clock.gaps, clock.unit, clock.season) == (True, 1, unit, season)
    assert clock.label(clock.first) == label


def test_holidays_are_no_gap_but_a_lost_week_is(load):
    days = pd.bdate_range("2024-01-01", periods=40).delete([3, 9, 10, *range(20, 25)])
    got = load(series(days), time="t")
    assert (got.store.clock.unit, got.store.clock.gaps) == ("business day", 1)
    assert sorted(np.diff(got.frame.ticks)) == [*[1] * 30, 6]


@pytest.mark.parametrize(("times", "repeated"), [([0.1, 0.47, 2, 2.2], 0), ([1, 1, 2, 3], 1)])
def test_irregular_or_repeated_times_count_rows(load, times, repeated):
    got = load(series(times), time="t")
    assert got.frame.ticks.tolist() == [0, 1, 2, 3]
    assert (got.store.clock.regular, got.store.clock.repeated) == (False, repeated)


def test_groups_never_touch_and_incomplete_rows_come_last(load):
    text = "g,t,y\nb,2,1\n,1,1\na,3,1\nb,1,1\na,,1\na,1,1\n"
    got = load(text, ["y"], time="t", group="g")
    assert got.frame.rows.tolist() == [6, 3, 4, 1, 2, 5]
    groups, periods = np.divmod(got.frame.ticks, GROUP_STRIDE)
    assert (groups.tolist(), periods.tolist()) == ([0, 0, 1, 1, 2, 2], [0, 2, 0, 1, 0, 1])
    grouped = load(text, ["y"], group="g")
    assert grouped.frame.rows.tolist() == [3, 5, 6, 1, 4, 2]
    assert grouped.store.clock is None


def test_config_values_land_on_the_clock(load):
    numeric = load(series([1950, 1950.25, 1950.5]), time="t").store.clock
    assert numeric.parse("1950Q2") == numeric.parse(1950.25) == 1950.25
    compact = load(series([202401, 202402]), time="t")
    assert compact.store.clock.parse(202402) == compact.store.clock.parse("2024-02")
    assert compact.store.clock.parse(202402) == compact.frame.times[1]
    with pytest.raises(AuditError, match="numbers from 1 to 2"):
        load(series([1, 2]), time="t").store.clock.parse("2022Q1")


def test_serial_dates_in_a_time_column_named_as_a_date(load):
    clock = load("sale_date\n45322\n45323\n", time="sale_date").store.clock
    assert clock.label(clock.first) == "2024-01-31"


@pytest.mark.parametrize(("times", "message"), [(["a", "b"], "neither"), ([np.nan] * 2, "No row")])
def test_a_useless_time_column_is_refused(load, times, message):
    with pytest.raises(AuditError, match=message):
        load(series(times), time="t")


@pytest.fixture
def panel():
    rng, n = np.random.default_rng(3), 4000
    return pd.DataFrame(
        {
            "id": [f"{k:05}" for k in range(n)],
            "g": rng.choice(["a", "b", "c", None], n),
            "t": np.where(rng.random(n) < 0.01, np.nan, rng.integers(0, 300, n)),
            "y": rng.normal(size=n),
        }
    )


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("large", [False, True])
def test_storage_changes_nothing(load, tmp_path, request, panel, ordered, ending, large):
    if large:
        request.getfixturevalue("cramped")
    lost = panel.g.isna() | panel.t.isna()
    order = [*panel[~lost].sort_values(["g", "t"], kind="stable").index, *panel.index[lost]]
    want, path = panel.loc[order], tmp_path / f"data.{ending}"
    saved = want if ordered else panel
    if ending == "csv":
        saved.to_csv(path, index=False)
    else:
        saved.to_parquet(path, index=False, row_group_size=500)
    got = load(path, ["y"], time="t", group="g", id="id")
    store = got.store
    assert got.values["y"] == want.y.tolist()
    assert all(isinstance(part, Held) for part in store.partitions) != large
    groups = want.g.where(~lost, "z").map({"a": 0, "b": 1, "c": 2, "z": 3})
    assert got.frame.ticks.tolist() == list(
        groups * GROUP_STRIDE + groups.groupby(groups).cumcount()
    )
    assert store.clock.repeated == panel[~lost].duplicated(["g", "t"]).sum()
    rows = got.frame.rows[[0, 2000, -1]].tolist()
    assert store.ids(rows) == dict(zip(rows, want.id.iloc[[0, 2000, -1]], strict=True))
    assert store.rows_with([want.id.iloc[0], "x"]) == {want.id.iloc[0]: rows[:1], "x": []}
    assert store.sha256() == hashlib.sha256(path.read_bytes()).hexdigest()
    copies = pickle.loads(pickle.dumps(store.partitions))
    with ThreadPoolExecutor(2) as pool:
        scans = pool.map(lambda part: [f.ticks for f in part.frames()], [*copies, *copies])
    assert np.concatenate([t for scan in scans for t in scan]).tolist() == [*got.frame.ticks] * 2


@pytest.mark.usefixtures("cramped")
def test_temporary_files_go_with_the_store(load, tmp_path, monkeypatch, panel):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    store = load(panel.to_csv(index=False), time="t").store
    store.sha256()
    assert list(tmp_path.glob("auditor-*/*"))
    del store
    gc.collect()
    assert not list(tmp_path.glob("auditor-*"))


def test_a_frames_checksum_follows_the_values_in_use(load, table):
    def checksum(frame):
        return load(frame, ["region", "price"]).store.sha256()

    assert checksum(table) == checksum(
        table.assign(units=0, region=table.region.astype("category"))
    )
    assert checksum(table) != checksum(table.assign(price=table.price + 1))
    assert checksum(table) != checksum(table.replace({"Zürich": "Zurich"}))


@pytest.mark.usefixtures("cramped")
def test_a_range_too_large_for_memory_is_dealt_again(load, monkeypatch):
    monkeypatch.setattr(order, "_MAX_BUCKETS", 2)
    sizes, in_memory = [], order._sorted

    def counting(frames, keys):
        sizes.append(sum(map(len, frames)))
        return in_memory(frames, keys)

    monkeypatch.setattr(order, "_sorted", counting)
    times = np.random.default_rng(0).integers(50, size=4_000)
    got = load("t,y\n" + "".join(f"{t},{k % 7}\n" for k, t in enumerate(times)), time="t")
    assert (got.frame.rows - 1).tolist() == np.argsort(times, kind="stable").tolist()
    assert max(sizes) * 8 * 6 < pieces.MEMORY_BUDGET


def test_very_many_groups_keep_their_names(load, tmp_path):
    names = [f"g{k:05}" for k in np.random.default_rng(0).permutation(12_000)]
    for k in range(12):
        pd.DataFrame({"g": names[k::12]}).to_parquet(tmp_path / f"part-{k}.parquet")
    assert load(tmp_path, group="g").values["g"] == sorted(names)
