"""Standard errors and measures of fit, gathered in the pass that the rules share."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from auditor.arrays import Floats
from auditor.config import Config
from auditor.data import GROUP_STRIDE, Clock
from auditor.engine.serial import Clusters, Pairs, bartlett_products
from auditor.engine.summaries import Moments
from auditor.errors import ConfigError, DataError
from auditor.lazy import lazy
from auditor.model.fitted import Block, Model, Need
from auditor.model.selection import HAS_PREVIOUS
from auditor.results import Coefficient


def usual_lags(n: int, clock: Clock | None) -> int:
    """Newey and West's (1994) rule of thumb, stretched to cover a season."""
    return max(int(4 * (n / 100) ** (2 / 9)), min((clock and clock.season) or 0, n // 4))


class Sums(NamedTuple):
    squared_error: float
    absolute_error: float
    observed: Moments
    pearson: float
    deviance: float
    log_likelihood: float
    press: float
    hc3: Floats | None
    dependence: Any


@dataclass(frozen=True)
class Plan:
    """How to summarize a block for the covariance that the config asks for."""

    kind: str
    lags: int

    @staticmethod
    def of(config: Config, model: Model, clock: Clock | None) -> "Plan":
        kind, lags = config.model.covariance.type, config.model.covariance.lags
        if kind == "cluster" and config.data.group is None:
            raise ConfigError("Cluster standard errors need data.group.", "model.covariance")
        if kind == "hac" and config.model.frequencies:
            raise ConfigError("Rows with frequencies have no order for hac.", "model.covariance")
        return Plan(kind, usual_lags(model.n, clock) if lags is None else lags)

    def summarize(self, block: Block) -> Sums:
        model, misses = block.model, block.observed - block.predicted
        deviance = likelihood = press = 0.0
        hc3 = None
        dependence: Any = None
        if not model.family.linear:
            deviance = float(block.deviances.sum())
            likelihood = _log_likelihood(block) if model.family.has_likelihood else np.nan
        else:
            # What weighting and whitening add to the likelihood of the residuals.
            if block.cases.weights is not None:
                likelihood = float(np.log(block.cases.weights).sum() / 2)
            if model.rho:
                starts = len(block) - np.sum(block.frame.columns[HAS_PREVIOUS])  # type: ignore[arg-type]
                likelihood += float(starts * np.log(1 - model.rho**2) / 2)
        if model.drift is None:
            press = float(block.left_out_errors @ block.left_out_errors)
            scores = block.q * np.nan_to_num(block.left_out_errors)[:, None]
            hc3 = scores.T @ scores
        if self.kind in ("hac", "cluster"):
            scores, ticks = block.q * block.residuals[:, None], block.frame.ticks
            if self.kind == "cluster" and ticks is not None:
                dependence = Clusters.of(ticks // GROUP_STRIDE, scores)
            else:
                products = partial(bartlett_products, self.lags)
                dependence = scores.T @ scores, Pairs.of(products, scores, ticks, max(self.lags, 1))
        return Sums(
            float(misses @ misses),
            float(np.abs(misses).sum()),
            Moments.of(block.observed),
            float(block.errors @ block.errors),
            deviance,
            likelihood,
            press,
            hc3,
            dependence,
        )


def _log_likelihood(block: Block) -> float:
    family, cases = block.model.family, block.cases
    densities = family.log_density(block.y, block.fitted, block.sizes)
    if family.fixed_dispersion and cases.weights is not None:
        densities *= cases.weights / (1 if cases.trials is None else cases.trials)
    return float(densities.sum())


@dataclass(frozen=True, eq=False)
class Inference:
    model: Model
    plan: Plan
    sums: Sums

    def _sandwich(self, meat: Floats) -> Floats:
        return self.model.geometry.loadings @ meat @ self.model.geometry.loadings.T

    @lazy
    def classical(self) -> Floats | None:
        model = self.model
        if Need.COVARIANCE in model.lacks:
            return None
        root = model.covariance_root
        root = model.geometry.loadings * model.sigma if root is None else root
        return root @ root.T

    @lazy
    def hc3(self) -> Floats | None:
        """Rows of leverage one add nothing to it."""
        return None if self.sums.hc3 is None else self._sandwich(self.sums.hc3)

    @property
    def clusters(self) -> int:
        return self.sums.dependence.finish()[1] if self.plan.kind == "cluster" else 0

    @lazy
    def covariance(self) -> Floats | None:
        """The covariance behind the reported intervals and p-values."""
        model, kind = self.model, self.plan.kind
        if model.stated:
            return model.stated.covariance
        if Need.COVARIANCE in model.lacks:
            return None
        if kind == "hac":
            own, pairs = self.sums.dependence
            return self._sandwich(own + pairs.total + pairs.total.T)
        if kind == "cluster":
            meat, groups = self.sums.dependence.finish()
            if groups < 2:
                raise DataError("Cluster standard errors need two or more values of data.group.")
            return self._sandwich(meat * groups / (groups - 1) * (model.n - 1) / model.df)
        return self.hc3 if kind == "hc3" else self.classical

    @property
    def df(self) -> float:
        """As in statsmodels: Student's t for classical least squares, and otherwise normal."""
        model = self.model
        if model.stated:
            return model.stated.df
        exact = self.plan.kind == "classical" and model.family.linear and model.drift is None
        return model.df if exact else np.inf

    @property
    def described(self) -> str:
        if self.covariance is None:
            return f"No standard errors are shown. {self.model.lacks[Need.COVARIANCE]}"
        kinds = {
            "classical": "Classical standard errors",
            "hc3": "HC3 standard errors, robust to unequal spread",
            "hac": f"Newey-West standard errors with {self.plan.lags} lags, Bartlett weights and "
            "no small-sample correction",
            "cluster": f"Standard errors clustered in {self.clusters:,} groups, corrected by "
            "G/(G-1) × (n-1)/(n-k)",
        }
        reference = "the normal distribution" if np.isinf(self.df) else f"t({self.df:,})"
        kind = self.model.stated.described if self.model.stated else kinds[self.plan.kind]
        return f"{kind}; 95% intervals and p-values from {reference}."

    def errors(self, covariance: Floats | None) -> Floats:
        if covariance is None:
            return np.full(self.model.design.width, np.nan)
        return np.sqrt(np.maximum(covariance.diagonal(), 0))

    @lazy
    def coefficients(self) -> dict[str, Coefficient]:
        if Need.COEFFICIENTS in self.model.lacks:
            return {}
        estimates, se = self.model.coefficients, self.errors(self.covariance)
        margin = special.stdtrit(self.df, 0.975) * se
        with np.errstate(all="ignore"):
            p = 2 * special.stdtr(self.df, -np.abs(estimates / se))
        classical, hc3 = self.errors(self.classical), self.errors(self.hc3)
        table = np.column_stack(
            [estimates, classical, hc3, se, estimates - margin, estimates + margin, p]
        )
        cells = np.where(np.isfinite(table), table, None).tolist()  # type: ignore[call-overload]
        return {
            name: Coefficient(*row)
            for name, row in zip(self.model.design.names, cells, strict=True)
        }

    @lazy
    def metrics(self) -> dict[str, float]:
        model, sums = self.model, self.sums
        n, rank = sums.observed.n, model.geometry.rank
        metrics = {"n": n, "rmse": (sums.squared_error / n) ** 0.5, "mae": sums.absolute_error / n}
        metrics |= {"parameters": rank, **model.settings}
        likelihood = sums.log_likelihood
        with np.errstate(all="ignore"):
            if not model.family.linear:
                metrics |= {
                    "deviance": sums.deviance,
                    "pearson_dispersion": sums.pearson / model.df,
                }
            elif model.drift is not None:
                metrics["r_squared"] = 1 - np.divide(sums.squared_error, sums.observed.m2)
            else:
                metrics |= self._least_squares_metrics()
                likelihood -= n / 2 * (np.log(2 * np.pi * model.geometry.unexplained / n) + 1)
        if model.drift is None and model.family.has_likelihood:
            k = rank + model.family.shape_parameters + bool(model.rho)
            aic, bic = (k * price - 2 * likelihood for price in (2, np.log(n)))
            metrics |= {"log_likelihood": likelihood, "aic": aic, "bic": bic}
        return metrics

    def _least_squares_metrics(self) -> dict[str, float]:
        model, geometry = self.model, self.model.geometry
        constant = geometry.spans_constant
        response = geometry.centred[:, -1] if constant else geometry.full[:, -2]
        unexplained: Any = geometry.unexplained / (response @ response)  # may be 0 or NaN
        slopes = geometry.rank - constant
        return {
            "r_squared": 1 - unexplained,
            "adj_r_squared": 1 - unexplained * (model.n - constant) / model.df,
            "sigma": model.sigma,
            "f_statistic": (1 / unexplained - 1) * model.df / slopes if slopes else np.nan,
            "press": self.sums.press,
        }
