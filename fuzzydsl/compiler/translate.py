"""The language's expressions as graph nodes."""

from collections.abc import Callable, Mapping

from fuzzydsl.compiler.graph import Node, apply, fold, real, where
from fuzzydsl.ir.expressions import Call, Constant, Expression, Name, Number, is_condition

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "and": "or", "or": "and"}
Leaf = Callable[[Number | Name], Node]


def translate(expression: Expression, leaf: Leaf) -> Node:
    """Its value, with a condition as 1 or 0. `leaf` is asked for the names and numbers from left to right."""
    if isinstance(expression, Constant):
        return real(expression.value)
    if not isinstance(expression, Call):
        return leaf(expression)
    if is_condition(expression):
        return where(_condition(expression, leaf), 1, 0)
    function, arguments = expression.function, expression.arguments
    if function == "where":
        return apply(function, _condition(arguments[0], leaf), *[translate(part, leaf) for part in arguments[1:]])
    args = [translate(argument, leaf) for argument in arguments]
    return fold(function, args) if len(args) > 1 else apply(function, *args)


def with_names(expression: Expression, names: Mapping[str, Node]) -> Node:
    return translate(expression, lambda leaf: names[leaf.name] if isinstance(leaf, Name) else real(leaf.value))


def _condition(expression: Expression, leaf: Leaf, negated: bool = False) -> Node:
    """`not` is pushed down into the comparisons, so no target needs it."""
    assert isinstance(expression, Call)
    function, arguments = expression.function, expression.arguments
    if function == "not":
        return _condition(arguments[0], leaf, not negated)
    if function in ("and", "or"):
        args = [_condition(argument, leaf, negated) for argument in arguments]
    else:
        args = [translate(argument, leaf) for argument in arguments]
    return fold(_OPPOSITES[function] if negated else function, args)
