"""Running free: a model that reads its own output's past is fed its predictions instead of the measurements."""

from collections.abc import Callable
from math import isfinite, nan
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Counts, Predictor
from fuzzydsl.data.ranges import refuse_outside
from fuzzydsl.data.rows import Dataset, open_table
from fuzzydsl.errors import FuzzyError
from fuzzydsl.ir.expressions import PRIMITIVES, Call, Expression, Name, evaluate, lags_in, names_in
from fuzzydsl.ir.model import Model


def feedback(model: Model) -> dict[str, int]:
    """The outputs whose past the model reads, each with the fewest rows back that it looks."""
    pairs = [pair for variable in model.inputs for pair in lags_in(variable.source)]
    steps = {o.name: [lag for column, lag in pairs if lag and Name(column) == o.source] for o in model.outputs}
    return {name: min(lags) for name, lags in steps.items() if lags}


def run_free(predictor: Predictor, model: Model, data: Any) -> tuple[Floats, Counts]:
    if not feedback(model):
        fix = "predict without it, or add an input such as `lags(OUTPUT, 1..2)`"
        raise FuzzyError(f"error: there is nothing to simulate: this model does not read its own output\n = {fix}")
    dataset = Dataset(open_table(data), model)
    refuse_outside(model, dataset.inputs(), dataset.table.place)
    return simulate(predictor, dataset, list(range(dataset.table.rows)))


def simulate(predictor: Predictor, dataset: Dataset, rows: list[int]) -> tuple[Floats, Counts]:
    """Predict these rows in order. A measured output is used only for a row that has no prediction."""
    model, inputs = dataset.model, dataset.inputs()
    fed = {place: names_in(o.source)[0] for place, o in enumerate(model.outputs) if o.name in feedback(model)}
    columns = {name: dataset.column(name).tolist() for v in model.inputs for name in names_in(dataset.source(v))}
    readers = {
        place: _reader(source, columns, dataset)
        for place, source in enumerate(map(dataset.source, model.inputs))
        if set(names_in(source)) & set(fed.values())
    }
    results, totals = np.empty((len(rows), predictor.width)), np.zeros(len(Counts()), int)
    held: list[float] = []
    for number, row in enumerate(rows):
        values = inputs[row].tolist()
        for place, read in readers.items():
            values[place] = read(row)
        outputs, counts = predictor.row(values, held)
        results[number], totals = outputs, totals + counts
        for place, name in fed.items():
            if isfinite(outputs[place]) and name in columns:
                columns[name][row] = outputs[place]
    return results, Counts(*totals.tolist())


def _reader(expression: Expression, columns: dict[str, list[float]], dataset: Dataset) -> Callable[[int], float]:
    """A derived input at one row, from the columns as they are by then."""
    if isinstance(expression, Name):
        return columns[expression.name].__getitem__
    if not isinstance(expression, Call):
        return lambda row: expression.value
    parts = [_reader(argument, columns, dataset) for argument in expression.arguments]
    if expression.function == "lag":
        earlier = dataset.earlier(int(evaluate(expression.arguments[1], {}))).tolist()
        return lambda row: nan if earlier[row] < 0 else parts[0](earlier[row])
    function = PRIMITIVES[expression.function]
    return lambda row: function(*values) if all(map(isfinite, values := [part(row) for part in parts])) else nan
