"""Fifty small models in one command, against one model in one command. Both write JSON only.

python benchmarks/portfolio.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from race import AUDITOR

MODELS, ROWS, ROUNDS, LIMIT = 50, 500, 3, 5.0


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


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        paths = configs(Path(folder))
        rounds = [(seconds(paths[:1]), seconds(paths)) for _ in range(ROUNDS)]
    one, many = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"One model {one:.2f} s, {MODELS} models {many:.2f} s: {many / one:.1f}x (limit {LIMIT:g}x)"
    )
    return int(many / one > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
