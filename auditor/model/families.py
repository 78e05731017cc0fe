"""Distributions of the response. Other code asks a family for quantities, never for its class."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special
from scipy.special import gammaln, xlogy

from auditor.arrays import Floats, Mask
from auditor.config.model import Model
from auditor.errors import ConfigError
from auditor.model.links import Link, link_named
from auditor.text import listed


@dataclass(frozen=True)
class Family:
    """The Gaussian family, which the others override.

    `size` is a row's weight over the dispersion, or its trials for a binomial.
    """

    link: Link

    name: ClassVar[str] = "gaussian"
    title: ClassVar[str] = "Gaussian"
    links: ClassVar[tuple[str, ...]] = ("identity", "log", "inverse", "sqrt")
    range: ClassVar[str] = "any number"
    fixed_dispersion: ClassVar[bool] = False
    has_distribution: ClassVar[bool] = True
    has_likelihood: ClassVar[bool] = True
    discrete: ClassVar[bool] = False
    counts: ClassVar[bool] = False
    probabilities: ClassVar[bool] = False
    shape_parameters: ClassVar[int] = 1  # estimated beside the coefficients, for AIC and BIC

    @property
    def normal(self) -> bool:
        return self.name == "gaussian"

    @property
    def linear(self) -> bool:
        """Whether least squares fits it in one step."""
        return self.normal and self.link.name == "identity"

    def allows(self, y: Floats, trials: Floats | None) -> Mask:
        return np.isfinite(y)

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def log_density(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return -(size * (y - mu) ** 2 + np.log(2 * np.pi / size)) / 2

    def cdf(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return special.ndtr((y - mu) * np.sqrt(size))

    def below(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        """The chance of a response strictly below y."""
        return self.cdf(y, mu, size)


class Binomial(Family):
    name, title, links = "binomial", "Binomial", ("logit", "probit", "cloglog", "log")
    range = "0 or 1, or a whole number of successes up to model.trials"
    fixed_dispersion = discrete = probabilities = True
    shape_parameters = 0

    def allows(self, y: Floats, trials: Floats | None) -> Mask:
        successes = y if trials is None else y * trials
        return (y >= 0) & (y <= 1) & (np.abs(successes - np.round(successes)) < 1e-6)

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu))

    def log_density(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        k = np.round(y * size)
        ways = gammaln(size + 1) - gammaln(k + 1) - gammaln(size - k + 1) if size.max() > 1 else 0
        return ways + k * np.log(mu) + (size - k) * np.log1p(-mu)

    def cdf(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        k = np.round(y * size)
        inside = special.betainc(np.maximum(size - k, 1), np.maximum(k + 1, 1), 1 - mu)
        return np.where(k < 0, 0, np.where(k >= size, 1, inside))

    def below(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return self.cdf(y - 1 / size, mu, size)


class Poisson(Family):
    name, title, links = "poisson", "Poisson", ("log", "identity", "sqrt")
    range = "a whole number, zero or more (quasipoisson takes fractions)"
    fixed_dispersion = discrete = counts = True
    shape_parameters = 0

    def allows(self, y: Floats, trials: Floats | None) -> Mask:
        return (y >= 0) & (y == np.round(y))

    def variance(self, mu: Floats) -> Floats:
        return mu

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * special.kl_div(y, mu)

    def log_density(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return xlogy(y, mu) - mu - gammaln(y + 1)

    def cdf(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return np.where(y < 0, 0, special.pdtr(np.maximum(y, 0), mu))

    def below(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return self.cdf(y - 1, mu, size)


class QuasiPoisson(Poisson):
    name, title, range = "quasipoisson", "Quasi-Poisson", "zero or more"
    fixed_dispersion = has_distribution = has_likelihood = False

    def allows(self, y: Floats, trials: Floats | None) -> Mask:
        return y >= 0


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    alpha: float = 1.0

    name, title, shape_parameters = "negative_binomial", "Negative binomial", 1

    def variance(self, mu: Floats) -> Floats:
        return mu + self.alpha * mu**2

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        k = 1 / self.alpha
        return 2 * (special.rel_entr(y, mu) - (y + k) * (np.log1p(y / k) - np.log1p(mu / k)))

    def log_density(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        k = 1 / self.alpha
        ways = -special.betaln(k, y + 1) - np.log(y + k)
        return ways - k * np.log1p(mu / k) + xlogy(y, mu / (mu + k))

    def cdf(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        inside = special.betainc(1 / self.alpha, np.maximum(y, 0) + 1, 1 / (1 + self.alpha * mu))
        return np.where(y < 0, 0, inside)


class Gamma(Family):
    name, title, links = "gamma", "Gamma", ("log", "inverse", "identity")
    range = "above zero (tweedie takes zeros)"

    def allows(self, y: Floats, trials: Floats | None) -> Mask:
        return y > 0

    def variance(self, mu: Floats) -> Floats:
        return np.where(mu > 0, mu**2, np.nan)

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * ((y - mu) / mu - np.log(y / mu))

    def log_density(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return size * (np.log(size * y / mu) - y / mu) - np.log(y) - gammaln(size)

    def cdf(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return special.gammainc(size, size * np.maximum(y, 0) / mu)


@dataclass(frozen=True)
class Tweedie(Family):
    """A Poisson number of Gamma amounts."""

    power: float = 1.5

    name, title, links, range = "tweedie", "Tweedie", ("log", "identity"), "zero or more"
    has_likelihood = False

    def allows(self, y: Floats, trials: Floats | None) -> Mask:
        return y >= 0

    def variance(self, mu: Floats) -> Floats:
        return mu**self.power

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        a, b = 1 - self.power, 2 - self.power
        return 2 * (y**b / (a * b) - y * mu**a / a + mu**b / b)

    def cdf(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        rate = size * mu ** (2 - self.power) / (2 - self.power)
        shape = (2 - self.power) / (self.power - 1)
        amount = np.maximum(y, 0) * rate * shape / mu
        # Forty counts cover the Poisson; at a large rate each stands for several.
        stride = np.ceil((12 * np.sqrt(rate) + 8) / 40)
        counts = np.floor(np.maximum(rate - 6 * np.sqrt(rate), 0)) + stride * np.arange(40)[:, None]
        chances = special.softmax(xlogy(counts, rate) - gammaln(counts + 1), axis=0)
        within = np.where(counts > 0, special.gammainc(np.maximum(counts, 1) * shape, amount), 1)
        return np.where(y < 0, 0, (chances * within).sum(axis=0))

    def below(self, y: Floats, mu: Floats, size: Floats) -> Floats:
        return np.where(y > 0, self.cdf(y, mu, size), 0)


FAMILIES = {
    family.name: family
    for family in (Family, Binomial, Poisson, QuasiPoisson, NegativeBinomial, Gamma, Tweedie)
}


def family_of(model: Model) -> Family:
    kind = FAMILIES[model.family]
    if model.link not in (None, *kind.links):
        message = (
            f"The {model.family} family takes the links {listed(kind.links)}, not {model.link}."
        )
        raise ConfigError(message, "model.link")
    shape = model.model_dump(include={"alpha", "power"}, exclude_none=True)
    return kind(link_named(model.link or kind.links[0]), **shape)
