"""Audits on a Dask cluster of several processes on the loopback interface."""

import os
import socket

import numpy as np
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info

import auditor
from auditor.config.engine import Engine
from auditor.config.source import Source
from auditor.data import open_source
from auditor.engine import cluster as clusters
from auditor.engine import parcels
from auditor.errors import AuditError, ConfigError, DataError
from auditor.model import survey

PANEL = {"time": "month", "group": "shop", "id": "id"}
CASES = {
    "series": ({"time": "step"}, {"formula": "y ~ x + lag(x, 2) + kind + price"}),
    "panel": (
        PANEL | {"exclude": [{"ids": ["r7"], "reason": "refunded"}]},
        {"formula": "y ~ x + lag(x) + z + kind", "covariance": "cluster"},
    ),
    "counts": ({}, {"formula": "visits ~ x + kind", "family": "poisson"}),
}


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


@pytest.fixture(scope="module")
def workers():
    with local_cluster(2) as running:
        yield running


@pytest.fixture
def engine(workers, monkeypatch):
    monkeypatch.setenv(clusters.TRUSTED, workers.scheduler_address)
    return {"scheduler": workers.scheduler_address}


@pytest.fixture
def folder(panel, tmp_path):
    (folder := tmp_path / "panel").mkdir()
    for k, start in enumerate(range(0, len(panel), 2_000)):
        panel[start : start + 2_000].to_parquet(folder / f"part-{k}.parquet", row_group_size=500)
    return folder


@pytest.fixture
def passes(monkeypatch):
    """The number of tasks in each pass that went to the cluster."""
    sizes, original = [], clusters.Cluster.map

    def counting(self, function, items):
        sizes.append(len(items))
        return original(self, function, items)

    monkeypatch.setattr(clusters.Cluster, "map", counting)
    return sizes


def config_of(case):
    return dict(zip(("data", "model"), CASES[case], strict=True))


@pytest.mark.parametrize("case", ["series", "counts"])
def test_findings_equal_the_local_ones(
    engine, folder, cramp, assert_same, passes, monkeypatch, case
):
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 2_000)
    local = auditor.run(config_of(case), folder)
    cramp()
    assert_same(auditor.run(config_of(case) | {"engine": engine}, folder), local)
    assert max(passes) > 3


def test_a_frozen_model(engine, folder, tmp_path, cramp, assert_same, passes):
    auditor.run(config_of("panel"), folder).freeze(frozen := tmp_path / "model.json")
    config = {"data": PANEL | {"path": folder / "*.parquet"}, "model": {"frozen": frozen}}
    local = auditor.run(config)
    cramp()
    assert_same(auditor.run(config | {"engine": engine}), local)
    assert max(passes) > 3


def test_remedies_are_tried_locally(engine, folder, passes):
    config = {"model": {"formula": "y ~ x + z"}, "engine": engine}
    assert auditor.run(config, folder).record.prescription
    with_remedies = len(passes)
    passes.clear()
    auditor.run(config | {"rules": {"linearity": False}}, folder)
    assert with_remedies <= len(passes) + 1  # the rows are fetched once


def test_a_worker_dies_mid_pass_and_takes_sorted_rows_with_it(
    engine, folder, tmp_path, cramp, assert_same, monkeypatch
):
    local = auditor.run(config_of("panel"), folder)
    cramp()
    flag, count = tmp_path / "died", survey._count

    def dying(*arguments):
        if not flag.exists():
            flag.write_text(str(os.getpid()))
            os._exit(1)
        from auditor.model.survey import _count

        return _count(*arguments)

    monkeypatch.setattr(survey, "_count", dying)
    monkeypatch.setattr("auditor.pipeline.advise", restoring(monkeypatch, count))
    assert_same(auditor.run(config_of("panel") | {"engine": engine}, folder), local)
    assert int(flag.read_text()) != os.getpid()


def restoring(monkeypatch, count):
    """Remedies run in this process, which must not die."""
    from auditor.pipeline import advise

    def restored(lab):
        monkeypatch.setattr(survey, "_count", count)
        return advise(lab)

    return restored


@pytest.mark.parametrize("data", [{}, {"time": "step"}], ids=["scanning", "sorting"])
def test_an_error_on_a_worker_reads_as_it_does_locally(engine, panel, tmp_path, data):
    path = tmp_path / "bad.parquet"
    panel.assign(x=panel.x.mask(panel.index == 4_000, np.inf))[:-1].to_parquet(path)
    config = {"data": data, "model": {"formula": "y ~ x"}, "engine": engine}
    with pytest.raises(DataError, match=r"^Column 'x' is infinite in row 4,?001\."):
        auditor.run(config, path)


def test_workers_that_lack_the_file_or_the_version(engine, folder, monkeypatch):
    with clusters.running_on(Engine(**engine)):
        store = open_source(Source(path=str(folder))).load(["x"])
        store.sha256()
        (folder / "part-1.parquet").unlink()
        with pytest.raises(DataError, match=r"part-1\.parquet.*Every Dask worker must see it"):
            store.fetched()
        monkeypatch.setattr(parcels, "version", lambda name: "0.0.1")
        with pytest.raises(AuditError, match=r"Install 0\.0\.1 there"):
            store.fetched()


def test_blas_has_one_thread_on_workers(engine):
    def threads(_):
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with Client(engine["scheduler"], set_as_default=False) as client:
        client.run(lambda: __import__("threadpoolctl").threadpool_limits(2) and None)
    with clusters.running_on(Engine(**engine)):
        assert list(clusters.current.get().map(threads, range(40))) == [{1}] * 40


def test_levels_travel_once_and_never_come_back(panel):
    store = open_source(Source(group="id"), panel).load(["x"])
    (frame,) = store.partitions[0].frames()
    parts = [frame[np.arange(k, k + 5)] for k in range(50)]
    sent = parcels.Pass(lambda part: part[:2], parts)
    answer = sent.parcel.answer(7, {})
    levels = frame.columns["id"].levels
    assert len(sent.parcel.body) < 50 * 1_000 and len(answer) < 1_000 < len(levels)
    assert sent.result(answer).columns["id"].levels is levels
    assert sent.result(answer).rows.tolist() == frame.rows[7:9].tolist()


def test_other_sources_stay_local_and_say_so(engine, panel, passes):
    audit = auditor.run(config_of("counts") | {"engine": engine}, panel)
    assert "DataFrame was audited locally" in " ".join(audit.record.data.notes)
    assert not passes


@pytest.fixture
def silent():
    """A port of our own that nothing answers on."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server, f"tcp://127.0.0.1:{server.getsockname()[1]}"


@pytest.mark.parametrize("trusted", ["", "1", "{}0"])
def test_a_config_alone_connects_nowhere(silent, folder, monkeypatch, trusted):
    server, address = silent
    monkeypatch.setenv(clusters.TRUSTED, trusted.format(address))
    with pytest.raises(ConfigError, match=f"{clusters.TRUSTED}={address}"):
        auditor.run(config_of("counts") | {"engine": {"scheduler": address}}, folder)
    with pytest.raises(BlockingIOError):
        server.accept()


def test_a_scheduler_that_does_not_answer(silent, folder, monkeypatch):
    monkeypatch.setenv(clusters.TRUSTED, silent[1])
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.3)
    with pytest.raises(ConfigError, match="Cannot reach a Dask scheduler"):
        auditor.run(config_of("counts") | {"engine": {"scheduler": silent[1]}}, folder)


def test_a_scheduler_without_workers(folder, monkeypatch):
    with local_cluster(0) as empty:
        monkeypatch.setenv(clusters.TRUSTED, empty.scheduler_address)
        engine = {"scheduler": empty.scheduler_address, "worker_wait": 0.2}
        with pytest.raises(AuditError, match="has had no worker"):
            auditor.run(config_of("counts") | {"engine": engine}, folder)


@pytest.mark.parametrize(
    "address", ["tls://me:hunter2@127.0.0.1:1", "tcp://127.0.0.1:1/?hunter2", "hunter2"]
)
def test_an_address_with_a_secret_is_refused_unquoted(folder, address):
    with pytest.raises(ConfigError, match="no user or password") as caught:
        auditor.run(config_of("counts") | {"engine": {"scheduler": address}}, folder)
    assert "hunter2" not in str(caught.value)
