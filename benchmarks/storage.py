"""Time and peak memory of a whole audit of a large file: storage.py ROWS csv|parquet [ORDER].

ORDER is `file` (no time column), `sorted` or `shuffled`; the last two add a lag to the model. The
audit runs through the command, with the default rules and reports, and may allocate LIMIT bytes.
Peak memory is summed over its processes. Needs Linux, psutil, and room in TMPDIR.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

CHUNK = 1_000_000
LIMIT = 1_500_000_000
PREDICTORS = [f"x{k}" for k in range(20)]


def chunks(rows, order, size):
    rng = np.random.default_rng(0)
    times = rng.permutation(rows) if order == "shuffled" else np.arange(rows)
    for start in range(0, rows, size):
        t = times[start : start + size]
        x = rng.normal(size=(len(PREDICTORS), len(t))).round(3)
        region = rng.integers(4, size=len(t))
        y = (50 + x.sum(axis=0) + region + rng.normal(size=len(t))).round(3)
        names = pa.array(["north", "south", "east", "west"]).take(region)
        yield pa.table([*x, names, t, y], [*PREDICTORS, "region", "t", "y"])


def write(path, rows, order="file", size=CHUNK):
    """Write the table, and return the config of its audit."""
    schema = next(chunks(1, order, 1)).schema
    kind = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with kind(str(path), schema) as writer:
        for chunk in chunks(rows, order, size):
            writer.write_table(chunk)
    terms = [*PREDICTORS, "region", *(["lag(x0)"] if order != "file" else [])]
    return {
        "data": {"path": str(path), "time": None if order == "file" else "t"},
        "model": {"formula": f"y ~ {' + '.join(terms)}"},
    }


def watch(pid):
    """The exit status, CPU seconds and peak memory of a child, once it has ended."""
    peak, watched = 0, psutil.Process(pid)
    while not (ended := os.wait4(pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            family = [watched, *watched.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    _, status, used = ended
    cpu = used.ru_utime + used.ru_stime
    return os.waitstatus_to_exitcode(status), cpu, max(peak, 1024 * used.ru_maxrss)


def main(rows, ending, order="file"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = folder / f"table.{ending}"
        # In another process, whose memory must not count towards the peak.
        with ProcessPoolExecutor(1) as pool:
            config = pool.submit(write, path, rows, order).result()
        (folder / "audit.yaml").write_text(json.dumps(config))
        start = time.perf_counter()
        command = [Path(sys.executable).with_name("auditor"), "run", "audit.yaml", "--out", "out"]
        process = subprocess.Popen(command, cwd=folder)
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (LIMIT, LIMIT))
        status, cpu, peak = watch(process.pid)
        seconds = time.perf_counter() - start
        outputs = sum(file.stat().st_size for file in (folder / "out").iterdir())
        print(
            f"file {path.stat().st_size / 1e9:.1f} GB, {seconds:.0f} s, CPU {cpu:.0f} s, "
            f"peak {peak / 1e6:,.0f} MB, reports {outputs / 1e6:.1f} MB"
        )
    return status or int(peak > 1e9)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), *sys.argv[2:]))
