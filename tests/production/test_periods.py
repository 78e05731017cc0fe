import sqlite3
from contextlib import closing
from datetime import date

import numpy as np
import pandas as pd
import pytest

import auditor
from auditor.config.data import Data
from auditor.model.periods import Periods

MONTHLY = {"time": "day", "window": "1m"}


@pytest.mark.parametrize(
    ("as_of", "window", "labels"),
    [
        ("2024-03-31", "1m", ("2024-03-01", "2024-03-31")),
        ("2024-02", "1 month", ("2024-02-01", "2024-02-29")),
        ("2024Q2", "1q", ("2024-04-01", "2024-06-30")),
        ("2023", "1y", ("2023-01-01", "2023-12-31")),
        ("20240310", "1w", ("2024-03-04", "2024-03-10")),
        ("2024-03-30", "1m", ("2024-02-29", "2024-03-30")),
        ("2024-03-10T06:00:00+01:00", "12h", ("2024-03-09 17:00:00", "2024-03-10 05:00:00")),
        ("2024-03-10", None, ("", "2024-03-10")),
    ],
)
def test_periods(as_of, window, labels):
    assert Periods.of(Data(as_of=as_of, window=window)).inputs.labels == labels


def test_the_period_ends_yesterday_by_default(bench, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(pd.Timestamp("2024-04-01 06:00").timestamp())))
    bench.freeze()
    record = bench.audit(bench.daily(), MONTHLY).record
    assert record.data.window == ("2024-03-01", "2024-03-31")
    assert record.config["data"]["as_of"] == "2024-03-31"


def test_inputs_are_judged_now_and_outcomes_when_due(bench):
    bench.freeze()
    rows = bench.daily()
    rows.loc[rows.day >= "2024-03-01", ["y", "z"]] = np.nan, 0.0
    result = bench.audit(rows, MONTHLY | {"outcome_delay": "1m"}, as_of=date(2024, 3, 31))
    data = result.record.data
    assert (data.outcome_window, data.rows_used, data.input_rows) == (
        ("2024-02-01", "2024-02-29"),
        290,
        310,
    )
    assert result.record.blocking == ["inputs"]
    (report,) = result.write(bench.folder, ["html"])
    assert all(day in report.read_text() for day in (*data.window, *data.outcome_window))
    late = bench.findings(rows, MONTHLY | {"outcome_delay": "1m"}, as_of="2024-04-15")["outcomes"]
    assert (
        late.status == "fail" and "150 of 290 outcomes for 2024-02-16 to 2024-03-15" in late.message
    )


def test_the_first_month_has_input_rules_and_says_what_it_lacks(bench):
    bench.freeze()
    keys = {"data": MONTHLY | {"outcome_delay": "1m"}, "as_of": "2024-01"}
    found = bench.findings(bench.daily(), **keys)
    assert [found[name].status for name in ("drift", "outcomes", "bias")] == [
        "pass",
        "fail",
        "skip",
    ]
    assert bench.audit(bench.daily(), **keys, gate={"require": ["bias"]}).exit_status == 2


def test_files_dated_paths_and_queries_agree_and_read_earlier_rows_for_lags(bench, monkeypatch):
    bench.freeze(bench.daily("2023-01-01", 200, 1), "y ~ x + lag(z, 3)", {"time": "day"})
    rows = bench.daily(each=1)
    for month, part in rows.groupby(rows.day.dt.strftime("%Y-%m")):
        part.to_csv(bench.folder / f"{month}.csv", index=False)
    with closing(sqlite3.connect(bench.folder / "a.db")) as database:
        rows.to_sql("sales", database)
    monkeypatch.setenv("SALES", f"sqlite:///{bench.folder / 'a.db'}")
    query = "select * from sales where day >= :start and day < :end"
    sources = [
        (rows, {}),
        (None, {"path": bench.folder / "{date:%Y-%m}.csv"}),
        (None, {"sql": {"url_env": "SALES", "query": query}}),
    ]
    misses = (rows.y - bench.predict(rows).prediction)[rows.day.dt.month == 3]
    for frame, data in sources:
        metrics = bench.audit(frame, data | {"window": "1m"}, as_of="2024-03").record.model.metrics
        assert (metrics["n"], metrics["rmse"]) == (31, pytest.approx(np.sqrt(np.mean(misses**2))))


def test_lags_refuse_rows_at_another_spacing(bench):
    bench.freeze(bench.daily(each=1), "y ~ lag(x)", {"time": "day"})
    with pytest.raises(auditor.DataError, match=r"one day.*one week apart"):
        bench.audit(bench.daily(days=400, each=1)[::7])


@pytest.mark.parametrize("model", [{"formula": "y ~ x + z + g"}, None])
def test_an_empty_or_stale_period_never_passes(bench, model):
    bench.freeze()
    config = {"data": MONTHLY, "model": model or {"frozen": bench.path}}
    rows = bench.daily(days=75)
    assert auditor.run(config, data=rows, as_of="2024-02").passed
    assert auditor.run(config, data=rows, as_of="2024-03").record.blocking == ["freshness"]
    with pytest.raises(auditor.DataError, match="period"):
        auditor.run(config, data=rows, as_of="2024-04")


@pytest.mark.parametrize(
    ("keep", "window", "as_of"),
    [
        (lambda day: day.dt.day_of_week < 5, "7d", "2024-03-10"),
        (lambda day: day.dt.day == 1, "1m", "2024-03"),
        (lambda day: day.dt.is_month_end, "1m", "2024-03"),
        (lambda day: day.dt.day_of_week == 0, "4w", "2024-03-10"),
        (lambda day: day.dt.day_of_week == 0, "1w", "2024-03-10"),
        (lambda day: day.dt.day > 0, "1d", "2024-03-10"),
    ],
)
def test_weekends_and_coarse_dates_are_not_stale(bench, keep, window, as_of):
    rows = bench.daily()
    # One weekly date could also be a daily feed's last, unless training showed the spacing.
    bench.freeze(rows[keep(rows.day)], data={"time": "day"} if window == "1w" else {})
    found = bench.findings(rows[keep(rows.day)], {"time": "day", "window": window}, as_of=as_of)
    assert found["freshness"].status == "pass"


def test_without_a_time_column_the_last_file_must_exist(bench):
    bench.freeze()
    bench.rows().to_csv(bench.folder / "2024-03-09.csv", index=False)
    data = {"path": bench.folder / "{date}.csv", "window": "7d"}
    assert bench.audit(None, data, as_of="2024-03-09").passed
    with pytest.raises(auditor.DataError, match="stale"):
        bench.audit(None, data, as_of="2024-03-12")


def test_a_time_column_of_numbers_takes_numbers(bench):
    bench.freeze()
    rows = bench.rows().assign(t=range(400))
    result = bench.audit(rows, {"time": "t", "window": 100, "outcome_delay": 50}, as_of=299)
    assert result.record.data.period == ("150", "249") and result.passed


@pytest.mark.parametrize(
    ("data", "as_of", "words"),
    [
        ({"window": "7d"}, "2024-03-01", "needs data.time"),
        ({"outcome_delay": "7d"}, None, "needs data.time"),
        ({"time": "day", "window": "fortnight"}, None, "as in 30d"),
        ({"time": "day", "window": "0d"}, None, "longer than zero"),
        ({"time": "day", "window": 7}, "2024-03-01", "give a unit"),
        ({"time": "w", "window": "7d"}, "2024-03-01", "plain numbers"),
        (MONTHLY, "03/04/2024", "day first or month first"),
        ({"time": "day", "window": "99999y"}, None, "past the calendar"),
    ],
)
def test_bad_periods_are_refused(bench, data, as_of, words):
    bench.freeze()
    with pytest.raises(auditor.ConfigError, match=words):
        bench.audit(bench.daily(), data, as_of=as_of)


@pytest.mark.parametrize(
    ("spoil", "delay", "words"),
    [
        (lambda d: d[d.day.dt.day % 5 == 1], None, "no rows for 7"),
        (lambda d: d[(d.day.dt.month != 2) | (d.day.dt.day == 9)], "1m", "no outcomes for 69%"),
        (
            lambda d: d.assign(day=d.day.where(d.index % 2 == 0)),
            None,
            "50% of the rows have no day",
        ),
    ],
)
def test_a_mostly_empty_period_fails_even_beside_a_baseline(bench, spoil, delay, words):
    bench.freeze(bench.daily("2023-01-01"), data={"time": "day"})
    keys, rows = MONTHLY | {"outcome_delay": delay}, spoil(bench.daily())
    result = bench.audit(rows, keys, as_of="2024-03")
    assert result.cause == "freshness" and words in result.findings[0].message
    config = {"data": keys, "model": {"frozen": bench.path}}
    assert not auditor.run(config, rows, as_of="2024-03", baseline=result, only_worse=True).passed


def test_weekends_and_sparse_arrivals_are_no_gaps(bench):
    bench.freeze(bench.daily("2023-01-01"), data={"time": "day"})
    rows = bench.daily()
    for kept in (
        rows[np.is_busday(rows.day.to_numpy("datetime64[D]"))],
        rows.sample(70, random_state=1),
    ):
        assert bench.findings(kept, MONTHLY, as_of="2024-02")["freshness"].status != "fail"
