"""Rows against the inputs' ranges."""

from collections.abc import Callable, Collection
from dataclasses import replace
from math import inf
from typing import TypeVar

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.errors import DataError
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Input, Output

Kind = TypeVar("Kind", Input, Output)


def limited(model: Model, inputs: Floats, *modes: str) -> Floats:
    """The inputs, kept within their ranges where their `outside` option is one of `modes`."""
    ends = [variable.limits if variable.outside in modes else (-inf, inf) for variable in model.inputs]
    return np.clip(inputs, *np.array(ends).T) if np.isfinite(ends).any() else inputs


def clamped(rows: Rows) -> Rows:
    """As `outside = clamp` leaves them."""
    inputs = limited(rows.dataset.model, rows.inputs, "clamp")
    return rows if np.array_equal(inputs, rows.inputs) else replace(rows, inputs=inputs)


def refuse_outside(model: Model, inputs: Floats, place: Callable[[int], str]) -> None:
    for variable, column in zip(model.inputs, inputs.T, strict=True):
        if variable.categories:
            suspect = ~np.isin(column, list(variable.categories.values)) & ~np.isnan(column)
        elif variable.outside == "error" and variable.range:
            suspect = (column < variable.range[0]) | (column > variable.range[1])
        else:
            continue
        for row in np.flatnonzero(suspect).tolist():
            if refusal := variable.refusal(float(column[row])):
                raise DataError(f"{place(row)}: error: {refusal}")


def with_learned_ranges(model: Model, rows: Rows, names: Collection[str], widen: bool) -> Model:
    """The named variables get the span of these rows. A constant column gets none."""

    def learned(variable: Kind) -> Kind:
        if variable.name not in names:
            return variable
        column = rows.columns[variable.name]
        ends = [float(column.min()), float(column.max()), *(variable.range or ())[: 2 * widen]]
        return replace(variable, range=(min(ends), max(ends)) if min(ends) < max(ends) else None)

    return replace(model, inputs=tuple(map(learned, model.inputs)), outputs=tuple(map(learned, model.outputs)))
