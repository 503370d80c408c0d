"""Rows as plain numbers: categories as indicators, and outputs as the rules model them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.errors import DataError
from fuzzydsl.ir.expressions import Expression, Name
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Input


class Feature(NamedTuple):
    """A numeric input, or one category of a categorical one."""

    place: int  # among the inputs
    variable: Input
    label: str | None = None

    @property
    def expression(self) -> Expression:
        categories, name = self.variable.categories, self.variable.name
        return categories.indicator(name, self.label) if categories and self.label else Name(name)

    def column(self, inputs: Floats) -> Floats:
        if self.variable.categories and self.label:
            return (inputs[:, self.place] == self.variable.categories.codes[self.label]).astype(float)
        return inputs[:, self.place]


def features(model: Model) -> list[Feature]:
    """Two categories need one indicator. More get one each, so that none is nearer to the rest than another."""

    def of(place: int, variable: Input) -> Iterator[Feature]:
        labels = variable.categories.labels if variable.categories else [None]
        return (Feature(place, variable, label) for label in labels[len(labels) == 2 :])

    return [feature for place, variable in enumerate(model.inputs) for feature in of(place, variable)]


def feature_table(model: Model, inputs: Floats) -> Floats:
    if not any(variable.categories for variable in model.inputs):
        return inputs
    return np.array([feature.column(inputs) for feature in features(model)]).T


def channel_table(model: Model, rows: Rows) -> Floats:
    """The target of each of the model's channels."""
    columns = []
    for output, label in model.channels:
        column = rows.columns[output.name]
        if output.categories and label:
            column = (column == output.categories.codes[label]).astype(float)
        elif output.transform == "log":
            if len(column) and column[row := int(np.argmin(column))] <= 0:
                message = f"`{output.name}` is {column[row]:g}, which has no logarithm"
                raise DataError(f"{rows.place(row)}: error: {message}\n = remove `transform = log`, or this row")
            column = np.log(column)
        columns.append(column)
    return np.array(columns).T
