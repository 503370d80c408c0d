"""A long file as a series of datasets, each of which begins with the earlier rows that its lags reach."""

from collections.abc import Iterator, Sequence

import numpy as np

from fuzzydsl.compiler.arrays import Flags, Floats, Indices
from fuzzydsl.data.batch import Batch
from fuzzydsl.data.binding import Binding
from fuzzydsl.data.rows import Dataset
from fuzzydsl.data.table import Table
from fuzzydsl.data.table_file import TableFile
from fuzzydsl.ir.expressions import lags_in
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable

CELLS = 1_000_000  # rows times variables at a time: lags can make many inputs from one column


class Stretch(Dataset):
    def __init__(self, batch: Batch, model: Model) -> None:
        super().__init__(batch, model)
        self.batch, self.start = batch, 0  # the batch's own rows begin at `start`

    def place(self, row: int) -> str:
        return self.batch.place(row - self.start)


def stretches(table: Table, model: Model, variables: Sequence[Variable], keep: bool = False) -> Iterator[Stretch]:
    assert isinstance(table, TableFile)
    binding = Binding(table, model)
    depth = max(steps for variable in variables for _, steps in [("", 0), *lags_in(binding.source(variable))])
    history = _History(binding.sources(variables), depth)
    size = max(CELLS // len(variables), 2 * depth)
    for batch in table.batches(*binding.required(variables), keep):
        for start in range(0, max(1, batch.rows), size):
            stretch = Stretch(batch if batch.rows <= size else batch.sliced(start, start + size), model)
            if depth:
                history.carry(stretch)
            yield stretch


class _History:
    """The last few rows of each group."""

    def __init__(self, names: list[str], depth: int) -> None:
        self.names, self.depth, self.codes = names, depth, dict[str, int]()
        self.values: Floats = np.empty((len(names), 0))
        self.groups: Indices = np.empty(0, np.int64)

    def carry(self, stretch: Stretch) -> None:
        own = stretch.numbered_groups(self.codes)
        groups = np.zeros(stretch.count, np.int64) if own is None else own
        needed = np.isin(self.groups, groups)
        values = np.hstack([self.values[:, needed], np.array([stretch.column(name) for name in self.names])])
        groups = np.concatenate([self.groups[needed], groups])
        stretch.columns = dict(zip(self.names, values, strict=True))
        stretch.start, stretch.count, stretch.groups = int(needed.sum()), len(groups), None if own is None else groups
        latest = self._latest(groups)
        self.values = np.hstack([self.values[:, ~needed], values[:, latest]])
        self.groups = np.concatenate([self.groups[~needed], groups[latest]])

    def _latest(self, groups: Indices) -> Flags:
        order, flags = np.argsort(groups, kind="stable"), np.ones(len(groups), bool)
        flags[order[: -self.depth]] = groups[order[: -self.depth]] != groups[order[self.depth :]]
        return flags
