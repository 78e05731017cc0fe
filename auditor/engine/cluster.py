"""A Dask cluster: another `map` for `scan`, and a shuffle for sorting."""

import os
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from importlib.util import find_spec
from typing import Any

from auditor.config.engine import Engine
from auditor.engine.scan import in_background, single_threaded_blas
from auditor.errors import AuditError, ConfigError
from auditor.lazy import lazy

TRUSTED = "AUDITOR_TRUSTED_SCHEDULERS"
CONNECT_SECONDS = 5
_KEY = "engine.scheduler"

current: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def running_on(engine: Engine) -> Iterator[None]:
    """Within this, a source that workers can read is scanned on the config's cluster, if any."""
    with ExitStack() as closing, single_threaded_blas():
        address = engine.scheduler
        cluster = Cluster(address, engine.worker_wait, closing) if address else None
        closing.callback(current.reset, current.set(cluster))
        yield


class Cluster:
    def __init__(self, address: str, worker_wait: float, closing: ExitStack) -> None:
        self.address, self._worker_wait, self._closing = address, worker_wait, closing
        self._kept: dict[str, Any] = {}

    @lazy
    def client(self) -> Any:
        """Connects when it is first needed."""
        if self.address not in os.environ.get(TRUSTED, "").replace(",", " ").split():
            raise ConfigError(
                "A Dask scheduler can run code on this machine, so a config alone cannot connect "
                f"to one. If you trust it, set the environment variable {TRUSTED}={self.address}",
                _KEY,
            )
        if not find_spec("distributed"):
            raise ConfigError(
                f"{_KEY} needs the extra 'dask'. In auditor's source folder, run: "
                'pip install ".[dask]"',
                _KEY,
            )
        from distributed import Client

        # All traffic goes through the one address that was trusted.
        connect = partial(Client, self.address, set_as_default=False, direct_to_workers=False)
        try:
            # Dask's own timeout does not cover a port that accepts and then says nothing.
            connecting = in_background(partial(connect, timeout=CONNECT_SECONDS))
            client = connecting.result(CONNECT_SECONDS + 1)
        except Exception as error:
            raise ConfigError(
                f"Cannot reach a Dask scheduler at {self.address} ({_reason(error)}). Check the "
                f"address and that it is running, or remove {_KEY} to audit on this machine.",
                _KEY,
            ) from error
        self._closing.callback(client.close)
        return client

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """In order. One batch of tasks runs while the batch before it is fetched."""
        from auditor.engine.parcels import Parcel, Pass

        if not items:
            return
        sent, name = Pass(function, items), _new_key()

        def start(places: range) -> list[Any]:
            kept = [{key: self._kept[key] for key in sent.needs[place]} for place in places]
            parcels, keys = [parcel] * len(places), [f"{name}-{place}" for place in places]
            return self.client.map(Parcel.answer, parcels, places, kept, key=keys) if kept else []

        with self._failing():
            parcel, places = self._placed(sent.parcel), range(len(items))
            size = max(4 * sum(self.client.nthreads().values()), 16)
            running = start(places[:size])
        for first in places[::size]:
            with self._failing():
                due, running = running, start(places[first + size : first + 2 * size])
                answers = self.client.gather(self._finished(due))
            yield from map(sent.result, answers)

    def shuffle(
        self,
        deal: Callable[[Any], Any],
        items: Sequence[Any],
        empty: Any,
        buckets: int,
        arrange: Callable[[Any], Any],
    ) -> list[Any]:
        """Keep on the workers what `arrange` makes of each bucket's rows.

        `deal` makes an item a DataFrame like `empty`, whose last column is the bucket of each row.
        """
        import dask.dataframe as dd
        from dask.delayed import delayed

        from auditor.engine.parcels import Kept, Parcel, Pass

        with self._failing(), self.client.as_current():
            parcel = self._placed(Pass(deal, items).parcel)
            tasks = [delayed(Parcel.call)(parcel, place) for place in range(len(items))]
            dealt = dd.from_delayed(tasks, empty, verify_meta=False)
            moved = dealt.set_index(
                empty.columns[-1], divisions=list(range(buckets + 1)), shuffle_method="p2p"
            )
            arranged = self.client.compute([*map(delayed(arrange), moved.to_delayed())])
            self._kept |= {future.key: future for future in self._finished(arranged)}
        return [Kept(future.key) for future in arranged]

    def _placed(self, parcel: Any) -> Any:
        """As a task's result, which Dask makes again if its worker dies; scattered data is lost."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return self.client.submit(_itself, parcel, key=_new_key())

    def _finished(self, futures: list[Any]) -> list[Any]:
        """Dask itself would wait for a worker for ever."""
        staffed = time.monotonic()
        for future in futures:
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=min(self._worker_wait, 1))
                    break
                if self.client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > self._worker_wait:
                    raise AuditError(
                        f"The Dask scheduler at {self.address} has had no worker for "
                        f"{self._worker_wait:g} s. Start some, or raise engine.worker_wait."
                    )
            staffed = time.monotonic()
            if future.status == "error":
                future.result()
        return futures

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except AuditError:
            raise
        except Exception as error:
            raise AuditError(
                f"The Dask cluster at {self.address} failed ({_reason(error)}). See its logs. The "
                "scheduler and the workers need the same Python, Dask and auditor as this machine."
            ) from error


def _itself(value: Any) -> Any:
    return value


def _new_key() -> str:
    return f"auditor-{uuid.uuid4().hex}"


def _reason(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0][:200].rstrip(": .")
