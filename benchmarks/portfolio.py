"""One small model against fifty in one command, and against one with a long history. JSON only.

python benchmarks/portfolio.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from race import AUDITOR

import auditor
from auditor.history.trend import remembered

MODELS, ROWS, ROUNDS, LIMIT = 50, 500, 3, 5.0
PAST_AUDITS = 1_000


def configs(folder: Path) -> list[Path]:
    """One model in five lacks a square, so that remedies are tried for it."""
    rng = np.random.default_rng(0)
    for i in range(MODELS):
        data = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["a", "b", "c"])
        y = 20 + data @ [2, -1, 0.5] + (i % 5 == 4) * data.a**2 + rng.normal(size=ROWS)
        data.assign(y=y).to_csv(folder / f"{i:02}.csv", index=False)
        text = f"data: {{path: {i:02}.csv}}\nmodel: {{formula: y ~ a + b + c}}\n"
        (folder / f"{i:02}.yaml").write_text(text)
    return sorted(folder.glob("*.yaml"))


def seconds(paths: list[Path]) -> float:
    words = ["run", *paths, "--format", "json", "--out", paths[0].parent / f"out{len(paths)}"]
    started = time.perf_counter()
    if subprocess.run([AUDITOR, *words], stdout=subprocess.DEVNULL).returncode not in (0, 1):
        sys.exit("An audit reached no decision.")
    return time.perf_counter() - started


def with_history(path: Path) -> Path:
    history = path.with_name("history.db")
    record = auditor.run(path).record
    for k in range(PAST_AUDITS):
        day = str(np.datetime64("2020-01-01") + np.timedelta64(k, "D"))
        past = replace(
            record, provenance=replace(record.provenance, created=f"{day}T00:00:00+00:00")
        )
        remembered(past, history, "long")
    (config := path.with_name("long.yml")).write_text(
        f"{path.read_text()}name: long\nhistory: history.db\n"
    )
    return config


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        paths = configs(Path(folder))
        kinds = paths[:1], paths, [with_history(paths[0])]
        rounds = [[seconds(each) for each in kinds] for _ in range(ROUNDS)]
    one, many, long = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"One model {one:.2f} s, {MODELS} models {many:.2f} s: {many / one:.1f}x (limit {LIMIT:g}x)"
    )
    print(f"One model with {PAST_AUDITS:,} audits in its history: {long / one:.1f}x")
    return int(many / one > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
