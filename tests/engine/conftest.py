import numpy as np
import pandas as pd
import pytest

from auditor.data import pieces
from auditor.data.formats import columnar, textfile


@pytest.fixture(scope="session")
def panel():
    """Shuffled monthly rows of 150 shops, with gaps, blanks, spellings and a total at the foot."""
    rng, shops, months = np.random.default_rng(0), 150, 40
    n = shops * months
    x, z = rng.normal(size=(2, n))
    table = pd.DataFrame(
        {
            "shop": np.repeat([f"shop {k}" for k in range(shops)], months),
            "month": np.tile(pd.date_range("2020-01", periods=months, freq="MS"), shops),
            "step": rng.permutation(n),
            "id": [f"r{k}" for k in range(n)],
            "kind": rng.choice(["a", "A ", "b", "c"], n),
            "price": [f"${value:,.2f}" for value in rng.uniform(500, 2000, n)],
            "x": x,
            "z": np.where(rng.random(n) < 0.01, np.nan, z),
            "y": 9 + x + 0.5 * np.roll(x, 1) + 0.3 * z**2 + rng.normal(size=n),
            "visits": rng.poisson(np.exp(1 + 0.3 * x)),
        }
    ).sample(frac=0.98, random_state=0)
    total = table[["x", "z", "y", "visits"]].sum().to_frame().T.assign(kind="Total")
    return pd.concat([table, total], ignore_index=True)


@pytest.fixture
def cramp(monkeypatch):
    """Call it, and a few thousand rows count as large."""

    def cramp():
        monkeypatch.setattr(pieces, "MEMORY_BUDGET", 400_000)
        monkeypatch.setattr(textfile, "BLOCK_BYTES", 60_000)
        monkeypatch.setattr(columnar, "batch_rows", lambda width: 250)

    return cramp


@pytest.fixture(scope="session")
def assert_same():
    """Two audits agree in every word, and in every number up to rounding."""

    def compare(got, want, where):
        if isinstance(want, dict):
            assert got.keys() == want.keys(), where
            for key in want.keys() - {"charts"}:
                compare(got[key], want[key], f"{where}.{key}")
        elif isinstance(want, list):
            assert len(got) == len(want), where
            for k, pair in enumerate(zip(got, want, strict=True)):
                compare(*pair, f"{where}.{k}")
        else:
            near = pytest.approx(want, rel=1e-6, abs=1e-9) if isinstance(want, float) else want
            assert got == near, where

    def assert_same(got, want):
        got, want = got.to_dict(), want.to_dict()
        assert not [f["message"] for f in got["findings"] if f["status"] == "error"]
        for key in ("findings", "model", "data", "cause", "prescription", "passed"):
            compare(got[key], want[key], key)

    return assert_same
