"""A text file, perhaps compressed, as UTF-8 blocks that end where a record ends."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from auditor.errors import DataError

BLOCK_BYTES = 8 << 20
HEAD_BYTES = 1 << 18
MAX_LINE_BYTES = 64 << 20
COMPRESSED = (".gz", ".bz2", ".zst")
# Single-byte encodings cannot be told apart reliably, so only the commonest is tried.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def encoding_of(name: str, data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    if match is None:
        raise not_text(name)
    return match.encoding


def not_text(name: str) -> DataError:
    return DataError(
        f"{name} is not text in a known encoding. If it is text, set data.read.encoding; "
        "otherwise give the file the ending of its format, such as .parquet or .xlsx."
    )


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.declared = path, encoding
        with pa.input_stream(str(path)) as stream:
            start = stream.read(HEAD_BYTES)
        if len(start) == HEAD_BYTES and b"\0" not in start:
            start = start[: start.rfind(b"\n") + 1] or start  # end on a whole character
        self.encoding = encoding or (encoding_of(path.name, start) if start else "utf_8")

    def head(self, quoted: bool = True) -> str:
        with closing(self.blocks(HEAD_BYTES, quoted)) as blocks:
            text = self.decode(next(blocks)[0])
        if "\0" in text:
            raise not_text(self.path.name)
        return text

    def blocks(self, size: int, quoted: bool = True) -> Generator[tuple[bytes, bool]]:
        """Each block, and whether it is the last. With `quoted`, a cell may span lines."""
        with pa.input_stream(str(self.path)) as raw:
            stream = raw
            if self.encoding not in ("utf_8", "utf-8"):
                stream = pa.transcoding_input_stream(raw, self.encoding, "utf-8")
            block = stream.read(size).removeprefix(b"\xef\xbb\xbf")
            while more := stream.read(size):
                if end := _record_end(block, quoted):
                    yield block[:end], False
                elif len(block) > MAX_LINE_BYTES:
                    raise not_text(self.path.name)
                block = block[end:] + more
            yield block, True

    def decode(self, block: bytes) -> str:
        """Text that began as plain ASCII may show its encoding only in a later block."""
        unsure = not self.declared and self.encoding == "utf_8" and not block.isascii()
        return block.decode(encoding_of(self.path.name, block) if unsure else "utf-8")


def _record_end(block: bytes, quoted: bool) -> int:
    newline = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(newline) + 1
    quotes = block.count(b'"', 0, end) if quoted and b'"' in block else 0
    while quotes % 2 and end:
        before = block.rfind(newline, 0, end - 1) + 1
        quotes, end = quotes - block.count(b'"', before, end), before
    # An inch mark is a quote that never closes.
    return end if end and last - end < HEAD_BYTES else last
