"""Named columns, from a file or from memory."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.errors import DataError, suggestion
from fuzzydsl.ir.categories import Categories

NO_READING = ("", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "#DIV/0!", "-")


class Table(ABC):
    title: str  # for messages
    names: Sequence[str]
    rows: int
    sha256 = ""  # of the file, if there is one

    @abstractmethod
    def numbers(self, name: str) -> Floats:
        """A column, with nan where it has no reading."""

    @abstractmethod
    def texts(self, name: str) -> list[str]: ...

    def place(self, row: int) -> str:
        """How a message begins that is about this row, counted from 0."""
        return f"{self.title}: row {row + 1}"

    def position(self, name: str) -> int:
        if self.names.count(name) > 1:
            raise DataError(f"{self.title}: error: two columns are headed `{name}`\n = rename or remove one")
        return self.names.index(name)

    def codes(self, name: str, categories: Categories, marks: Sequence[float]) -> Floats:
        """A column of categories. A label that is declared is never taken for a missing value."""
        texts, codes = self.texts(name), dict[str, float]()
        blanks = {*NO_READING, *(spelling for mark in marks for spelling in (str(mark), f"{mark:g}"))}
        for text in dict.fromkeys(texts):
            label = categories.label(unicodedata.normalize("NFC", text))
            if label is None and text.strip() not in blanks:
                message = f"`{text[:60]}` in the column `{name}` is none of its categories"
                hint = suggestion(text, categories.labels, "categories")
                raise DataError(f"{self.place(texts.index(text))}: error: {message}\n = {hint}")
            codes[text] = np.nan if label is None else categories.codes[label]
        return np.array([codes[text] for text in texts], float)

    def parsed(self, name: str, cells: Sequence[Any]) -> Floats:
        """The slow way to a column's numbers, which can say which cell is not one."""
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            text = str(cell).strip()
            if cell is not None and text not in (*NO_READING, "<NA>", "NaT"):
                try:
                    values[row] = float(text.replace("_", " ") if isinstance(cell, str) else cell)
                except (TypeError, ValueError):
                    fix = "write a point for decimals, and no separator for thousands" if "," in text else ""
                    message = f"{self.place(row)}: error: `{text[:60]}` in the column `{name}` is not a number"
                    raise DataError(f"{message}\n = {fix or 'correct it, or leave the cell empty'}") from None
        return values


class Columns(Table):
    """A mapping of columns, or a pandas or polars frame."""

    def __init__(self, columns: Any) -> None:
        self.title, self.columns = "data", columns
        self.names = list(columns.columns if hasattr(columns, "columns") else columns.keys())
        try:
            lengths = {name: len(columns[name]) for name in self.names}
        except TypeError:
            raise DataError(
                "data: error: each column must be a sequence\n = for one row, call the model itself"
            ) from None
        self.rows = max(lengths.values(), default=0)
        for name, length in lengths.items():
            if length != self.rows:
                raise DataError(f"data: error: the column `{name}` has {length} values, and another has {self.rows}")

    def numbers(self, name: str) -> Floats:
        cells = self._cells(name)
        if cells.dtype.kind in "biuf" and cells.ndim == 1:
            return cells.astype(float, copy=False)
        return self.parsed(name, (cells.astype(str) if cells.dtype.kind in "mM" else cells).tolist())

    def texts(self, name: str) -> list[str]:
        """A frame's own marks for no value become empty cells."""
        cells = self._cells(name)
        cells = (cells.astype(str) if cells.dtype.kind in "mM" else cells).tolist()
        return ["" if cell is None or str(cell) in ("<NA>", "NaT") else str(cell) for cell in cells]

    def _cells(self, name: str) -> Any:
        column = self.columns[self.names[self.position(name)]]
        return np.ma.filled(column.astype(float), np.nan) if np.ma.isMaskedArray(column) else np.asarray(column)
