"""What travels to a cluster's workers and back: a pass goes once, and each task is a number."""

import io
import pickle
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from auditor.errors import AuditError, DataError
from auditor.lazy import lazy

DISTRIBUTION = "regression-auditor"
_LONG = 64  # a tuple this long holds a column's levels, which every returned frame refers to

_at_hand: ContextVar[dict[str, Any]] = ContextVar("at_hand")


@dataclass(frozen=True)
class Kept:
    """A value that stays on the workers. A task whose item holds it may read it."""

    key: str

    @property
    def value(self) -> Any:
        return _at_hand.get()[self.key]


class _Packer(cloudpickle.Pickler):
    """Writes a long tuple as its place in `shared`, which it extends only if it is `sending`."""

    def __init__(self, shared: list[Any], sending: bool) -> None:
        self.out = io.BytesIO()
        super().__init__(self.out)
        self.shared, self.sending = shared, sending
        self.places = {id(value): place for place, value in enumerate(shared)}
        self.kept: list[str] = []

    def persistent_id(self, value: object) -> int | None:
        if isinstance(value, Kept):
            self.kept.append(value.key)
        long = type(value) is tuple and len(value) > _LONG and isinstance(value[0], str)
        if long and self.sending and id(value) not in self.places:
            self.places[id(value)] = len(self.shared)
            self.shared.append(value)
        return self.places.get(id(value))


def _unpacked(data: bytes, shared: Sequence[Any], count: int) -> list[Any]:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return shared[place]

    unpacker = Unpacker(io.BytesIO(data))
    return [unpacker.load() for _ in range(count)]


class Pass:
    """The client's side. `needs[k]` are the keys of the kept values that item k reads."""

    def __init__(self, function: Callable[[Any], Any], items: Iterable[Any]) -> None:
        self._shared: list[Any] = []
        packer = _Packer(self._shared, sending=True)
        packer.dump(function)
        self.needs: list[list[str]] = []
        for item in items:
            packer.kept = []
            packer.dump(item)
            self.needs.append(packer.kept)
        packed = packer.out.getvalue(), cloudpickle.dumps(self._shared)
        self.parcel = Parcel(version(DISTRIBUTION), len(self.needs), *packed)

    def result(self, answer: bytes) -> Any:
        (value,) = _unpacked(answer, self._shared, 1)
        if isinstance(value, _Raised):
            raise value.error
        return value


@dataclass(frozen=True)
class _Raised:
    """An error travels as an answer, so that it is not taken for a failure of the cluster."""

    error: Exception


@dataclass(frozen=True, eq=False, repr=False)
class Parcel:
    """The workers' side. Each opens it once."""

    version: str
    count: int
    body: bytes
    shared: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.version, self.count, self.body, self.shared)

    @lazy
    def _opened(self) -> tuple[list[Any], list[Any]]:
        if (own := version(DISTRIBUTION)) != self.version:
            raise AuditError(f"A Dask worker has auditor {own}. Install {self.version} there.")
        shared = pickle.loads(self.shared)
        try:
            contents = _unpacked(self.body, shared, 1 + self.count)
        except ImportError as error:
            raise AuditError(f"A Dask worker lacks '{error.name}'. Install it there.") from error
        # For good: tasks overlap, so none of them could restore the limit.
        threadpool_limits(1, user_api="blas")
        return shared, contents

    def call(self, place: int) -> Any:
        function, item = self._opened[1][0], self._opened[1][1 + place]
        try:
            return function(item)
        except DataError as error:
            if isinstance(error.__cause__, FileNotFoundError | PermissionError):
                error.args = (f"{error} Every Dask worker must see it at the same path.",)
            raise

    def answer(self, place: int, kept: dict[str, Any]) -> bytes:
        token = _at_hand.set(kept)
        try:
            value, shared = self.call(place), self._opened[0]
        except Exception as error:
            if not isinstance(error, AuditError):
                error.add_note(f"On a Dask worker: {traceback.format_exc()}")
            value, shared = _Raised(error), []
        finally:
            _at_hand.reset(token)
        packer = _Packer(shared, sending=False)
        packer.dump(value)
        return packer.out.getvalue()
