"""A released model and the new rows that it is audited on."""

from dataclasses import dataclass, replace
from pathlib import Path

from auditor.adapters.verified import Untranslated
from auditor.assess import assess
from auditor.config import Config
from auditor.config.model import Covariance
from auditor.data import open_source
from auditor.errors import ConfigError, DataError
from auditor.model.frozen.released import Frozen
from auditor.model.periods import WHOLE_TIME
from auditor.model.variables import Variables
from auditor.production.freeze import document_of
from auditor.production.reading import as_frozen, holds, opened, store_of
from auditor.sources import Loaded, load, require_latest_file


@dataclass(frozen=True)
class Release(Loaded):
    config: Config  # completed from the model
    frozen: Frozen
    has_response: bool  # whether the source has the outcome's column at all


def load_release(config: Config, frame: object | None) -> Release:
    if config.data.holdout:
        raise ConfigError("Every row is new to this model, so remove data.holdout.", "data.holdout")
    if config.model.frozen:
        if config.data.training:
            raise ConfigError(
                "A frozen model summarizes its own training data. Remove data.training.",
                "data.training",
            )
        frozen = Frozen.read(config.model.frozen)
        given, config = config.model, as_frozen(config, frozen)
    else:
        frozen, given = trained(config), config.model
    reader, data = opened(frozen, config.data, frame)
    require_latest_file(data, frame)
    model, formula = config.model, frozen.model.design.formula
    if model.frequencies and not given.frequencies and not holds(reader, model.frequencies):
        model = model.model_copy(update={"frequencies": None})
    if model.covariance.type == "cluster" and not data.group:
        model = model.model_copy(update={"covariance": Covariance()})
    config = config.model_copy(update={"data": data, "model": model})
    variables = replace(Variables.of(config, reader.names), formula=formula)
    others = {
        name
        for _, node in variables.everything
        if node is not formula.response
        for name in node.columns
    }
    blank = [n for n in formula.response.columns if n not in others and not holds(reader, n)]
    store = store_of(frozen, reader, data, variables, blank)
    return Release(reader.names, variables, store, None, config, frozen.on(variables), not blank)


def trained(config: Config) -> Frozen:
    """The config's model on data.training, as if it had been frozen there."""
    path, frame = config.data.training, config.model.origin and config.model.origin.training
    unset = dict.fromkeys(("training", "sql", "id")) | WHOLE_TIME
    # Exclusions name rows of the audited data.
    data = config.data.model_copy(update=unset | {"path": path, "exclude": [], "segments": []})
    try:
        reader = open_source(data, frame)
        order = {key: getattr(data, key) for key in ("time", "group")}
        absent = [key for key, name in order.items() if name and not holds(reader, name)]
        config = config.model_copy(update={"data": data.model_copy(update=dict.fromkeys(absent))})
        loaded = load(config, frame)
        store = loaded.store if frame is None else replace(loaded.store, name=Path(path or "").name)
        assessment = assess(config, loaded.variables, store, {})
    except Untranslated:
        raise
    except (ConfigError, DataError) as error:
        raise ConfigError(f"data.training: {error}", "data.training") from error
    model = replace(
        assessment.context.model, rejects_beyond=None, covariance_root=None, stated=None
    )
    return Frozen(document_of(assessment), model)
