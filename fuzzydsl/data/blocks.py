"""A text file as blocks of whole lines, in UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import chain

import numpy as np

from fuzzydsl import files
from fuzzydsl.data.source import Source
from fuzzydsl.errors import DataError

MAX_LINE = 4 * 2**20
_EVIDENCE = 2**16  # bytes from which the encoding is told


def blocks(source: Source, size: int | None = None) -> Iterator[bytes]:
    chunks = source.chunks(size)
    first = next(chunks, b"")
    chunks, encoding = chain([first], chunks), None
    if files.is_wide(first):  # then even a line end is spelled differently
        chunks = map(str.encode, codecs.iterdecode(chunks, _encoding(source, first[:_EVIDENCE]), "replace"))
    del first
    for block in _whole_lines(source, chunks):
        if not block.isascii():
            start = max(0, int(np.argmax(np.frombuffer(block, np.uint8) > 127)) - 100)
            encoding = encoding or _encoding(source, block[start : block.find(b"\n", start + _EVIDENCE) + 1 or None])
            block = block.decode(encoding, "replace").removeprefix("\ufeff").encode()
        yield block


def _encoding(source: Source, sample: bytes) -> str:
    if not (encoding := files.encoding_of(sample)):
        raise DataError(f"{source.title}: error: this is not text, a workbook or a Parquet file")
    return encoding


def _whole_lines(source: Source, chunks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            yield b"".join([rest, memoryview(chunk)[:end]])
            rest = b""
        if len(rest := rest + chunk[end:]) > MAX_LINE:
            raise DataError(f"{source.title}: error: a line may hold at most {MAX_LINE >> 20} MB\n = is this a table?")
    if rest:
        yield rest + b"\n"
