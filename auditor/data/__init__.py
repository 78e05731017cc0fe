"""Files, databases and DataFrames, parsed once into typed blocks of rows."""

from auditor.data.clock import Clock
from auditor.data.dates import parse_date
from auditor.data.frame import GROUP_STRIDE, Coded, Column, Frame
from auditor.data.reader import Reader, open_source
from auditor.data.store import Held, Partition, Store

__all__ = [
    "GROUP_STRIDE",
    "Clock",
    "Coded",
    "Column",
    "Frame",
    "Held",
    "Partition",
    "Reader",
    "Store",
    "open_source",
    "parse_date",
]
