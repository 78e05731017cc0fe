"""`auditor predict`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from auditor.cli.audit import add_set_option
from auditor.errors import ConfigError

READING = ("data.read.", "data.time=", "data.group=", "data.filter=")


def register(add: Callable[..., argparse.ArgumentParser]) -> None:
    predict = add("predict", help="predict with a frozen model, with 95%% intervals")
    predict.add_argument("model", help="a file from `auditor freeze`")
    predict.add_argument("data", help="the rows to predict")
    predict.add_argument("--out", metavar="FILE", required=True, help="a .csv or .parquet file")
    add_set_option(predict, "how to read the data, as in data.read.sheet=June")
    predict.set_defaults(command=_predict)


def _predict(options: argparse.Namespace) -> int:
    from auditor.cli import terminal
    from auditor.config.settings import Settings
    from auditor.files import refuse_overwriting
    from auditor.model.frozen.released import Frozen
    from auditor.production.predict import ENDINGS, predict
    from auditor.text import count

    out, settings = Path(options.out), Settings.load({"data": {"path": options.data}})
    refuse_overwriting(out, options.data, options.model)
    if out.suffix.lower() not in ENDINGS:
        raise ConfigError(f"--out {out}: the name must end in {' or '.join(ENDINGS)}.")
    for assignment in options.set:
        if not assignment.startswith(READING):
            raise ConfigError(
                f"--set {assignment}: predict takes data.read, data.time, data.group and "
                "data.filter."
            )
        settings = settings.assigned(assignment)
    with terminal.progress_bars():
        found = predict(Frozen.read(options.model), settings.config().data)
    found.write(out)
    flagged = int(found.table["extrapolated"].to_numpy().sum())
    terminal.say(f"{out}: {count(len(found.table), 'row')}, {flagged:,} extrapolated.", "Wrote  ")
    for note in found.notes:
        terminal.say(note, "Note   ")
    return 0
