"""The vocabulary of charts: a rule builds a `Plot`, and every report draws it in one style."""

from auditor.charts.plot import Plot, bars
from auditor.charts.shapes import Chart

__all__ = ["Chart", "Plot", "bars"]
