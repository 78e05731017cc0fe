"""What must not matter: block size, storage type, units and the scale of the weights."""

import numpy as np
import pytest
from simulated import FORMULA, audit, autoregressive, essentials, statuses, table

from auditor.model import dataset


@pytest.mark.parametrize(
    ("formula", "data", "model"),
    [
        (FORMULA + " + g", {"segments": ["g"]}, {"weights": "w"}),
        ("diff(y) ~ lag(x1, 3) + bs(x3, df=4)", {"time": "t"}, {"covariance": "hac"}),
        (
            FORMULA,
            {"time": "t", "group": "unit"},
            {"covariance": "cluster", "estimator": "gls_ar1"},
        ),
        ("I(y > 20) ~ x2 + x3 + g", {"time": "t"}, {"family": "binomial"}),
    ],
)
def test_block_size(monkeypatch, formula, data, model):
    frame = table(240, rest=autoregressive).assign(unit=lambda d: d.t // 30).drop([50, 51])
    frame.loc[[3, 100], "x3"] = np.nan
    whole = audit(frame, formula, data=data, model=model)
    monkeypatch.setattr(dataset, "BLOCK_CELLS", 1)
    pieces = audit(frame, formula, data=data, model=model)
    assert essentials(pieces) == pytest.approx(essentials(whole), rel=1e-5, abs=1e-7)
    assert pieces.record.data.left_out == whole.record.data.left_out


@pytest.mark.parametrize(
    "types", [{"k": "int8", "g": "string"}, {"k": "UInt8", "g": "category"}, {"k": "float32"}]
)
def test_storage_type(types):
    frame, formula = table().assign(k=lambda d: d.t % 100), "y ~ k + I(k^2) + x1 + g"
    assert essentials(audit(frame.astype(types), formula)) == essentials(audit(frame, formula))


@pytest.mark.parametrize("seed", range(6))
def test_units(seed):
    rng = np.random.default_rng(seed)
    frame = table(200, seed, lambda r, d: autoregressive(r, d, seed / 8) * np.exp(seed / 9 * d.x3))
    changed = frame.assign(
        **{
            c: (frame[c] + 1e3 * rng.normal()) * 10 ** rng.uniform(-9, 9) for c in ("y", "x1", "x3")
        },
        w=frame.w * 10 ** rng.uniform(-9, 9),
    )
    one, other = (audit(f, data={"time": "t"}, model={"weights": "w"}) for f in (frame, changed))
    assert statuses(one) == statuses(other)
