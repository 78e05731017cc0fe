import re

import numpy as np

from auditor.engine.summaries import Top
from auditor.model.fitted import Block, Need
from auditor.model.formula import factor_name
from auditor.results import Figure, Finding, Status
from auditor.rules.base import Rule, Share, Size, graded, limits, option
from auditor.rules.context import Context
from auditor.rules.oddities import Duplicates, sentinels, wild_rows
from auditor.rules.parts import combined
from auditor.text import count, listed, percent


class DataQuality(Rule):
    """There are enough complete, distinct and real rows, and no column gives the answer away."""

    title = "Data quality"
    matters = (
        "Dropped rows can bias the sample, copies overstate the evidence, a code for 'unknown' is "
        "fitted as a measurement, and a leaked response makes a useless model look perfect."
    )
    method = (
        "It counts rows dropped for missing values, rows per coefficient and rows per level. Rows "
        "are duplicates only beyond what coarse columns explain. A sentinel is a repeated value "
        "far outside all others, or a spike that the worst misses share; a run of nines fails. An "
        "exact fit, or the response among the predictors, fails as a leak."
    )
    advice = (
        "Correct the source. Declare codes under data.read.missing, combine rare levels, and drop "
        "predictors that are made from the response."
    )
    uses_sample = True

    dropped_warn: Share = option(0.05, "Share of rows dropped. Fewer can hardly bias a fit.")
    dropped_fail: Share = option(0.3, "Beyond this the fit may describe another population.")
    duplicates_warn: Share = option(0.02, "Share of rows that are copies; a few are harmless.")
    duplicates_fail: Share = option(0.3, "Here standard errors are 16% too small.")
    rows_per_parameter_warn: Size = option(5.0, "With fewer, most of the checks have no power.")
    rows_per_parameter_fail: Size = option(2.0, "With fewer, the fit is mostly noise.")
    level_rows: int = option(3, "A level with fewer rows cannot show whether one of them is wrong.")
    leak_correlation: Share = option(
        0.9999, "One predictor this close to the response is usually the response in another form."
    )

    def summarize(self, block: Block) -> Top | None:
        return None if Need.RESIDUALS in block.model.lacks else wild_rows(block)

    def judge(self, wild: Top | None, context: Context) -> Finding:
        if context.frozen:
            # The rest concerns the fit, or is left to the rules on inputs and outcomes.
            leak = (
                self._leak(context)
                if np.ptp(context.sample.y) or context.model.family.normal
                else None
            )
            found = [leak, *self._sentinels(wild, context), self._duplicates(context)]
            return combined(found, "No sign of copied, coded or leaked data.")
        parts = [
            self._leak(context),
            self._dropped(context),
            *self._sentinels(wild, context),
            self._duplicates(context),
            self._size(context),
            self._rare_levels(context),
        ]
        return combined(parts, "No sign of lost, copied, coded or leaked data.")

    def _dropped(self, context: Context) -> Finding:
        lost = [item for item in context.survey.left_out if item.kind == "missing"]
        dropped = sum(item.count for item in lost)
        share = dropped / (dropped + context.survey.n)
        reasons = listed((item.reason for item in sorted(lost, key=lambda item: -item.count)), 3)
        message = f"{count(dropped, 'row')} ({percent(share)}) had to be dropped because {reasons}."
        limit = limits(percent(self.dropped_warn), percent(self.dropped_fail))
        status = graded(share, self.dropped_warn, self.dropped_fail) if dropped else Status.PASS
        figures = [Figure("Rows dropped", percent(share), limit)]
        return Finding(status, message, {"dropped_share": share}, figures=figures)

    def _duplicates(self, context: Context) -> Finding | None:
        if context.config.model.frequencies:
            return None
        found = Duplicates.of(context)
        message = (
            f"{percent(found.share)} of rows repeat another row in every column used, so standard "
            f"errors are about {percent(1 - (1 - found.share) ** 0.5)} too small if they are "
            "copies."
        )
        limit = limits(percent(self.duplicates_warn), percent(self.duplicates_fail))
        return Finding(
            graded(found.share, self.duplicates_warn, self.duplicates_fail)
            if found.share
            else Status.PASS,
            message,
            {"duplicate_share": found.share},
            found.rows[:5].tolist(),
            [Figure("Duplicate rows", percent(found.share), limit)],
        )

    def _sentinels(self, wild: Top | None, context: Context) -> list[Finding]:
        found = list(sentinels(wild, context))
        return [
            Finding(
                Status.FAIL
                if each.outside and re.fullmatch(r"-?99+(\.9+)?", f"{each.value:.12g}")
                else Status.WARN,
                f"{each.column} is {each.value:.10g} in "
                f"{'about ' * context.sampled}{count(each.n, 'row')} that "
                f"{'lie far from all others' if each.outside else 'the model misses badly'}, which "
                "looks like a code for 'missing'. If so, list it under data.read.missing.",
                {"sentinels": {item.column: item.value for item in found}},
                each.rows[:5].tolist(),
                [Figure(f"Suspected sentinel in {each.column}", f"{each.value:.10g}")],
                [each.column],
            )
            for each in found
        ]

    def _size(self, context: Context) -> Finding:
        n, rank = context.survey.n, context.model.geometry.rank
        warn, fail = self.rows_per_parameter_warn, self.rows_per_parameter_fail
        status = Status.FAIL if n / rank < fail else Status.WARN if n / rank < warn else Status.PASS
        return Finding(
            status,
            f"{count(n, 'row')} are few for {count(rank, 'coefficient')}.",
            {"rows_per_parameter": n / rank},
            figures=[
                Figure(
                    "Rows per coefficient",
                    f"{n / rank:,.1f}",
                    f"warn below {warn:g}, fail below {fail:g}",
                )
            ],
        )

    def _rare_levels(self, context: Context) -> Finding | None:
        rare = [
            (factor_name(factor), level, rows)
            for factor in context.model.design.levels
            for level, rows in context.survey.levels.get(factor, {}).items()
            if rows < self.level_rows
        ]
        if not rare:
            return None
        named = listed(
            (f"{name} = {level} ({count(rows, 'row')})" for name, level, rows in rare), 4
        )
        return Finding(
            Status.WARN,
            f"Too few rows to estimate {named}.",
            {"rare_levels": len(rare)},
            figures=[Figure("Rare levels", str(len(rare)), f"under {self.level_rows} rows")],
            columns=list(dict.fromkeys(name for name, _, _ in rare)),
        )

    def _leak(self, context: Context) -> Finding | None:
        formula, y = context.model.design.formula, context.sample.y
        response = formula.response.text

        def leak(status: Status, message: str, columns: list[str]) -> Finding:
            figures = [Figure("Leaked response", listed(columns, 3) or "exact fit", "none allowed")]
            return Finding(status, message, {"leaking": columns}, figures=figures, columns=columns)

        own = context.model.scale.original
        inside = [
            factor_name(f) for f in formula.factors if own.op == "column" and own.value in f.inputs
        ]
        if inside:
            return leak(
                Status.FAIL, f"The predictor {listed(inside)} is made from the response.", inside
            )
        if np.ptp(y) == 0:
            return leak(Status.FAIL, f"{response} is constant, so there is nothing to explain.", [])
        z = (y - y.mean()) / y.std()
        close = [
            p.name for p in context.predictors if abs(p.z @ z) / len(z) >= self.leak_correlation
        ]
        if Need.RESIDUALS in context.model.lacks:
            message = (
                f"The predictors give {response} exactly: either the response leaked into them, or "
                "the model is an identity."
            )
            return leak(Status.FAIL, message, close)
        if close:
            message = (
                f"{listed(close)} is almost exactly {response}; check that it is known beforehand."
            )
            return leak(Status.WARN, message, close)
        return None
