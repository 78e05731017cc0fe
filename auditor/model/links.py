"""Link functions. Inverses are held just inside their range, so that no weight is ever zero."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from auditor.arrays import Floats

EDGE = 1e-13

Transform = Callable[[Floats], Floats]

# A step on these scales multiplies a rate or the odds, or nearly so.
RELATIVE_LINKS = ("log", "logit", "probit", "cloglog")


@dataclass(frozen=True)
class Link:
    name: str
    apply: Transform
    inverse: Transform
    slope: Transform  # of the mean in the linear predictor, given the mean

    def __reduce__(self) -> tuple[Callable[[str], "Link"], tuple[str]]:
        return link_named, (self.name,)


def _inside(share: Floats) -> Floats:
    return np.clip(share, EDGE, 1 - EDGE)


_LINKS = [
    Link("identity", lambda mu: mu, lambda eta: eta, np.ones_like),
    Link("log", np.log, lambda eta: np.exp(np.clip(eta, -100, 100)), lambda mu: mu),
    Link("logit", special.logit, lambda eta: _inside(special.expit(eta)), lambda mu: mu * (1 - mu)),
    Link(
        "probit",
        special.ndtri,
        lambda eta: _inside(special.ndtr(eta)),
        lambda mu: np.exp(-(special.ndtri(mu) ** 2) / 2) / np.sqrt(2 * np.pi),
    ),
    Link(
        "cloglog",
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: _inside(-np.expm1(-np.exp(np.minimum(eta, 100)))),
        lambda mu: (mu - 1) * np.log1p(-mu),
    ),
    Link("inverse", np.reciprocal, np.reciprocal, lambda mu: -(mu**2)),
    Link("sqrt", np.sqrt, np.square, lambda mu: 2 * np.sqrt(mu)),
]


def link_named(name: str) -> Link:
    return next(link for link in _LINKS if link.name == name)
