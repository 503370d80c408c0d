"""The one reader of tables. A file's first bytes tell its format, and each format yields batches of rows."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.data.batch import Batch, Form
from fuzzydsl.data.cells import Column
from fuzzydsl.data.headings import Wanted
from fuzzydsl.data.source import Source
from fuzzydsl.data.table import Labels, Table
from fuzzydsl.data.totals import Totals
from fuzzydsl.errors import DataError
from fuzzydsl.files import StrPath


class Format(Protocol):
    form: Form

    def batches(self, numeric: Collection[int]) -> Iterator[Batch]:
        """The columns at these places are needed only as numbers."""


class TableFile(Table):
    """Holds only the columns that have been asked for."""

    def __init__(self, path: StrPath, wanted: Wanted, sheet: str | None = None) -> None:
        self.source, self.sheet = Source(path), ""
        self.format: Format
        if self.source.signature.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            from fuzzydsl.data.workbook import Workbook

            self.format = book = Workbook(self.source, wanted, sheet)
            self.sheet = book.sheet
        elif self.source.signature.startswith(b"PAR1\x15"):
            from fuzzydsl.data.parquet import Parquet

            self.format = Parquet(self.source)
        elif self.source.signature.startswith(b"MATLAB "):
            fix = "in MATLAB, use `writetable`, or `save -ascii -double`"
            raise DataError(f"{self.source.title}: error: this is a MAT-file, which is not a table\n = {fix}")
        else:
            from fuzzydsl.data.delimited import Delimited

            self.format = Delimited(self.source, wanted)
        form = self.format.form
        self.title, self.names, self.units, self.notes = form.title, form.names, form.units, form.notes
        self._numbers: dict[str, Floats] = {}
        self._labels: dict[str, Labels] = {}
        self._starts: list[int] = []  # of each batch, and the end
        self._lines: list[Sequence[int]] = []

    def batches(self, numeric: dict[str, bool], textual: Collection[str], keep: bool = False) -> Iterator[Batch]:
        """At least one. Each is checked before it is given out, so a short table is refused before any result."""
        totals, held = Totals(numeric, textual), None
        places = [self.position(name) for name in numeric if not (keep or name in textual)]
        for batch in parallel.ahead(_without_empty_end(self.format.batches(places))):
            if held:
                totals.check(held, is_last=False)
                yield held
            held = batch
        last = held or Batch(self.format.form, [Column(pa.chunked_array([], pa.string()))] * len(self.names), [])
        totals.check(last, is_last=True)
        yield last

    def whole(self) -> Batch:
        """Every cell, for a first look at a table."""
        batches = list(self.batches({}, ()))
        columns = [Column.joined(parts) for parts in zip(*(batch.columns for batch in batches), strict=True)]
        return Batch(self.format.form, columns, np.concatenate([batch.lines for batch in batches]))  # type: ignore[arg-type]

    def fetch(self, numeric: dict[str, bool], textual: Collection[str]) -> None:
        numeric = {name: percent for name, percent in numeric.items() if name not in self._numbers}
        seen = {name: dict[str, int]() for name in textual if name not in self._labels}
        if self._starts and not (numeric or seen):
            return
        numbers, indices = {name: np.empty(0) for name in numeric}, {name: list[Indices]() for name in seen}
        starts, lines = [0], []
        for batch in self.batches(numeric, {*textual, *self._labels}):
            starts.append(starts[-1] + batch.rows)
            lines.append(batch.lines)
            for name, percent in numeric.items():
                numbers[name] = _extended(numbers[name], starts[-2], batch.numbers(name, percent))
            for name, codes in seen.items():
                labels, index = batch.labels(name)
                indices[name].append(np.array([codes.setdefault(text, len(codes)) for text in labels], np.int64)[index])
        if self._starts and self._starts[-1] != starts[-1]:
            raise DataError(f"{self.title}: error: this file changed while it was read")
        self._starts, self._lines = starts, lines
        self._numbers |= {name: numbers[name][: starts[-1]] for name in numeric}
        self._labels |= {name: (list(codes), np.concatenate(indices.pop(name))) for name, codes in seen.items()}

    @property
    def rows(self) -> int:  # type: ignore[override]
        self.fetch({}, ())
        return self._starts[-1]

    @cached_property
    def sha256(self) -> str:  # type: ignore[override]
        return self.source.digest(self.sheet)

    def numbers(self, name: str, percent: bool = False) -> Floats:
        self.fetch({name: percent}, ())
        return self._numbers[name]

    def swap(self, name: str, old: Floats, new: Floats) -> None:
        if self._numbers.get(name) is old:
            self._numbers[name] = new

    def labels(self, name: str) -> Labels:
        self.fetch({}, [name])
        return self._labels[name]

    def place(self, row: int) -> str:
        number = bisect_right(self._starts, row) - 1
        return f"{self.title}{self.format.form.row_name}{self._lines[number][row - self._starts[number]]}"


def _extended(room: Floats, used: int, values: Floats) -> Floats:
    """Room that is never written takes no memory, so it grows in few and large steps."""
    if (needed := used + len(values)) > len(room):
        room, old = np.empty(needed + min(31 * used, max(2**22, needed // 2))), room
        room[:used] = old[:used]
    room[used:needed] = values
    return room


def _without_empty_end(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Spreadsheets leave empty rows below a table. Those within it keep their place, as rows with no readings."""
    waiting: list[Batch] = []
    for batch in batches:
        if not batch.form.ends_at_last_reading:
            yield batch
            continue
        end = max(column.end() for column in batch.columns)
        if end:
            yield from waiting
            yield batch if end == batch.rows else batch.sliced(0, end)
            waiting = []
        if end < batch.rows:
            waiting.append(batch.sliced(end, batch.rows))
