"""From a table's raw columns to a model's inputs and outputs: missing marks, lags and derived inputs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Flags, Floats, Indices, evaluate_columns
from fuzzydsl.data.binding import Binding
from fuzzydsl.data.headings import Wanted, tidy
from fuzzydsl.data.table import Columns, Table
from fuzzydsl.errors import DataError
from fuzzydsl.ir.expressions import Call, Expression, Name, evaluate, names_in
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable


def open_table(data: Any, *models: Model, outputs: bool = True, sheet: str | None = None) -> Table:
    """A path, a mapping of columns or a frame. A file's header is the row that names these models' columns."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        from fuzzydsl.data.table_file import TableFile

        return TableFile(data, Wanted.by(*models, outputs=outputs), sheet)
    if hasattr(data, "columns") or hasattr(data, "keys"):
        return Columns(data)
    if getattr(getattr(data, "dtype", None), "names", None):
        return Columns({name: data[name] for name in data.dtype.names})
    raise DataError(f"data: error: expected a path, a mapping of columns or a frame, not {type(data).__name__}")


def read_inputs(data: Any, model: Model) -> tuple[Floats, Callable[[int], str]]:
    """A model's inputs from named columns or from an array, and how a message names one of those rows."""
    if getattr(data, "ndim", 0) == 1 and _has_names(getattr(data, "index", ())) and len(model.inputs) > 1:
        data = {name: [value] for name, value in data.items()}  # one row of a frame
    labels = data.columns if hasattr(data, "columns") else getattr(getattr(data, "dtype", None), "names", None)
    if isinstance(data, Table | str | os.PathLike | Mapping) or (labels is not None and _has_names(labels)):
        table = open_table(data, model, outputs=False)
        return Dataset(table, model).inputs(), table.place
    if any(v.categories for v in model.inputs) and np.asarray(data).dtype.kind in "OU" and np.ndim(data) == 2:
        data = _coded(np.asarray(data, object), model)
    count = len(model.inputs)
    try:
        array = np.require(
            np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else data, float, ["A", "E"]
        )
    except (TypeError, ValueError) as error:
        raise DataError(f"data: error: this is not a table of numbers: {error}") from None
    if array.ndim == 1 and (count == 1 or len(array) in (0, count)):
        array = array.reshape(-1, count)
    if array.shape[1:] != (count,):
        names = ", ".join(variable.name for variable in model.inputs)
        raise DataError(
            f"data: error: the array has shape {array.shape}, not (rows, {count})\n = the inputs are {names}"
        )
    return array, lambda row: f"data: row {row + 1}"


def _has_names(labels: Any) -> bool:
    return isinstance(labels, Iterable) and any(isinstance(label, str) for label in labels)


def _coded(cells: Any, model: Model) -> Any:
    """An array in which categories stand by name."""
    if cells.shape[1] != len(model.inputs):
        return np.zeros(cells.shape)
    table = Columns({variable.name: column for variable, column in zip(model.inputs, cells.T, strict=True)})
    return np.array(
        [table.codes(v.name, v.categories, v.missing) if v.categories else table.numbers(v.name) for v in model.inputs]
    ).T


def _copy(values: Floats, room: Floats, size: int = 2**18) -> None:
    """On all cores, as the first touch of fresh memory is slow."""
    pieces = [slice(start, start + size) for start in range(0, len(room), size)]
    list(parallel.spread(lambda piece: np.copyto(room[piece], values[piece]), pieces))


class Dataset(Binding):
    """A table as one model sees it."""

    def __init__(self, table: Table, model: Model) -> None:
        super().__init__(table, model)
        self.columns: dict[str, Floats] = {}

    def place(self, row: int) -> str:
        return self.table.place(row)

    @cached_property
    def count(self) -> int:
        return self.table.rows

    @cached_property
    def groups(self) -> Indices | None:
        """Each row's group, numbered in order of first appearance."""
        return self.numbered_groups({})

    def numbered_groups(self, codes: dict[str, int]) -> Indices | None:
        if not self.group:
            return None
        labels, index = self.table.labels(self.heading(self.group))
        return np.array([codes.setdefault(tidy(label), len(codes)) for label in labels], np.int64)[index]

    def inputs(self) -> Floats:
        return self.matrix(self.model.inputs)

    def rows(self) -> Rows:
        self.table.fetch(*self.required(self.model.variables.values()))
        return Rows(self.inputs(), self.matrix(self.model.outputs), np.arange(self.count), self)

    def matrix(self, variables: tuple[Variable, ...]) -> Floats:
        self.table.fetch(*self.required(variables))
        matrix = np.empty((len(variables), self.count))
        for row, source in zip(matrix, map(self.source, variables), strict=True):
            _copy(values := self.evaluate(source), row)
            if isinstance(source, Name):  # so that a column is held only once
                self.columns[source.name] = row
                self.table.swap(self.heading(source.name), values, row)
        return matrix.T

    def evaluate(self, expression: Expression) -> Floats:
        """A formula of columns. It has no value where one of them has none, or where it is not finite."""
        if isinstance(expression, Name):
            return self.column(expression.name)
        lagged: dict[str, Floats] = {}
        plain = self._without_lags(expression, lagged)
        columns = {name: lagged[name] if name in lagged else self.column(name) for name in names_in(plain)}
        values = evaluate_columns(plain, columns, self.count)
        known = np.isfinite([values, *columns.values()]).all(axis=0)
        return np.where(known, values, np.nan)

    def column(self, name: str) -> Floats:
        if name not in self.columns:
            values = (
                self.table.codes(self.heading(name), self.categories[name], self.marks.get(name, []))
                if name in self.categories
                else self.table.numbers(self.heading(name), self.is_percent(name))
            )
            marks = self.marks.get(name)
            self.columns[name] = np.where(np.isin(values, marks), np.nan, values) if marks else values
        return self.columns[name]

    def _without_lags(self, expression: Expression, lagged: dict[str, Floats]) -> Expression:
        if not isinstance(expression, Call):
            return expression
        if expression.function != "lag":
            return Call(expression.function, tuple([self._without_lags(part, lagged) for part in expression.arguments]))
        subject, steps = expression.arguments
        name = f"\n{len(lagged)}"  # no column has such a name
        lagged[name] = np.append(self.evaluate(subject), np.nan)[self.earlier(int(evaluate(steps, {})))]
        return Name(name)

    def earlier(self, steps: int) -> Indices:
        """For each row, the one so many steps before it in its group; -1 where there is none."""
        count = self.count
        groups = np.zeros(count, np.int64) if self.groups is None else self.groups
        order, result = np.argsort(groups, kind="stable"), np.full(count, -1)
        now, before = order[steps:], order[: max(0, count - steps)]
        result[now] = np.where(groups[now] == groups[before], before, -1)
        return result


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of a dataset's rows."""

    inputs: Floats
    targets: Floats
    index: Indices  # in the table
    dataset: Dataset

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, chosen: Indices | Flags | slice) -> Rows:
        """To choose every row, in order, copies nothing."""
        every = np.arange(len(self))
        places = every[chosen] if isinstance(chosen, slice) or chosen.dtype != bool else np.flatnonzero(chosen)
        if np.array_equal(places, every):
            return self
        inputs, targets = (table.T.take(places, axis=1).T for table in (self.inputs, self.targets))  # as kernels read
        return Rows(inputs, targets, self.index.take(places), self.dataset)

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """By variable."""
        return dict(zip(self.dataset.model.variables, [*self.inputs.T, *self.targets.T], strict=True))

    @property
    def groups(self) -> Indices | None:
        return None if self.dataset.groups is None else self.dataset.groups[self.index]

    def thinned(self, most: int) -> Rows:
        """Evenly spaced, and no more than so many."""
        return self[:: -(-len(self) // most)]

    def complete(self) -> tuple[Rows, str]:
        """The rows that have every value, and what the others lack."""
        if not (gaps := self.gaps()):
            return self, ""
        return self[np.all([np.isfinite(column) for column in self.columns.values()], axis=0)], spell_gaps(gaps)

    def gaps(self) -> dict[str, int]:
        """How many rows lack each variable that some do."""
        counts = {name: len(self) - np.count_nonzero(np.isfinite(column)) for name, column in self.columns.items()}
        return {name: int(count) for name, count in counts.items() if count}

    def place(self, row: int) -> str:
        return self.dataset.place(int(self.index[row]))


def spell_gaps(gaps: Mapping[str, int]) -> str:
    return ", ".join(f"`{name}` in {count:,}" for name, count in gaps.items())
