import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import auditor

PRODUCTION = {"inputs", "outcomes", "extrapolation", "bias", "error_growth", "coverage", "drift"}
CONFIG = {"time": "t", "segments": ["g"]}

BREAKS = [
    ("bias", "too low by", lambda d, r: d.assign(y=d.y + 1)),
    ("coefficient_shift", "move z from -", lambda d, r: d.assign(y=d.y + d.z)),
    ("segments", "g = c", lambda d, r: d.assign(y=d.y + 2.5 * (d.g == "c"))),
    ("error_growth", "times as large", lambda d, r: d.assign(y=d.y + 2 * r.normal(size=len(d)))),
    ("stability", "changes around", lambda d, r: d.assign(y=d.y + 2 * (d.t > 200) - 1)),
    ("linearity", "x", lambda d, r: d.assign(y=d.y + d.x**2 - 1)),
    ("extrapolation", "x runs from", lambda d, r: d.assign(x=d.x * 100, y=d.y + 198 * d.x)),
    ("inputs", "z looks stuck", lambda d, r: d.assign(z=d.z.mask(d.t > 200, 0.0))),
    ("inputs", "g looks stuck", lambda d, r: d.assign(g="a")),
    ("inputs", "never saw g = d", lambda d, r: d.assign(g=d.g.replace("c", "d"))),
    ("inputs", "x is missing", lambda d, r: d.assign(x=d.x.mask(d.t % 3 == 0))),
    ("inputs", "No row could be scored", lambda d, r: d.assign(x=np.nan)),
    ("outcomes", "overdue", lambda d, r: d.assign(y=d.y.mask(d.t > 250))),
    ("outcomes", "400 of 400", lambda d, r: d.assign(y=np.nan)),
]


@pytest.mark.parametrize(("rule", "words", "change"), BREAKS)
def test_each_break_is_named_as_the_cause(bench, rule, words, change):
    bench.freeze()
    result = bench.audit(change(bench.rows().assign(t=range(400)), bench.rng), CONFIG)
    assert (result.exit_status, result.cause) == (1, rule)
    assert words in next(f.message for f in result.findings if f.rule == rule)
    assert result.record.prescription is None
    assert result.write(bench.folder, ["json", "markdown"])


def test_a_healthy_month_passes_every_rule_and_development_has_none_of_them(bench):
    assert PRODUCTION.isdisjoint(f.rule for f in bench.freeze().findings)
    found = bench.findings(bench.rows().assign(t=range(400)), CONFIG)
    six = {
        "linearity",
        "homoscedasticity",
        "normality",
        "autocorrelation",
        "multicollinearity",
        "influence",
    }
    assert {found[name].status for name in (*PRODUCTION, *six)} == {"pass"}
    assert all(found[name].charts for name in ("drift", "bias", "extrapolation", "error_growth"))


def test_figures_equal_independent_ones(bench):
    train, new = bench.rows(), bench.rows(300).assign(y=lambda d: 1.3 * d.y, x=lambda d: d.x + 0.5)
    bench.freeze(train)
    fit, found = smf.ols("y ~ x + z + g", train).fit(), bench.findings(new)
    frame = fit.get_prediction(new).summary_frame()
    errors, refit = new.y - frame["mean"], smf.ols("y ~ x + z + g", new).fit()
    assert found["bias"].metrics["bias"] == pytest.approx(errors.mean())
    assert found["calibration_slope"].metrics["slope"] == pytest.approx(
        np.polyfit(frame["mean"], new.y, 1)[0]
    )
    assert found["error_growth"].metrics["error_ratio"] == pytest.approx(
        np.sqrt(np.mean(errors**2) / fit.scale)
    )
    assert found["coverage"].metrics["coverage"] == pytest.approx(
        new.y.between(frame.obs_ci_lower, frame.obs_ci_upper).mean()
    )
    shifts = found["coefficient_shift"].metrics["shifts"]
    assert {k: v["refit"] for k, v in shifts.items()} == pytest.approx(refit.params[1:].to_dict())
    shares = (
        np.histogram(
            new.x,
            [-np.inf, *np.quantile(train.x, np.arange(1, 10) / 10, method="midpoint"), np.inf],
        )[0]
        / 300
    )
    assert found["drift"].metrics["psi"]["x"] == pytest.approx(
        (shares - 0.1) @ np.log(shares / 0.1)
    )
    own = {f.rule: f for f in auditor.check(new, "y ~ x + z + g").findings}
    for rule, key in (("homoscedasticity", "breusch_pagan"), ("autocorrelation", "durbin_watson")):
        assert found[rule].metrics[key] == pytest.approx(own[rule].metrics[key])


def test_a_small_training_sample_raises_no_alarm_on_a_large_month(bench):
    keys = {
        "bias": "bias_p",
        "calibration_slope": "slope_p",
        "coefficient_shift": "shift_p",
        "segments": "segment_p",
        "error_growth": "error_ratio_p",
        "coverage": "coverage_p",
        "drift": "drift_p",
    }
    others = {f.rule: False for f in bench.freeze().findings if f.rule != "segments"}
    ps = []
    for _ in range(20):
        bench.freeze(bench.rows(50))
        found = bench.findings(bench.rows(5000), {"segments": ["g"]}, rules=others)
        ps.append([found[rule].metrics[key] for rule, key in keys.items()])
    assert (np.mean(np.array(ps) < 0.05, axis=0) <= 0.2).all()
    assert stats.kstest(np.array(ps)[:, 0], "uniform").pvalue > 0.01


def test_drift_is_weighed_by_what_it_does_to_the_predictions(bench):
    bench.freeze(formula="y ~ x + z + g + w")
    idle = bench.findings(bench.rows().assign(w=lambda d: 0.5 + (d.w - 0.5) / 3))["drift"]
    assert idle.status == "pass" and idle.metrics["psi"]["w"] > 1
    used = bench.findings(bench.rows().assign(x=lambda d: d.x + 0.9))["drift"]
    assert (used.status, used.columns) == ("warn", ["x"])


def test_the_calendar_and_slow_inputs_are_not_stuck_drifting_or_extrapolated(bench):
    rows = bench.daily("2021-01-01", 1200, 3)
    rows["rate"] = np.sin(rows.day.dt.year * 12 + rows.day.dt.month)
    bench.freeze(
        rows[rows.day < "2024"], "y ~ x + z + g + rate + day + C(month(day))", {"time": "day"}
    )
    found = bench.findings(rows, {"window": "1m"}, as_of="2024-03")
    assert {name for name, finding in found.items() if finding.status.flagged} == set()


def test_a_counts_level_shift_is_bias_and_not_overdispersion(bench):
    def counts(level):
        return bench.rows(1000).assign(y=lambda d: bench.rng.poisson(level * np.exp(d.x / 3)))

    bench.freeze(counts(5), "y ~ x", family="poisson")
    result = bench.audit(counts(8))
    assert result.cause == "bias" and "homoscedasticity" not in result.record.blocking
    with pytest.raises(auditor.DataError, match="whole number"):
        bench.audit(counts(5).assign(y=-1))


def test_an_outcome_label_that_training_lacked_is_no_non_event(bench):
    def labelled():
        return bench.rows().assign(
            y=lambda d: np.where(d.y > 5 + 3 * bench.rng.logistic(size=400), "yes", "no")
        )

    bench.freeze(labelled(), "y ~ x", family="binomial")
    new = labelled()
    assert bench.audit(new.assign(y=new.y.str.upper())).passed
    assert bench.audit(new.assign(y=new.y.mask(new.index % 2 == 0, "pending"))).cause == "outcomes"


@pytest.mark.parametrize("n", [1, 2, 5, 14, 20])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_tiny_month_keeps_its_input_rules(bench, n, family):
    def rows(size):
        d = bench.rows(size).assign(t=range(size))
        return (
            d
            if family == "gaussian"
            else d.assign(y=1 * (d.y > 5 + 3 * bench.rng.logistic(size=size)))
        )

    bench.freeze(rows(400), family=family)
    result = bench.audit(rows(n), CONFIG)
    assert result.passed and result.record.model.metrics["n"] == n
    assert (
        bench.findings(rows(n).assign(x=np.arange(n) + 50.0), CONFIG)["extrapolation"].status
        != "pass"
        or n == 1
    )


def test_a_month_without_outcomes_has_a_report(bench):
    bench.freeze()
    result = bench.audit(bench.rows().drop(columns="y"))
    assert (
        result.record.blocking == ["outcomes"]
        and result.to_dict()["model"]["metrics"]["rmse"] is None
    )
    assert "only the inputs were judged" in result.write(bench.folder, ["html"])[0].read_text()


def test_wild_outcomes_are_not_hidden_from_a_robust_model(bench):
    bench.freeze(estimator="mm")
    new = bench.rows()
    assert (
        bench.findings(new.assign(y=new.y.mask(new.index % 10 == 0, 60)))["error_growth"].status
        == "fail"
    )


@pytest.mark.parametrize(
    ("log", "status", "words"),
    [
        (lambda p, d: p, "pass", "equals"),
        (lambda p, d: p.round(1), "pass", "equals"),
        (lambda p, d: p + 0.1 * d.z, "fail", "differs"),
        (lambda p, d: p.mask(d.index == 6, 0), "warn", "as in row 7"),
        (lambda p, d: p.mask(d.index < 40), "fail", "missing in 40 rows"),
    ],
)
def test_logged_predictions_are_checked_against_the_models_own(bench, log, status, words):
    train, new = bench.rows(), bench.rows()
    bench.freeze(train)
    new["score"] = log(smf.ols("y ~ x + z + g", train).fit().predict(new), new)
    found = bench.findings(new, model={"predictions": "score"})
    assert (
        found["logged_predictions"].status == status
        and words in found["logged_predictions"].message
    )
    assert found["bias"].status == "pass"


def test_logged_predictions_may_lack_the_smearing(bench):
    train, new = (d.assign(y=np.exp(d.y / 2)) for d in (bench.rows(), bench.rows()))
    bench.freeze(train, "log(y) ~ x + z")
    new["score"] = np.exp(smf.ols("np.log(y) ~ x + z", train).fit().predict(new))
    found = bench.findings(new, model={"predictions": "score"})["logged_predictions"]
    assert found.status == "pass" and "without smearing" in found.message


def test_frequencies_count_as_their_rows(bench):
    bench.freeze(bench.rows().assign(k=1), frequencies="k")
    new = bench.rows().assign(k=lambda d: 1 + d.index % 3)
    long = new.loc[new.index.repeat(new.k)].drop(columns="k")
    metrics = [pd.Series(bench.audit(rows).record.model.metrics) for rows in (new, long)]
    pd.testing.assert_series_equal(*metrics)


@pytest.mark.parametrize("absent", ["a", "b", "c"])
def test_a_level_that_the_month_lacks_changes_nothing(bench, absent):
    bench.freeze()
    new = bench.rows().query("g != @absent")
    found, refit = bench.findings(new), smf.ols("y ~ x + z + g", new).fit()
    shifts = found["coefficient_shift"].metrics["shifts"]
    assert len(shifts) == 3 and shifts["x"]["refit"] == pytest.approx(refit.params["x"])
    assert not any(finding.status == "fail" for finding in found.values())


def chances(bench, n, level, slope=1.0):
    rows = bench.rows(n).assign(t=range(n))
    return rows.assign(y=(level + slope * rows.x + bench.rng.logistic(size=n) > 0) * 1)


def test_months_with_a_handful_of_events_raise_no_alarm(bench):
    bench.freeze(chances(bench, 10_000, -4.5), family="binomial")
    assert all(bench.audit(chances(bench, 200, -4.5), CONFIG).passed for _ in range(12))


def test_a_new_base_rate_is_not_taken_for_a_new_slope(bench):
    bench.freeze(chances(bench, 10_000, 2), family="binomial")
    rows = chances(bench, 5_000, 0)
    found = bench.findings(rows)
    score = bench.predict(rows).prediction.pipe(lambda p: np.log(p / (1 - p)))
    exact = smf.logit("y ~ score", rows.assign(score=score)).fit(disp=0).params.score
    assert found["calibration_slope"].metrics["slope"] == pytest.approx(exact, abs=0.02)
    assert (found["bias"].status, found["coefficient_shift"].status) == ("fail", "pass")


def test_a_late_break_in_the_odds_is_named(bench):
    bench.freeze(chances(bench, 5_000, 0), family="binomial")
    rows = chances(bench, 2_000, 1.5 * (np.arange(2_000) > 1_500))
    assert bench.audit(rows, CONFIG).cause == "stability"


def test_a_season_only_warns_and_a_trend_can_be_ignored(bench):
    year = bench.daily("2023-01-01", 365)
    year = year.assign(x=3 * np.sin(year.index / 581) + year.x * 1.4, w=year.index / 1e3)
    year["y"] = 2 * year.x + year.w + bench.rng.normal(size=len(year))
    bench.freeze(year, "y ~ x + w", {"time": "day"})
    spring = year[900:1200]
    assert bench.findings(spring)["drift"].status == "warn"
    later = spring.assign(w=spring.w + 4, y=spring.y + 4)
    ignoring = {name: {"ignore": ["w"]} for name in ("extrapolation", "drift")}
    assert not bench.audit(later).passed and bench.audit(later, rules=ignoring).passed


def test_a_bias_that_changes_side_is_worse(bench):
    bench.freeze()
    rows, config = bench.rows(), {"model": {"frozen": bench.path}}
    before = auditor.run(config, rows.assign(y=rows.y + 2))
    after = auditor.run(config, rows.assign(y=rows.y - 2), baseline=before, only_worse=True)
    assert "bias" in after.record.blocking
