"""`check(fitted)`: try each restatement of a fitted object until one gives its predictions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from auditor.adapters import sklearn_fit, sklearn_training, statsmodels_fit
from auditor.adapters.translation import Translation
from auditor.adapters.verified import Untranslated
from auditor.config.data import Data
from auditor.config.settings import Settings
from auditor.errors import ConfigError, DataError

T = TypeVar("T")

# What the object was fitted with. A shared config may set these for other models.
_DECIDED = (
    *("formula", "family", "link", "power", "alpha", "event", "trials", "weights", "frequencies"),
    *("offset", "estimator", "coefficients", "terms", "predictions", "frozen"),
)
_DEFAULTS = {"family": "gaussian", "estimator": "ols", "covariance": "classical"}


def is_fitted_object(candidate: Any) -> bool:
    modules = (kind.__module__.partition(".")[0] for kind in type(candidate).__mro__)
    predicts = callable(getattr(type(candidate), "predict", None))
    return predicts or not {"statsmodels", "sklearn"}.isdisjoint(modules)


def audited(
    fitted: Any, arrays: dict[str, Any], settings: Settings, run: Callable[[Settings, Any], T]
) -> T:
    """`arrays` holds X, y and sample_weight."""
    data = settings.config().data
    failure: DataError = DataError("There is nothing to audit.")
    for made in _translations(fitted, arrays, data):
        try:
            return run(_settings(settings, made), made.frame)
        except Untranslated as error:
            failure = error
    raise failure


def _translations(fitted: Any, arrays: dict[str, Any], data: Data) -> Iterator[Translation]:
    if not any(kind.__module__.startswith("statsmodels.") for kind in type(fitted).__mro__):
        if data.training:
            X, y, weights = arrays.values()
            return sklearn_training.translations(fitted, X, y, weights, data)
        return sklearn_fit.translations(fitted, *arrays.values())
    if given := [key for key, values in arrays.items() if values is not None]:
        raise ConfigError(f"A statsmodels result holds its own data; leave out {given[0]}=.")
    if data.training:
        raise ConfigError(
            "A statsmodels result holds its training rows. To audit it on new ones, freeze the "
            "result and name that file in model.frozen."
        )
    return statsmodels_fit.translations(fitted, data.time is not None)


def _settings(settings: Settings, made: Translation) -> Settings:
    written = settings.tree.get("model") or {}
    keys = dict.fromkeys(key for key in _DECIDED if key in written) | made.model
    replaced = [
        f"model.{key}"
        for key, own in keys.items()
        if _plain(written.get(key)) not in (None, _plain(own) or _DEFAULTS.get(key))
    ]
    origin = made.origin
    if replaced:
        note = f"The model is audited as fitted, in place of the config's {', '.join(replaced)}."
        origin = replace(origin, notes=(*origin.notes, note))
    source = {"path": None, "sql": None, "read": None}
    cleared = settings.changed({"data": source, "model": dict.fromkeys(keys)})
    return cleared.changed({"data": made.data, "model": keys | {"origin": origin}})


def _plain(value: Any) -> Any:
    """A section that holds only its type, as that type."""
    if isinstance(value, dict) and not any(v for key, v in value.items() if key != "type"):
        return value.get("type")
    return value
