"""What each column holds, and so the range in which the model may be trusted."""

import numpy as np

from auditor.data import Coded, Store
from auditor.describe.scene import Scene
from auditor.model.expression import column_named
from auditor.results import ColumnSummary

SHOWN_LEVELS = 8


def summaries(scene: Scene, store: Store) -> list[ColumnSummary]:
    context = scene.context
    variables, frame = context.model.design.variables, context.sample.frame
    roles = dict.fromkeys(variables.formula.response.columns, "response")
    for role, names in (
        ("predictor", variables.formula.predictors),
        *((key.removeprefix("model."), node.columns) for key, node in variables.modelled),
        ("segment", variables.segments),
    ):
        roles |= {name: role for name in names if name not in roles}
    counted = {node.value: counts for node, counts in context.survey.levels.items()}
    found = []
    for name in (name for name in roles if name in frame.columns):
        node, values = column_named(name), frame.columns[name]
        summary = ColumnSummary(
            name, roles[name], store.kinds.get(name, "number"), scene.name(node), scene.unit(node)
        )
        if isinstance(values, Coded):
            counts = np.bincount(values.codes + 1, minlength=len(values.levels) + 1)[1:]
            levels = counted.get(name) or dict(zip(values.levels, counts.tolist(), strict=True))
            total = sum(levels.values())
            common = sorted(
                (level for level in levels if levels[level]), key=lambda level: -levels[level]
            )
            summary.distinct = len(common)
            summary.shares = {level: levels[level] / total for level in common[:SHOWN_LEVELS]}
        elif len(values := np.sort(values[~np.isnan(values)])):
            extent = context.survey.extents[name]
            summary.low, summary.high = extent.low, extent.high
            summary.mean, summary.sd = float(values.mean()), float(values.std(ddof=len(values) > 1))
            at = np.array([0.01, 0.5, 0.99]) * (len(values) - 1)
            below, above = values[np.floor(at).astype(int)], values[np.ceil(at).astype(int)]
            summary.usual_low, summary.median, summary.usual_high = (
                below + (above - below) * (at % 1)
            ).tolist()
        found.append(summary)
    return found
