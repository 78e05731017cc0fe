"""What a fitted Python object knows about itself and a config cannot say."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class OwnCovariance:
    """`matrix` belongs to the columns of `design`, which has a row for each row of the data."""

    design: Any
    matrix: Any
    described: str
    df: float


@dataclass(frozen=True, eq=False)
class Origin:
    """Arrays have one entry for each row of the data, and NaN where the fit left the row out."""

    name: str
    linear: Any = None  # its own predictions on the scale of the link, offset included
    response: Any = None
    coefficients: Mapping[str, float] = field(default_factory=dict)  # those whose names we know
    not_plain: str | None = None  # why the theory of an ordinary fit does not apply
    variant: bool = False  # the config's estimator, under conventions that move the fit a little
    rho: float = 0.0
    covariance: OwnCovariance | None = None
    # From the positions of some rows, and of others, to an equal fit's predictions for the others.
    # None stands for all the rows.
    refit: Callable[[Any, Any], Any] | None = None
    unfreezable: str | None = None
    training: Any = None  # with data.training, the frame that these arrays belong to
    notes: tuple[str, ...] = ()
