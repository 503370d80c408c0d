"""Tables as text. Arrow parses a block whose every line is a row, and Python's `csv` any other."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow

from fuzzydsl import parallel
from fuzzydsl.data.batch import Batch, Form
from fuzzydsl.data.blocks import blocks
from fuzzydsl.data.cells import Column
from fuzzydsl.data.dialect import delimiter, find_dialect, lines_of, narrowed, reader
from fuzzydsl.data.header import trimmed
from fuzzydsl.data.headings import Wanted
from fuzzydsl.data.numerals import is_number, proven_mark
from fuzzydsl.data.source import Source
from fuzzydsl.errors import DataError, counted

LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")
START = 2**19  # bytes that hold the header and some rows, even of the widest table


class Delimited:
    def __init__(self, source: Source, wanted: Wanted) -> None:
        self.source, self.title = source, source.title
        self.separator, records, header = find_dialect(next(blocks(source, START), b""), wanted, self.title)
        body = [cells for _, cells in records[header.body : -1]]
        self.first = records[header.body][0]  # the line after the header
        self.headed = len(header.names)
        self.width = min(self.headed, max(len(trimmed(cells)) for cells in [header.names, *body]))
        self.sample = [cells for cells in body if len(cells) >= self.width]
        counts = Counter(map(len, self.sample))
        self.usual = max(counts, key=counts.__getitem__, default=self.width)  # with any trailing separators
        self.form = Form(self.title, header.names[: self.width], header.units, header.notes, self.separator)

    def batches(self, numeric: Collection[int]) -> Iterator[Batch]:
        line, body = self.first, self._body()
        if not self.form.marks:
            proofs = {p: next(filter(None, (proven_mark(cells[p]) for cells in self.sample)), "") for p in numeric}
            self.form.marks |= {place: mark for place, mark in proofs.items() if mark}
        for block in body:
            plain = self._plain(numeric, block)
            if (cells := self._quickly(block, plain)) is None and plain and (cells := self._quickly(block, {})):
                numeric = ()  # what failed once would fail again
            if cells:
                lines: Any = range(line, line := line + len(cells[0]))
            else:
                cells, lines, line = self._carefully(block, body, line)
            columns = [Column(part) if part.type == pa.string() else Column(stored=part) for part in cells]
            yield Batch(self.form, columns, lines)

    def _body(self) -> Iterator[bytes]:
        skipped = self.first - 1
        for block in blocks(self.source):
            if skipped:
                lengths = [len(line[0]) for line in islice(LINE.finditer(block), skipped)]
                block, skipped = block[sum(lengths) :], skipped - len(lengths)
            end = LINE.match(block, len(block.rstrip(b"\r\n"))) if block.endswith((b"\n\n", b"\n\r\n")) else None
            for part in (
                (block[: end.end()], block[end.end() :]) if end else (block,)
            ):  # spare Arrow's part the blank lines
                if part:
                    yield narrowed(part, self.separator)

    def _plain(self, numeric: Collection[int], block: bytes) -> dict[str, Any]:
        """What Arrow may convert: columns that have shown their decimal points, and those of whole numbers."""
        marks, has_codes = (
            self.form.marks,
            any(x in block and b"0" + x in block for x in (b"x", b"X")),
        )  # 0x10 is not 16
        kinds = {".": pa.float64(), None: None if has_codes else pa.int64()}
        return {str(place): kind for place in numeric if (kind := kinds.get(marks.get(place))) is not None}

    def _quickly(self, block: bytes, plain: dict[str, Any]) -> list[Any] | None:
        sign, last = delimiter(self.separator), block[block.rfind(b"\n", 0, -1) + 1 :]
        if last.count(b'"') % 2 or (b'"' in block and b" " in block and f'{sign} "'.encode() in block):
            return None
        # Arrow's threads can outlive this call, and abort the process if they free Python's memory as it exits.
        content = pa.allocate_buffer(len(block))
        memoryview(content).cast("B")[:] = block
        kinds = {str(place): pa.string() for place in range(self.usual)} | plain
        threads, size = parallel.thread_count() > 1, max(2**19, 5000 * len(kinds))
        try:
            table = arrow.read_csv(
                pa.BufferReader(content),
                arrow.ReadOptions(use_threads=threads, block_size=size, column_names=list(kinds)),
                arrow.ParseOptions(delimiter=sign),  # it fails if it cuts a quoted cell in two
                arrow.ConvertOptions(check_utf8=False, column_types=kinds, null_values=[""], strings_can_be_null=True),
            )
        except pa.ArrowInvalid:
            return None
        lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")) or block.count(b"\r")
        if table.num_rows != lines or any(spare.null_count < lines for spare in table.columns[self.width :]):
            return None
        return table.columns[: self.width]

    def _carefully(self, block: bytes, later: Iterator[bytes], first: int) -> tuple[list[Any], Any, int]:
        """The columns, each row's line, and the next line. A quoted cell may run on into the later blocks."""
        waiting = lines_of(block)[::-1]

        def feed() -> Iterator[str]:
            while True:
                waiting.extend([] if waiting else lines_of(next(later, b""))[::-1])
                if not waiting:
                    return
                yield waiting.pop()

        records, rows, lines, line = reader(feed(), self.separator, strict=True), [], [], first
        try:
            while waiting:
                cells = next(records)
                if first + records.line_num > line + 1:
                    self._refuse_swallowed_rows(cells, line)
                if len(cells) == self.usual == self.width or (cells := self._fitted(cells, line)):
                    rows.append(cells)
                    lines.append(line)
                line = first + records.line_num
        except csv.Error:
            message = "a quote that opens here is not closed properly"
            fix = "a quote within a cell is written twice, inside quotes"
            raise DataError(f"{self.title}:{line}: error: {message}\n = {fix}") from None
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        texts = [pa.chunked_array([[cell or None for cell in cells]], pa.string()) for cells in columns]
        return texts, np.array(lines, np.int64), line

    def _refuse_swallowed_rows(self, cells: list[str], line: int) -> None:
        """Two stray quotes, such as ditto marks, make one cell of all that lies between them."""
        sign = delimiter(self.separator)
        rows = [text.split(sign) for text in sign.join(cells).splitlines()]
        if sign != " " and all(len(row) == len(cells) > 1 and any(map(is_number, row)) for row in rows):
            message = f"a quote that opens here makes one row of {len(rows):,} lines, which each look like a row"
            raise DataError(f"{self.title}:{line}: error: {message}\n = remove the stray quotes, or that line break")

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        """A row without its trailing separators. A blank line is none, except in a table of one column."""
        if not "".join(cells).strip(" \t\x1a"):
            return [""] * self.width if len(cells) > 1 or self.width == 1 else []
        # A decimal comma among commas also makes one cell more, and the last may happen to be empty.
        is_usual = self.separator != "," or len(cells) in (self.width, self.usual, self.headed)
        if len(cells) >= self.width and is_usual and not "".join(cells[self.width :]).strip():
            return cells[: self.width]
        message = f"this line has {counted(len(cells), 'cell')}, for {counted(self.width, 'heading')}"
        fix = "add the separators that it lacks; or if it is a remark, remove it"
        if len(cells) > self.width:
            fix = "a cell that holds the separator must be in quotes, and each column needs a heading"
        elif self.separator[0] == " ":
            fix = "in columns that are aligned by spaces, write NA where there is no reading"
        raise DataError(f"{self.title}:{line}: error: {message}\n = {fix}")
