"""The model of a config that gives one instead of asking for a fit."""

from dataclasses import replace

from auditor.adapters import coefficients, predictions, verified
from auditor.config import Config
from auditor.data import Clock
from auditor.model.estimators.rows import Rows
from auditor.model.fitted import Model, Need
from auditor.model.variables import Variables


def variables(found: Variables, config: Config) -> Variables:
    return predictions.with_predictions(found, config.model) if found.predictions else found


def model(rows: Rows, config: Config, clock: Clock | None = None) -> Model:
    origin = config.model.origin
    if config.model.predictions:
        given = predictions.model(rows, config.model)
    elif origin:
        given = verified.model(rows, config.model, origin)
    else:
        given = coefficients.model(rows, config, clock)
    if origin is None:
        return given
    lacks = dict(given.lacks) | ({Need.FORMULA: origin.unfreezable} if origin.unfreezable else {})
    if origin.refit:
        lacks.pop(Need.FOLDS, None)
    return replace(given, lacks=lacks, notes=(*given.notes, *origin.notes))
