"""Time each kind of audit, through the command and the API, as the rows grow.

    python benchmarks/features.py [FEATURE ...] [--rows 1500 100000 1000000]

Exits 1 if ten times the rows costs over twelve times the time, or if a failing audit with its
remedies takes over three times a passing one.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from make_table import table
from race import AUDITOR, measure

import auditor

FROZEN = {"formula": None, "frozen": "model.json"}

# Each feature: how the table changes, terms to add, and the config's `data` and `model`.
FEATURES = {
    "passing": ({}, "", {}, {}),
    "missed curve, with remedies": ({"y": lambda d: d.y + 0.5 * d.x1**2}, "", {}, {}),
    "funnel, with remedies": ({"y": lambda d: d.y + d.noise * np.exp(d.x2)}, "", {}, {}),
    "bad rows, with remedies": (
        {"x1": lambda d: d.x1.mask(d.t % 50 == 0, 9), "y": lambda d: d.y + 30 * (d.x1 == 9)},
        "",
        {},
        {},
    ),
    "collinear, with remedies": ({"x2": lambda d: d.x1 + d.noise / 9}, "", {}, {}),
    "weighted": ({"w": lambda d: 1 + d.t % 3 / 9}, "", {}, {"weights": "w"}),
    "poisson": (
        {"y": lambda d: np.random.default_rng(0).poisson(np.exp(d.x1 / 3))},
        "",
        {},
        {"family": "poisson"},
    ),
    "spline": ({}, " + bs(noise, df=6)", {}, {}),
    "500 levels": ({"shop": lambda d: d.t % min(500, len(d) // 20)}, " + C(shop)", {}, {}),
    "shuffled series, HAC": ({}, " + lag(x1)", {"time": "t"}, {"covariance": "hac"}),
    "panel, 10 rows a group": (
        {"unit": lambda d: d.t // 10, "t": lambda d: d.t % 10},
        "",
        {"time": "t", "group": "unit"},
        {"covariance": "cluster"},
    ),
    "frozen": ({}, "", {}, FROZEN),
}


def timed(name, base, formula, folder):
    """Seconds through the command, and through the API."""
    changes, terms, data, model = FEATURES[name]
    frame = base.assign(**changes)
    frame.to_parquet(folder / "data.parquet")
    config = {
        "data": {"path": "data.parquet"} | data,
        "model": {"formula": formula + terms} | model,
    }
    (path := folder / "audit.yaml").write_text(yaml.safe_dump(config))
    command = [AUDITOR, "run", path, "--out", folder, "--format", "json"]
    seconds, _ = measure(command, folder, allowed=(0, 1))
    start = time.perf_counter()
    auditor.run(path, data=frame)
    return seconds, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", default=list(FEATURES))
    parser.add_argument("--rows", type=int, nargs="+", default=[1_500, 100_000, 1_000_000])
    options = parser.parse_args()
    times = {name: [] for name in ["passing", *options.features, "render", "predict"]}
    for rows in options.rows:
        rng = np.random.default_rng(rows)
        base, formula = table(rows, 20, rows)
        base = base.assign(t=rng.permutation(rows), noise=rng.normal(size=rows))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            auditor.check(base, formula).freeze(folder / "model.json")
            for feature in [each for each in times if each in FEATURES]:
                times[feature].append(timed(feature, base, formula, folder))
            others = {
                "render": [folder / "audit.json"],
                "predict": [
                    folder / "model.json",
                    folder / "data.parquet",
                    "--out",
                    folder / "p.parquet",
                ],
            }
            for command, words in others.items():
                times[command].append(measure([AUDITOR, command, *words], folder)[:1])
    print(f"| Rows | {' | '.join(f'{rows:,}' for rows in options.rows)} |")
    print("|---" * (len(options.rows) + 1) + "|")
    met = True
    for name, found in times.items():
        cells = (" / ".join(f"{seconds:.1f}" for seconds in each) for each in found)
        print(f"| {name} | {' | '.join(cells)} |")
        seconds = np.array([each[0] for each in found])
        met &= all(
            seconds[1:] / seconds[:-1] <= 1.2 * np.divide(options.rows[1:], options.rows[:-1])
        )
        met &= "remedies" not in name or all(seconds <= [3 * each[0] for each in times["passing"]])
    return not met


if __name__ == "__main__":
    sys.exit(main())
