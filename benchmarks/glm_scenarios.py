"""Logistic and count families. A yes-or-no row says little, so faults are planted in more rows."""

import numpy as np
from scenarios import Scenario, predictors
from scipy.special import expit

GOOD, FAULTY = (200, 2_000, 50_000), (2_000, 50_000)


def signal(x):
    return 0.8 * x.x1 - 0.4 * x.x2 + 0.3 * x.x3


def events(chance):
    def draw(rng, n):
        x = predictors(rng, n)
        return x.assign(y=rng.binomial(1, chance(x)))

    return draw


def counts(noise, extra=lambda x: 0.7):
    def draw(rng, n):
        x = predictors(rng, n)
        return x.assign(y=noise(rng, np.exp(signal(x) / 2 + extra(x))))

    return draw


def poisson(rng, mean):
    return rng.poisson(mean)


def clumped(rng, mean):
    return rng.negative_binomial(1.5, 1.5 / (1.5 + mean))


def inflated(rng, mean):
    return rng.poisson(mean) * (rng.random(len(mean)) > 0.25)


def separated(rng, n):
    data = events(lambda x: expit(signal(x)))(rng, n).assign(
        g=rng.choice(list("abc"), n, p=[0.6, 0.38, 0.02])
    )
    return data.assign(y=data.y.where(data.g != "c", 0))


def with_wrong_unit(draw):
    def spoiled(rng, n):
        data = draw(rng, n)
        data.loc[data.x1[data.y == 0].idxmax(), "x1"] *= max(100, n // 20)
        return data

    return spoiled


def scenario(name, family, faults, draw, sizes=(), **rest):
    sizes = sizes or (FAULTY if faults else GOOD)
    return Scenario(name, faults, draw, model={"family": family}, sizes=sizes, **rest)


logistic = events(lambda x: expit(signal(x)))
LINEAR = ("linearity",)

SCENARIOS = (
    scenario("logistic", "binomial", (), logistic),
    scenario("strong-logistic", "binomial", (), events(lambda x: expit(3 * signal(x)))),
    scenario(
        "rare-events", "binomial", (), events(lambda x: expit(signal(x) - 4)), (2_000, 50_000)
    ),
    scenario(
        "faint-logistic-curve", "binomial", (), events(lambda x: expit(signal(x) + 0.03 * x.x3**2))
    ),
    scenario("poisson", "poisson", (), counts(poisson)),
    scenario("rare-counts", "poisson", (), counts(poisson, lambda x: -2)),
    scenario("large-counts", "poisson", (), counts(poisson, lambda x: 5)),
    scenario("negative-binomial", "negative_binomial", (), counts(clumped)),
    scenario("quasi-poisson", "quasipoisson", (), counts(lambda r, m: 3 * r.poisson(m))),
    scenario("gamma", "gamma", (), counts(lambda r, m: r.gamma(2, m / 2))),
    scenario(
        "logistic-curve", "binomial", LINEAR, events(lambda x: expit(signal(x) + 0.5 * x.x3**2 - 1))
    ),
    scenario(
        "logistic-product",
        "binomial",
        LINEAR,
        events(lambda x: expit(signal(x) + 0.6 * x.x1 * x.x3)),
    ),
    scenario(
        "wrong-binomial-link",
        "binomial",
        LINEAR,
        events(lambda x: 0.25 + 0.75 * expit(4 * signal(x) - 3)),
    ),
    scenario("separation", "binomial", ("separation",), separated, formula="y ~ x1 + x2 + x3 + g"),
    scenario("logistic-bad-row", "binomial", ("influence",), with_wrong_unit(logistic)),
    scenario("count-curve", "poisson", LINEAR, counts(poisson, lambda x: 0.3 * x.x3**2)),
    scenario(
        "wrong-count-link",
        "poisson",
        LINEAR,
        counts(lambda r, m: r.poisson(np.maximum(12 * np.log(m), 0.2))),
    ),
    scenario("overdispersion", "poisson", ("homoscedasticity",), counts(clumped), (200, *FAULTY)),
    scenario(
        "excess-zeros",
        "poisson",
        ("excess_zeros",),
        counts(inflated),
        (200, *FAULTY),
        also_causes=("homoscedasticity",),
    ),
    scenario(
        "count-bad-row", "poisson", ("influence",), with_wrong_unit(counts(poisson)), (200, *FAULTY)
    ),
)
