import numpy as np
import pandas as pd
import pytest

import auditor
from auditor.config.data import Data
from auditor.model.frozen.released import Frozen
from auditor.production.predict import predict

QUICK = {"remedies": {"refit": False}}


class Bench:
    """Draws rows, freezes a model on them, and audits or predicts others."""

    def __init__(self, folder):
        self.folder, self.path = folder, folder / "model.json"
        self.rng = np.random.default_rng(5)

    def rows(self, n=400):
        x, z, noise = self.rng.normal(size=(3, n))
        g = self.rng.choice(["a", "b", "c"], n)
        y = 5 + 2 * x - z + (g == "b") + noise
        return pd.DataFrame({"x": x, "z": z, "g": g, "w": self.rng.uniform(0.5, 2, n), "y": y})

    def daily(self, start="2024-01-01", days=120, each=10):
        day = pd.date_range(start, periods=days).repeat(each)
        return self.rows(len(day)).assign(day=day)

    def freeze(self, frame=None, formula="y ~ x + z + g", data=None, **model):
        frame = self.rows() if frame is None else frame
        config = {"data": data or {}, "model": {"formula": formula, **model}} | QUICK
        result = auditor.run(config, data=frame)
        result.freeze(self.path)
        return result

    def audit(self, frame, data=None, model=None, as_of=None, **more):
        config = {"data": data or {}, "model": {"frozen": self.path, **(model or {})}, **more}
        result = auditor.run(config, data=frame, as_of=as_of)
        assert [f.message for f in result.findings if f.status == "error"] == []
        return result

    def findings(self, *arguments, **keys):
        return {f.rule: f for f in self.audit(*arguments, **keys).findings}

    def predict(self, frame):
        return predict(Frozen.read(self.path), Data(), frame).table.to_pandas()


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
