"""Which of our models a scikit-learn estimator is, and whether it is an ordinary fit."""

from typing import Any

import numpy as np

from auditor.adapters.statsmodels_kinds import count_family, tweedie_keys, unsupported
from auditor.results import Json

_GENERALIZED = ("PoissonRegressor", "GammaRegressor", "TweedieRegressor")
_ROBUST = ("HuberRegressor", "TheilSenRegressor", "QuantileRegressor", "LinearSVR")
_UNPENALISED_AT_ZERO = ("Ridge", "Lasso", "ElasticNet", "LassoLars", *_GENERALIZED)
NO_PENALTY = 1e-6  # a C of a million is the usual way to ask for none


def kind_of(estimator: Any) -> str:
    """The nearest class that scikit-learn itself defines."""
    classes = type(estimator).__mro__
    return next((k.__name__ for k in classes if k.__module__.startswith("sklearn.")), "")


def is_linear(estimator: Any) -> bool:
    """Whether the predictions, on the scale of the link, are linear in the features."""
    kind = kind_of(estimator)
    if hasattr(estimator, "classes_"):
        logistic = kind == "SGDClassifier" and estimator.loss == "log_loss"
        return logistic or kind.startswith("LogisticRegression")
    return hasattr(estimator, "coef_") and hasattr(estimator, "intercept_") and "PLS" not in kind


def model_keys(estimator: Any, y: Any) -> Json:
    kind, name = kind_of(estimator), f"scikit-learn {type(estimator).__name__}"
    if hasattr(estimator, "classes_"):
        if len(estimator.classes_) != 2:
            raise unsupported(f"{name} with {len(estimator.classes_)} classes")
        if not hasattr(estimator, "predict_proba"):
            raise unsupported(f"{name}, which gives no probabilities,")
        return {"family": "binomial"}
    if kind == "QuantileRegressor" and estimator.quantile != 0.5:
        raise unsupported(f"{name} of the {estimator.quantile:g} quantile")
    loss = getattr(estimator, "loss", getattr(estimator, "criterion", None))
    if kind == "PoissonRegressor" or loss == "poisson":
        return {"family": count_family(y)}
    if kind == "GammaRegressor" or loss == "gamma":
        return {"family": "gamma"}
    if kind == "TweedieRegressor":
        usual = "log" if estimator.power > 0 else "identity"
        link = usual if estimator.link == "auto" else estimator.link
        return tweedie_keys(estimator.power, name) | {"link": link}
    return {}


def why_not_plain(estimator: Any) -> str | None:
    kind = kind_of(estimator)
    if kind == "LinearRegression":
        how = "keeps its coefficients positive" if estimator.positive else None
    elif kind == "LogisticRegression" and estimator.class_weight is not None:
        how = "weights its classes"
    elif kind == "LogisticRegression":
        # Version 1.10 adds alpha, which is 1 / C and yields to a C that is given.
        c = getattr(estimator, "C", None)
        alpha = 1 / c if isinstance(c, int | float | np.number) else estimator.alpha
        free = getattr(estimator, "penalty", "") is None or alpha <= NO_PENALTY
        how = None if free else f"is penalised (C = {1 / alpha:g})"
    elif kind in _UNPENALISED_AT_ZERO:
        alpha = float(np.max(estimator.alpha))
        how = f"is penalised (alpha = {alpha:g})" if alpha else None
    else:
        how = "minimizes another loss" if kind in _ROBUST else "is penalised"
    name = type(estimator).__name__
    return how and f"{name} {how}, so the theory of an ordinary fit does not apply."
