"""A table's bytes, from a file, a pipe or gzip. They can be read again, and are never all in memory."""

import gzip
import os
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import IO, Any

from fuzzydsl.errors import DataError
from fuzzydsl.files import StrPath, shown

BLOCK = 4 * 2**20
MAX_RATIO = 200  # of unpacked to packed size; readings seldom reach 20
SMALL = 32 * 2**20  # up to this size, any ratio will do


class Source:
    def __init__(self, path: StrPath) -> None:
        self.title = "<stdin>" if path == "-" else shown(path)
        with self.reading():
            self.file: IO[bytes] = sys.stdin.buffer if path == "-" else open(path, "rb")  # noqa: SIM115
            if path == "-" or not self.file.seekable():
                stream, self.file = self.file, tempfile.SpooledTemporaryFile(BLOCK)  # noqa: SIM115
                shutil.copyfileobj(stream, self.file)
            weakref.finalize(self, self.file.close)
            self.size = self.file.seek(0, os.SEEK_END)  # a logger may add rows while they are read
            self.file.seek(0)
            self.is_packed = self.file.read(2) == b"\x1f\x8b"
        self.signature = next(self.chunks(8), b"")

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise DataError(f"{self.title}: error: cannot read this file: {cause}") from None

    def chunks(self, size: int | None = None) -> Iterator[bytes]:
        """One pass at a time: a new one ends the last."""
        with self.reading():
            self.file.seek(0)
            stream: Any = gzip.GzipFile(fileobj=self.file, mode="rb") if self.is_packed else self.file
            done, size = 0, size or BLOCK
            while chunk := stream.read(size if self.is_packed else min(size, (self.size or size) - done)):
                self.refuse_bomb(done := done + len(chunk), self.file.tell())
                yield chunk

    def refuse_bomb(self, unpacked: int, packed: int) -> None:
        if unpacked > max(SMALL, MAX_RATIO * packed):
            message = f"this file unpacks to over {MAX_RATIO} times its size"
            raise DataError(f"{self.title}: error: {message}\n = if it is a real table, save it as plain CSV")

    def unpacked(self) -> IO[bytes]:
        """For formats that are not read from front to back."""
        if self.is_packed:
            with self.reading():
                copy = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, copy.close)
                copy.writelines(self.chunks())
                self.file, self.size, self.is_packed = copy, copy.tell(), False
        self.file.seek(0)
        return self.file

    def digest(self, sheet: str) -> str:
        digest = sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        digest.update(sheet.encode())
        return digest.hexdigest()
