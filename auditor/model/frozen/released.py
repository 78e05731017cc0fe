"""A frozen model made ready to score rows."""

import hashlib
from collections.abc import Sized
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from auditor.arrays import Floats
from auditor.config import Config
from auditor.config.model import Model as ModelConfig
from auditor.config.validation import validated
from auditor.errors import ConfigError, DataError
from auditor.lazy import lazy
from auditor.model.design import Design
from auditor.model.estimators import family_lacks
from auditor.model.families import family_of
from auditor.model.fitted import Model, Need
from auditor.model.frozen.document import Document, Training, not_a_model
from auditor.model.frozen.region import axes_of
from auditor.model.functions import BASES, STATEFUL
from auditor.model.variables import Variables

# What a transform must have learnt. Without it, it would silently learn from the new rows.
_LEARNT = {"center": {"center"}, "scale": {"center", "scale"}, "poly": {"alpha", "norms2"}}


@dataclass(frozen=True, eq=False)
class Frozen:
    document: Document
    model: Model
    sha256: str = ""  # of its file, if it has one

    @staticmethod
    def read(path: str | Path) -> "Frozen":
        path = Path(path)
        try:
            content = path.read_bytes()
        except OSError as error:
            raise DataError(
                f"Cannot read the frozen model {path}: {error.strerror}. `auditor freeze` writes "
                "one."
            ) from error
        document = Document.parse(content, path)
        try:
            return Frozen(document, _model(document), hashlib.sha256(content).hexdigest())
        except (ValueError, ConfigError) as error:
            raise not_a_model(path, error) from error

    @property
    def training(self) -> Training:
        return self.document.training

    @lazy
    def keys(self) -> ModelConfig:
        return validated(ModelConfig, self.document.model, "model")

    @lazy
    def root(self) -> Floats:
        """Of the covariance of `model.beta`."""
        return np.array(self.document.covariance.root)

    @lazy
    def cautious_root(self) -> Floats:
        """The same, allowing for unequal spread and dependence in the training rows."""
        return self.root * self.document.covariance.understated**0.5

    @lazy
    def lean(self) -> Floats:
        return np.array(self.document.lean or np.zeros_like(self.model.beta))

    def on(self, variables: Variables) -> "Frozen":
        """With the filter, segments and weights of the config that uses it."""
        design = replace(self.model.design, variables=variables)
        return replace(self, model=replace(self.model, design=design))


def _model(document: Document) -> Model:
    config = validated(ModelConfig, document.model, "model")
    design = _design(document, config)
    _check_shapes(document, design)
    beta = np.array([document.coefficients[name].estimate or 0.0 for name in design.names])
    if design.shift is not None:
        beta[0] += design.shift @ beta
    family, errors = family_of(config), document.errors
    no_distribution = f"{document.method} does not assume normal errors."
    return Model(
        design,
        family,
        beta,
        dispersion=errors.dispersion,
        method=document.method,
        lacks=family_lacks(family)
        | ({Need.DISTRIBUTION: no_distribution} if errors.bounds else {}),
        settings=document.settings,
        rho=errors.rho,
        smear=errors.smearing and (np.array(errors.smearing[0]), np.array(errors.smearing[1])),
    )


def _design(document: Document, config: ModelConfig) -> Design:
    variables = Variables.of(Config(model=config), list(document.reading.types))
    formula = variables.formula
    for node in (node for top in (formula.response, *formula.factors) for node in top.walk()):
        learns = node.op in STATEFUL and not node.option("raw")
        if learns and not _LEARNT.get(node.op, {"knots"}) <= {
            *document.transforms.get(node.text, ())
        }:
            raise ValueError(f"what {node.text} learnt is missing.")
    return Design(
        variables,
        {f: document.levels[f.text] for f in formula.factors if f.text in document.levels},
        {f: document.bases.get(f.text, []) for f in formula.factors if f.op in BASES},
        document.transforms,
        None if document.centre is None else np.array(document.centre),
        config.event,
    )


def _check_shapes(document: Document, design: Design) -> None:
    if list(document.coefficients) != design.names:
        raise ValueError("its coefficients do not match its formula and levels.")
    region, training = document.training.region, document.training
    vectors: list[Sized | None]
    vectors = [document.centre, document.lean, document.covariance.root, *region.aliases]
    profiles = [training.predictions, *training.inputs.values()]
    if (
        any(vector is not None and len(vector) != design.width for vector in vectors)
        or np.ndim(document.covariance.root) != 2
        or {len(region.centre), len(region.box), len(region.whitener), *map(len, region.whitener)}
        != {len(region.axes)}
        or any(len(p.shares) != len(p.cuts or p.levels or ()) + 1 for p in profiles)
        or training.inputs.keys() - {name for f in design.formula.factors for name in f.inputs}
        or set(region.axes) - axes_of(design).keys()
    ):
        raise ValueError("its summaries do not match its formula.")
