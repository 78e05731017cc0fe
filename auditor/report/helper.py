"""A second process that loads matplotlib and WeasyPrint while the command is still auditing.

Loading them takes about as long as a small audit. The helper is given audit.json and returns the
reports. If anything goes wrong there, the caller renders them itself, and so meets the true error.
"""

import atexit
import gc
import os
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import IO

FORMATS = ("html", "pdf")

_running: list[subprocess.Popen[bytes]] = []


def start(formats: Collection[str]) -> None:
    wanted = [name for name in FORMATS if name in formats]
    # Once the pipeline is loaded there is little left to overlap with.
    if (
        wanted
        and not _running
        and "auditor.pipeline" not in sys.modules
        and (os.cpu_count() or 1) > 1
    ):
        with suppress(OSError):
            command = [sys.executable, "-Pc", f"from {__name__} import serve; serve()", *wanted]
            pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
            environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            _running.append(
                subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment)
            )
            atexit.register(stop)


def stop() -> None:
    while _running:
        with suppress(OSError), _running.pop() as process:
            process.kill()


def running() -> bool:
    return bool(_running)


def rendered(stored: str) -> dict[str, bytes]:
    """Each format that the helper was started for, or none."""
    process = _running[0]
    assert process.stdin and process.stdout and isinstance(process.args, list)
    try:
        _send(process.stdin, stored.encode())
        return {
            name: _receive(process.stdout)
            for name in FORMATS
            if name == "html" or name in process.args
        }
    except (OSError, ValueError):
        stop()
        return {}
    except BaseException:
        stop()  # or its late answer would be taken for the next report
        raise


def _send(pipe: IO[bytes], content: bytes) -> None:
    pipe.write(b"%d\n%s" % (len(content), content))
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    size = int(pipe.readline())
    if len(content := pipe.read(size)) < size:
        raise ValueError("the other process has ended")
    return content


def serve() -> None:
    """It ends when its input does, so it cannot outlive the command."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with_pdf = "pdf" in sys.argv
    gc.disable()
    from pydantic import TypeAdapter

    from auditor.report import html, pdf
    from auditor.results import Record

    reader = TypeAdapter(Record)
    html.warm_up()
    if with_pdf:
        pdf.paged("<p>a</p>")
    while True:
        stored = _receive(sys.stdin.buffer)
        page = html.render(record := reader.validate_json(stored))
        _send(answers, page.encode())
        if with_pdf:
            _send(answers, pdf.render(record, page, stored.decode()))
        gc.collect()
