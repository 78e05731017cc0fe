"""A block of typed rows: what every source becomes, and all that the engine sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from auditor.arrays import Floats, Index, Ints

# Ticks of different groups lie at least this far apart, so no lag reaches across.
GROUP_STRIDE = 1 << 36


@dataclass(frozen=True)
class Coded:
    """A category column. Code -1 is missing. All frames of a store share one sorted `levels`."""

    codes: Ints
    levels: Sequence[str]

    def __getitem__(self, index: Index) -> Self:
        return replace(self, codes=self.codes[index])

    def __len__(self) -> int:
        return len(self.codes)


# Numbers, and dates as days since 1970, are float64 with NaN for missing.
Column = Floats | Coded


@dataclass(frozen=True)
class Frame:
    """Rows in the store's order.

    `rows` are 1-based data rows of the source as given. With a time or group column, `ticks`
    rise strictly through the store: a row's predecessor k periods earlier is the row whose
    tick is k less, and `ticks // GROUP_STRIDE` numbers the group. `times` is the time column
    on the scale of the store's clock. Rows whose time or group is missing come last.
    """

    columns: dict[str, Column]
    rows: Ints
    ticks: Ints | None = None
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Index) -> "Frame":
        return Frame(
            {name: column[index] for name, column in self.columns.items()},
            self.rows[index],
            None if self.ticks is None else self.ticks[index],
            None if self.times is None else self.times[index],
        )

    @staticmethod
    def concat(frames: Sequence["Frame"]) -> "Frame":
        first = frames[0]
        if len(frames) == 1:
            return first
        ticks = [frame.ticks for frame in frames if frame.ticks is not None]
        times = [frame.times for frame in frames if frame.times is not None]
        return Frame(
            {name: _joined([frame.columns[name] for frame in frames]) for name in first.columns},
            np.concatenate([frame.rows for frame in frames]),
            np.concatenate(ticks) if ticks else None,
            np.concatenate(times) if times else None,
        )


def _joined(parts: list[Column]) -> Column:
    values: np.ndarray = np.concatenate(
        [part.codes if isinstance(part, Coded) else part for part in parts]
    )
    return replace(parts[0], codes=values) if isinstance(parts[0], Coded) else values
