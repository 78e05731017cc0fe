"""The only loop over partitions. Threads and clusters differ only in the `map` given to it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial, reduce
from itertools import chain, islice
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from auditor.engine.summaries import merge

P = TypeVar("P")
B = TypeVar("B")
S = TypeVar("S")
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]

# Beyond this, the interpreter lock leaves further threads idle while each still holds a block.
MAX_THREADS = 8

progress: ContextVar[Progress | None] = ContextVar("progress", default=None)


def threaded(
    function: Callable[[P], S], items: Iterable[P], most: int = MAX_THREADS, ahead: int = 2
) -> Iterator[S]:
    """Map in order on up to `most` threads, each at most `ahead` items ahead of the caller."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    rest = iter(items)
    first = deque(islice(rest, min(cores or 1, most)))
    workers, items = len(first), chain((first.popleft() for _ in range(len(first))), rest)
    if workers < 2:
        yield from map(function, items)
        return
    pending: deque[Future[S]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, function, item))
            if len(pending) > ahead * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_background(work: Callable[[], S]) -> Future[S]:
    """On a daemon thread, so that an audit that stops early does not wait for it."""
    future: Future[S] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def scan(
    partitions: Sequence[P],
    blocks: Callable[[P], Iterable[B]],
    summarize: Callable[[B], S],
    label: str,
    using: Map = threaded,
) -> S:
    """Summarize every block of every partition, and merge in order. None when there is no block."""
    results = mapped(partial(_fold, blocks, summarize), partitions, label, using)
    return reduce(merge, results, None)


def mapped(
    function: Callable[[P], S], partitions: Sequence[P], label: str, using: Map = threaded
) -> Iterable[S]:
    """One result for each partition, in order."""
    results = using(function, partitions)
    if (show := progress.get()) and len(partitions) > 1:
        results = show(results, label, len(partitions))
    return results


def _fold(blocks: Callable[[P], Iterable[B]], summarize: Callable[[B], S], partition: P) -> Any:
    return reduce(merge, map(summarize, blocks(partition)), None)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Blocks already use every core, and BLAS threads would only contend with them."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
