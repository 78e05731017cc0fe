"""Write the samples of audit.json and the history: python tests/formats/make_samples.py

Run it when the format's number rises. A released format's samples are never written again.
"""

import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from gating import GOOD, command, saved, table, waiver  # noqa: E402

from auditor.history.store import FORMAT as HISTORY_FORMAT  # noqa: E402
from auditor.results import FORMAT  # noqa: E402

os.environ["SOURCE_DATE_EPOCH"] = "1700000000"
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    keys = {"name": "Sample", "history": "history.db", "frame": table(rows=40)}
    command("run", saved("audit.yaml", GOOD, **keys), "--out", "old", "--format", "json")
    gate = {"waivers": [waiver(expires="2020-12-31")]}
    saved("audit.yaml", gate=gate, remedies={"refit": True}, **keys)
    options = ["--policy", "default", "--baseline", "old/audit.json", "--format", "json"]
    command("run", "audit.yaml", *options)
    shutil.copy("audit-report/audit.json", HERE / f"audit-{FORMAT}.json")
    shutil.copy("history.db", HERE / f"history-{HISTORY_FORMAT}.sqlite")
