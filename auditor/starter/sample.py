"""A sample of every column that can be read."""

from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.data import Coded, Frame, Reader
from auditor.data.store import Kind
from auditor.errors import DataError
from auditor.lazy import lazy
from auditor.model.dataset import sampled
from auditor.model.survey import SAMPLE_ROWS


@dataclass(frozen=True, eq=False)
class Seen:
    """One column. Labels are held as their codes; NaN is missing."""

    name: str
    kind: Kind
    values: Floats
    rows: Ints
    levels: tuple[str, ...] = ()

    @lazy
    def present(self) -> Mask:
        return ~np.isnan(self.values)

    @lazy
    def distinct(self) -> Floats:
        return np.unique(self.values[self.present])

    @lazy
    def unique_share(self) -> float:
        return len(self.distinct) / max(int(self.present.sum()), 1)

    @lazy
    def whole(self) -> bool:
        return bool((self.distinct % 1 == 0).all())


def read_columns(reader: Reader, names: list[str]) -> tuple[list[Seen], dict[str, str]]:
    """The columns, and the reader's complaint about each that it refuses."""
    try:
        store = reader.load(names)
        share = SAMPLE_ROWS / store.n_rows
        frame = Frame.concat([sampled(f, share) for p in store.partitions for f in p.frames()])
    except DataError as error:
        if len(names) == 1:
            return [], {names[0]: str(error)}
        # The message usually names the column, which saves reading the file again and again.
        blamed = [name for name in names if f"'{name}'" in str(error)][:1] or names[::2]
        parts = (blamed, [name for name in names if name not in blamed])
        (first, faults), (second, more) = (read_columns(reader, part) for part in parts)
        return sorted(first + second, key=lambda seen: names.index(seen.name)), faults | more
    order = np.argsort(frame.rows)
    frame, columns = frame[order], []
    for name in names:
        held = frame.columns[name]
        values = np.where(held.codes < 0, np.nan, held.codes) if isinstance(held, Coded) else held
        levels = tuple(getattr(held, "levels", ()))
        columns.append(Seen(name, store.kinds[name], values, frame.rows, levels))
    return columns, {}
