"""Time and peak memory to load a large table and scan it once: storage.py ROWS csv|parquet [ORDER].

ORDER is `file` (no time column), `sorted` or `shuffled`. The table has 20 predictors and a factor.
Peak memory is the whole process's, imports included. Needs Linux or macOS, and room in TMPDIR.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from auditor.config.source import Source
from auditor.data import open_source

CHUNK = 1_000_000


def write(path, rows, order):
    rng = np.random.default_rng(0)
    columns = {f"x{k}": rng.normal(size=CHUNK).round(5) for k in range(20)}
    columns["region"] = rng.choice(["north", "south", "east", "west"], CHUNK)
    chunk = pa.table(columns | {"t": np.arange(CHUNK)})
    times = rng.permutation(rows) if order == "shuffled" else np.arange(rows)
    if path.endswith("csv"):
        writer = pyarrow.csv.CSVWriter(path, chunk.schema)
    else:
        writer = pyarrow.parquet.ParquetWriter(path, chunk.schema, use_dictionary=["region"])
    with writer:
        for start in range(0, rows, CHUNK):
            part = times[start : start + CHUNK]
            writer.write_table(chunk[: len(part)].set_column(21, "t", pa.array(part)))


def main(rows, ending, order="file"):
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/table.{ending}"
        # In another process, so that writing does not count towards the peak.
        writer = multiprocessing.get_context("spawn").Process(
            target=write, args=(path, rows, order)
        )
        writer.start()
        writer.join()
        start = time.perf_counter()
        reader = open_source(Source(path=path, time=None if order == "file" else "t"))
        store = reader.load(reader.names)
        loaded = time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            sums = pool.map(lambda p: [f.columns["t"].sum() for f in p.frames()], store.partitions)
            assert sum(int(total) for part in sums for total in part) == rows * (rows - 1) // 2
        scanned = time.perf_counter()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    print(f"load {loaded - start:.1f} s, scan {scanned - loaded:.1f} s, peak {peak:,.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
