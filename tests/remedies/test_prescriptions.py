import numpy as np
import pytest
import statsmodels.formula.api as smf
from simulated import FORMULA, audit, autoregressive, column, finding, table, white

import auditor
from auditor.config.settings import merged
from auditor.remedies import lab, shape

TIME = {"time": "t"}


def curve(rng, d):
    return white(rng, d) + d.x3**2


def twins(seed):
    return table(400, seed).assign(
        x2=lambda d: d.x1 + d.w / 10, y=lambda d: d.x1 + d.x3 + np.sin(d.t**2)
    )


def growth(seed):
    return table(400, seed).assign(y=lambda d: np.exp(d.y / 4))


def applied(result, data):
    config = {"data": TIME, "model": {"formula": FORMULA}}
    return auditor.run(merged(config, result.record.prescription.change), data=data)


@pytest.mark.parametrize(
    ("draw", "title"),
    [
        (lambda seed: table(400, seed, curve), "Add I(x3 ** 2)"),
        (lambda seed: table(400, seed, autoregressive), "Fit AR(1) errors by GLS"),
        (
            lambda seed: table(400, seed, lambda r, d: white(r, d) * np.exp(0.6 * d.x1)),
            "Weight the rows",
        ),
        (
            lambda seed: table(400, seed, lambda r, d: autoregressive(r, d) + d.x3**2),
            "then fit AR(1)",
        ),
        (growth, "Use log(y)"),
        (twins, "Drop x"),
    ],
)
def test_the_prescription_holds_on_fresh_data(draw, title):
    result = audit(draw(1), refit=True, data=TIME)
    assert title in result.record.prescription.title
    assert not result.passed
    assert applied(result, draw(2)).passed


@pytest.mark.parametrize("n", [300, 45_000])
def test_bad_rows_are_left_out_and_no_others(n):
    data = table(n)
    data.loc[::30, "x1"] = 9
    after = applied(audit(data, refit=True, data=TIME), data)
    assert after.record.data.rows_used == n - n // 30
    assert column(after)["x1"] == pytest.approx(2, abs=0.2)


def test_a_trial_reports_error_on_the_original_scale():
    data = growth(1)
    trial = audit(data, refit=True, data=TIME).record.prescription.trial
    smear = np.exp(smf.ols("np.log(y) ~ x1 + x2 + x3", data).fit().resid).mean()
    misses = [
        data.y[held]
        - smear * np.exp(smf.ols("np.log(y) ~ x1 + x2 + x3", data[~held]).fit().predict(data[held]))
        for held in (data.t // 80 == k for k in range(5))
    ]
    assert trial.error == pytest.approx(np.sqrt(np.mean(np.concatenate(misses) ** 2)))


@pytest.mark.parametrize(("kept", "dropped"), [("x1", "x2"), ("x2", "x1")])
def test_protected_terms_stay(kept, dropped):
    result = audit(twins(1), refit=True, remedies={"keep": [kept]})
    assert result.record.prescription.title == f"Drop {dropped}"


def test_nothing_is_tried_for_a_passing_model_or_without_refit(monkeypatch):
    monkeypatch.setattr(lab, "assess", pytest.fail)
    assert audit(table(), refit=True).record.prescription is None
    named = finding(audit(twins(1)), "multicollinearity").remedies
    assert named
    assert all(remedy.trial is None for remedy in named)


def test_always_tries_remedies_for_passing_rules():
    result = audit(table(), refit=True, remedies={"always": True})
    assert any(remedy.trial for remedy in finding(result, "homoscedasticity").remedies)


def test_when_nothing_works_the_trials_are_shown():
    result = audit(table(400, rest=curve), refit=True, rules={"generalization": {"max_rmse": 0.1}})
    assert result.record.prescription is None
    assert result.record.remedies_note.startswith("No change")
    assert "linearity" in finding(result, "linearity").remedies[0].trial.cures


def test_a_broken_remedy_changes_no_verdict(monkeypatch):
    monkeypatch.setattr(shape.Reshape, "propose", lambda *_: 1 / 0)
    result = audit(table(400, rest=curve), refit=True)
    assert result.exit_status == 1
    assert "ZeroDivisionError" in finding(result, "linearity").remedies[-1].trial.problem


def test_challengers_show_what_is_left_unexplained():
    result = audit(table(400, rest=curve), refit=True, remedies={"challengers": True})
    found = {each.name: each for each in result.record.challengers}
    errors = [
        found[name].error for name in ("Additive model (GAM)", "The audited model", "The mean")
    ]
    assert errors == sorted(errors)
    assert found["Lasso"].metrics == {}
    assert found["Nearest neighbours"].error < found["The mean"].error
    assert (
        found["The prescription"].metrics["mallows_cp"]
        < found["The audited model"].metrics["mallows_cp"]
    )


def wave(rng, d):
    return white(rng, d) + 2 * np.sin(d.t * np.pi / 6)


@pytest.mark.parametrize(
    ("rest", "formula", "model", "title"),
    [
        (white, FORMULA + " + 0", {}, "Add the intercept"),
        (white, FORMULA, {"weights": "w ** 4"}, "Drop the weights"),
        (lambda r, d: white(r, d) + d.t / 150, FORMULA, {}, "Add a trend in t"),
        (wave, FORMULA, {}, "Add the season, C(t % 12)"),
        (lambda r, d: white(r, d) + 8 * (d.t >= 317), FORMULA, {}, "Add a step at 317"),
    ],
)
def test_the_term_that_is_missing_is_the_one_prescribed(rest, formula, model, title):
    result = audit(table(600, 0, rest), formula, True, TIME, model)
    assert result.record.prescription.title == title


def test_a_term_with_a_real_effect_is_never_dropped_silently():
    data = table(1_000).assign(x2=lambda d: d.x1 + np.sin(d.t**2) / 3)
    data["y"] = 2 * data.x1 - data.x2 + white(np.random.default_rng(5), data)
    assert "change meaning" in audit(data, refit=True).record.prescription.message
    assert audit(data, refit=True, model={"purpose": "inference"}).record.prescription is None


def test_a_step_that_a_later_one_overwrites_is_not_prescribed():
    data = table(
        600,
        2,
        lambda r, d: (
            autoregressive(r, d, 0.6) * np.exp(r.normal(size=60).repeat(10) / 9 + d.t / 400)
        ),
    )
    title = audit(data, refit=True).record.prescription.title
    assert "HAC" in title and "HC3" not in title


def test_no_robust_fit_is_offered_for_a_slope_that_one_row_decides():
    result = audit(table(40).assign(x1=lambda d: 8.0 + 11 * (d.t == 7)), "y ~ x1", True)
    titles = [remedy.title for remedy in finding(result, "influence").remedies]
    assert titles and not any("regression" in title for title in titles)
