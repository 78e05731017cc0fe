"""Files are written whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from auditor.errors import ReportError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the block ends well."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        os.replace(draft, path)  # noqa: PTH105
    except OSError as error:
        raise ReportError(
            f"Cannot write {path}: {error.strerror or error}. Check the folder and its free space."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(path: Path, content: str | bytes) -> Path:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def refuse_overwriting(target: Path, *inputs: str | None) -> None:
    for given in filter(None, inputs):
        with suppress(OSError):
            if target.samefile(given):
                raise ReportError(f"{target} is one of the inputs. Give --out another name.")
