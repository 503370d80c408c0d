"""Tables as text. Arrow parses a block whose every line is a row, and Python's `csv` any other."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow

from fuzzydsl import files, parallel
from fuzzydsl.data.batch import Batch, Form
from fuzzydsl.data.cells import Column
from fuzzydsl.data.header import HEAD_ROWS, Header, Record, find_header, refuse_faulty, without_header
from fuzzydsl.data.headings import Wanted
from fuzzydsl.data.source import Source
from fuzzydsl.errors import DataError, counted

MAX_LINE = 4 * 2**20
MAX_COLUMNS = 20_000
_HEAD = 2**17  # bytes in which to look for the header, unless the lines are long
_SEPARATORS = (",", ";", "\t", "|", "  ", " ")  # columns may be aligned by spaces, and by two where headings hold one
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")


class Delimited:
    def __init__(self, source: Source, wanted: Wanted) -> None:
        self.source, self.title = source, source.title
        head, size = [], 0
        for line in islice(_LINE.finditer(next(self._blocks(), b"")), HEAD_ROWS):
            head.append(line[0])
            if (size := size + len(line[0])) > _HEAD and len(head) > 8:
                break
        stated = re.match(rb'"?sep=(.)"?[,;]*\s*$', b"".join(head[:1]))
        head[: bool(stated)] = [b"\n"] * bool(stated)
        text = b"".join(head)
        present = [sign for sign in _SEPARATORS if sign.encode() in text or sign in ",;"]
        self.separator, records, header = self._dialect([stated[1].decode()] if stated else present, text, wanted)
        self.first = records[header.body][0] if header.body < len(records) else len(head) + 1
        self.width = max((place + 1 for place, name in enumerate(header.names) if name), default=0)
        counts = Counter(len(cells) for _, cells in records[header.body :] if len(cells) >= self.width)
        self.usual = max(counts, key=counts.__getitem__, default=self.width)  # with any trailing separators
        self.headed = len(header.names)
        self.width = max(self.width, min(self.usual, self.headed) if self._fills_unnamed(records, header) else 0)
        self.form = Form(self.title, header.names[: self.width], header.units, header.notes, self.separator)

    def _fills_unnamed(self, records: list[Record], header: Header) -> bool:
        return any(any(cells[self.width :]) for _, cells in records[header.body :])

    def _dialect(self, separators: list[str], text: bytes, wanted: Wanted) -> tuple[str, list[Record], Header]:
        """The separator with which a row holds the most names. With no names, only one may give rows of numbers."""
        named, bare = [], []
        for separator in separators:
            records = self._head(text, separator)
            if header := find_header(records, wanted):
                named.append((separator, records, header))
                if header.merit.met == len(wanted.needs) and all(header.merit[1:]):
                    break
            if header := without_header(records, wanted):
                bare.append((separator, records, header))
        if bare and not any(header.merit.met for _, _, header in named):
            named = [entry for entry in bare if entry[2].merit.met] or bare
            if len({len(header.names) for _, _, header in named}) > 1 and named[0][2].merit.met:
                message = "there are no headings, and these rows can be divided into columns in more than one way"
                raise DataError(f"{self.title}: error: {message}\n = add a row of headings")
        if not named:
            refuse_faulty(None, self.title)
        separator, records, header = max(named, key=lambda entry: entry[2].merit)
        return separator, records, refuse_faulty(header, self.title)

    def _head(self, text: bytes, separator: str) -> list[Record]:
        if separator[0] == " ":  # a header may be a comment
            text = re.sub(rb"(?m)^([#%]) +", rb"\1", text)
        reader, records, line = _reader(_lines(_narrowed(text, separator)), separator, strict=False), [], 1
        with suppress(csv.Error):
            for cells in reader:
                if len(cells) > MAX_COLUMNS and separator[0] != " ":
                    raise DataError(f"{self.title}:{line}: error: a table may have at most {MAX_COLUMNS:,} columns")
                records.append((line, [cell.strip() for cell in cells[:MAX_COLUMNS]]))
                line = reader.line_num + 1
        return records

    def batches(self) -> Iterator[Batch]:
        blocks, line = self._blocks(), self.first
        start = next(blocks)
        skipped = sum(len(match[0]) for match in islice(_LINE.finditer(start), line - 1))
        blocks = (_narrowed(block, self.separator) for block in chain([start[skipped:]], blocks))
        del start
        for block in blocks:
            if (columns := self._quickly(block)) is not None:
                lines: Any = range(line, line := line + len(columns[0]))
            else:
                columns, lines, line = self._carefully(block, blocks, line)
            yield Batch(self.form, [Column(cells) for cells in columns], lines)

    def _quickly(self, block: bytes) -> list[Any] | None:
        quoted, sign = b'"' in block, _sign(self.separator)
        if quoted and (f'{sign} "'.encode() in block or block[block.rfind(b"\n", 0, -1) + 1 :].count(b'"') % 2):
            return None
        # Arrow's threads can outlive this call, and abort the process if they free Python's memory as it exits.
        content = pa.allocate_buffer(len(block))
        memoryview(content).cast("B")[:] = block
        names = [str(place) for place in range(self.usual)]
        try:
            table = arrow.read_csv(
                pa.BufferReader(content),
                arrow.ReadOptions(
                    use_threads=parallel.thread_count() > 1,
                    block_size=max(2**19, 1000 * len(names)),
                    column_names=names,
                ),
                arrow.ParseOptions(delimiter=sign, newlines_in_values=quoted),
                arrow.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
                ),
            )
        except pa.ArrowInvalid:
            return None
        lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")) or block.count(b"\r")
        if table.num_rows != lines or any(spare.null_count < lines for spare in table.columns[self.width :]):
            return None
        return table.columns[: self.width]

    def _carefully(self, block: bytes, later: Iterator[bytes], first: int) -> tuple[list[Any], Any, int]:
        """The columns, each row's line, and the next line. A quoted cell may run on into the later blocks."""
        waiting = list(_lines(block))[::-1]

        def feed() -> Iterator[str]:
            while True:
                waiting.extend([] if waiting else list(_lines(next(later, b"")))[::-1])
                if not waiting:
                    return
                yield waiting.pop()

        reader, rows, lines, line = _reader(feed(), self.separator, strict=True), [], [], first
        try:
            while waiting:
                cells = next(reader)
                if len(cells) == self.usual == self.width or (cells := self._fitted(cells, line)):
                    rows.append(cells)
                    lines.append(line)
                line = first + reader.line_num
        except csv.Error:
            message = "a quote that opens here is not closed properly"
            fix = "a quote within a cell is written twice, inside quotes"
            raise DataError(f"{self.title}:{line}: error: {message}\n = {fix}") from None
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        return (
            [pa.chunked_array([[cell or None for cell in cells]], pa.string()) for cells in columns],
            np.array(lines),
            line,
        )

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

    def _blocks(self) -> Iterator[bytes]:
        """Whole lines, in UTF-8."""
        rest, decoder = b"", None
        for number, chunk in enumerate(self.source.chunks()):
            if decoder is None and (not chunk.isascii() or (number == 0 and b"\0" in chunk[:_HEAD])):
                if not (encoding := files.encoding_of(_evidence(chunk))):
                    raise DataError(f"{self.title}: error: this is not text, a workbook or a Parquet file")
                decoder = codecs.getincrementaldecoder(encoding)("replace")
            if decoder and (not chunk.isascii() or b"\0" in chunk or decoder.getstate()[0]):
                chunk = decoder.decode(chunk).encode()
            chunk = rest + (chunk if number else chunk.removeprefix(codecs.BOM_UTF8))
            end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if len(rest := chunk[end:]) > MAX_LINE:
                raise DataError(
                    f"{self.title}: error: a line may hold at most {MAX_LINE >> 20} MB\n = is this a table?"
                )
            if end:
                yield chunk[:end]
        if rest:
            yield rest + b"\n"


def _evidence(chunk: bytes) -> bytes:
    """The part around the first byte that is not ASCII. It ends with a line, and so not within a character."""
    if b"\0" in chunk[:_HEAD]:
        return chunk[:_HEAD]
    first = int(np.argmax(np.frombuffer(chunk, np.uint8) > 127))
    part = chunk[max(0, first - 100) : first + _HEAD]
    return part[: end + 1] if (end := max(part.rfind(b"\n"), part.rfind(b"\r"))) >= min(first, 100) else part


def _sign(separator: str) -> str:
    return "\t" if separator == "  " else separator


def _narrowed(block: bytes, separator: str) -> bytes:
    """Aligned columns with a single separator between them."""
    if separator[0] != " ":
        return block
    if separator == " ":
        return b"\n".join([b" ".join(line.split()) for line in block.splitlines()] + [b""])
    return re.sub(rb"[ \t]{2,}", b"\t", b"\n".join([*map(bytes.strip, block.splitlines()), b""]))


def _lines(block: bytes) -> Iterable[str]:
    return io.StringIO(block.decode(errors="replace"), newline="")


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=_sign(separator), skipinitialspace=True, strict=strict)
