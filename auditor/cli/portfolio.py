"""Several configs in one run: a folder for each, and an index of them all."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from auditor.cli import stale
from auditor.cli.job import DEFAULTS, Job
from auditor.errors import AuditError
from auditor.report import index


def arrange(jobs: Sequence[Job], out: str | None) -> Path:
    """Keep the jobs' reports, baselines and histories apart. Returns the folder of the index."""
    root = Path(out or DEFAULTS["out"].default)
    wanted = Counter(job.out.resolve() for job in jobs)
    filed: dict[tuple[Path, str], Job] = {}
    for job, name in zip(jobs, folder_names([job.source for job in jobs]), strict=True):
        if job.out == root or wanted[job.out.resolve()] > 1:
            job.out /= name
        if job.baseline:
            job.baseline = job.baseline / name / "audit.json"
        if job.history and not job.problem:
            first = filed.setdefault((job.history.resolve(), job.model), job)
            if first is not job:
                job.problem = (
                    f"{first.source} is also named '{job.model}' and shares the history "
                    f"{job.history}. Give each model a name of its own."
                )
    return root


def folder_names(configs: Sequence[str]) -> list[str]:
    """The files' names; where those repeat, the folders that tell them apart."""
    paths = [Path(os.path.abspath(config)) for config in configs]  # noqa: PTH100
    common = Path(os.path.commonpath([path.parent for path in paths]))
    folders = [path.parent.relative_to(common).parts for path in paths]
    choices = (
        [path.stem for path in paths],
        ["-".join(parts) for parts in folders],
        ["-".join([*parts, path.stem]) for parts, path in zip(folders, paths, strict=True)],
    )
    for names in choices:
        # Windows and macOS take names that differ only by case for the same folder.
        if len({name.lower() for name in names if name.strip(".")}) == len(names):
            return names
    return [f"{name}-{i}" for i, name in enumerate(choices[-1], 1)]


def write_index(root: Path, jobs: Sequence[Job]) -> list[Path]:
    formats = {name for job in jobs for name in job.formats}
    written = index.write([_member(job, root) for job in jobs], root, formats)
    stale.drop_replaced(written)
    return written


def _member(job: Job, root: Path) -> index.Member:
    trend = job.record.history.trend if job.record and job.record.history else []
    if job.history and not trend:
        from auditor.history.store import opened

        with suppress(AuditError), opened(job.history) as store:
            trend = [entry.point for entry in store.entries(job.model) if not entry.superseded]
    files = [Path(os.path.relpath(path, root)).as_posix() for path in job.written]
    return index.Member.of(job.title, job.source, job.record, job.problem, trend, files)
