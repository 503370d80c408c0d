"""Named columns, from a file or from memory."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.data.headings import key, split_unit, tidy
from fuzzydsl.data.numerals import is_blank
from fuzzydsl.errors import DataError, suggestion
from fuzzydsl.ir.categories import Categories

Labels = tuple[list[str], Indices]  # a column's distinct cells in order of first appearance, and which each row has


class Table(ABC):
    title: str  # for messages
    names: Sequence[str]  # the headings
    units: Sequence[str] = ()  # from a row under them
    rows: int
    notes: Sequence[str] = ()  # what the reader took for granted
    sha256 = ""  # of the file, if there is one

    @abstractmethod
    def numbers(self, name: str, percent: bool = False) -> Floats:
        """A column, with nan where it has no reading. With `percent`, its unit is %, and `45%` is 45."""

    @abstractmethod
    def labels(self, name: str) -> Labels: ...

    def fetch(self, numeric: dict[str, bool], textual: Collection[str]) -> None:  # noqa: B027
        """Says which columns will be asked for, and with which `percent`, so that a file is read only once."""

    def swap(self, name: str, old: Floats, new: Floats) -> None:  # noqa: B027
        """If it holds this array for a column, it may hold the equal one instead."""

    def texts(self, name: str) -> list[str]:
        labels, index = self.labels(name)
        return [labels[place] for place in index.tolist()]

    def place(self, row: int) -> str:
        """How a message begins that is about this row, counted from 0."""
        return f"{self.title}: row {row + 1}"

    def position(self, name: str) -> int:
        if len(places := self._places[name]) > 1:
            raise DataError(f"{self.title}: error: two columns are headed `{name}`\n = rename or remove one")
        return places[0]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(name, []).append(place)
        return places

    def unit(self, name: str) -> str:
        return (self.units[self.position(name)] if self.units else "") or split_unit(name)[1]

    def codes(self, name: str, categories: Categories, marks: Sequence[float]) -> Floats:
        """A column of categories. A label that is declared is never taken for a missing value."""
        if categories.numeric:
            values = self.numbers(name)
            if (unknown := ~np.isin(values, [*categories.values, *marks]) & ~np.isnan(values)).any():
                raise self._unknown(name, int(unknown.argmax()), f"{values[unknown][0]:g}", categories)
            return values
        (texts, index), codes = self.labels(name), []
        blanks = {spelling for mark in marks for spelling in (str(mark), f"{mark:g}")}
        for place, text in enumerate(texts):
            alike = [label for label in categories.labels if key(label) == key(text)]
            label = categories.label(tidy(text)) or (alike[0] if len(alike) == 1 else None)
            if label is None and not is_blank(text) and text.strip() not in blanks:
                raise self._unknown(name, int(np.argmax(index == place)), text, categories)
            codes.append(np.nan if label is None else categories.codes[label])
        return np.array(codes, float)[index]

    def _unknown(self, name: str, row: int, text: str, categories: Categories) -> DataError:
        message = f"`{text[:60]}` in the column `{name}` is none of its categories"
        return DataError(f"{self.place(row)}: error: {message}\n = {suggestion(text, categories.labels, 'categories')}")


class Columns(Table):
    """A mapping of columns, or a pandas or polars frame."""

    def __init__(self, columns: Any) -> None:
        self.title, self.columns = "data", columns
        self.keys = list(columns.columns if hasattr(columns, "columns") else columns.keys())
        self.names = [str(name) for name in self.keys]
        try:
            lengths = {name: len(columns[name]) for name in self.keys}
        except TypeError:
            raise DataError(
                "data: error: each column must be a sequence\n = for one row, call the model itself"
            ) from None
        self.rows = max(lengths.values(), default=0)
        for name, length in lengths.items():
            if length != self.rows:
                raise DataError(f"data: error: the column `{name}` has {length} values, and another has {self.rows}")

    def numbers(self, name: str, percent: bool = False) -> Floats:
        cells = self._cells(name)
        if cells.dtype.kind in "biuf" and cells.ndim == 1:
            return cells.astype(float, copy=False)
        from fuzzydsl.data.batch import Batch, Form
        from fuzzydsl.data.cells import column_of

        column = column_of([float(cell) if isinstance(cell, bool | np.bool_) else cell for cell in cells.tolist()])
        return Batch(Form(self.title, [name], row_name=": row "), [column], range(1, self.rows + 1)).numbers(
            name, percent
        )

    def labels(self, name: str) -> Labels:
        """A frame's own marks for no value become empty cells."""
        seen: dict[str, int] = {}
        texts = (
            "" if cell is None or str(cell) in ("<NA>", "NaT") else str(cell) for cell in self._cells(name).tolist()
        )
        index = np.array([seen.setdefault(text, len(seen)) for text in texts], np.int64)
        return list(seen), index

    def _cells(self, name: str) -> Any:
        column = self.columns[self.keys[self.position(name)]]
        if np.ma.isMaskedArray(column):
            return np.ma.filled(column.astype(float), np.nan)
        cells = np.asarray(column)
        if cells.dtype.kind == "U" and isinstance(column, list | tuple):
            return np.array(column, object)  # or a number among texts would become one, and 1.234 doubtful
        return cells.astype(str) if cells.dtype.kind in "mM" else cells
