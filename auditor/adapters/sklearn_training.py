"""A scikit-learn estimator with data.training: restated on that file, then given X and y as new."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from auditor.adapters.sklearn_fit import Fit
from auditor.adapters.sklearn_fit import translations as on_own_rows
from auditor.adapters.translation import Translation
from auditor.config.data import Data
from auditor.config.source import Column, Source
from auditor.data import Coded, Frame, open_source
from auditor.errors import AuditError, ConfigError


def translations(estimator: Any, X: Any, y: Any, weights: Any, data: Data) -> Iterator[Translation]:
    new = Fit.of(getattr(estimator, "best_estimator_", estimator), X, y, weights)
    response, frame = str(new.response_name), new.by_predictions().frame
    like = new.frame.assign(**{response: new.y})
    rows = _read(data, like if weights is None else like.assign(sample_weight=new.weights))
    then = rows[new.frame.columns]
    then = then.set_axis(X.columns, axis=1) if hasattr(X, "columns") else then.to_numpy()
    own_weights = None if weights is None else rows["sample_weight"]
    for made in on_own_rows(estimator, then, rows[response], own_weights):
        # A pipeline's own features would hide which raw input has drifted.
        if made.model.get("predictions") or not made.origin.unfreezable:
            numbers = made.frame.select_dtypes(float).columns.intersection(frame.columns)
            made.origin = replace(made.origin, training=made.frame)
            yield replace(made, frame=frame.astype(dict.fromkeys(numbers, float)))


def _read(data: Data, like: pd.DataFrame) -> pd.DataFrame:
    """The training file's columns, typed as the new rows' are."""
    dates = set(like.select_dtypes(["datetime", "datetimetz"]))
    labels = set(like.select_dtypes(exclude="number")) - dates
    columns = {name: Column(type="category", match_case=True) for name in labels}
    columns |= {name: Column(type="date") for name in dates}
    try:
        source = Source(path=data.training, read=data.read, columns=columns)
        store = open_source(source).load(list(like.columns))
        frame = Frame.concat([frame for part in store.partitions for frame in part.frames()])
    except AuditError as error:
        message = f"data.training must hold the columns of X and y, by name. {error}"
        raise ConfigError(message, "data.training") from error
    found: dict[str, Any] = {}
    for name, values in frame.columns.items():
        if isinstance(values, Coded):
            given = {str(value): value for value in like[name].dropna().unique()}
            levels = np.array([*(given.get(each, each) for each in values.levels), np.nan], object)
            found[name] = pd.Series(levels[values.codes]).infer_objects()
        else:
            found[name] = pd.to_datetime(values, unit="D") if name in dates else values
    return pd.DataFrame(found)
