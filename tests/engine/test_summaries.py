import itertools
from functools import partial, reduce

import numpy as np
import pytest
from scipy import stats

from auditor.engine.scan import scan
from auditor.engine.serial import Clusters, Pairs, bartlett_products, lagged_products
from auditor.engine.summaries import Groups, Moments, Top, Triangle, merge


@pytest.fixture(params=range(6))
def rng(request):
    return np.random.default_rng(request.param)


def in_pieces(rng, n, summarize):
    cuts = np.unique(np.r_[0, rng.integers(1, n, 25), n])
    return reduce(merge, (summarize(slice(a, b)) for a, b in itertools.pairwise(cuts)))


def test_moments_far_from_zero(rng):
    x = 1e8 + rng.exponential(size=200)
    found = in_pieces(rng, 200, lambda part: Moments.of(x[part]))
    wanted = x.std(ddof=1), stats.skew(x), stats.kurtosis(x), x.max()
    assert (found.sd, found.skew, found.excess_kurtosis, found.high) == pytest.approx(wanted, 1e-5)


def test_top_breaks_ties_by_row_and_skips_nan(rng):
    x = np.where(rng.random(80) < 0.2, np.nan, rng.integers(0, 9, 80))
    found = in_pieces(rng, 80, lambda part: Top.of(x[part], np.arange(80)[part], 5))
    assert found.rows.tolist() == sorted(np.flatnonzero(x == x), key=lambda i: -x[i])[:5]


def test_triangle_keeps_the_cross_products(rng):
    x = rng.normal(size=(60, 5))
    r = in_pieces(rng, 60, lambda part: Triangle.of(x[part].copy())).r
    np.testing.assert_allclose(r.T @ r, x.T @ x, atol=1e-11)


def test_groups(rng):
    keys, x = rng.integers(0, 4, 90), rng.normal(size=90)
    found = in_pieces(rng, 90, lambda part: Groups.of(keys[part], x[part]))
    assert found.sums[0] == pytest.approx([x[keys == k].sum() for k in range(4)])


def test_pairs_never_bridge_a_gap(rng):
    ticks, x = np.cumsum(rng.choice([1, 1, 1, 2, 9], 70)), rng.normal(size=(70, 2))
    lags = ticks[:, None] - ticks
    products = in_pieces(
        rng, 70, lambda p: Pairs.of(partial(lagged_products, 4), x[p, 0], ticks[p], 4)
    )
    assert products.total[0] == pytest.approx(
        [x[:, 0] @ (lags == k) @ x[:, 0] for k in (1, 2, 3, 4)]
    )
    hac = in_pieces(rng, 70, lambda p: Pairs.of(partial(bartlett_products, 4), x[p], ticks[p], 4))
    np.testing.assert_allclose(hac.total, x.T @ (np.clip(1 - lags / 5, 0, 1) * (lags > 0)) @ x)


def test_clusters_that_straddle_blocks(rng):
    keys, x = np.sort(rng.integers(0, 9, 70)), rng.normal(size=(70, 2))
    meat, count = in_pieces(rng, 70, lambda part: Clusters.of(keys[part], x[part])).finish()
    np.testing.assert_allclose(meat, x.T @ (keys[:, None] == keys) @ x)
    assert count == len(set(keys))


def test_scan_merges_in_order():
    assert scan(range(20), lambda p: (2 * p, 2 * p + 1), lambda b: [b], "") == list(range(40))
