"""Which rows train, which choose between models, and which are only scored. A split never looks at their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Indices
from fuzzydsl.data.rows import Rows
from fuzzydsl.errors import DataError, counted
from fuzzydsl.ir.expressions import is_call, walk
from fuzzydsl.ir.model import Model


class Split(NamedTuple):
    train: Rows
    check: Rows
    test: Rows


def is_ordered(model: Model) -> bool:
    if model.data and model.data.split:
        return model.data.split == "ordered"
    return any(is_call(part, "lag") for variable in model.inputs for part in walk(variable.source))


def split(rows: Rows, test: float, check: float, rng: np.random.Generator) -> Split:
    """Shares are of all the rows. The test rows do not depend on the share of check rows."""
    order, cuts = _arranged(rows, rng)
    wanted = [max(1, int(share * len(rows) + 0.5)) if share else 0 for share in (check, test)]
    last = _cut(cuts, len(rows), wanted[1])
    middle = _cut(cuts, last, wanted[0])
    if middle == 0:
        raise _too_few(rows, "to split", "lower `test` or `check` in the `data` statement")
    return Split(*(_in_table_order(rows, part) for part in (order[:middle], order[middle:last], order[last:])))


@dataclass(eq=False)
class Folds(Sequence[tuple[Rows, Rows]]):
    """Rows to fit and rows to score, which are copied only when they are asked for."""

    rows: Rows
    order: Indices
    spans: list[tuple[int, int]]  # in that order, of the rows to score
    forward: bool

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, number: int) -> tuple[Rows, Rows]:  # type: ignore[override]
        (start, stop), order = self.spans[number], self.order
        fitted = order[:start] if self.forward else np.concatenate([order[:start], order[stop:]])
        return _in_table_order(self.rows, fitted), _in_table_order(self.rows, order[start:stop])


def folds(rows: Rows, count: int, rng: np.random.Generator) -> Folds:
    """Ordered data is scored on the stretch that follows what was fitted."""
    order, cuts = _arranged(rows, rng)
    forward = is_ordered(rows.dataset.model)
    parts = count + forward
    if len(cuts) - 1 < parts:
        raise _too_few(rows, f"for {count} folds", "ask for fewer")
    ends = [len(rows)]
    for left in range(parts, 1, -1):
        ends.insert(0, _cut(cuts[left - 1 :], ends[0], round(ends[0] / left)))
    return Folds(rows, order, list(zip([0, *ends], ends, strict=False))[forward:], forward)


def _arranged(rows: Rows, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """An order of the rows in which groups are together, and the places at which it may be cut."""
    shuffles = len(rows) and not is_ordered(rows.dataset.model)
    if rows.groups is None:
        order = np.arange(len(rows))
        if shuffles:
            order[rng.permutation(len(rows))] = order.copy()
        return order, np.arange(len(rows) + 1)
    groups = np.unique(rows.groups, return_inverse=True)[1]
    groups = rng.permutation(groups.max() + 1)[groups] if shuffles else groups
    return np.argsort(groups, kind="stable"), np.concatenate([[0], np.cumsum(np.bincount(groups))])


def _in_table_order(rows: Rows, places: Indices) -> Rows:
    chosen = np.zeros(len(rows), bool)
    chosen[places] = True
    return rows[chosen]


def _cut(cuts: Indices, end: int, wanted: int) -> int:
    """Where to cut to get about `wanted` rows before `end`, and at least one if any are wanted."""
    earlier = cuts[: cuts.searchsorted(end)]
    if len(earlier) > 1 and not earlier[0]:
        earlier = earlier[1:]
    return int(earlier[np.argmin(abs(earlier - (end - wanted)))]) if wanted and len(earlier) else end


def _too_few(rows: Rows, purpose: str, fix: str) -> DataError:
    amount = counted(len(rows), "row") if rows.groups is None else counted(len(np.unique(rows.groups)), "group")
    return DataError(f"{rows.dataset.table.title}: error: too little data {purpose}: {amount}\n = {fix}")
