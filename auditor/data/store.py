"""The loaded data: partitions that can be scanned again and again, and how they were read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from auditor.data.clock import Clock
from auditor.data.frame import Frame
from auditor.data.ids import Ids
from auditor.engine.scan import Map, scan, threaded

Kind = Literal["number", "category", "date"]


class Partition(Protocol):
    """A run of rows. It can be pickled, and scanned many times from several threads."""

    def frames(self) -> Iterator[Frame]: ...


@dataclass(frozen=True)
class Held:
    """A partition in memory."""

    frame: Frame

    def frames(self) -> Iterator[Frame]:
        yield self.frame


@dataclass(frozen=True)
class Store:
    """`sha256()` is of the files' bytes, or of the used columns of a DataFrame or query."""

    partitions: Sequence[Partition]
    n_rows: int
    kinds: dict[str, Kind]
    clock: Clock | None = None
    name: str = "DataFrame"
    notes: list[str] = field(default_factory=list)
    sha256: Callable[[], str] = str
    id_column: Ids | None = None
    using: Map = threaded  # runs a function on each partition, wherever they can be read
    is_sample: bool = False  # whether it holds only some of the `n_rows`

    def holding(self, frame: Frame) -> "Store":
        """A store that holds only these rows, and otherwise describes the same data."""
        return replace(self, partitions=[Held(frame)], using=threaded, is_sample=True)

    def fetched(self) -> "Store":
        """All the rows in this process. Only for small data."""
        if self.using is threaded:
            return self
        frames = scan(self.partitions, lambda p: p.frames(), lambda f: [f], "Fetching", self.using)
        return replace(self.holding(Frame.concat(frames)), is_sample=self.is_sample)

    def ids(self, rows: Sequence[int]) -> dict[int, str]:
        """The `data.id` of each of these rows that has one."""
        return self.id_column.of(rows) if self.id_column else {}

    def rows_with(self, ids: Sequence[str]) -> dict[str, list[int]]:
        """The rows that carry each id; none for an id that is absent."""
        return self.id_column.rows_with(ids) if self.id_column else {name: [] for name in ids}
