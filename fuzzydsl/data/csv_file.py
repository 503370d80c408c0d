"""CSV in: UTF-8, commas, and the headings on the first line. Anything else is refused, never guessed at."""

import csv
import io
import sys
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.table import NO_READING, Table
from fuzzydsl.errors import DataError, counted
from fuzzydsl.files import StrPath, shown


class CsvFile(Table):
    def __init__(self, path: StrPath) -> None:
        self.title = "<stdin>" if path == "-" else shown(path)
        try:
            self.content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        except OSError as error:
            raise DataError(f"{self.title}: error: cannot read this file: {error.strerror}") from None
        _, headings = next(self._records(), (0, []))
        self.names = [unicodedata.normalize("NFC", heading.strip()) for heading in headings]
        if not any(self.names):
            raise DataError(f"{self.title}: error: the first line must hold the columns' headings")
        if len(self.names) == 1 and any(sign in self.names[0] for sign in ";\t"):
            raise DataError(f"{self.title}:1: error: the cells are separated by semicolons or tabs\n = {_FORM}")
        self.cells = self._read()
        self.rows = self.cells.num_rows
        if b'"' in self.content and self.content.count(b"\n") > self.rows + 1:
            for _ in self._records():  # a quote that is never closed would have swallowed the rows after it
                pass

    @cached_property
    def sha256(self) -> str:  # type: ignore[override]
        return sha256(self.content).hexdigest()

    def numbers(self, name: str) -> Floats:
        column = self.cells.column(self.position(name))
        if pa.types.is_floating(column.type) or (pa.types.is_integer(column.type) and not self._has_hexadecimals):
            return np.asarray(column, float)
        return self.parsed(name, self.texts(name))

    def texts(self, name: str) -> list[str]:
        return self.column_texts(self.position(name))

    def column_texts(self, position: int) -> list[str]:
        return self._as_text.column(position).to_pylist()

    def place(self, row: int) -> str:
        line, _ = next(islice(self._records(), row + 1, None))
        return f"{self.title}:{line}"

    @cached_property
    def _has_hexadecimals(self) -> bool:
        """Arrow would read a code such as 0x10 as 16."""
        return b"0x" in self.content or b"0X" in self.content

    @cached_property
    def _as_text(self) -> pa.Table:
        return self._read(pa.string())

    def _read(self, kind: pa.DataType | None = None) -> pa.Table:
        names = [str(place) for place in range(len(self.names))]
        # Arrow's threads can outlive this call, and abort the process if they free Python's memory as it exits.
        stream = pa.BufferOutputStream()
        stream.write(self.content.rstrip(b"\r\n ") + b"\n")
        try:
            return arrow.read_csv(
                pa.BufferReader(stream.getvalue()),
                arrow.ReadOptions(
                    column_names=names, skip_rows_after_names=1, block_size=max(1 << 20, 1000 * len(names))
                ),
                # With one column, an empty line is a row without a reading.
                arrow.ParseOptions(newlines_in_values=b'"' in self.content, ignore_empty_lines=len(names) > 1),
                arrow.ConvertOptions(column_types=dict.fromkeys(names, kind) if kind else None, null_values=NO_READING),
            )
        except pa.ArrowInvalid as error:
            raise self._fault(str(error)) from None

    def _fault(self, fallback: str) -> DataError:
        for line, record in self._records():
            if len(record) != len(self.names) and record:
                message = f"this line has {counted(len(record), 'cell')}, for {counted(len(self.names), 'heading')}"
                return DataError(f"{self.title}:{line}: error: {message}\n = {_FORM}")
        return DataError(f"{self.title}: error: {fallback}")

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number. Only the headings and messages come this way."""
        reader, line = csv.reader(io.TextIOWrapper(io.BytesIO(self.content), "utf-8-sig", newline=""), strict=True), 1
        try:
            for record in reader:
                if record or line == 1 or len(self.names) == 1:
                    yield line, record
                line = reader.line_num + 1
        except UnicodeDecodeError:
            raise DataError(f"{self.title}: error: this is not UTF-8 text\n = save it as CSV UTF-8") from None
        except csv.Error:
            fix = "a quote within a cell is written twice, inside quotes"
            raise DataError(
                f"{self.title}:{line}: error: a quote that opens here is not closed properly\n = {fix}"
            ) from None


_FORM = "a table has its headings on the first line, commas between cells and points for decimals"
