"""Look-ups between row numbers and `data.id`, on the column as it was read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.arrays import Ints
from auditor.data.cells import as_text, mask
from auditor.data.pieces import Piece, scan_column
from auditor.engine.scan import Map


@dataclass(frozen=True)
class Ids:
    pieces: Sequence[Piece]
    column: str
    using: Map

    def of(self, rows: Sequence[int]) -> dict[int, str]:
        wanted = np.asarray(rows, dtype=np.int64)
        pieces = [
            p for p in self.pieces if ((wanted >= p.first) & (wanted < p.first + p.size)).any()
        ]

        def named(numbers: Ints, array: pa.Array) -> dict[int, str]:
            hit = np.isin(numbers, wanted)
            names = as_text(array.filter(hit)).to_pylist()
            return dict(zip(numbers[hit].tolist(), names, strict=True))

        found = scan_column(pieces, self.column, named, self.using) or {}
        return {int(row): found[row] for row in rows if found.get(row)}

    def rows_with(self, ids: Sequence[str]) -> dict[str, list[int]]:
        wanted = [str(name).strip() for name in ids]

        def carrying(numbers: Ints, array: pa.Array) -> list[tuple[int, str]]:
            text = as_text(array)
            hit = mask(pc.is_in(text, pa.array(wanted)))
            return list(zip(numbers[hit].tolist(), text.filter(hit).to_pylist(), strict=True))

        found: dict[str, list[int]] = {name: [] for name in wanted}
        pieces = self.pieces if wanted else []
        for row, name in scan_column(pieces, self.column, carrying, self.using) or []:
            found[name].append(row)
        return {name: found[str(name).strip()] for name in ids}
