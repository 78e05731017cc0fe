"""Which of our models a statsmodels result is, and what its standard errors are."""

from typing import Any

import numpy as np

from auditor.errors import ConfigError
from auditor.results import Json

_FAMILIES = {
    "Gaussian": "gaussian",
    "Binomial": "binomial",
    "Poisson": "poisson",
    "NegativeBinomial": "negative_binomial",
    "Gamma": "gamma",
    "Tweedie": "tweedie",
}
_LINKS = {name: name for name in ("log", "logit", "probit", "cloglog")}
_POWER_LINKS = {1: "identity", 0.5: "sqrt", -1: "inverse"}
POWER_FAMILIES = {0: "gaussian", 1: "quasipoisson", 2: "gamma"}
HUBER = 1.345


def unsupported(what: str) -> ConfigError:
    return ConfigError(
        f"Cannot audit {what} as fitted. Put its predictions in a column, and audit them with "
        "model.predictions."
    )


def kind_of(result: Any) -> str:
    """The statsmodels class behind the result. Its own subclasses are other models."""
    classes = type(result.model).__mro__
    return next(each.__name__ for each in classes if each.__module__.startswith("statsmodels."))


def model_keys(result: Any) -> Json:
    model, kind = result.model, kind_of(result)
    match kind:
        case "OLS" | "WLS":
            return {}
        case "GLS" if np.ndim(model.sigma) < 2:
            return {}
        case "GLS":
            raise unsupported("statsmodels GLS with a full covariance matrix")
        case "GLSAR" if model.order == 1 and abs(np.ravel(model.rho)[0]) < 1:
            return {"estimator": "gls_ar1"}
        case "GLSAR":
            raise unsupported("statsmodels GLSAR other than a stationary AR(1)")
        case "RLM" if type(model.M).__name__ == "HuberT" and model.M.t == HUBER:
            return {"estimator": "huber"}
        case "RLM":
            raise unsupported(f"statsmodels RLM with this {type(model.M).__name__} norm")
        case "QuantReg" if result.q == 0.5:
            return {"estimator": "median"}
        case "QuantReg":
            raise unsupported(f"statsmodels QuantReg of the {result.q:g} quantile")
        case "Logit" | "Probit":
            return {"family": "binomial", "link": kind.lower()}
        case "Poisson":
            return {"family": count_family(model.endog)}
        case "NegativeBinomial" if model.loglike_method == "geometric":
            return {"family": "negative_binomial", "alpha": 1.0}
        case "NegativeBinomial" | "NegativeBinomialP":
            if getattr(model, "loglike_method", "nb2") != "nb2" or (
                getattr(model, "parameterization", 2) != 2
            ):
                raise unsupported(f"statsmodels {kind} other than NB2")
            alpha = max(float(np.asarray(result.params)[-1]), 1e-6)
            return {"family": "negative_binomial", "alpha": alpha}
        case "GLM":
            return _glm_keys(result)
    raise unsupported(f"statsmodels {kind}")


def count_family(response: Any) -> str:
    """Rates have no Poisson distribution, though they have the same estimates."""
    return "poisson" if (response == np.round(response)).all() else "quasipoisson"


def tweedie_keys(power: float, tool: str) -> Json:
    if power not in POWER_FAMILIES and not 1 < power < 2:
        raise unsupported(f"{tool} with a Tweedie power of {power:g}")
    if power in POWER_FAMILIES:
        return {"family": POWER_FAMILIES[int(power)]}
    return {"family": "tweedie", "power": float(power)}


def _glm_keys(result: Any) -> Json:
    family = result.model.family
    name, link = type(family).__name__, type(family.link).__name__
    if name not in _FAMILIES:
        raise unsupported(f"statsmodels GLM with the {name} family")
    keys: Json = {"family": _FAMILIES[name]}
    if name == "Tweedie":
        keys = tweedie_keys(family.var_power, "statsmodels GLM")
    elif name == "NegativeBinomial":
        keys["alpha"] = float(family.alpha)
    elif name == "Poisson":
        scaled = getattr(result, "scale", 1) != 1
        keys["family"] = "quasipoisson" if scaled else count_family(result.model.endog)
    keys["link"] = _LINKS.get(link.lower()) or _POWER_LINKS.get(getattr(family.link, "power", 0))
    if keys["link"] is None:
        raise unsupported(f"statsmodels GLM with the {link} link")
    return keys


def why_not_plain(result: Any) -> str | None:
    name = type(result).__name__
    if name.startswith(("Regularized", "L1")) or getattr(result, "regularized", False):
        return "The fit was penalised, so the theory of an ordinary fit does not apply."
    if getattr(result, "constraints", None) is not None:
        return "The fit was constrained, so the theory of an ordinary fit does not apply."
    return None


def covariance_keys(result: Any) -> tuple[Json, Any]:
    """Our nearest kind of standard errors, which the rules go by, and any groups."""
    kind = str(getattr(result, "cov_type", "")).lower()
    options = getattr(result, "cov_kwds", {})
    # A binomial or negative binomial fit with an estimated scale allows for overdispersion.
    family = type(getattr(result.model, "family", None)).__name__
    scaled = family in ("Binomial", "NegativeBinomial") and getattr(result, "scale", 1) != 1
    if kind.startswith("hc") or (scaled and kind == "nonrobust"):
        return {"type": "hc3"}, None
    if kind == "cluster":
        groups = np.asarray(options["groups"])
        return {"type": "cluster"}, groups if groups.ndim == 1 else groups[:, 0]
    if kind.startswith(("hac", "nw-")):
        return {"type": "hac", "lags": options.get("maxlags")}, options.get("groups")
    return {"type": "classical"}, None


def covariance_described(result: Any) -> str:
    kind = getattr(result, "cov_type", "nonrobust")
    lags = getattr(result, "cov_kwds", {}).get("maxlags")
    details = "" if kind == "nonrobust" else f" ({kind}{f', {lags} lags' * (lags is not None)})"
    return f"Standard errors as statsmodels reports them{details}"
