"""An assessment, summarized as a frozen model. It reads only what the audit already holds."""

import numpy as np

from auditor.arrays import Floats
from auditor.assess import Assessment
from auditor.model.fitted import Block, Need
from auditor.model.frozen.document import (
    Covariance,
    Document,
    Errors,
    Profile,
    Reading,
    Training,
)
from auditor.model.frozen.profiles import bins_of, profile_of, time_order
from auditor.model.frozen.region import region_of
from auditor.model.inference import Inference
from auditor.results import Json, plain
from auditor.rules.context import Context
from auditor.rules.production.evidence import dependence, missing_shares, unwhitened

MODEL_KEYS = {"family", "link", "power", "trials", "weights", "frequencies", "offset", "purpose"}


def document_of(assessment: Assessment) -> Document:
    context, model = assessment.context, assessment.context.model
    design = model.design
    # Unlike the rules' sample, this has the rows that a robust fit ignored.
    whole = context.sample if model.rejects_beyond is None else model.score(context.survey.sample)
    own_choice = model.drift is not None and Need.REFIT not in model.lacks
    with np.errstate(all="ignore"):
        errors = _errors(context, unwhitened(whole))
        return Document(
            name=context.config.name or f"Model of {design.formula.response.text}",
            method=model.method,
            model=_model_keys(context),
            coefficients=context.inference.coefficients,
            levels={factor.text: levels for factor, levels in design.levels.items()},
            bases={factor.text: labels for factor, labels in design.bases.items()},
            transforms=plain(design.states),
            centre=None if design.shift is None else design.shift.tolist(),
            lean=_lean(whole).tolist() if own_choice else None,
            settings=plain(model.settings),
            reading=_reading(assessment),
            errors=errors,
            covariance=_covariance(context.inference, errors.memory),
            training=_training(assessment, whole),
        )


def _model_keys(context: Context) -> Json:
    config, model = context.config.model, context.model
    keys = config.model_dump(include=MODEL_KEYS | {"estimator", "covariance"}, exclude_none=True)
    learnt = {"alpha": getattr(model.family, "alpha", None), "event": model.design.event}
    keys = {"formula": str(model.design.formula)} | keys | {"link": model.family.link.name}
    return keys | {key: value for key, value in learnt.items() if value is not None}


def _lean(block: Block) -> Floats:
    model = block.model
    if model.rejects_beyond is None:
        return model.geometry.solve()
    return model.geometry.whitener @ np.linalg.lstsq(block.q, block.errors)[0]


def _reading(assessment: Assessment) -> Reading:
    data, store = assessment.context.config.data, assessment.fit.dataset.store
    variables = assessment.context.model.design.variables
    used = [name for _, node in variables.modelled for name in node.columns]
    return Reading(
        data.time,
        data.group,
        store.clock.unit if store.clock and store.clock.regular else None,
        {name: store.kinds[name] for name in used},
        [name for name, column in data.columns.items() if column.match_case and name in used],
        list(data.read.missing),
    )


def _errors(context: Context, block: Block) -> Errors:
    model, family, n = context.model, context.model.family, context.survey.n
    squares, robust = block.errors**2, family.normal and Need.DISTRIBUTION in model.lacks
    spent = 0 if Need.REFIT in model.lacks else model.geometry.rank
    has_intervals = Need.DISTRIBUTION not in model.lacks and not family.probabilities
    return Errors(
        dispersion=float(model.dispersion),
        variance=context.inference.sums.pearson / (n - spent) / (1 - model.rho**2),
        kurtosis=float(np.nan_to_num(np.mean((squares / squares.mean()) ** 2), nan=3)),
        memory=dependence(context, block, block.errors),
        miss_share=float(np.mean(np.abs(context.sample.scores) > 1.96)) if has_intervals else 0.05,
        bounds=tuple(np.quantile(block.errors, [0.025, 0.975]).tolist()) if robust else None,
        rmse=float(context.inference.metrics["rmse"]),
        smearing=model.smear and (model.smear[0].tolist(), model.smear[1].tolist()),
        rho=model.rho,
    )


class _Whitened(Inference):
    """Covariances in the orthonormal basis, where their roots lose no digits."""

    def _sandwich(self, meat: Floats) -> Floats:
        return meat


def _covariance(inference: Inference, memory: float) -> Covariance:
    model, kind, sums = inference.model, inference.plan.kind, inference.sums
    root, stated = model.geometry.whitener * model.sigma, inference.covariance is not None
    understated = 1.0 if model.rho or kind in ("hac", "cluster") else memory
    if model.stated:
        root = _root(np.nan_to_num(model.stated.covariance), model.design.shift)
    elif stated and kind != "classical":
        sizes, directions = np.linalg.eigh(_Whitened(model, inference.plan, sums).covariance)  # type: ignore[arg-type]
        root = model.geometry.whitener @ directions * np.sqrt(np.maximum(sizes, 0))
    elif stated and model.covariance_root is not None:
        root = _centred(np.nan_to_num(model.covariance_root), model.design.shift)
    elif sums.hc3 is not None and model.dispersion:
        understated *= max(float(sums.hc3.diagonal().mean()) / model.dispersion, 1)
    df = None if np.isinf(inference.df) else int(inference.df)
    return Covariance(inference.described, stated, df, understated, root.tolist())


def _root(covariance: Floats, shift: Floats | None) -> Floats:
    """For the centred columns, from the covariance of the coefficients as reported."""
    scales = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), 1))
    sizes, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
    return _centred(scales[:, None] * directions * np.sqrt(np.maximum(sizes, 0)), shift)


def _centred(root: Floats, shift: Floats | None) -> Floats:
    return root if shift is None else np.vstack([root[0] + shift @ root, root[1:]])


def _training(assessment: Assessment, block: Block) -> Training:
    context, store = assessment.context, assessment.fit.dataset.store
    survey, design, clock = context.survey, context.model.design, context.clock
    order, times = time_order(block.frame), survey.times
    names = dict.fromkeys(name for factor in design.formula.factors for name in factor.inputs)
    inputs = {name: profile_of(block.frame.columns[name], order) for name in names}
    for name, profile in inputs.items():
        profile.importance = _importance(name, profile, block)
        if profile.range:
            profile.range = survey.extents[name].low, survey.extents[name].high
    gaps = np.diff(np.unique([] if block.frame.times is None else block.frame.times))
    missing_inputs, missing_outcomes = missing_shares(survey, context)
    return Training(
        source=store.name,
        sha256=store.sha256(),
        rows=survey.n,
        rows_sampled=len(block),
        period=(clock.label(times.low), clock.label(times.high)) if clock and times else None,
        duration=times.high - times.low if times else None,
        usual_gap=float(np.median(gaps)) if len(gaps) else None,
        longest_gap=float(gaps.max()) if len(gaps) else None,
        response_mean=context.inference.sums.observed.mean,
        response_labels=list(survey.levels.get(design.formula.response, ())) or None,
        missing_inputs=missing_inputs,
        missing_outcomes=missing_outcomes,
        inputs=inputs,
        predictions=profile_of(block.linear, order),
        region=region_of(block.cases, context.model.geometry, context.config.data.time),
    )


def _importance(name: str, profile: Profile, block: Block) -> float:
    """The variance of the terms that use the input, over that of the predictions."""
    model, values = block.model, block.frame.columns[name]
    if Need.FORMULA in model.lacks:
        # The terms are unknown, so the predictions' mean in each bin stands in for them.
        bins = bins_of(profile, values) + 1
        part = (np.bincount(bins, block.linear) / np.maximum(np.bincount(bins), 1))[bins]
    else:
        spans = (t.span for t in model.design.terms if any(name in f.inputs for f in t.factors))
        part = sum((block.cases.x[:, s] @ model.beta[s] for s in spans), np.zeros(len(block)))
    return float(min(part.var() / (block.linear.var() or 1), 1))
