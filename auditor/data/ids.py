"""Look-ups between row numbers and `data.id`, on the column as it was read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.data.cells import as_text, mask
from auditor.data.pieces import Piece, scan


@dataclass(frozen=True)
class Ids:
    pieces: Sequence[Piece]
    column: str

    def of(self, rows: Sequence[int]) -> dict[int, str]:
        wanted = np.asarray(rows, dtype=np.int64)
        pieces = [
            p for p in self.pieces if ((wanted >= p.first) & (wanted < p.first + p.size)).any()
        ]
        found: dict[int, str] = {}
        for numbers, array in scan(pieces, self.column):
            hit = np.isin(numbers, wanted)
            names = as_text(array.filter(hit)).to_pylist()
            found.update(zip(numbers[hit].tolist(), names, strict=True))
        return {int(row): found[row] for row in rows if found.get(row)}

    def rows_with(self, ids: Sequence[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {str(name).strip(): [] for name in ids}
        for numbers, array in scan(self.pieces if found else [], self.column):
            text = as_text(array)
            hit = mask(pc.is_in(text, pa.array(list(found))))
            for row, name in zip(numbers[hit].tolist(), text.filter(hit).to_pylist(), strict=True):
                found[name].append(row)
        return {name: found[str(name).strip()] for name in ids}
