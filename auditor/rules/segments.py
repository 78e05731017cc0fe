import numpy as np
from scipy.special import fdtrc, stdtr

from auditor.data import Coded
from auditor.describe.rows import segments_charts
from auditor.engine.summaries import Checked, Groups
from auditor.errors import DataError
from auditor.model.evaluate import label
from auditor.model.fitted import Block, Need
from auditor.results import Figure, Finding, worst
from auditor.rules.base import Size, Weighed, limits, option
from auditor.rules.context import Context
from auditor.rules.parts import combined
from auditor.rules.production.new_rows import segment_allowances
from auditor.text import number, p_value

SHOWN_LEVELS = 40
MAX_LEVELS = 100_000


def _require_few_levels(found: dict[str, Groups]) -> None:
    for name, groups in found.items():
        if len(groups.keys) > MAX_LEVELS:
            raise DataError(
                f"data.segments names {name}, which has over {MAX_LEVELS:,} distinct values. "
                "Name a column that puts the rows into classes."
            )


class Segments(Weighed):
    """The model serves every segment: none is predicted too high, too low or much worse."""

    title = "Segments"
    matters = (
        "Errors that cancel overall can be systematic for one branch, product or group of people."
    )
    method = (
        "For each level of each column in data.segments, the mean residual is tested against zero "
        "and its spread against that of the other rows, allowing for the number of levels. The "
        "consequences are the bias as a share of the errors' spread (for rates and odds, on the "
        "scale of the link if that is larger), and the ratio of spreads."
    )
    advice = (
        "Find what sets the segment apart, or what changed in it. Then refit with its column in "
        "the formula, or give it a model of its own."
    )
    needs = (Need.RESIDUALS, Need.SEGMENTS)
    charts = staticmethod(segments_charts)

    warn: Size = option(0.25, "Bias over the errors' spread. Here 60% of misses fall on one side.")
    fail: Size = option(0.5, "Here 69% do.")
    error_warn: Size = option(
        1.5, "A segment's spread over the others'. Its 95% intervals cover 81%."
    )
    error_fail: Size = option(2.0, "They cover 67%.")

    def summarize(self, block: Block) -> Checked:
        errors, misses = block.errors, block.observed - block.predicted
        weights = np.ones(len(block)) if block.root_weights is None else block.root_weights
        columns = errors * weights, weights**2, errors**2, errors**4, misses, misses**2
        found = {}
        for name in block.model.design.variables.segments:
            values = block.frame.columns[name]
            keys = values.codes if isinstance(values, Coded) else values
            found[name] = Groups.of(keys, *columns)
        return Checked(found, _require_few_levels)

    def judge(self, summary: Checked, context: Context) -> Finding:
        found: dict[str, Groups] = summary.value
        levels = sum(len(groups.keys) for groups in found.values())
        parts = [self._column(name, groups, levels, context) for name, groups in found.items()]
        finding = combined(
            parts, f"No level of {', '.join(found)} is served much worse than the rest."
        )
        tables = {name: part.clues for name, part in zip(found, parts, strict=True)}
        finding.metrics = {
            "max_bias": max(part.metrics["max_bias"] for part in parts),
            "max_error_ratio": max(part.metrics["max_error_ratio"] for part in parts),
            "segment_p": (p := min(part.metrics["segment_p"] for part in parts)),
            "segments": tables,
        }
        return self.with_textbook(finding, "Bonferroni t", p, self.why_not(p))

    def _column(self, name: str, groups: Groups, levels: int, context: Context) -> Finding:
        model, n = context.model, groups.counts
        pull, weight, squares, fourths, misses, squared_misses = groups.sums
        within = np.maximum(squares - pull**2 / weight, 0)
        pooled = within.sum() / max(n.sum() - len(n), 1) or model.dispersion
        own = within / np.maximum(n - 1, 1)
        # A small segment's own spread is unreliable, so the larger of the two is used.
        explained, luck = segment_allowances(context, name, groups)
        if context.frozen:  # a quiet period is held to no stricter standard than training
            pooled = max(pooled, context.frozen.document.errors.variance * (1 - model.rho**2))
        pull = pull - explained
        t = pull / np.sqrt(weight * np.maximum(own, pooled) + luck)
        bias_ps = np.minimum(2 * stdtr(max(n.sum() - len(n), 1), -np.abs(t)) * 2 * levels, 1)
        bias = np.abs(pull) / np.sqrt(weight * n * pooled)
        if model.family.discrete:
            bias = np.maximum(bias, np.abs(pull) / weight)
        others = (within.sum() - within) / np.maximum(n.sum() - n - len(n) + 1, 1)
        ratio = np.sqrt(own / np.where(others > 0, others, np.inf)) * (
            not model.family.probabilities
        )
        tails = max((fourths @ (n / np.maximum(squares, 1e-300)) ** 2 / n.sum() - 1) / 2, 1)
        error_ps = fdtrc(np.maximum(n - 1, 1) / tails, np.maximum(n.sum() - n, 1) / tails, ratio**2)
        error_ps = np.minimum(error_ps * 2 * levels, 1)
        biased = [
            self.weigh(p, size, self.warn, self.fail) for p, size in zip(bias_ps, bias, strict=True)
        ]
        noisy = [
            self.weigh(p, size, self.error_warn, self.error_fail)
            for p, size in zip(error_ps, ratio, strict=True)
        ]
        order = sorted(
            range(len(n)), key=lambda j: (-worst(biased[j], noisy[j]).severity, -abs(t[j]))
        )
        column = context.sample.frame.columns[name]
        names = [
            "(missing)"
            if key != key or (key < 0 and isinstance(column, Coded))
            else column.levels[key]
            if isinstance(column, Coded)
            else label(key)
            for key in groups.keys.tolist()
        ]
        sentences = []
        for j in order[:3]:
            if biased[j].flagged:
                side = "low" if misses[j] > 0 else "high"
                sentences.append(
                    f"For {name} = {names[j]} predictions are too {side} by "
                    f"{number(abs(misses[j]) / n[j])} on average."
                )
            if noisy[j].flagged:
                sentences.append(
                    f"For {name} = {names[j]} errors are {ratio[j]:.1f} times as large as "
                    "elsewhere."
                )
        first = order[0]
        figures = [
            Figure(
                f"Bias for {name} = {names[first]}",
                f"{bias[first]:.2f} error spreads",
                limits(f"{self.warn:g}", f"{self.fail:g}"),
            ),
            Figure("t test of that bias", p_value(bias_ps[first])),
            Figure(
                f"Largest error ratio in {name}",
                f"{ratio.max():.2f}",
                limits(f"{self.error_warn:g}", f"{self.error_fail:g}"),
            ),
        ]
        table = {
            names[j]: {
                "n": int(n[j]),
                "bias": misses[j] / n[j],
                "rmse": (squared_misses[j] / n[j]) ** 0.5,
            }
            for j in order[:SHOWN_LEVELS]
        }
        metrics = {
            "max_bias": bias[first],
            "max_error_ratio": ratio.max(),
            "segment_p": bias_ps.min(),
        }
        status = worst(biased[first], noisy[first])
        return Finding(
            status, " ".join(sentences), metrics, figures=figures, columns=[name], clues=table
        )
