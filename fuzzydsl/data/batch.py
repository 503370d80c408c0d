"""Some rows of a file, and how their cells become numbers. A decimal mark is proved by the cells, never guessed."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.cells import Column, may_hold, to_numpy
from fuzzydsl.data.headings import split_unit
from fuzzydsl.data.numerals import MINUS, NO_NUMBER, NUMBER, OTHER, SPACES, is_number, proven_mark
from fuzzydsl.data.table import Labels, Table
from fuzzydsl.data.units import is_unit
from fuzzydsl.errors import DataError

UNCALCULATED = "=(formula)"  # stands for a workbook's formula that has no result
_EITHER = "^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_MARKS = {".": "point", ",": "comma"}
_SAMPLE = 200  # cells that nearly always show a column's decimal mark


@dataclass
class Form:
    """What the batches of one table share."""

    title: str
    names: Sequence[str]
    units: Sequence[str] = ()
    notes: Sequence[str] = ()
    separator: str = ""
    row_name: str = ":"  # between the title and a row's number
    ends_at_last_reading: bool = True
    marks: dict[int, str] = field(default_factory=dict)  # each column's decimal mark, once it has used one
    borrowed: dict[int, tuple[str, str]] = field(default_factory=dict)  # a doubtful cell, if other columns decided


class Batch(Table):
    def __init__(self, form: Form, columns: Sequence[Column], lines: Sequence[int]) -> None:
        self.form, self.columns, self.lines = form, columns, lines
        self.title, self.names, self.units, self.notes = form.title, form.names, form.units, form.notes
        self.rows = len(lines)
        self.parsed: dict[int, Floats] = {}

    def sliced(self, start: int, stop: int) -> "Batch":
        part = Batch(self.form, [column.sliced(start, stop) for column in self.columns], self.lines[start:stop])
        part.parsed = {position: values[start:stop] for position, values in self.parsed.items()}
        return part

    def place(self, row: int) -> str:
        return f"{self.title}{self.form.row_name}{self.lines[row]}"

    def labels(self, name: str) -> Labels:
        coded = self.columns[self.position(name)].spelled().combine_chunks().dictionary_encode("encode")
        return [text or "" for text in coded.dictionary.to_pylist()], np.from_dlpack(coded.indices).astype(np.int64)

    def fetch(self, numeric: dict[str, bool], textual: Collection[str]) -> None:
        """Plain numbers, which need no decision, are converted side by side."""
        places = [place for place in map(self.position, numeric) if self.form.marks.get(place) == "."]
        places = [place for place in places if place not in self.parsed and self.columns[place].stored is None]
        found = parallel.spread(lambda place: _plain(self.columns[place].texts), places)
        self.parsed |= {place: values for place, values in zip(places, found, strict=True) if values is not None}

    def numbers(self, name: str, percent: bool = False) -> Floats:
        if (position := self.position(name)) not in self.parsed:
            texts, stored = self.columns[position]
            if texts is None:
                values = to_numpy(stored if stored.type == pa.float64() else stored.cast(pa.float64(), safe=False))
            else:
                values = self._typed(position, percent or "%" in self.unit(name))
                values = values if stored is None else np.where(np.isnan(values), to_numpy(stored), values)
            self.parsed[position] = values
        return self.parsed[position]

    def with_points(self, position: int) -> Any:
        """A column's cells as typed; but numbers from a file of decimal commas as a file of points would have them."""
        column = self.columns[position]
        if "," in self.form.marks.values() and column.stored is None:
            cells = _tidied(column.texts, False)
            if (
                self.form.marks.get(position, ",") == ","
                and _fits(cells, ",").true_count == len(cells) - cells.null_count
            ):
                return _pointed(cells, ",").fill_null(column.texts)
        return column.spelled()

    def _typed(self, position: int, percent: bool) -> Floats:
        texts, marks = self.columns[position].texts, self.form.marks
        if position not in marks and may_hold(texts, ".,") and (mark := self._decimal_mark(position, percent)):
            marks[position] = mark
        mark = marks.get(position, ".")
        if (values := _plain(texts, mark)) is not None:
            return values
        if (values := _plain(cells := _tidied(texts, percent), mark)) is not None:
            return values
        if (row := pc.index(_fits(cells, mark), False).as_py()) >= 0:
            raise self._misfit(position, row, mark)
        values = to_numpy(_pointed(cells, mark).cast(pa.float64()))
        self._refuse_slips(position, cells, values, mark)
        return values

    def _decimal_mark(self, position: int, percent: bool) -> str | None:
        """The one that the column's own cells prove. If they all could be either, the other columns must agree."""
        texts, form = self.columns[position].texts, self.form
        cells, mark = texts, next(filter(None, map(proven_mark, texts.slice(0, 20).to_pylist())), None)
        is_suspect = not mark and form.separator != "," and _looks_grouped(texts)
        is_plain = not (mark or is_suspect) and self._has_only_points
        if is_plain and pc.match_substring_regex(texts.slice(0, 1), _EITHER)[0].as_py():
            form.borrowed[position] = self.place(0), texts[0].as_py()  # a search would find nothing against it
            return "."
        if not mark:
            cells = texts if _plain(texts) is not None else _tidied(texts, percent)
            mark = _proof(cells)
        if mark:
            for other, cell in form.borrowed.items():
                if form.marks[other] != mark:
                    raise self._doubt(other, *cell)
            return mark
        if not len(rows := pc.indices_nonzero(pc.match_substring_regex(cells, _EITHER))):
            return None
        place, text = self.place(rows[0].as_py()), cells[rows[0].as_py()].as_py()
        witnesses = {*form.marks.values(), *self._testimonies} - {None}
        if "." in text and (form.separator == "," or not (witnesses or is_suspect or form.separator == ";")):
            witnesses.add(".")  # a point is a decimal one unless something speaks against it
        if len(witnesses) != 1:
            raise self._doubt(position, place, text)
        form.borrowed[position] = place, text
        return witnesses.pop()

    @cached_property
    def _has_only_points(self) -> bool:
        has_commas = any(column.texts is not None and may_hold(column.texts, ",") for column in self.columns)
        return not (has_commas or self.form.separator == ";" or "," in self.form.marks.values())

    @cached_property
    def _testimonies(self) -> list[str | None]:
        return list(map(_testimony, self.columns))

    def _refuse_slips(self, position: int, cells: Any, values: Floats, mark: str) -> None:
        """Among 1.5 and 2.25, `1,234` is more likely a slip of the hand than a thousand."""
        grouped = np.asarray(pc.match_substring_regex(cells, _EITHER.replace(".,", OTHER[mark])).fill_null(False))
        others = abs(values[~grouped & np.isfinite(values)])
        if grouped.any() and 0 < 30 * others.max(initial=0) < abs(values[grouped]).min():
            row = int(grouped.argmax())
            raise self._doubt(position, self.place(row), cells[row].as_py())

    def _doubt(self, position: int, place: str, text: str) -> DataError:
        decimal, whole = text.replace(",", "."), text.replace(",", "").replace(".", "")
        message = f"`{text}` in the column `{self.names[position]}` is ambiguous: it could be {decimal} or {whole}"
        fix = "save the column without thousands separators, and with more or fewer than three decimals"
        return DataError(f"{place}: error: {message}\n = {fix}")

    def _misfit(self, position: int, row: int, mark: str) -> DataError:
        text, name = self.columns[position].texts[row].as_py().strip(), self.names[position]
        cause, fix = "is not a number", "correct it, or leave the cell empty"
        if text == UNCALCULATED:
            cause, fix = "has never been calculated", "recalculate the workbook in a spreadsheet program, and save it"
        elif is_number(text) and text.endswith("%"):
            cause = "is a percentage, which could count in hundredths or in ones"
            fix = f'to read it as {text[:-1].strip()}, give the variable `unit = "%"`; else save it as a plain number'
        elif is_number(text):
            cause = f"does not have a decimal {_MARKS[mark]}, as the numbers before it do"
            fix = "use one decimal mark throughout the column"
        elif text in (name, split_unit(name)[0]):
            fix = "the headings are repeated here: remove this row"
        elif row == 0 and not any(map(str.isdigit, text)) and not is_unit(text):
            fix += "; if this is a row of units, put them in brackets"
        return DataError(f"{self.place(row)}: error: `{text[:60]}` in the column `{name}` {cause}\n = {fix}")


def _plain(cells: Any, mark: str = ".") -> Floats | None:
    """The quick way, if every cell is a number with no separators."""
    if mark == ",":
        return None if may_hold(cells, ".") else _plain(pc.replace_substring(cells, ",", "."))
    with suppress(pa.ArrowInvalid):
        cells.slice(0, _SAMPLE).cast(pa.float64())  # to fail at every cell would be slow
        return to_numpy(cells.cast(pa.float64()))
    return None


def _looks_grouped(texts: Any) -> bool:
    """Beside 950, `1.234` is as likely a thousand as a fraction."""
    cells = [cell.strip().lstrip("-") for cell in texts.slice(0, _SAMPLE).to_pylist() if cell]
    pointed = [float(cell) for cell in cells if "." in cell and re.match(_EITHER, cell)]
    return max((float(cell) for cell in cells if cell.isdecimal()), default=0) > 30 * min(pointed, default=np.inf)


def _tidied(texts: Any, percent: bool) -> Any:
    """Without padding, with plain minus signs, and null where there is no reading."""
    cells = pc.utf8_trim_whitespace(texts)
    cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), _blanks()), pa.scalar(None, pa.string()), cells)
    if may_hold(cells, "\N{MINUS SIGN}"):
        cells = pc.replace_substring_regex(cells, MINUS, "-")
    return pc.utf8_rtrim(cells, f"%{SPACES}") if percent else cells


@cache
def _blanks() -> Any:
    return pa.array(sorted(NO_NUMBER))


def _fits(cells: Any, mark: str) -> Any:
    return pc.match_substring_regex(cells, NUMBER[mark]).combine_chunks()


def _pointed(cells: Any, mark: str) -> Any:
    return pc.replace_substring(pc.replace_substring_regex(cells, f"[{OTHER[mark]}{SPACES}]", ""), ",", ".")


def _proof(cells: Any) -> str | None:
    """The decimal mark of the first number that can be read in only one way."""
    with_point = _fits(cells, ".")
    rows = pc.indices_nonzero(pc.xor(with_point, _fits(cells, ",")))
    return None if not len(rows) else "." if with_point[rows[0].as_py()].as_py() else ","


def _testimony(column: Column) -> str | None:
    """The decimal mark that a column of numbers proves, by using it."""
    if column.texts is None or not may_hold(column.texts, ".,"):
        return None
    cells = column.texts if _plain(column.texts) is not None else _tidied(column.texts, True)
    if not (mark := _proof(cells.slice(0, _SAMPLE))) and _fits(cells.slice(0, _SAMPLE), ".").false_count:
        return None
    mark = mark or _proof(cells)
    return mark if mark and may_hold(cells, mark) and not _fits(cells, mark).false_count else None
