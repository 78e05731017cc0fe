"""Time each reader beside its library's own read: readers.py [ROWS].

Prints wall seconds, the best of several runs, and exits 1 if a reader takes over twice as long
as its library on the large file. Set AUDITOR_BENCH_POSTGRES to the URL of a scratch database to
include PostgreSQL; the table auditor_bench is created there and dropped again.
"""

import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet
import pyreadstat

from auditor.config.source import Source
from auditor.data import open_source

SMALL, LIMIT = 1_500, 2.0
POSTGRES = "AUDITOR_BENCH_POSTGRES"
QUERY = "select * from auditor_bench"


def make_table(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 20)).round(5)).add_prefix("x")
    return table.assign(region=rng.choice(["north", "south", "east", "west"], rows))


def write_csv(table, path):
    with pa.output_stream(path) as stream:
        pyarrow.csv.write_csv(pa.table(table), stream)


def write_sqlite(table, path):
    os.environ["AUDITOR_BENCH_SQLITE"] = f"sqlite:///{path}"
    with closing(sqlite3.connect(path)) as db:
        table.to_sql("auditor_bench", db, index=False)


def read_sqlite(path):
    with closing(sqlite3.connect(path)) as db:
        return pd.read_sql(QUERY, db)


def on_postgres(action):
    import psycopg

    with psycopg.connect(os.environ[POSTGRES]) as db:
        return action(db.cursor())


def write_postgres(table, path):
    def copy(cursor):
        columns = ", ".join(f"{name} float" for name in table.columns[:-1])
        cursor.execute(f"create table auditor_bench ({columns}, region text)")
        with cursor.copy("copy auditor_bench from stdin (format csv)") as stream:
            stream.write(table.to_csv(index=False, header=False))

    on_postgres(copy)


def read_postgres(path):
    return on_postgres(lambda cursor: pd.DataFrame(cursor.execute(QUERY).fetchall()))


def with_arrow(read):
    return lambda path: read(path).to_pandas()


# Ending: the large file's share of ROWS, how to write it, and the library's read into a DataFrame.
READERS = {
    "csv": (1, write_csv, with_arrow(pyarrow.csv.read_csv)),
    "csv.gz": (0.2, write_csv, with_arrow(pyarrow.csv.read_csv)),
    "german.csv": (
        0.2,
        lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
        lambda path: pd.read_csv(path, sep=";", decimal=","),
    ),
    "parquet": (1, pd.DataFrame.to_parquet, with_arrow(pyarrow.parquet.read_table)),
    "feather": (1, pd.DataFrame.to_feather, with_arrow(pyarrow.feather.read_table)),
    "jsonl": (
        0.2,
        lambda table, path: table.to_json(path, orient="records", lines=True),
        with_arrow(pyarrow.json.read_json),
    ),
    "xlsx": (
        0.02,
        lambda table, path: table.to_excel(path, index=False),
        lambda path: pd.read_excel(path, engine="calamine"),
    ),
    "dta": (0.1, pyreadstat.write_dta, pyreadstat.read_dta),
    "sav": (0.1, pyreadstat.write_sav, pyreadstat.read_sav),
    "xpt": (0.1, pyreadstat.write_xport, pyreadstat.read_xport),
    "sqlite": (0.1, write_sqlite, read_sqlite),
    "postgres": (0.1, write_postgres, read_postgres),
}


def compare(ending, rows, folder):
    _, write, library = READERS[ending]
    path = f"{folder}/{rows}.{ending}"
    write(make_table(rows), path)
    source = Source(path=path)
    if ending in ("sqlite", "postgres"):
        source = Source(sql={"url_env": f"AUDITOR_BENCH_{ending.upper()}", "query": QUERY})
    ours, theirs = [], []
    for _ in range(5):
        start = time.perf_counter()
        reader = open_source(source)
        store = reader.load(reader.names)
        ours.append(time.perf_counter() - start)
        store.sha256()  # or its thread would slow the library's turn
        assert store.n_rows == rows
        del reader, store
        start = time.perf_counter()
        library(path)
        theirs.append(time.perf_counter() - start)
    Path(path).unlink(missing_ok=True)
    if ending == "postgres":
        on_postgres(lambda cursor: cursor.execute("drop table auditor_bench"))
    return min(ours), min(theirs)


def main(rows=1_000_000):
    print("| Format | Rows | auditor (s) | Library (s) | Ratio |\n|---|--:|--:|--:|--:|")
    slow = False
    with tempfile.TemporaryDirectory() as folder:
        for ending, (share, *_) in READERS.items():
            if ending == "postgres" and POSTGRES not in os.environ:
                continue
            for size in (SMALL, int(rows * share)):
                ours, theirs = compare(ending, size, folder)
                print(f"| {ending} | {size:,} | {ours:.3f} | {theirs:.3f} | {ours / theirs:.1f} |")
            slow |= ours > LIMIT * theirs
    return int(slow)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
