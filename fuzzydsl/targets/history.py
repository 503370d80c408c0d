"""From raw readings to a model's lagged and derived inputs and held results, for the `step` of emitted code."""

from math import inf, nan
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, Role, apply, fold, real, where, whole
from fuzzydsl.compiler.program import INPUTS, Builder, Statement
from fuzzydsl.compiler.translate import with_names
from fuzzydsl.ir.expressions import Call, Expression, Name, evaluate, lags_in, names_in
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable

READINGS, PAST = (Array(name, Role.ROW, whole(0)) for name in ("readings", "past"))


class History(NamedTuple):
    columns: dict[str, Variable | None]  # the readings in order, each with a variable that gives its categories
    size: int  # of PAST, which holds each column's latest values and starts as nan
    step: list[Statement]  # fills PAST and then the inputs
    observed: dict[str, int]  # the outputs that are read back, and where in PAST the latest value of each stands
    holding: list[int]  # the outputs with `default = previous`. Their latest results end PAST


def history(model: Model) -> History | None:
    if not (model.holding or any(isinstance(variable.source, Call) for variable in model.inputs)):
        return None
    depths: dict[str, int] = {}
    for column, steps in (pair for variable in model.inputs for pair in lags_in(variable.source)):
        depths[column] = max(depths.get(column, 0), steps)
    readers = {column: [v for v in model.variables.values() if column in names_in(v.source)] for column in depths}
    build, starts, size = Builder([]), {}, 0
    for place, (column, depth) in enumerate(depths.items()):
        starts[column], size = size, size + depth + 1
        if depth:
            with build.loop(whole(depth), "" if build.row else "Move the history back by one step.") as k:
                build.set(PAST[size - 1 - k], PAST[size - 2 - k])
        marks = [apply("==", READINGS[place], mark) for variable in readers[column] for mark in variable.missing]
        build.set(PAST[starts[column]], where(fold("or", [real(0), *marks]), nan, READINGS[place]))
    for place, variable in enumerate(model.inputs):
        values: dict[str, Node] = {}
        value = with_names(_unlagged(variable.source, 0, starts, values), values)
        known = fold("and", [real(1), *(abs(part) < inf for part in values.values())])
        build.set(INPUTS[place], value if value in values.values() else where(known, value, nan))
    columns = {column: next((v for v in readers[column] if v.categories and v.is_reading), None) for column in depths}
    sources = {output.name: names_in(output.source)[0] for output in model.outputs}
    observed = {name: starts[column] for name, column in sources.items() if column in starts}
    holding = [model.outputs.index(output) for output in model.holding]
    return History(columns, size + len(holding), build.row, observed, holding)


def _unlagged(expression: Expression, steps: int, starts: dict[str, int], values: dict[str, Node]) -> Expression:
    if isinstance(expression, Name):
        place = starts[expression.name] + steps
        values[str(place)] = PAST[place]
        return Name(str(place))
    if not isinstance(expression, Call):
        return expression
    if expression.function == "lag":
        return _unlagged(expression.arguments[0], steps + int(evaluate(expression.arguments[1], {})), starts, values)
    return Call(expression.function, tuple([_unlagged(part, steps, starts, values) for part in expression.arguments]))
