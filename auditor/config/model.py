"""The `model` and `remedies` keys."""

from typing import Any, Literal, Self

from pydantic import Field, InstanceOf, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from pydantic.json_schema import SkipJsonSchema

from auditor.config.origin import Origin
from auditor.config.section import Location, Section, Text

FamilyName = Literal[
    "gaussian", "binomial", "poisson", "quasipoisson", "negative_binomial", "gamma", "tweedie"
]
LinkName = Literal["identity", "log", "logit", "probit", "cloglog", "inverse", "sqrt"]
EstimatorName = Literal["ols", "gls_ar1", "huber", "mm", "median", "ridge", "lasso", "pcr", "pls"]
Purpose = Literal["both", "inference", "prediction"]

# Merged into `model`, this drops a model that was given, so that the formula is fitted afresh.
UNGIVEN = dict.fromkeys(("coefficients", "terms", "predictions", "origin"))


class Typed(Section):
    """A section that may be written as its `type` alone."""

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {"type": value} if isinstance(value, str) else value

    def _only_for(self, key: str, *types: str) -> None:
        if getattr(self, key) is not None and getattr(self, "type") not in types:  # noqa: B009
            raise ValueError(f"{key} applies only to {' and '.join(types)}")


class Covariance(Typed):
    type: Literal["classical", "hc3", "hac", "cluster"] = Field(
        "classical", description="The standard errors behind intervals and p-values."
    )
    lags: NonNegativeInt | None = Field(
        None, le=1000, description="For hac; by default 4(n/100)^(2/9), and at least a season."
    )

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        self._only_for("lags", "hac")
        return self


class Estimator(Typed):
    type: EstimatorName = Field("ols", description="How the coefficients are estimated.")
    penalty: PositiveFloat | Literal["cv"] | None = Field(
        None, description="For ridge and lasso, on standardized columns; cv by default."
    )
    components: PositiveInt | Literal["cv"] | None = Field(
        None, description="For pcr and pls; cv by default."
    )

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        self._only_for("penalty", "ridge", "lasso")
        self._only_for("components", "pcr", "pls")
        return self


class Estimate(Section):
    """It may be written as its `estimate` alone."""

    estimate: Text = Field(description="The coefficient, with the digits that were printed.")
    se: Text | None = Field(None, description="Its standard error, likewise.")

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"estimate": value}


class Model(Section):
    formula: Text | None = Field(None, description="An R-style formula: y ~ x1 + log(x2).")
    family: FamilyName = Field("gaussian", description="The distribution of the response.")
    link: LinkName | None = Field(None, description="The family's usual link by default.")
    power: float | None = Field(None, gt=1, lt=2, description="Tweedie's power; 1.5 by default.")
    alpha: PositiveFloat | None = Field(
        None, description="Negative binomial variance is mu + alpha mu²; estimated by default."
    )
    event: Text | None = Field(None, description="The label that a binomial model predicts.")
    trials: Text | None = Field(None, description="The column of trials behind binomial counts.")
    weights: Text | None = Field(None, description="Precision weights: a column or an expression.")
    frequencies: Text | None = Field(None, description="The column of how often each row occurs.")
    offset: Text | None = Field(None, description="A column or expression with coefficient one.")
    estimator: Estimator = Field(default_factory=Estimator, description="Least squares by default.")
    covariance: Covariance = Field(default_factory=Covariance, description="Classical by default.")
    purpose: Purpose = Field("both", description="What the model is used for.")
    coefficients: dict[Text, Estimate] | Location | None = Field(
        None, description="Audit these: a file with term, estimate and se, or a mapping."
    )
    terms: dict[Text, Text] = Field({}, description="Our names for the coefficients' terms.")
    predictions: Text | None = Field(
        None, description="Audit this column of predictions, on the response's own scale."
    )
    frozen: Location | None = Field(
        None, description="A file from `auditor freeze`, never refitted."
    )
    origin: SkipJsonSchema[InstanceOf[Origin] | None] = Field(None, exclude=True)  # set by check()

    @property
    def given(self) -> bool:
        """Whether the model comes from another tool."""
        elsewhere = self.coefficients is not None or bool(self.predictions or self.origin)
        return elsewhere and not self.frozen

    @model_validator(mode="after")
    def _given_once(self) -> Self:
        if self.terms and self.coefficients is None:
            raise ValueError("terms needs coefficients")
        if self.frozen:
            return self
        if self.predictions and (self.coefficients is not None or self.offset):
            raise ValueError("predictions are the whole model; remove coefficients and offset")
        if self.predictions and (self.estimator.type, self.covariance.type) != ("ols", "classical"):
            raise ValueError("predictions take no estimator and no covariance; remove them")
        return self

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        owners = {
            "power": "tweedie",
            "alpha": "negative_binomial",
            "event": "binomial",
            "trials": "binomial",
        }
        for key, family in owners.items():
            if getattr(self, key) is not None and self.family != family:
                raise ValueError(f"{key} needs family: {family}")
        linear = self.family == "gaussian" and self.link in (None, "identity")
        if self.estimator.type != "ols" and not linear:
            raise ValueError(f"the {self.estimator.type} estimator needs the gaussian family")
        if self.covariance.type != "classical" and self.estimator.type not in ("ols", "gls_ar1"):
            raise ValueError(f"the {self.estimator.type} estimator takes no covariance; remove it")
        return self


class Remedies(Section):
    refit: bool = Field(True, description="Try each remedy, or only name it.")
    keep: list[Text] = Field([], description="Terms or columns that no remedy may drop or replace.")
    always: bool = Field(False, description="Try remedies for passing rules too.")
    challengers: bool = Field(False, description="Compare the model with other kinds of model.")
