"""Whole processes: auditor against careful statsmodels and R scripts, in alternating runs.

    python benchmarks/race.py [RACE ...] [--runs 3] [--seed 0]

Prints a Markdown table of medians, and exits 1 if a target is missed. Needs GNU time. R runs when
Rscript is installed with data.table, lmtest and car.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).parent
AUDITOR = Path(sys.executable).with_name("auditor")


class Race(NamedTuple):
    rows: int
    predictors: int
    suffix: str
    speed_target: float
    memory_target: float
    pdf: bool = False
    logistic: bool = False


RACES = {
    "small-gate": Race(1_500, 10, "csv", 1.2, 1),
    "small-pdf": Race(1_500, 10, "csv", 1, 1, pdf=True),
    "large-gate": Race(1_000_000, 20, "csv", 5, 4),
    "large-parquet": Race(1_000_000, 20, "parquet", 6, 4),
    "large-pdf": Race(1_000_000, 20, "csv", 2.5, 3, pdf=True),
    "wide-gate": Race(50_000, 200, "parquet", 3, 2),
    "large-logistic": Race(1_000_000, 20, "parquet", 3, 2, logistic=True),
}


def measure(command, folder, allowed=(0,)):
    """Wall seconds and peak megabytes."""
    log = Path(folder, "time.txt")
    done = subprocess.run(
        ["/usr/bin/time", "-qf", "%e %M", "-o", log, *command], stdout=subprocess.DEVNULL
    )
    if done.returncode not in allowed:
        sys.exit(f"{command[:3]} ended with status {done.returncode}")
    seconds, kilobytes = log.read_text().split()
    return float(seconds), int(kilobytes) / 1024


def commands(race, folder, seed):
    table = f"{folder}/table.{race.suffix}"
    make = [sys.executable, HERE / "make_table.py", race.rows, race.predictors, table, seed]
    make += ["logistic"] * race.logistic
    formula = subprocess.check_output(map(str, make), text=True).strip()
    ours = [AUDITOR, "check", table, formula, "--out", f"{folder}/out"]
    ours += ["--format", "json,html,pdf" if race.pdf else "json"]
    ours += ["--set", "model.family=binomial"] * race.logistic
    script = "statsmodels_logistic.py" if race.logistic else "statsmodels_audit.py"
    peer = [sys.executable, HERE / script, table, formula, *[f"{folder}/peer.pdf"] * race.pdf]
    with_r = shutil.which("Rscript") and race.suffix == "csv" and not race.pdf
    return [ours, peer, *[["Rscript", HERE / "r_audit.R", table, formula]] * bool(with_r)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="*", default=list(RACES), help=", ".join(RACES))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(
        "| Race | auditor | statsmodels | R | Speed (target) | Memory (target) |\n"
        + "|---" * 6
        + "|"
    )
    met = True
    for name in options.races:
        race = RACES[name]
        with tempfile.TemporaryDirectory() as folder:
            racers = commands(race, folder, options.seed)
            runs = [[measure(each, folder) for each in racers] for _ in range(options.runs)]
        cells = [
            f"{median(s for s, _ in each):.1f} s, {median(m for _, m in each):,.0f} MB"
            for each in zip(*runs, strict=True)
        ]
        speed, memory = (median(run[1][k] / run[0][k] for run in runs) for k in (0, 1))
        ratios = f"{speed:.1f}x ({race.speed_target:g}) | {memory:.1f}x ({race.memory_target:g})"
        print(f"| {name} | {' | '.join([*cells, ''][:3])} | {ratios} |", flush=True)
        met &= speed >= race.speed_target and memory >= race.memory_target
    return not met


if __name__ == "__main__":
    sys.exit(main())
