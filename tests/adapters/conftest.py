import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    rng, n = np.random.default_rng(7), 240
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "area": rng.uniform(40, 200, n),
            "region": rng.choice(["East", "North", "South"], n),
            "w": rng.uniform(0.5, 2, n),
            "firm": rng.integers(0, 40, n),
            "tries": rng.integers(2, 9, n),
        }
    )
    signal = 0.5 * frame.x + 0.004 * frame.area + 0.4 * (frame.region == "North") - 0.3
    return frame.assign(
        y=2 + 3 * signal + rng.normal(size=n),
        event=rng.binomial(1, 1 / (1 + np.exp(-signal))),
        wins=rng.binomial(frame.tries, 1 / (1 + np.exp(-signal))),
        claims=rng.negative_binomial(3, 3 / (3 + 2 * frame.w * np.exp(signal))),
        cost=rng.gamma(4, np.exp(signal) / 4),
    )


@pytest.fixture
def quick():
    """Trials of remedies take most of an audit's time."""
    return {"remedies": {"refit": False}}


@pytest.fixture
def by_rule():
    return lambda audit: {finding.rule: finding for finding in audit.findings}
