"""The model, the data and the evidence, described for a reader and stored in the Record."""

from auditor.describe.evidence import charted, charts_after, charts_of
from auditor.describe.overview import overview_of

__all__ = ["charted", "charts_after", "charts_of", "overview_of"]
