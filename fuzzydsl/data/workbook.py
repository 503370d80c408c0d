"""Workbooks: xlsx, xls and ods. The sheet that is meant is the one that has the spec's headings."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any, NamedTuple

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)

from fuzzydsl.data.batch import Batch, Form
from fuzzydsl.data.cells import column_of
from fuzzydsl.data.disguises import undisguised, xls_percentages
from fuzzydsl.data.header import HEAD_ROWS, Header, find_header, refuse_faulty, without_header
from fuzzydsl.data.headings import Wanted, key
from fuzzydsl.data.numerals import is_number
from fuzzydsl.data.source import Source
from fuzzydsl.errors import DataError, counted, suggestion

MAX_UNPACKED = 500 * 2**20
MAX_CELLS = 20_000_000  # in the rectangle that a sheet's cells span


class _Sheet(NamedTuple):
    name: str
    rows: list[list[Any]]
    first: int  # the number of the first row
    header: Header | None
    rank: tuple[int, ...]  # a table comes before a page of notes that has its words, and before bare numbers


class Workbook:
    def __init__(self, source: Source, wanted: Wanted, sheet: str | None) -> None:
        self.source = source
        with self._reading():
            book = CalamineWorkbook.from_filelike(self._content())
            self.percentages = {} if self._is_zip else xls_percentages(source.unpacked().read())
            best = self._chosen(book, wanted, sheet)
        self.sheet = best.name
        title = source.title + f"[{best.name}]" * (len(book.sheet_names) > 1)
        header = refuse_faulty(best.header, title)
        rows, self.lines, notes = _filled(best, header)
        columns = [column_of(cells) for cells in zip(*rows, strict=True)] or [column_of([])] * len(header.names)
        used = [place for place, name in enumerate(header.names) if name or columns[place].end()]
        self.columns, units = [columns[place] for place in used], [header.units[at] for at in used if header.units]
        self.form = Form(title, [header.names[place] for place in used], units, [*header.notes, *notes])

    @property
    def _is_zip(self) -> bool:
        return self.source.signature.startswith(b"PK")

    def batches(self, numeric: Collection[int]) -> Iterator[Batch]:
        yield Batch(self.form, self.columns, self.lines)

    def _content(self) -> Any:
        file = self.source.unpacked()
        if not self._is_zip:
            return file
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
            self.source.refuse_bomb(size, self.source.size)
            if size > MAX_UNPACKED:
                raise self._too_large(f"a workbook may unpack to at most {MAX_UNPACKED >> 20} MB")
            sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
            if any(_span(archive, name) > MAX_CELLS for name in sheets):
                raise self._too_large(f"a sheet may span at most {MAX_CELLS:,} cells; is there a stray one far away?")
            file = undisguised(archive) or file
        file.seek(0)
        return file

    def _chosen(self, book: Any, wanted: Wanted, sheet: str | None) -> _Sheet:
        title, names = self.source.title, book.sheet_names
        if sheet is not None:
            alike = [name for name in names if name == sheet] or [name for name in names if key(name) == key(sheet)]
            if len(alike) != 1:
                raise DataError(f"{title}: error: there is no sheet `{sheet}`\n = {suggestion(sheet, names, 'sheets')}")
            return self._read(book, alike[0], wanted)
        sheets = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible] or names
        best, fitting = _Sheet("", [], 1, None, ()), list[str]()
        for found in (self._read(book, name, wanted) for name in sheets):
            if found.rank > best.rank:
                best, fitting = found, []
            if found.rank == best.rank and found.rank[0] == len(wanted.needs):
                fitting.append(found.name)
        if len(fitting) > 1:
            message = f"more than one sheet has these columns: {', '.join(f'`{name}`' for name in fitting)}"
            raise DataError(f'{title}: error: {message}\n = choose one with --sheet, or `sheet = "{fitting[0]}"`')
        return best

    def _read(self, book: Any, name: str, wanted: Wanted) -> _Sheet:
        sheet, merges = _with_merges(book, name)
        rows, (top, left) = sheet.to_python(preserve_errors=True, empty_as_none=True), sheet.start or (0, 0)
        for (at, column), text in self.percentages.get(name, {}).items():
            rows[at - top][column - left] = text
        for (first, column), (last, _) in merges:  # such a cell holds for each of its rows
            if first >= top and left <= column < left + sheet.width:
                for row in rows[first - top + 1 : last - top + 1]:
                    row[column - left] = rows[first - top][column - left]
        for row in rows:
            if CellError in map(type, row):
                row[:] = ["#N/A" if isinstance(cell, CellError) else cell for cell in row]
        head = [(top + 1 + place, list(map(_spelled, row))) for place, row in enumerate(rows[:HEAD_ROWS])]
        header = find_header(head, wanted)
        if not (header and header.merit.met):
            header = without_header(head, wanted) or header
        has_numbers = any(is_number(cell) for _, cells in head[header.body if header else 0 :] for cell in cells)
        return _Sheet(
            name, rows, top + 1, header, (header.merit.met, has_numbers, header.is_headed) if header else (-1,)
        )

    def _too_large(self, cause: str) -> DataError:
        return DataError(f"{self.source.title}: error: {cause}\n = save the table alone, as CSV or Parquet")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except PasswordError:
            raise DataError(f"{self.source.title}: error: this workbook needs a password\n = save it without") from None
        except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
            fix = "it may be damaged; if it is a zip archive, unpack it first"
            raise DataError(f"{self.source.title}: error: cannot read this as a workbook: {error}\n = {fix}") from None


def _filled(sheet: _Sheet, header: Header) -> tuple[list[list[Any]], list[int], list[str]]:
    """The rows, their numbers and a note. An empty row is to a sheet what a blank line is to a text file."""
    rows = dict(enumerate(sheet.rows[header.body :], sheet.first + header.body))
    empty = [line for line, row in rows.items() if len(row) > 1 and row[0] in (None, "") and set(row) <= {None, ""}]
    for line in empty:
        del rows[line]
    within = [line for line in empty if next(iter(rows), line) < line < next(reversed(rows), line)]
    notes = [f"passed over {counted(len(within), 'empty row')}, from row {within[0]} on"] if within else []
    return list(rows.values()), list(rows), notes


def _span(archive: zipfile.ZipFile, name: str) -> int:
    """The library allocates the whole rectangle. A sheet's stated size also counts cells that only have a format."""

    def area(cells: list[tuple[bytes, bytes]]) -> int:
        columns = (
            reduce(lambda count, letter: 26 * count + letter - 64, letters, 0) for letters in {c for c, _ in cells}
        )
        return max(columns, default=0) * max((int(row) for _, row in cells), default=0)

    with archive.open(name) as sheet:
        start = sheet.read(4096)
        if 0 < (stated := area(re.findall(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', start))) <= MAX_CELLS:
            return stated
        return area(re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>(?!</c>)', start + sheet.read()))


def _with_merges(book: Any, name: str) -> tuple[Any, list[Any]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # in ods
        return book.get_sheet_by_name(name, load_merged_cells=False), []


def _spelled(cell: Any) -> str:
    return "" if cell is None else str(cell).strip().removesuffix(".0" if isinstance(cell, float) else "")
