"""What each standard scikit-learn step does to its features, read from its fitted attributes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from auditor.adapters.features import ONE, Feature, level_label, literal
from auditor.model.design import MAX_COLUMNS
from auditor.model.expression import parse_expression

MISSING = "(missing)"

Features = list[Feature]


class Opaque(Exception):
    """Names a step that cannot be written as a formula."""


@dataclass
class Steps:
    """`plain` are the columns that the readers will take for labels without being asked."""

    plain: set[str]
    references: dict[str, str] = field(default_factory=dict)  # of each factor, by its text
    encoded: set[str] = field(default_factory=set)  # the columns that reach an encoder
    order: list[str] = field(default_factory=list)
    caveat: str | None = None  # why even an unpenalised last step is no ordinary fit of the formula

    def apply(self, step: Any, features: Features) -> Features:
        if step is None or isinstance(step, str):
            return [] if step == "drop" else features
        name = type(step).__name__
        # A subclass may do anything.
        known = type(step).__module__.startswith("sklearn.") and _STEPS.get(name)
        if not known:
            raise Opaque(name)
        return list(known(self, step, features))

    def _pipeline(self, step: Any, features: Features) -> Features:
        for _, inner in step.steps:
            features = self.apply(inner, features)
        return features

    def _union(self, step: Any, features: Features) -> Iterator[Feature]:
        for name, inner in step.transformer_list:
            weight = (step.transformer_weights or {}).get(name, 1)
            yield from (each.affine(weight, 0) for each in self.apply(inner, features))

    def _columns(self, step: Any, features: Features) -> Iterator[Feature]:
        names = getattr(step, "feature_names_in_", range(len(features)))
        places = pd.Series(range(len(features)), names)
        for name, inner, columns in step.transformers_:
            ends = (
                (columns.start, columns.stop) if isinstance(columns, slice) else np.ravel(columns)
            )
            by_name = any(isinstance(end, str) for end in ends)
            chosen = np.ravel((places.loc if by_name else places.iloc)[columns])
            if len(chosen):
                weight = (step.transformer_weights or {}).get(name, 1)
                made = self.apply(inner, [features[j] for j in chosen])
                yield from (each.affine(weight, 0) for each in made)

    def _identity(self, step: Any, features: Features) -> Features:
        """A ColumnTransformer stores 'passthrough' as a FunctionTransformer without a function."""
        if step.func is not None:
            raise Opaque("FunctionTransformer")
        return features

    def _standard(self, step: Any, features: Features) -> Features:
        return _scaled(features, step.mean_ if step.with_mean else None, step.scale_)

    def _robust(self, step: Any, features: Features) -> Features:
        return _scaled(features, step.center_, step.scale_)

    def _min_max(self, step: Any, features: Features) -> Features:
        if step.clip:
            ends = ((end - step.min_) / step.scale_ for end in step.feature_range)
            features = _clipped(features, *ends)
        return list(map(Feature.affine, features, step.scale_, step.min_))

    def _max_abs(self, step: Any, features: Features) -> Features:
        if getattr(step, "clip", False):
            features = _clipped(features, -step.scale_, step.scale_)
        return _scaled(features, None, step.scale_)

    def _imputer(self, step: Any, features: Features) -> Iterator[Feature]:
        for feature, fill in zip(features, step.statistics_, strict=True):
            if pd.isna(fill):  # it drops a column that was empty
                continue
            text = feature.text
            if pd.isna(step.missing_values):
                yield Feature.of(f"fillna({text}, {literal(fill)})")
            elif isinstance(fill, str):
                raise Opaque("SimpleImputer with a label for missing_values")
            else:
                yield Feature.of(f"ifelse({_absent(step, feature)}, {literal(fill)}, {text})")
        if step.add_indicator:
            yield from self._indicator(step.indicator_, features)

    def _indicator(self, step: Any, features: Features) -> Features:
        return [Feature.of(f"I({_absent(step, features[j])})") for j in step.features_]

    def _one_hot(self, step: Any, features: Features) -> Iterator[Feature]:
        for j, (feature, categories) in enumerate(zip(features, step.categories_, strict=True)):
            codes = self._encoded(step, j, feature)
            if _has_rare(step, j) or codes.shape[1] < len(categories) - 1:
                yield from (_recoded(feature, categories, column) for column in codes.T)
                continue
            text, labels = _labelled(feature, categories)
            factor = text if text in self.plain else f"C({text})"
            dropped = np.flatnonzero(~codes.any(axis=1))
            reference = self.references.setdefault(
                factor, labels[dropped[0] if len(dropped) else 0]
            )
            self.order.append(factor)
            others = [(-1.0, Feature.of(factor, level)) for level in labels if level != reference]
            for level in (labels[k] for k in codes.argmax(axis=0)):
                rest = level == reference
                yield Feature.sum([(1, ONE), *others]) if rest else Feature.of(factor, level)

    def _scored(self, step: Any, features: Features) -> Iterator[Feature]:
        for j, (feature, categories) in enumerate(zip(features, step.categories_, strict=True)):
            yield _recoded(feature, categories, self._encoded(step, j, feature)[:, 0])

    def _encoded(self, step: Any, j: int, feature: Feature) -> Any:
        self.encoded.update(parse_expression(feature.text, "model.formula").columns)
        return _codes(step, j)

    def _target(self, step: Any, features: Features) -> Iterator[Feature]:
        self.caveat = "TargetEncoder learns its scores from the response"
        return self._scored(step, features)

    def _polynomial(self, step: Any, features: Features) -> Iterator[Feature]:
        if step.n_output_features_ > 4 * MAX_COLUMNS:
            raise Opaque(f"PolynomialFeatures with {step.n_output_features_:,} outputs")
        for powers in step.powers_:
            factors = (features[j] for j in np.flatnonzero(powers) for _ in range(powers[j]))
            yield math.prod(factors, start=ONE)


_STEPS: dict[str, Callable[[Steps, Any, Features], Any]] = {
    "Pipeline": Steps._pipeline,
    "FeatureUnion": Steps._union,
    "ColumnTransformer": Steps._columns,
    "FunctionTransformer": Steps._identity,
    "StandardScaler": Steps._standard,
    "RobustScaler": Steps._robust,
    "MinMaxScaler": Steps._min_max,
    "MaxAbsScaler": Steps._max_abs,
    "SimpleImputer": Steps._imputer,
    "MissingIndicator": Steps._indicator,
    "OneHotEncoder": Steps._one_hot,
    "OrdinalEncoder": Steps._scored,
    "TargetEncoder": Steps._target,
    "PolynomialFeatures": Steps._polynomial,
}


def _scaled(features: Features, centres: Any, scales: Any) -> Features:
    centres = np.zeros(len(features)) if centres is None else np.asarray(centres, float)
    scales = np.ones(len(features)) if scales is None else np.asarray(scales, float)
    return list(map(Feature.affine, features, 1 / scales, -centres / scales))


def _clipped(features: Features, lows: Any, highs: Any) -> Features:
    return [
        Feature.of(f"clip({feature.text}, {literal(low)}, {literal(high)})")
        for feature, low, high in zip(features, lows, highs, strict=True)
    ]


def _absent(step: Any, feature: Feature) -> str:
    marker = step.missing_values
    return f"isna({feature.text})" if pd.isna(marker) else f"{feature.text} == {literal(marker)}"


def _labelled(feature: Feature, categories: Sequence[Any]) -> tuple[str, list[str]]:
    """To an encoder, a missing or blank value is one more level."""
    labels = [MISSING if pd.isna(value) else level_label(value) or MISSING for value in categories]
    if len(set(labels)) < len(labels):
        raise Opaque("that encodes labels which differ only by spaces")
    text = feature.flag or feature.text
    return f"fillna({text}, '{MISSING}')" if MISSING in labels else text, labels


def _recoded(feature: Feature, categories: Sequence[Any], codes: Any) -> Feature:
    known = ~np.isnan(codes)
    text, labels = _labelled(feature, categories[known])
    levels, values = (", ".join(map(literal, items)) for items in (labels, codes[known]))
    return Feature.of(f"recode({text}, [{levels}], [{values}])")


def _has_rare(step: Any, j: int) -> bool:
    rare = getattr(step, "infrequent_categories_", None)
    return rare is not None and rare[j] is not None


def _codes(step: Any, j: int) -> Any:
    """What the encoder itself makes of each level of its j-th input, one row to a level."""
    size = len(step.categories_[j])
    probe = pd.DataFrame(
        {
            k: pd.Series(levels if k == j else np.repeat(levels[:1], size), dtype=levels.dtype)
            for k, levels in enumerate(step.categories_)
        }
    )
    probe.columns = getattr(step, "feature_names_in_", probe.columns)
    codes = dense(step.transform(probe))
    if type(step).__name__ != "OneHotEncoder":
        return codes[:, j : j + 1]
    return codes[:, _span(step, j)]


def _span(step: Any, j: int) -> slice:
    """The outputs of a OneHotEncoder that belong to its j-th input."""
    widths = []
    for k, levels in enumerate(step.categories_):
        merged = len(step.infrequent_categories_[k]) - 1 if _has_rare(step, k) else 0
        dropped = step.drop_idx_ is not None and step.drop_idx_[k] is not None
        widths.append(len(levels) - merged - dropped)
    return slice(sum(widths[:j]), sum(widths[: j + 1]))


def dense(values: Any) -> Any:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values, float)
