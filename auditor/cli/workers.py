"""Many small audits at once. A large one already uses every core, and needs the memory."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from auditor.cli.job import Job

LEAST_JOBS = 8
MOST_WORKERS = 8
SMALL_BYTES = 5_000_000


def finished(jobs: Sequence[Job]) -> Generator[Job, None, None]:
    """Run the jobs, and yield each when it is done: the small ones first, if they are many."""
    small = [job for job in jobs if _is_small(job)]
    # Only a fork starts soon enough to pay, and it is safe only on Linux.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    done = set()
    if cores > 1 and len(small) >= LEAST_JOBS:
        # If a worker dies, what is left runs here.
        with suppress(BrokenExecutor, OSError):
            for job in _in_parallel(small, min(cores, MOST_WORKERS)):
                done.add(job.source)
                yield job
    for job in jobs:
        if job.source not in done:
            job.run(show=len(jobs) == 1)
            yield job


def _is_small(job: Job) -> bool:
    with suppress(KeyError, TypeError, OSError, ValueError):
        path = Path(job.settings.tree["data"]["path"])
        here = "engine" not in job.settings.tree
        return here and path.is_file() and path.stat().st_size < SMALL_BYTES
    return False


def _in_parallel(jobs: Sequence[Job], workers: int) -> Iterator[Job]:
    import auditor.pipeline  # noqa: F401  (loaded once, before the fork)
    from auditor.rules.registry import installed

    installed()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start)
    try:
        for job, result in zip(jobs, pool.map(_run, jobs), strict=True):
            vars(job).update(vars(result))
            yield job
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    """The command decides what an interrupt means, and no worker outlives it."""

    def follow() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(2)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=follow, daemon=True).start()


def _run(job: Job) -> Job:
    job.run(show=False)
    return job
