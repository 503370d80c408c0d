"""Expressions on NumPy arrays, for work outside the kernels: derived inputs, filters, and training's units."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzydsl.compiler.graph import Node, variable
from fuzzydsl.compiler.source import VECTOR, Printer
from fuzzydsl.compiler.translate import translate
from fuzzydsl.ir.expressions import Expression, Name, Number

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

_NAMES = ("inf", "nan", "where", "minimum", "maximum", "power", "exp", "log", "sqrt", "sin", "cos", "tan", "tanh")
NUMPY: dict[str, Any] = {name: getattr(np, name) for name in _NAMES}


def evaluate_columns(expression: Expression, columns: Mapping[str, Any], rows: int) -> Floats:
    """A condition gives 1 or 0."""
    places: dict[object, Node] = {}
    values = []

    def leaf(part: Number | Name) -> Node:
        key = part.name if isinstance(part, Name) else len(places)
        if key not in places:
            places[key] = variable(f"a{len(places)}")
            values.append(columns[part.name] if isinstance(part, Name) else np.float64(part.value))
        return places[key]

    function = _function(translate(expression, leaf), tuple(places.values()))
    with np.errstate(all="ignore"):
        return np.zeros(rows) + function(*values)


@cache
def _function(value: Node, arguments: tuple[Node, ...]) -> Callable[..., Floats]:
    namespace = dict(NUMPY)
    exec(Printer(VECTOR, {node: node.value for node in arguments}).function(value, arguments), namespace)
    return namespace["function"]
