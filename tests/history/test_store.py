import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from gating import audit

import auditor
from auditor.history.store import opened
from auditor.history.trend import remembered

# Each writer is a fork, so that the imports are paid once. It reports each record after its commit.
WRITERS = """
import itertools, os, pathlib, sys
from auditor.audit import Audit
from auditor.history.trend import remembered

record, each = Audit.read(sys.argv[1]).record, int(sys.argv[3])
for _ in sys.stdin:
    if not os.fork():
        for i in range(each):
            record.name = f"{os.getpid()} {i}"
            remembered(record, pathlib.Path(sys.argv[2]), "model")
            os.write(1, f"{record.name}\\n".encode())
        os._exit(0)
"""


@pytest.fixture(scope="module")
def result():
    return audit()


def writers(result, folder, each):
    words = [*result.write(folder, ["json"]), folder / "h.db", str(each)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    return subprocess.Popen([sys.executable, "-c", WRITERS, *words], **pipes)


def records(path):
    with opened(path) as store:
        assert store.connection.execute("pragma integrity_check").fetchone() == ("ok",)
        return [store.record(entry.id) for entry in store.entries()]


def test_eight_parallel_writers_lose_nothing(result, tmp_path):
    reported = writers(result, tmp_path, 3).communicate("\n" * 8)[0].splitlines()
    kept = records(tmp_path / "h.db")
    assert sorted(record.name for record in kept) == sorted(reported)
    # Each saw every audit that came before it.
    assert [len(record.history.trend) for record in kept] == list(range(1, 25))


def test_kills_lose_and_damage_nothing(result, tmp_path):
    parent, rng, reported = writers(result, tmp_path, 500), random.Random(0), []
    killed = set()
    for _ in range(15):
        parent.stdin.write("\n")
        while not reported or int(reported[-1].split()[0]) in killed:
            reported.append(parent.stdout.readline().strip())
        time.sleep(rng.uniform(0, 0.03))
        killed.add(pid := int(reported[-1].split()[0]))
        os.kill(pid, signal.SIGKILL)
    parent.stdin.close()
    reported += parent.stdout.read().splitlines()
    parent.wait()
    kept = records(tmp_path / "h.db")
    assert set(reported) <= {record.name for record in kept}
    assert all(len(record.findings) == len(result.findings) for record in kept)


def test_a_kill_inside_the_first_transaction_leaves_a_usable_file(result, tmp_path):
    code = (
        "import os, pathlib, sys; from auditor.history.store import opened\n"
        "with opened(pathlib.Path(sys.argv[1]), True) as store:\n"
        "    store.connection.execute('create table filler as select zeroblob(9000000)')\n"
        "    os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "h.db"]).returncode == 9
    assert (tmp_path / "h.db").stat().st_size > 1_000_000
    remembered(result.record, tmp_path / "h.db", "model")
    assert len(records(tmp_path / "h.db")) == 1


def test_the_result_is_stored_whole(result, tmp_path):
    record = remembered(result.record, tmp_path / "h.db", "'; drop table audits; --")
    with opened(tmp_path / "h.db") as store:
        assert json.loads(store.text(1)) == auditor.Audit(record).to_dict()


@pytest.mark.parametrize(
    ("statement", "says"),
    [
        ("pragma user_version = 2", "format 2; upgrade auditor"),
        ("update audits set record = json_set(record, '$.format', 2)", "format 2; upgrade auditor"),
        ("pragma application_id = 0", "another program's database"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_left_alone(result, tmp_path, statement, says):
    path = tmp_path / "h.db"
    remembered(result.record, path, "model")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)
    before = path.read_bytes()
    with pytest.raises(auditor.AuditError, match=says):
        remembered(result.record, path, "model")
    assert path.read_bytes() == before
