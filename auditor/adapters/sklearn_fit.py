"""A scikit-learn estimator or pipeline, restated as closely as its steps allow.

In order: as a formula of the raw columns, as a linear model of the pipeline's output, and as a
column of predictions. Only the first can be frozen.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from auditor.adapters import sklearn_kinds as kinds
from auditor.adapters.features import ONE, Feature, level_label, terms_of
from auditor.adapters.sklearn_steps import Opaque, Steps, dense
from auditor.adapters.statsmodels_kinds import unsupported
from auditor.adapters.translation import Translation, blank, formula_of, named_columns
from auditor.arrays import Floats, Ints
from auditor.config.origin import Origin
from auditor.errors import ConfigError, DataError
from auditor.lazy import lazy
from auditor.model.design import MAX_COLUMNS
from auditor.model.expression import parse_expression, quoted
from auditor.model.formula import MAX_TERMS, parse_formula
from auditor.results import Json

# When only predictions are known, these bound the predictors that the errors are set against.
FEW_LEVELS, MOST_EXAMINED, ROWS_PER_PREDICTOR = 50, 200, 10


def translations(estimator: Any, X: Any, y: Any, weights: Any) -> Iterator[Translation]:
    fit = Fit.of(getattr(estimator, "best_estimator_", estimator), X, y, weights)
    step = type(fit.final).__name__
    if kinds.is_linear(fit.final):
        try:
            yield fit.by_formula()
            step = f"{type(fit.estimator).__name__} as a whole"
        except Opaque as opaque:
            step = str(opaque)
        except ConfigError:  # past a limit on formulas
            step = f"{type(fit.estimator).__name__} as a whole"
        if len(fit.coefficients[1]) <= fit.most_columns:
            yield _unfreezable(fit.by_features(), step)
    yield _unfreezable(fit.by_predictions(), step)


def _unfreezable(made: Translation, step: str) -> Translation:
    reason = (
        f"The scikit-learn step {step} cannot be written as a formula, so the model cannot be "
        "frozen. Log its predictions in a column, and audit them with model.predictions."
    )
    made.origin = replace(made.origin, unfreezable=reason)
    return made


@dataclass(eq=False)
class Fit:
    estimator: Any
    X: Any  # as given, which is how the estimator wants it
    y: Any
    weights: Floats | None
    response_name: object

    @staticmethod
    def of(estimator: Any, X: Any, y: Any, weights: Any) -> "Fit":
        name = f"scikit-learn {type(estimator).__name__}"
        if X is None or y is None:
            raise ConfigError(f"{name} holds no data. Call check(estimator, X=X, y=y).")
        header = [*getattr(y, "columns", ()), getattr(y, "name", None) or "y"][0]
        y = np.asarray(y)
        if y.size != len(np.atleast_1d(y)):
            raise unsupported(f"{name} with several responses")
        X = X if hasattr(X, "shape") else np.asarray(X)
        if len(X.shape) != 2 or X.shape[1] > MAX_COLUMNS:
            raise DataError(f"X must be a table of at most {MAX_COLUMNS:,} columns, not {X.shape}.")
        for key, values in {"y": y, "sample_weight": weights}.items():
            if values is not None and np.size(values) != X.shape[0]:
                raise DataError(f"X has {X.shape[0]:,} rows, but {key} has {np.size(values):,}.")
        try:
            weights = None if weights is None else np.asarray(weights, float).ravel()
        except (TypeError, ValueError) as error:
            raise DataError("sample_weight must hold numbers.") from error
        fit = Fit(estimator, X, y.ravel(), weights, header)
        fit.predictions  # noqa: B018  (the estimator's own checks of X come first)
        return fit

    @lazy
    def steps(self) -> list[tuple[str, Any]]:
        """With nested pipelines laid flat at the end; each name is the route to its arguments."""
        steps = [("", self.estimator)]
        while kinds.kind_of(steps[-1][1]) == "Pipeline":
            route, inner = steps.pop()
            steps += [(f"{route}{name}__", step) for name, step in inner.steps]
        return steps

    @property
    def final(self) -> Any:
        return self.steps[-1][1]

    @lazy
    def name(self) -> str:
        return f"scikit-learn {type(self.final).__name__}"

    @lazy
    def predictions(self) -> Floats:
        try:
            if hasattr(self.final, "classes_"):
                kinds.model_keys(self.final, self.y)
            predictions = _predicted(self.estimator, self.X)
        except (ValueError, TypeError, AttributeError, KeyError, IndexError) as error:
            raise DataError(f"{self.name} cannot predict from X: {error}") from error
        if len(predictions) != len(self.y):
            raise unsupported(f"{self.name} with several responses")
        return predictions

    @lazy
    def response(self) -> Floats:
        absent = pd.isna(self.y)
        if not hasattr(self.final, "classes_"):
            try:
                return np.where(absent, np.nan, self.y).astype(float)
            except (TypeError, ValueError) as error:
                raise DataError(f"y must hold numbers for {self.name}: {error}.") from error
        if not (known := pd.Series(self.y).isin(self.final.classes_).to_numpy() | absent).all():
            raise DataError(f"y holds '{self.y[~known][0]}', a class that {self.name} never saw.")
        return np.where(absent, np.nan, pd.Series(self.y).isin(self.final.classes_[1:]))

    @lazy
    def keys(self) -> Json:
        return kinds.model_keys(self.final, self.response[~np.isnan(self.response)])

    @lazy
    def frame(self) -> pd.DataFrame:
        X = self.X.to_pandas() if hasattr(self.X, "to_pandas") else self.X
        if isinstance(X, pd.DataFrame) and not any(isinstance(name, int) for name in X.columns):
            return named_columns(X, X.columns)
        X = X.toarray() if hasattr(X, "toarray") else X
        names = [f"x{j}" for j in range(X.shape[1])]
        return named_columns(X, getattr(self.estimator, "feature_names_in_", names)).infer_objects()

    @lazy
    def labels(self) -> list[str]:
        numeric = self.frame.select_dtypes(["number", "bool", "datetime"]).columns
        return [name for name in self.frame.columns if name not in numeric]

    @lazy
    def coefficients(self) -> tuple[float, Floats]:
        return float(np.ravel(self.final.intercept_)[0]), dense(self.final.coef_).ravel()

    @lazy
    def linear(self) -> Floats:
        if hasattr(self.final, "classes_"):
            return np.asarray(self.estimator.decision_function(self.X), float).ravel()
        logged = self.keys.get("link", "log" if "family" in self.keys else "identity") == "log"
        return np.log(self.predictions) if logged else self.predictions

    def refit(self, train: Ints | None, test: Ints) -> Floats:
        from sklearn.base import clone
        from sklearn.utils import _safe_indexing as rows_of

        train = np.arange(len(self.y)) if train is None else np.sort(train)
        route = f"{self.steps[-1][0]}sample_weight"
        weights = {} if self.weights is None else {route: self.weights[train]}
        with warnings.catch_warnings(action="ignore"):
            again = clone(self.estimator).fit(rows_of(self.X, train), self.y[train], **weights)
            return _predicted(again, rows_of(self.X, test))

    def _translation(self, frame: pd.DataFrame, origin: Origin) -> tuple[Translation, str]:
        made = Translation(frame, replace(origin, refit=self.refit), dict(self.keys))
        labelled = hasattr(self.final, "classes_") and isinstance(self.final.classes_[1], str)
        response = made.add(self.response_name, self.y if labelled else self.response)
        if labelled:
            made.model["event"] = level_label(self.final.classes_[1])
        if self.weights is not None:
            made.model["weights"] = made.add("sample_weight", self.weights)
        labels = [name for name in self.labels if name in frame] + [response] * labelled
        made.data["columns"] = {name: {"type": "category", "match_case": True} for name in labels}
        return made, response

    def _origin(self, coefficients: dict[str, float]) -> Origin:
        not_plain = kinds.why_not_plain(self.final)
        return Origin(self.name, self.linear, self.response, coefficients, not_plain)

    @property
    def most_columns(self) -> int:
        return min(MAX_TERMS, len(self.y) - 2)

    def _predictor(self) -> tuple[Feature, Steps]:
        """The linear predictor in terms of the raw columns."""
        constant = getattr(self.final, "fit_intercept", True)
        # Without an intercept, a formula would give a flag a column for False as well.
        flags = list(self.frame.select_dtypes("bool").columns) if constant else []
        names = list(self.frame.columns)
        steps = Steps(set(map(quoted, self.labels + flags)), order=list(map(quoted, names)))
        features = [Feature.of(quoted(name), "True" if name in flags else None) for name in names]
        for _, step in self.steps[:-1]:
            features = steps.apply(step, features)
        intercept, slopes = self.coefficients
        weighted = [(intercept, ONE)] * constant + list(zip(slopes, features, strict=True))
        if len(weighted) > self.most_columns:  # a lasso may have chosen from more than the rows
            weighted = [pair for pair in weighted if pair[0]]
        predictor = Feature.sum(weighted)
        if len(predictor.parts) > self.most_columns + 1:
            raise Opaque(f"{type(self.final).__name__} with {len(predictor.parts):,} coefficients")
        if len(predictor.parts) > len(weighted):
            steps.caveat = "The pipeline ties some of the formula's coefficients together"
        return predictor, steps

    def by_formula(self) -> Translation:
        predictor, steps = self._predictor()
        terms, coefficients = terms_of(predictor, steps.order)
        origin = self._origin(coefficients)
        if steps.caveat and not origin.not_plain:
            origin = replace(origin, not_plain=f"{steps.caveat}, so it is no ordinary fit.")
        made, response = self._translation(self.frame, origin)
        made.model["formula"] = formula_of(response, terms, () in predictor.parts)
        as_numbers = {a.text for monomial in predictor.parts for a in monomial if a.level is None}
        for name in set(parse_formula(made.model["formula"]).predictors) - steps.encoded:
            flag = self.frame[name].dtype == bool and quoted(name) in as_numbers
            if flag or name in self.labels:  # the estimator took it for numbers
                made.frame[name] = self.frame[name].astype(float)
                made.data["columns"].pop(name, None)
        for factor, level in steps.references.items():
            column = parse_expression(factor, "model.formula").columns[0]
            made.data["columns"].setdefault(column, {})["reference"] = level
        return made

    def by_features(self) -> Translation:
        values, names = self.X, np.array(self.frame.columns, object)
        for _, step in self.steps[:-1]:
            if step not in (None, "passthrough"):
                values, inputs = step.transform(values), names
                names = np.array([f"feature{j}" for j in range(values.shape[1])], object)
                with suppress(AttributeError, ValueError):
                    names = step.get_feature_names_out(getattr(step, "feature_names_in_", inputs))
        frame = named_columns(dense(values), names, self.frame.index)
        intercept, slopes = self.coefficients
        named = {"Intercept": intercept} | dict(zip(frame.columns, slopes.tolist(), strict=True))
        note = "The predictors are the features that the pipeline gives its last step."
        made, response = self._translation(frame, replace(self._origin(named), notes=(note,)))
        made.data["columns"] = {k: v for k, v in made.data["columns"].items() if k == response}
        varying = [name for name in frame.columns if not (frame[name] == 1).all()]
        constant = getattr(self.final, "fit_intercept", True) or len(varying) < frame.shape[1]
        made.model["formula"] = formula_of(response, map(quoted, varying), constant)
        for name in self.frame.columns.difference(frame.columns, sort=False):
            made.add(name, self.frame[name].array)  # data.time or data.segments may name it
        return made

    def by_predictions(self) -> Translation:
        made, response = self._translation(self.frame, Origin(self.name))
        # A predictor with gaps would drop rows that the estimator can predict.
        examined = [
            name
            for name, column in self.frame.items()
            if column.notna().all()
            and (name not in self.labels or (column.nunique() <= FEW_LEVELS and not blank(column)))
        ]
        examined = examined[: min(len(self.y) // ROWS_PER_PREDICTOR, MOST_EXAMINED)]
        made.model["formula"] = formula_of(response, map(quoted, map(str, examined)))
        made.model["covariance"] = None
        made.model["predictions"] = made.add("prediction", self.predictions)
        return made


def _predicted(estimator: Any, X: Any) -> Floats:
    if hasattr(estimator, "classes_"):
        return np.asarray(estimator.predict_proba(X), float)[:, 1]
    return np.asarray(estimator.predict(X), float).ravel()
