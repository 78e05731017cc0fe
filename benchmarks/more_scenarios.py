"""Linear families that were written after the default thresholds were fixed."""

import numpy as np
from scenarios import FORMULA, Scenario, autoregressive, plus, predictors, respond, white


def many_predictors(rng, n):
    x = predictors(rng, n).assign(**{f"x{j}": rng.normal(size=n) for j in range(4, 8)})
    return respond(x, 0.3 * x.x4 + white(rng, x))


def coarse_predictors(rng, n):
    x = predictors(rng, n).assign(x1=rng.integers(0, 2, n), x2=rng.poisson(3, n))
    return respond(x, white(rng, x))


def slow_predictors(rng, n):
    x = predictors(rng, n)
    x = x.assign(x1=autoregressive(rng, x, 0.9), x3=np.linspace(-2, 2, n))
    return respond(x, white(rng, x))


def huge_units(rng, n):
    data = plus(white)(rng, n)
    return data.assign(x1=1e9 + 1e6 * data.x1, x2=1e-6 * data.x2, y=1e7 * data.y)


def correlated(rng, n):
    x = predictors(rng, n)
    x["x2"] = 0.7 * x.x1 + 0.7 * white(rng, x)
    return respond(x, white(rng, x))


def grouped(rest):
    def draw(rng, n):
        x = predictors(rng, n).assign(g=rng.choice(list("abc"), n))
        return respond(x, rest(rng, x))

    return draw


def reciprocal(rng, n):
    x = predictors(rng, n).assign(x3=rng.uniform(0.5, 6, n))
    return respond(x, 8 / x.x3 + white(rng, x))


def proportional(rng, n):
    x = predictors(rng, n).assign(x3=rng.uniform(1, 12, n))
    return respond(x, 0.3 * x.x3 * white(rng, x))


def near_sum(rng, n):
    x = predictors(rng, n)
    x["x3"] = x.x1 + x.x2 + 0.2 * white(rng, x)
    return respond(x, white(rng, x))


def slipped_decimal(rng, n):
    data = plus(white)(rng, n)
    data.loc[data.x2.idxmin(), "y"] *= 1000
    return data


def coded_missing(rng, n):
    data = plus(white)(rng, n)
    data.loc[rng.choice(n, n // 50, replace=False), "x3"] = -99
    return data


def shifted_corner(rng, n):
    data = plus(white)(rng, n)
    rows = rng.choice(n, n // 25, replace=False)
    data.loc[rows, ["x1", "x2", "y"]] = rng.normal([4, -4, 15], 0.2, (len(rows), 3))
    return data


def moving_average(rng, x):
    shocks = rng.normal(size=len(x) + 1)
    return shocks[1:] + 0.9 * shocks[:-1]


WITH_GROUP = FORMULA + " + g"
LINEAR, SPREAD, MEMORY = ("linearity",), ("homoscedasticity",), ("autocorrelation",)
BAD_ROWS = {"faults": ("influence",), "also_causes": ("data_quality",)}

SCENARIOS = (
    Scenario("seven-predictors", (), many_predictors, FORMULA + " + x4 + x5 + x6 + x7"),
    Scenario("coarse-predictors", (), coarse_predictors),
    Scenario("slow-predictors", (), slow_predictors),
    Scenario("huge-units", (), huge_units),
    Scenario("correlated", (), correlated),
    Scenario("bounded-errors", (), plus(lambda r, x: r.uniform(-2, 2, len(x)))),
    Scenario(
        "true-product", (), plus(lambda r, x: white(r, x) + x.x1 * x.x3), FORMULA + " + x1:x3"
    ),
    Scenario("faint-product", (), plus(lambda r, x: white(r, x) + 0.04 * x.x1 * x.x3)),
    Scenario("faint-skew", (), plus(lambda r, x: r.gamma(100, 0.1, len(x)))),
    Scenario("wave", LINEAR, plus(lambda r, x: white(r, x) + 1.2 * np.sin(2.5 * x.x3))),
    Scenario("kink", LINEAR, plus(lambda r, x: white(r, x) + 2.5 * np.maximum(x.x3, 0))),
    Scenario("step", LINEAR, plus(lambda r, x: white(r, x) + 3 * (x.x3 > 0.5))),
    Scenario("cubic", LINEAR, plus(lambda r, x: white(r, x) + 0.6 * x.x3**3)),
    Scenario("reciprocal", LINEAR, reciprocal),
    Scenario(
        "slope-by-group",
        LINEAR,
        grouped(lambda r, x: white(r, x) + 1.5 * x.x1 * (x.g == "b")),
        WITH_GROUP,
    ),
    Scenario(
        "noisy-group",
        SPREAD,
        grouped(lambda r, x: white(r, x) * (1 + 2.5 * (x.g == "c"))),
        WITH_GROUP,
    ),
    Scenario("proportional", SPREAD, proportional),
    Scenario("barrel", SPREAD, plus(lambda r, x: white(r, x) * (2.2 - abs(x.x3)))),
    Scenario("lognormal-errors", ("normality",), plus(lambda r, x: -r.lognormal(0, 0.7, len(x)))),
    Scenario("alternating", MEMORY, plus(lambda r, x: autoregressive(r, x, -0.55))),
    Scenario("moving-average", MEMORY, plus(moving_average)),
    Scenario("quarterly", MEMORY, plus(lambda r, x: autoregressive(r, x, 0.6, 4))),
    Scenario("near-sum", ("multicollinearity",), near_sum),
    Scenario("slipped-decimal", draw=slipped_decimal, **BAD_ROWS),
    Scenario("coded-missing", draw=coded_missing, **BAD_ROWS),
    Scenario("shifted-corner", draw=shifted_corner, **BAD_ROWS),
    Scenario(
        "product-and-memory",
        LINEAR + MEMORY,
        plus(lambda r, x: autoregressive(r, x, 0.75) + 0.9 * x.x1 * x.x3),
    ),
)
