"""A text file, perhaps compressed, as UTF-8 blocks that end where a record ends."""

import codecs
import io
import re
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
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_CONTROL = re.compile("[\0-\x08\x0e-\x1f]")
# Its bytes, and whether it is the file's last.
Block = tuple[bytearray, bool]


def encoding_of(name: str, data: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library's own ranking can put cp1252 above valid UTF-8, so ours decides.
    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not found:
        raise not_text(name)
    return codecs.lookup(min((match.encoding for match in found), key=_ENCODINGS.index)).name


def not_text(name: str) -> DataError:
    return DataError(
        f"{name} is not text in a known encoding. If it is text, set data.read.encoding; "
        "otherwise give the file the ending of its format, such as .parquet or .xlsx."
    )


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        with pa.input_stream(str(path)) as stream:
            start = stream.read(HEAD_BYTES)
        if len(start) == HEAD_BYTES and b"\0" not in start[:200]:
            start = start[: start.rfind(b"\n") + 1] or start  # end on a whole character
        self.encoding = encoding or (encoding_of(path.name, start) if start else "utf-8")
        self.may_change = not encoding and start.isascii() and self.encoding == "utf-8"

    def head(self, quoted: bool = True) -> str:
        with closing(self.blocks(HEAD_BYTES, quoted)) as blocks:
            text = self.decode(next(blocks)[0])
        if _CONTROL.search(text.partition("\n")[0][:200]):
            raise not_text(self.path.name)
        return text

    def blocks(self, size: int, quoted: bool = True) -> Generator[Block]:
        """With `quoted`, a cell may span lines."""
        with pa.input_stream(str(self.path)) as raw:
            utf8 = pa.transcoding_input_stream(raw, self.encoding, "utf-8")
            stream = io.BufferedReader(utf8)
            rest = stream.read(3).removeprefix(codecs.BOM_UTF8)
            if self.path.suffix not in COMPRESSED:
                size = min(size, 4 * self.path.stat().st_size)
            while True:
                block = bytearray(len(rest) + size)
                block[: len(rest)] = rest
                del block[len(rest) + stream.readinto(memoryview(block)[len(rest) :]) :]
                if not stream.peek(1):
                    yield block, True
                    return
                end = _record_end(block, quoted)
                rest = bytes(block[end:])
                if len(rest) > MAX_LINE_BYTES:
                    raise not_text(self.path.name)
                if end:
                    del block[end:]
                    yield block, False
                else:
                    size *= 2

    def decode(self, block: bytearray) -> str:
        """Text that began as plain ASCII may show its encoding only in a later block."""
        unsure = self.may_change and not block.isascii()
        return block.decode(encoding_of(self.path.name, bytes(block)) if unsure else "utf-8")


def _record_end(block: bytearray, quoted: bool) -> int:
    newline = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(newline) + 1
    quotes = block.count(b'"', 0, end) if quoted and b'"' in block else 0
    while quotes % 2 and end:
        if last - end > HEAD_BYTES:  # an inch mark is a quote that never closes
            return last
        before = block.rfind(newline, 0, end - 1) + 1
        quotes, end = quotes - block.count(b'"', before, end), before
    return end
