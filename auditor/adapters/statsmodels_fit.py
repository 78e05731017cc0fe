"""A statsmodels result, restated by its formula or, failing that, by its design matrix."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from auditor.adapters import statsmodels_kinds as kinds
from auditor.adapters.translation import Translation, blank, formula_of, named_columns
from auditor.arrays import Floats, Mask
from auditor.config.origin import Origin, OwnCovariance
from auditor.errors import ConfigError, DataError
from auditor.lazy import lazy
from auditor.model.evaluate import label
from auditor.model.expression import quoted
from auditor.model.formula import parse_formula
from auditor.results import Json


def translations(result: Any, timed: bool) -> Iterator[Translation]:
    """`timed` is whether the config names a time column."""
    if not hasattr(result, "params") or not hasattr(result, "model"):
        raise ConfigError(
            f"This {type(result).__name__} is not fitted. Pass what its fit() returns."
        )
    fit = _Fit(getattr(result, "_results", result), timed)
    if fit.model.endog is None:
        raise DataError(
            "The statsmodels result holds no data. Audit it before calling remove_data(), or give "
            "its coefficients in model.coefficients."
        )
    if np.size(fit.result.params) != len(fit.result.params):
        raise kinds.unsupported(f"statsmodels {kinds.kind_of(result)} with several responses")
    fit.keys  # noqa: B018  (refuses other models by name)
    if fit.model.exog is None:
        raise kinds.unsupported("a statsmodels result without predictors")
    if fit.source is not None:
        with suppress(ConfigError):  # it calls a function that a formula here may not
            yield fit.by_formula()
    yield fit.by_matrix()


@dataclass(eq=False)
class _Fit:
    result: Any
    timed: bool

    @property
    def model(self) -> Any:
        return self.result.model

    @lazy
    def keys(self) -> Json:
        return kinds.model_keys(self.result)

    @lazy
    def used(self) -> Mask:
        """Which of the rows that statsmodels was given it kept."""
        dropped = list(getattr(self.model.data, "missing_row_idx", None) or ())
        used = np.ones(len(self.model.endog) + len(dropped), bool)
        used[dropped] = False
        return used

    @lazy
    def source(self) -> pd.DataFrame | None:
        """The data behind a formula."""
        frame = getattr(self.model.data, "frame", None)
        with suppress(ValueError, TypeError):
            if frame is not None and len(frame := pd.DataFrame(frame)) == len(self.used):
                return frame
        return None

    def spread(self, values: Any) -> Floats:
        """A value for each row that was kept, laid out over all the rows."""
        values = np.asarray(values, float)
        if self.used.all() and values.ndim:
            return values
        full = np.full((len(self.used), *values.shape[1:]), np.nan)
        full[self.used] = values
        return full

    @lazy
    def offset(self) -> Any:
        """statsmodels keeps the exposure as its log."""
        parts = (getattr(self.model, name, None) for name in ("offset", "exposure"))
        return sum(np.asarray(part, float) for part in parts if part is not None)

    @lazy
    def origin(self) -> Origin:
        model, result, kind = self.model, self.result, kinds.kind_of(self.result)
        exog = np.asarray(model.exog, float)
        width = exog.shape[1]
        params = np.asarray(result.params, float)[:width]
        if not np.isfinite(params).all():
            raise DataError(f"statsmodels {kind} found no estimates: some are not finite numbers.")
        not_plain, covariance = kinds.why_not_plain(result), None
        classical = kind in ("OLS", "WLS", "GLS") and getattr(result, "cov_type", "") == "nonrobust"
        if not not_plain and not classical:
            with suppress(ValueError):  # its Hessian could not be inverted
                df = getattr(result, "df_resid_inference", result.df_resid)
                covariance = OwnCovariance(
                    self.spread(exog),
                    np.asarray(result.cov_params())[:width, :width],
                    kinds.covariance_described(result),
                    round(df) if result.use_t else np.inf,
                )
        return Origin(
            f"statsmodels {kind}" + " with a penalty" * ("penalised" in (not_plain or "")),
            self.spread(exog @ params + self.offset),
            self.spread(model.endog),
            dict(zip(model.data.xnames, params.tolist(), strict=False)),
            not_plain,
            variant=kind in ("GLSAR", "QuantReg", "RLM"),
            rho=float(np.ravel(model.rho)[0]) if kind == "GLSAR" else 0.0,
            covariance=covariance,
        )

    @lazy
    def trials(self) -> Floats | None:
        """From two columns of counts, or from shares weighted by their trials."""
        if self.keys.get("family") != "binomial":
            return None
        trials = np.asarray(getattr(self.model, "n_trials", 1), float)
        if (trials == 1).all() and not np.isin(self.model.endog, (0, 1)).all():
            trials = np.asarray(getattr(self.model, "var_weights", 1), float)
        return None if (trials == 1).all() else trials

    def by_formula(self) -> Translation:
        frame, keys = self.source, dict(self.keys)
        assert frame is not None
        made = Translation(frame, self.origin, keys)
        response, _, right = str(self.model.formula).partition("~")
        names = self.model.endog_names
        if self.trials is not None:
            response = quoted(self._successes(made))
        elif isinstance(names, list) and (event := re.fullmatch(r".+?\[(.+)\]", names[0])):
            keys["event"] = event[1]  # of two labels, statsmodels predicts the first
        elif isinstance(names, list):
            response = names[0]
        formula = parse_formula(f"{response.strip()} ~ {right.strip()}")
        columns = [*formula.response.columns, *formula.predictors]
        if not set(columns) <= set(frame.columns):
            raise ConfigError("The formula uses a variable from outside its data.")
        if any(blank(frame[name]) for name in columns if frame[name].dtype.kind == "O"):
            raise ConfigError("A blank label would be read as missing.")
        keys["formula"] = str(formula)
        made.data["columns"] = {name: _declared(frame[name]) for name in formula.predictors}
        return self._finished(made, frame[columns].notna().all(axis="columns").to_numpy())

    def by_matrix(self) -> Translation:
        exog, names = np.asarray(self.model.exog, float), list(self.model.data.xnames)
        ones = [j for j in range(exog.shape[1]) if (exog[:, j] == 1).all()][:1]
        others = [j for j in range(exog.shape[1]) if j not in ones]
        index = self.model.data.row_labels if self.used.all() else None
        index = index if self.source is None else self.source.index
        frame = named_columns(self.spread(exog)[:, others], [names[j] for j in others], index)
        params = np.asarray(self.result.params, float).tolist()
        named = dict(zip(frame.columns, (params[j] for j in others), strict=True))
        origin = replace(
            self.origin, coefficients={"Intercept": sum(params[j] for j in ones)} | named
        )
        made = Translation(
            frame.rename(columns={"Intercept": "Intercept_2"}), origin, dict(self.keys)
        )
        terms = [quoted(name) for name in made.frame.columns]
        if self.trials is None:
            name = np.ravel(self.model.endog_names)[0]
            response = made.add(name, self.origin.response)
        else:
            response = self._successes(made)
        made.model["formula"] = formula_of(response, terms, bool(ones))
        if self.source is not None:
            self._note_lost_formula(made)
        return self._finished(made, self.used)

    def _note_lost_formula(self, made: Translation) -> None:
        assert self.source is not None
        for name in self.source.columns.difference(made.frame.columns, sort=False):
            made.add(name, self.source[name].array)  # data.time or data.segments may name it
        problem = f"The formula {self.model.formula} cannot be restated as a config's formula"
        made.origin = replace(
            made.origin,
            notes=(f"{problem}, so each column of its design matrix is audited as a predictor.",),
            unfreezable=f"{problem}, so the model cannot be frozen. Log its predictions in a "
            "column, and audit them with model.predictions.",
        )

    def _successes(self, made: Translation) -> str:
        assert self.trials is not None
        made.model["trials"] = _column(made, "trials", self.spread(self.trials))
        successes = self.model.endog * self.trials
        whole = np.where(abs(successes - successes.round()) < 1e-6, successes.round(), successes)
        return _column(made, "successes", self.spread(whole))

    def _finished(self, made: Translation, complete: Mask) -> Translation:
        """Add what statsmodels was given beside the formula."""
        model, kind = self.model, kinds.kind_of(self.result)
        weights = {"WLS": "weights", "GLM": "var_weights"}.get(kind)
        roles = {
            "weights": getattr(model, weights) if weights else 1,
            "frequencies": getattr(model, "freq_weights", 1),
        }
        if kind == "GLS" and model.sigma is not None:
            roles["weights"] = 1 / model.sigma
        if self.trials is not None and (np.asarray(model.n_trials) == 1).all():
            roles["weights"] = 1  # they are the trials
        if (np.mod(roles["frequencies"], 1) != 0).any():
            roles = {"weights": roles["weights"] * roles["frequencies"]}
        given = {key: values for key, values in roles.items() if np.any(values != 1)}
        for key, values in (
            given | ({"offset": self.offset} if np.any(self.offset) else {})
        ).items():
            made.model[key] = _column(made, key, self.spread(values))
            if made.model[key] in made.frame:
                complete = complete & made.frame[made.model[key]].notna().to_numpy()
        made.model["covariance"] = None
        if self.origin.not_plain is None and "estimator" not in made.model:
            made.model["covariance"], groups = kinds.covariance_keys(self.result)
            if groups is not None:
                codes = pd.factorize(np.asarray(groups), sort=True)[0]
                # A column of its own: a predictor named as the group would become a factor.
                made.data["group"] = made.add("cluster", self.spread(codes))
        if kind == "GLSAR" and not self.timed:
            made.data["time"] = made.add("row", np.arange(1, len(self.used) + 1))
        if len(dropped := np.flatnonzero(~self.used & complete)):
            reason = "statsmodels dropped them as missing"
            made.data["exclude"] = [{"rows": (dropped + 1).tolist(), "reason": reason}]
        return made


def _declared(column: pd.Series) -> Json:
    """Levels exactly as statsmodels took them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        present = column.cat.remove_unused_categories().cat.categories
        return {"type": "category", "match_case": True, "reference": label(present[0])}
    text = pd.api.types.is_string_dtype(column.dropna())
    return {"type": "category", "match_case": True} if text else {}


def _column(made: Translation, name: str, values: Floats) -> str:
    """The user's own column if it holds these values, so that a frozen model can find it again."""
    known = ~np.isnan(values)
    for header, column in made.frame.select_dtypes("number").items():
        own = column.to_numpy(float, na_value=np.nan)[known]
        if isinstance(header, str) and np.array_equal(own, values[known]):
            return header
        with np.errstate(all="ignore"):
            if name == "offset" and np.allclose(np.log(own), values[known], 1e-14, 0):
                return f"log({quoted(str(header))})"
    return made.add(name, values)
