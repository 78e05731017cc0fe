"""Load the columns that a config uses."""

from dataclasses import dataclass
from datetime import timedelta

from auditor.adapters import given
from auditor.config import Config
from auditor.config.data import Data
from auditor.config.source import Column
from auditor.data import Store, open_source
from auditor.data.formats import FORMATS
from auditor.data.formats.paths import find_files
from auditor.errors import ConfigError, DataError, MissingColumnError
from auditor.model.periods import period_to_read
from auditor.model.variables import Variables


@dataclass(frozen=True)
class Loaded:
    names: list[str]  # every column of the source
    variables: Variables
    store: Store
    holdout: Store | None


def load(config: Config, frame: object | None = None) -> Loaded:
    data = config.data
    reader = open_source(data, frame, period_to_read(data))
    require_latest_file(data, frame)
    variables = given.variables(Variables.of(config, reader.names), config)
    columns = variables.columns
    try:
        store = reader.load(list(columns), variables.categories)
        holdout = None
        if data.holdout and data.holdout.path:
            other = open_source(
                data.model_copy(update={"path": data.holdout.path, "sql": None, "id": None})
            )
            trained = {name: Column(type=kind) for name, kind in store.kinds.items()}
            holdout = other.load(list(columns), variables.categories, trained)
    except MissingColumnError as error:
        roles = {data.id: "data.id", data.time: "data.time", data.group: "data.group"}
        key = roles.get(error.column) or columns.get(error.column, f"data.columns.{error.column}")
        raise ConfigError(str(error), key) from error
    return Loaded(reader.names, variables, store, holdout)


def require_latest_file(data: Data, frame: object | None) -> None:
    """Without a time column, only the files' names can show that a period is stale."""
    if frame is None and data.path and not data.time and (period := period_to_read(data)):
        try:
            find_files(data.path, (period[1] - timedelta(seconds=1), period[1]), FORMATS)
        except DataError as error:
            raise DataError(
                f"The period is stale, since its last file is absent. {error} If some days have no "
                "file, set data.time."
            ) from error
