"""Freeze a model of delivery times on 2023, then audit each month of 2024.

python examples/monitoring/replay.py [FOLDER]
"""

import contextlib
import io
import json
import runpy
import shutil
import sys
from pathlib import Path

from auditor.cli import main

HERE = Path(__file__).resolve().parent


def auditor(command: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        if main(command.split()) == 2:
            sys.exit(f"'auditor {command}' reached no decision.")


def replay(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for config in HERE.glob("*.yaml"):
        if not (folder / config.name).exists():
            shutil.copy(config, folder)
    with contextlib.chdir(folder):
        runpy.run_path(str(HERE / "deliveries.py"))
        auditor("freeze development.yaml --as-of 2023-12 --out model.json")
        for month in (f"2024-{number:02}" for number in range(1, 13)):
            formats = "json,html" if month in ("2024-09", "2024-12") else "json"
            auditor(f"run monitor.yaml --as-of {month} --out {month} --format {formats}")
            print(month, json.loads(Path(month, "audit.json").read_bytes())["decision"])
    print(f"See report.html in {folder / '2024-09'} for the break, and in 2024-12 for the year.")


if __name__ == "__main__":
    replay(Path(sys.argv[1] if len(sys.argv) > 1 else "replay"))
