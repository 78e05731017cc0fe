import io
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import auditor

MARKUP = "<b>$x$ {{7*7}}</b>"
LEVEL = "<script>alert(1)</script>"
WILD_ROW, WILD_ID, WILD_VALUE = 77, "ID-00076", 9876.543


@pytest.fixture(scope="session")
def sales():
    """Awkward names, one wild row, a missing value, and a column that no model uses."""
    random, n = np.random.default_rng(1), 150
    frame = pd.DataFrame(
        {
            "parcel": [f"ID-{i:05}" for i in range(n)],
            "Größe αβ Цена": random.normal(size=n),
            MARKUP: random.normal(size=n),
            "kind": random.choice([LEVEL, "$\\frac{a}$"], n),
            "salary_of_owner": random.normal(size=n),
        }
    )
    frame["price"] = 20 + 2 * frame["Größe αβ Цена"] + random.normal(size=n)
    frame.loc[WILD_ROW - 1, ["price", "Größe αβ Цена"]] = WILD_VALUE, 3.5
    frame.loc[122, MARKUP] = np.nan
    return frame


@pytest.fixture(scope="session")
def config():
    return {
        "name": "<i>Sales</i> {{ 6*7 }}",
        "data": {
            "id": "parcel",
            "exclude": [{"ids": ["ID-00140"], "reason": "Row 141 (ID-00140) was mistyped"}],
            "columns": {"price": {"label": "Sale price", "unit": "EUR"}},
        },
        "model": {"formula": f"price ~ `Größe αβ Цена` + `{MARKUP}` + kind"},
        "rules": {"autocorrelation": False},
        "remedies": {"challengers": False},
        "gate": {
            "waivers": [
                {
                    "rule": "normality",
                    "reason": "Known since launch",
                    "owner": "Model risk",
                    "expires": "2999-01-01",
                }
            ]
        },
        "report": {
            "about": {"owner": "Valuation desk", "version": 2.1},
            "brand": {"notice": '"; } </style> Confidential'},
            "comments": {"influence": "{% raw %} <u>checked</u>"},
            "signoff": ["Validator"],
        },
    }


@pytest.fixture(scope="session")
def audit(sales, config):
    return auditor.run(config, data=sales)


@pytest.fixture(scope="session")
def written(audit, tmp_path_factory):
    """The folder of its three files."""
    out = tmp_path_factory.mktemp("written")
    audit.write(out)
    return out


@pytest.fixture(scope="session")
def small():
    """A passing audit with few charts, which is quick to render."""
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6.0], "y": [1.1, 1.9, 3.2, 3.8, 5.1, 6.0]})
    off = ("influence", "linearity", "homoscedasticity", "autocorrelation", "normality")

    def audited(**config):
        config["rules"] = dict.fromkeys(off, False) | config.get("rules", {})
        return auditor.check(frame, "y ~ x", config=config)

    return audited


class _Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(html)
        self.text = " ".join("".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self.words.append(data)


@pytest.fixture(scope="session")
def parsed():
    return _Parsed


@pytest.fixture(scope="session")
def pages():
    def texts(pdf):
        reader = PdfReader(io.BytesIO(pdf))
        return [" ".join(page.extract_text().split()) for page in reader.pages]

    return texts
