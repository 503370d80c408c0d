"""How a text file separates its cells: by the sign with which a row holds the most of the spec's names."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzydsl.data.header import HEAD_ROWS, Header, Record, find_header, refuse_faulty, without_header
from fuzzydsl.data.headings import Wanted
from fuzzydsl.errors import DataError

MAX_COLUMNS = 20_000
_SEPARATORS = (",", ";", "\t", "|", "  ", " ")  # columns may be aligned by spaces, and by two where headings hold one
_GLANCE = 40  # lines that settle it for most files


class Dialect(NamedTuple):
    separator: str
    records: list[Record]  # the first few, and a blank one after them
    header: Header


def find_dialect(start: bytes, wanted: Wanted, title: str) -> Dialect:
    lines = start.splitlines(keepends=True)[:HEAD_ROWS]
    if stated := re.match(rb'"?sep=([!#-~\t])"?[,;]*\s*$', b"".join(lines[:1])):
        lines[0] = b"\n"
    text = b"".join(lines)
    signs = [stated[1].decode()] if stated else [sign for sign in _SEPARATORS if sign in ",;" or sign.encode() in text]
    for sample in (b"".join(lines[:_GLANCE]), text):
        named, bare = list[Dialect](), list[Dialect]()
        for sign in signs:
            records = _records(sample, sign, title)
            if header := find_header(records, wanted):
                named.append(Dialect(sign, records, header))
                is_sure = sample == text or header.body < len(records) // 2
                if is_sure and header.merit.met == len(wanted.needs) and all(header.merit[1:]):
                    return Dialect(sign, records, refuse_faulty(header, title))
            if header := without_header(records, wanted):
                bare.append(Dialect(sign, records, header))
    if bare and not any(dialect.header.merit.met for dialect in named):
        bare.sort(key=lambda dialect: dialect.separator == "  ")  # between bare numbers, one space will do
        named = [dialect for dialect in bare if dialect.header.merit.met] or bare
        if len({len(dialect.header.names) for dialect in named}) > 1 and named[0].header.merit.met:
            message = "there are no headings, and these rows can be divided into columns in more than one way"
            raise DataError(f"{title}: error: {message}\n = add a row of headings")
    best = max(named, key=lambda dialect: dialect.header.merit, default=None)
    refuse_faulty(best.header if best else None, title)
    assert best
    return best


def _records(text: bytes, separator: str, title: str) -> list[Record]:
    if separator[0] == " ":  # a header may be a comment
        text = re.sub(rb"(?m)^([#%]) +", rb"\1", text)
    rows, records, line = reader(lines_of(narrowed(text, separator)), separator, strict=False), [], 1
    with suppress(csv.Error):  # the reader of the body will say where
        for cells in rows:
            if len(cells) > MAX_COLUMNS:
                raise DataError(f"{title}:{line}: error: a table may have at most {MAX_COLUMNS:,} columns")
            records.append((line, [cell.strip() for cell in cells]))
            line = rows.line_num + 1
    return [*records, (line, [])]


def narrowed(block: bytes, separator: str) -> bytes:
    """Aligned columns with a single `delimiter` between them."""
    if separator == " ":
        return b"\n".join([*(b" ".join(line.split()) for line in block.splitlines()), b""])
    if separator == "  ":
        return re.sub(rb"[ \t]{2,}", b"\t", b"\n".join([*map(bytes.strip, block.splitlines()), b""]))
    return block


def delimiter(separator: str) -> str:
    return "\t" if separator == "  " else separator


def lines_of(block: bytes) -> list[str]:
    return list(io.StringIO(block.decode(), newline=""))


def reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter(separator), skipinitialspace=True, strict=strict)
