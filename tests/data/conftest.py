from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from auditor.config.source import Source
from auditor.data import Coded, Frame, open_source, pieces
from auditor.data.formats import textfile


def plain(column):
    if isinstance(column, Coded):
        return [column.levels[code] if code >= 0 else None for code in column.codes]
    return [None if np.isnan(value) else value for value in column.tolist()]


@pytest.fixture
def load(tmp_path):
    """Load text, bytes, a path or a DataFrame; the result's `values` are plain lists."""

    def load(
        data=None, columns=None, categories=(), period=None, name="data.csv", types=(), **keys
    ):
        frame = None
        if isinstance(data, str | bytes):
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
            data = tmp_path / name
        if hasattr(data, "__fspath__"):
            keys["path"] = str(data)
        else:
            frame = data
        declared = {n: {"type": t} if isinstance(t, str) else t for n, t in dict(types).items()}
        reader = open_source(Source(columns=declared, **keys), frame, period)
        store = reader.load(columns or list(filter(None, reader.names)), categories)
        whole = Frame.concat([frame for part in store.partitions for frame in part.frames()])
        assert len(whole) == store.n_rows
        values = {name: plain(column) for name, column in whole.columns.items()}
        notes = " ".join(store.notes)
        return SimpleNamespace(store=store, frame=whole, values=values, notes=notes)

    return load


@pytest.fixture
def table():
    rng, n = np.random.default_rng(0), 40
    return pd.DataFrame(
        {
            "day": pd.date_range("2023-01-02", periods=n),
            "region": rng.choice(["North East", "Zürich", "NA"], n),
            "price": rng.normal(2000, 1500, n).round(2),
            "share": np.where(np.arange(n) == 5, np.nan, rng.random(n).round(3)),
            "units": rng.integers(1, 5000, n),
        }
    )


@pytest.fixture
def expected(table):
    """The values of `table`, worked out without the package."""
    days = (table.day - pd.Timestamp("1970-01-01")).dt.days
    return table.assign(day=days).astype(object).where(table.notna(), None).to_dict("list")


@pytest.fixture
def cramped(monkeypatch):
    """Blocks and a memory budget so small that a few thousand rows count as large."""
    monkeypatch.setattr(pieces, "MEMORY_BUDGET", 30_000)
    monkeypatch.setattr(textfile, "BLOCK_BYTES", 8_000)
