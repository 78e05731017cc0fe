import os
import shutil
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from datetime import datetime
from pathlib import Path

import psycopg
import pytest

from auditor.errors import AuditError

PASSWORD = "s3cret-Pw"


@pytest.fixture(scope="module")
def server():
    """The socket folder of a temporary PostgreSQL server that listens on no port."""
    installed = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    initdb = next(filter(None, installed), None)
    if not initdb:
        (pytest.fail if os.environ.get("AUDITOR_TEST_SERVICES") else pytest.skip)(
            "No PostgreSQL server."
        )
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-N", "-U", "owner", "-A", "password", "--pwfile=password", "-E", "UTF8")
        run("pg_ctl", "-l", "log", "-o", f"-F -h '' -p 5432 -k {folder}", "start")
        yield folder
        run("pg_ctl", "-m", "immediate", "stop")


def postgres_url(folder, password=PASSWORD):
    return f"postgresql://owner:{password}@/postgres?host={folder}&port=5432"


@pytest.fixture(params=["sqlite", "postgres"])
def query(request, load, table, tmp_path, monkeypatch):
    if request.param == "sqlite":
        url, db, mark = (
            f"sqlite:///{tmp_path}/my data.db",
            sqlite3.connect(tmp_path / "my data.db"),
            "?",
        )
    else:
        url = postgres_url(request.getfixturevalue("server"))
        db, mark = psycopg.connect(url), "%s"
    rows = table.assign(day=table.day.astype(str)).astype(object).where(table.notna(), None)
    with closing(db):
        db.execute("drop table if exists t")
        db.execute("create table t (day date, region text, price numeric, share float, units int)")
        db.cursor().executemany(
            f"insert into t values ({','.join([mark] * 5)})", rows.values.tolist()
        )
        db.commit()
    monkeypatch.setenv("DB_URL", url)
    monkeypatch.setattr("auditor.data.formats.sql.FETCH_ROWS", 1)
    return lambda text, **keys: load(sql={"url_env": "DB_URL", "query": text}, **keys)


def test_a_query_gives_the_same_table(query, expected):
    got = query("select * from t order by day;\n")
    assert (got.values, got.store.name) == (expected, "SQL query")


def test_the_period_is_bound_and_other_colons_are_left_alone(query, expected):
    text = """select units, ':end 5%' as k from t -- :start
              where day < :end and day >= :start and region like '%' order by day"""
    got = query(text, period=(datetime(2023, 1, 3), datetime(2023, 1, 5)))
    assert got.values == {"units": expected["units"][1:3], "k": [":end 5%"] * 2}
    with pytest.raises(AuditError, match="need a period"):
        query(text)


@pytest.mark.parametrize(
    "text",
    [
        "delete from t",
        "select 1; commit; delete from t",
        "with gone as (delete from t returning *) select * from gone",
        "update t set units = 0 returning *",
        "vacuum into ':memory:'",
    ],
)
def test_a_query_cannot_write(query, expected, text):
    with pytest.raises(AuditError, match="one SELECT"):
        query(text)
    assert query("select * from t order by day").values == expected


def test_a_function_cannot_write_either(load, server, monkeypatch):
    with psycopg.connect(postgres_url(server)) as db:
        db.execute("create sequence counter")
    monkeypatch.setenv("DB_URL", postgres_url(server))
    with pytest.raises(AuditError, match="read-only"):
        load(sql={"url_env": "DB_URL", "query": "select nextval('counter')::int as n"})


def test_a_mistake_or_no_rows_is_named(query):
    with pytest.raises(AuditError, match="prise"):
        query("select prise from t")
    with pytest.raises(AuditError, match="no rows"):
        query("select * from t where units < 0")


def test_no_error_shows_a_secret(load, server, monkeypatch, tmp_path):
    urls = {
        postgres_url(server, PASSWORD + "x"): "password was refused",
        postgres_url(tmp_path): "no server is listening",
        postgres_url(server, PASSWORD + "%zz"): "malformed",
        f"oracle://owner:{PASSWORD}@": "must start with",
        f"sqlite:///{tmp_path}/{PASSWORD}.db": "does not exist",
        "": "Set the environment variable DB_URL",
    }
    attempts = [("DB_URL", url, message) for url, message in urls.items()]
    for variable, url, message in [*attempts, (postgres_url(server), "", "not the URL itself")]:
        monkeypatch.setenv("DB_URL", url)
        with pytest.raises(AuditError, match=message) as caught:
            load(sql={"url_env": variable, "query": "select 1"})
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))
