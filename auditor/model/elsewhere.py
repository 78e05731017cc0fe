"""What a Model carries when its coefficients or standard errors came from another tool."""

from dataclasses import dataclass
from typing import Literal

from auditor.arrays import Floats


@dataclass(frozen=True, eq=False)
class Stated:
    """The covariance that the other tool reports, for our coefficients."""

    covariance: Floats
    described: str
    df: float


@dataclass(frozen=True)
class Comparison:
    term: str
    printed: str
    given: float
    refitted: float
    agrees: bool  # as far as the printed digits can tell


@dataclass(frozen=True)
class Replication:
    """How a given model compares with a refit on the development rows."""

    source: Literal["sheet", "object", "predictions"]
    gain: float = 0.0  # the share of the given model's squared error that the refit removes
    p: float = 1.0  # of that gain, were the given model right and these rows new
    agrees: bool = False
    estimates: tuple[Comparison, ...] = ()
    errors: tuple[Comparison, ...] = ()
    skipped: str | None = None
