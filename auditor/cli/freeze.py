"""`auditor freeze`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from auditor.cli.audit import add_set_option


def register(add: Callable[..., argparse.ArgumentParser]) -> None:
    freeze = add("freeze", help="write the config's model to a file, to audit it in production")
    freeze.add_argument("config")
    freeze.add_argument("--out", metavar="FILE", required=True, help="such as model.json")
    freeze.add_argument(
        "--data", metavar="FILE", help="use this file in place of the config's data"
    )
    freeze.add_argument("--as-of", metavar="DATE", help="the last day of data.window")
    add_set_option(freeze)
    freeze.set_defaults(command=_freeze)


def _freeze(options: argparse.Namespace) -> int:
    from auditor.config.settings import Settings
    from auditor.files import refuse_overwriting
    from auditor.production.commands import frozen_from
    from auditor.text import count

    settings = Settings.load(options.config)
    if options.data:
        settings = settings.changed({"data": {"path": options.data, "sql": None}})
    if options.as_of:
        settings = settings.changed({"data": {"as_of": options.as_of}})
    for assignment in options.set:
        settings = settings.assigned(assignment)
    data = settings.config().data
    refuse_overwriting(Path(options.out), options.config, data.path, data.training)
    document = frozen_from(settings)
    path = document.write(Path(options.out))
    size = count(len(document.coefficients), "coefficient")
    print(f"Wrote {path}: {size}, from {count(document.training.rows, 'row')}.")
    return 0
