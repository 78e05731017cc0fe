"""False alarms and breaks caught, for frozen models audited on simulated months.

    python benchmarks/production.py [--repeats 3] [--seed 1] [--only WORD] [--why]

Every setting is the default. Prints a row for each kind of month, then the totals; exits 1 if over
2% of healthy months fail the gate or under 97% of broken ones do.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

import auditor

MOST_FALSE_ALARMS, LEAST_CAUGHT = 0.02, 0.97
EFFECTS = {"north": 0.0, "south": 0.8, "east": -0.6, "west": 1.5}


def inputs(rng, n):
    size, noise = rng.normal(size=(2, n))
    return pd.DataFrame(
        {
            "size": size,
            "rooms": 0.8 * size + 0.6 * noise,
            "age": rng.gamma(4, 5, n),
            "region": rng.choice(list(EFFECTS), n, p=[0.4, 0.25, 0.2, 0.15]),
            "channel": rng.choice(["web", "shop", "phone"], n),
            "t": np.arange(n),
        }
    )


def signal(d):
    return 1.5 * d["size"] + 0.7 * d.rooms - 0.08 * d.age + d.region.map(EFFECTS)


def same(rng, d):
    return d


def nothing(rng, d):
    return 0.0


@dataclass(frozen=True)
class Month:
    """`before` moves the inputs and the outcome follows; `after` spoils the finished rows."""

    name: str
    broken: bool
    before: Callable = same
    effect: Callable = nothing  # added to the linear predictor
    after: Callable = same


@dataclass(frozen=True)
class World:
    name: str
    outcome: Callable  # of the generator, the rows and the added effect
    months: tuple[Month, ...]
    model: dict = field(default_factory=dict)
    response: str = "y"
    training: tuple[int, ...] = (400, 5_000)
    sizes: tuple[int, ...] = (200, 2_000)

    def draw(self, rng, n, month):
        d = month.before(rng, inputs(rng, n))
        return month.after(rng, d.assign(y=self.outcome(rng, d, month.effect(rng, d))))


def memory(rng, n, rho=0.6):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=n))


def linear(errors):
    return lambda rng, d, effect: 10 + signal(d) + effect + errors(rng, d)


def spoiled(column, share, value):
    return lambda rng, d: d.assign(**{column: d[column].mask(rng.random(len(d)) < share, value)})


def without_outcomes(change):
    return lambda rng, d: change(rng, d).drop(columns="y")


def other_mix(rng, d):
    return d.assign(region=rng.choice(list(EFFECTS), len(d), p=[0.2, 0.25, 0.25, 0.3]))


def late(d):
    return d.t > 0.6 * len(d)


UNCHANGED = Month("unchanged", False)
HEALTHY = (
    UNCHANGED,
    Month("mix of regions changes", False, other_mix),
    Month(
        "inputs move 0.4 sd",
        False,
        lambda r, d: d.assign(size=d["size"] + 0.4, rooms=d.rooms + 0.32),
    ),
)
LEVEL = Month("level shifts", True, effect=lambda r, d: 1.0)
SLOPE = Month("an effect vanishes", True, effect=lambda r, d: -0.7 * d["size"] - 0.5 * d.rooms)
GAUSSIAN = (
    *HEALTHY,
    Month("inputs narrow", False, lambda r, d: d.assign(age=20 + (d.age - 20) / 2)),
    Month(
        "a region is absent", False, lambda r, d: d.assign(region=d.region.replace("west", "east"))
    ),
    Month("2% of inputs missing", False, after=spoiled("age", 0.02, np.nan)),
    Month("3% of outcomes missing", False, after=spoiled("y", 0.03, np.nan)),
    Month("errors 8% larger", False, effect=lambda r, d: 0.4 * r.normal(size=len(d))),
    Month("slope off by 4%", False, effect=lambda r, d: 0.06 * d["size"]),
    Month("no outcomes at all", True, after=without_outcomes(same)),
    LEVEL,
    SLOPE,
    Month("all effects shrink", True, effect=lambda r, d: -0.4 * (signal(d) - signal(d).mean())),
    Month("a curve appears", True, effect=lambda r, d: 0.6 * (d["size"] ** 2 - 1)),
    Month("an interaction appears", True, effect=lambda r, d: d["size"] * (d.age - 20) / 10),
    Month("break within the month", True, effect=lambda r, d: 1.5 * (late(d) - 0.4)),
    Month("errors trend", True, effect=lambda r, d: 2.5 * (d.t / len(d) - 0.5)),
    Month("errors gain memory", True, effect=lambda r, d: 1.3 * memory(r, len(d), 0.9)),
    Month(
        "errors fan out", True, effect=lambda r, d: 2.5 * (d["size"] > 0) * r.normal(size=len(d))
    ),
    Month("a channel goes wrong", True, effect=lambda r, d: 1.4 * (d.channel == "web")),
    Month(
        "5% of outcomes tenfold",
        True,
        after=lambda r, d: d.assign(y=d.y.mask(r.random(len(d)) < 0.05, 10 * d.y)),
    ),
    Month("outcomes misjoined", True, after=lambda r, d: d.assign(y=np.roll(d.y, 1))),
    Month("outcomes overdue", True, after=lambda r, d: d.assign(y=d.y.mask(late(d)))),
    Month("inputs swapped", True, after=lambda r, d: d.assign(size=d.rooms, rooms=-d["size"])),
    Month("rows loaded twice", True, after=lambda r, d: pd.concat([d, d])),
    *(
        Month(f"{name}, no outcomes", True, after=without_outcomes(change))
        for name, change in {
            "unit changes": lambda r, d: d.assign(age=12 * d.age),
            "input stuck": lambda r, d: d.assign(age=20.0),
            "feed freezes midway": lambda r, d: d.assign(size=d["size"].mask(late(d), 0.3)),
            "half are defaults": spoiled("rooms", 0.5, 0.0),
            "factor stuck": lambda r, d: d.assign(region="north"),
            "level renamed": lambda r, d: d.assign(region=d.region.replace("east", "E")),
            "30% of inputs missing": spoiled("size", 0.3, np.nan),
            "an input is all missing": lambda r, d: d.assign(age=np.nan),
            "sign flips": lambda r, d: d.assign(rooms=-d.rooms),
        }.items()
    ),
)
USUAL = (*HEALTHY, LEVEL, SLOPE)
LARGE = {"training": (2_000, 20_000), "sizes": (1_500, 15_000)}


def rate(d, effect):
    return np.exp(1 + 0.3 * signal(d) + 0.5 * effect)


WORLDS = (
    World("linear", linear(lambda r, d: r.normal(size=len(d))), GAUSSIAN),
    World(
        "tiny months",
        linear(lambda r, d: r.normal(size=len(d))),
        (UNCHANGED, Month("level shifts far", True, effect=lambda r, d: 4.0)),
        sizes=(3, 12, 30),
    ),
    World("heavy tails", linear(lambda r, d: 0.8 * r.standard_t(6, len(d))), USUAL),
    World(
        "log response",
        lambda r, d, e: np.exp(0.2 * (signal(d) + e + r.normal(size=len(d)))),
        USUAL,
        response="log(y)",
    ),
    World(
        "weighted",
        linear(lambda r, d: r.normal(size=len(d)) * np.sqrt(d.age / 20)),
        USUAL,
        {"weights": "20 / age"},
    ),
    World(
        "AR(1)",
        linear(lambda r, d: memory(r, len(d))),
        USUAL,
        {"estimator": "gls_ar1"},
        sizes=(400, 2_000),
    ),
    World(
        "ridge",
        linear(lambda r, d: r.normal(size=len(d))),
        USUAL,
        {"estimator": {"type": "ridge", "penalty": 0.3}},
    ),
    World(
        "Huber", linear(lambda r, d: 0.8 * r.standard_t(6, len(d))), USUAL, {"estimator": "huber"}
    ),
    World(
        "logistic",
        lambda r, d, e: 1 * (r.random(len(d)) < expit(0.6 * signal(d) + 0.8 * e - 1)),
        USUAL,
        {"family": "binomial"},
        **LARGE,
    ),
    World("Poisson", lambda r, d, e: r.poisson(rate(d, e)), USUAL, {"family": "poisson"}),
    World(
        "negative binomial",
        lambda r, d, e: r.poisson(rate(d, e) * r.gamma(3, 1 / 3, len(d))),
        USUAL,
        {"family": "negative_binomial"},
        sizes=(400, 2_000),
    ),
    World(
        "gamma", lambda r, d, e: rate(d, e) * r.gamma(4, 0.25, len(d)), USUAL, {"family": "gamma"}
    ),
)


def audits(world, rng, repeats, path):
    formula = f"{world.response} ~ size + rooms + age + region"
    development = {
        "data": {"time": "t"},
        "model": {"formula": formula} | world.model,
        "remedies": {"refit": False},
    }
    monitoring = {
        "data": {"time": "t", "segments": ["region", "channel"]},
        "model": {"frozen": path},
    }
    for rows in world.training * repeats:
        auditor.run(development, data=world.draw(rng, rows, UNCHANGED)).freeze(path)
        for month in world.months:
            for n in world.sizes:
                yield month, (rows, n), auditor.run(monitoring, data=world.draw(rng, n, month))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="the models whose name holds this")
    parser.add_argument("--why", action="store_true", help="print the findings of each mistake")
    options = parser.parse_args()
    failed, causes, warned = defaultdict(list), defaultdict(Counter), []
    with tempfile.TemporaryDirectory() as folder:
        for world in (world for world in WORLDS if options.only in world.name):
            rng = np.random.default_rng([options.seed, *world.name.encode()])
            for month, sizes, result in audits(
                world, rng, options.repeats, str(Path(folder, "m.json"))
            ):
                key = world.name, month.name, month.broken
                for finding in (f for f in result.findings if f.status == "error"):
                    sys.exit(f"{key}: {finding.rule}: {finding.message}")
                failed[key].append(not result.passed)
                causes[key].update([result.cause] if result.cause else [])
                warned += [result.status == "warn"] * (month is UNCHANGED)
                if options.why and result.passed == month.broken:
                    flagged = [(f.rule, f.message) for f in result.findings if f.status.flagged]
                    print(key, sizes, flagged)
    for key, outcomes in failed.items():
        kind, usual = "caught" if key[2] else "false alarm", dict(causes[key].most_common(3))
        print(f"{key[0]:18}{key[1]:38}{kind:12}{np.mean(outcomes):5.0%}  {usual or ''}")
    healthy, broken = (
        [x for key in failed if key[2] is side for x in failed[key]] for side in (False, True)
    )
    print(
        f"False alarms {np.mean(healthy):.1%} of {len(healthy):,}; breaks caught "
        f"{np.mean(broken):.1%} of {len(broken):,}; "
        f"warnings in {np.mean(warned):.1%} of unchanged months"
    )
    return 0 if np.mean(healthy) <= MOST_FALSE_ALARMS and np.mean(broken) >= LEAST_CAUGHT else 1


if __name__ == "__main__":
    sys.exit(main())
