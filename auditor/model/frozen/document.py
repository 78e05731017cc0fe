"""A frozen model. These classes are the format of its JSON file, which holds no training row."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from auditor.config.validation import validated
from auditor.errors import ConfigError, DataError
from auditor.files import write_whole
from auditor.results import Coefficient, Json, plain

FORMAT = 1

Matrix = list[list[float]]


@dataclass
class Profile:
    """How one input was distributed in training."""

    shares: list[float]  # of each bin between `cuts`, or of each of `levels` and then the rest
    cuts: list[float] | None = None
    levels: list[str] | None = None
    range: tuple[float, float] | None = None
    mean: float | None = None
    missing: float = 0.0  # the share of the rows for which the formula filled it in
    commonest: float = 0.0  # the share of the rows that held one and the same value
    # Its correlation from one row to the next in time.
    persistence: Annotated[float, Field(ge=0, lt=1)] = 0.0
    importance: float = 1.0  # the share of the predictions' variance that it accounts for


@dataclass
class Region:
    """An ellipsoid and a box around the numeric predictors, and the relations that they obeyed."""

    axes: list[str]
    centre: list[float]
    whitener: Matrix
    radius: NonNegativeFloat
    box: list[PositiveFloat]  # how far the rows reach along each whitened axis
    aliases: Matrix  # a row of the design is estimable if its product with each is under one


@dataclass
class Errors:
    """Weighted, on the scale on which the response is modelled, unless noted."""

    dispersion: NonNegativeFloat  # as fitted: one where the family fixes it
    variance: NonNegativeFloat  # of all rows' errors, also those that a robust fit ignored
    kurtosis: float  # the mean fourth power over the squared variance
    memory: PositiveFloat  # how much dependence between rows inflates the variance of a mean
    miss_share: float  # outside the 95% prediction interval
    bounds: tuple[float, float] | None  # the middle 95%, where no distribution is assumed
    rmse: NonNegativeFloat  # on the response's own scale
    smearing: tuple[list[float], list[float]] | None
    rho: Annotated[float, Field(gt=-1, lt=1)]


@dataclass
class Covariance:
    """`root` times its transpose is the covariance of the coefficients of the centred columns."""

    described: str
    stated: bool  # if not, `root` is what least squares would give, and serves only the tests
    df: PositiveInt | None  # of Student's t; none for the normal distribution
    understated: PositiveFloat  # the factor that the tests allow for what `root` ignores
    root: Matrix


@dataclass
class Training:
    source: str
    sha256: str
    rows: PositiveInt
    rows_sampled: PositiveInt  # behind the profiles and the region
    period: tuple[str, str] | None
    duration: float | None  # in days, or in the time column's own numbers
    usual_gap: float | None  # between one time and the next
    longest_gap: float | None
    response_mean: float
    response_labels: list[str] | None
    missing_inputs: float
    missing_outcomes: float
    inputs: dict[str, Profile]
    predictions: Profile  # on the scale of the link
    region: Region


@dataclass
class Reading:
    """How new data must be read to mean the same."""

    time: str | None
    group: str | None
    unit: str | None  # the period that a lag counts
    types: dict[str, Literal["number", "category", "date"]]
    match_case: list[str]
    missing: list[str]


@dataclass(kw_only=True)
class Document:
    format: int = FORMAT
    name: str
    method: str
    model: Json  # the config's `model` keys
    coefficients: dict[str, Coefficient]
    levels: dict[str, list[str]]  # the reference level comes first
    bases: dict[str, list[str]]
    transforms: dict[str, Json]
    centre: list[float] | None  # subtracted from the design's columns
    # What least squares would have added to a robust or shrunken fit, which is no fault of it.
    lean: list[float] | None
    settings: Json = field(default_factory=dict)
    reading: Reading
    errors: Errors
    covariance: Covariance
    training: Training

    __pydantic_config__ = ConfigDict(allow_inf_nan=False)

    def write(self, path: Path) -> Path:
        return write_whole(path, _laid_out(plain(self)) + "\n")

    @staticmethod
    def parse(content: bytes, path: Path) -> "Document":
        try:
            stored = json.loads(content)
            if stored["format"] > FORMAT:
                raise DataError(
                    f"{path} has format {stored['format']}, and this version of auditor reads "
                    f"format {FORMAT}. Upgrade auditor to open it."
                )
            return validated(Document, stored)
        except (ValueError, KeyError, TypeError, RecursionError, ConfigError) as error:
            raise not_a_model(path, error) from error


def not_a_model(path: Path, why: object) -> DataError:
    return DataError(f"{path} is not a model as `auditor freeze` writes it: {why}")


def _laid_out(value: object, indent: str = "") -> str:
    """JSON with each list of numbers, and each coefficient, on one line."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not any(isinstance(item, dict | list) for item in items):
        return json.dumps(value, ensure_ascii=False)
    keys = [f"{_laid_out(key)}: " for key in value] if isinstance(value, dict) else None
    lines = ",\n".join(
        f"{indent}  {keys[i] if keys else ''}{_laid_out(item, indent + '  ')}"
        for i, item in enumerate(items)
    )
    return f"{{\n{lines}\n{indent}}}" if keys else f"[\n{lines}\n{indent}]"
