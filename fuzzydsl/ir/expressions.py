"""Expressions: the formulas of families, hedges and norms, rules' equations, and derived inputs."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import TypeVar

from fuzzydsl.ir import ieee


@dataclass(frozen=True, slots=True)
class Number:
    """One of a model's numbers: data to the kernels, and trainable unless fixed."""

    value: float
    fixed: bool = False
    bounds: tuple[float, float] | None = None
    text: str | None = field(default=None, compare=False)  # as it was typed


@dataclass(frozen=True, slots=True)
class Constant:
    """A number that is part of a formula's structure, such as an exponent."""

    value: float
    text: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Name:
    name: str


@dataclass(frozen=True, slots=True)
class Call:
    """A function or an operator. `+` takes any number of arguments, and a difference is a sum with a `neg`."""

    function: str
    arguments: tuple["Expression", ...]


Expression = Number | Constant | Name | Call
Leaf = TypeVar("Leaf", Number, Name)

COMPARISONS: dict[str, Callable[..., float]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
LOGIC: dict[str, Callable[..., float]] = {"and": lambda *a: all(a), "or": lambda *a: any(a), "not": operator.not_}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "exp": ieee.exp, "log": ieee.log, "sqrt": ieee.sqrt, "abs": abs, "min": min, "max": max,
    "sin": ieee.sin, "cos": ieee.cos, "tan": ieee.tan, "tanh": math.tanh, "where": lambda c, a, b: a if c else b,
}  # fmt: skip
PRIMITIVES: dict[str, Callable[..., float]] = {
    "+": lambda *a: reduce(operator.add, a), "neg": operator.neg, "*": operator.mul, "/": ieee.divide, "^": ieee.power,
    **COMPARISONS, **LOGIC, **FUNCTIONS,
}  # fmt: skip


def evaluate(expression: Expression, values: Mapping[str, float]) -> float:
    if isinstance(expression, Call):
        function, arguments = PRIMITIVES[expression.function], expression.arguments
        if len(arguments) == 2:  # as most are; a list would double the time
            return function(evaluate(arguments[0], values), evaluate(arguments[1], values))
        return function(*[evaluate(argument, values) for argument in arguments])
    return values[expression.name] if isinstance(expression, Name) else expression.value


def walk(expression: Expression) -> Iterator[Expression]:
    """Every part of an expression, each before its arguments and from left to right."""
    stack = [expression]
    while stack:
        yield (part := stack.pop())
        if isinstance(part, Call):
            stack += part.arguments[::-1]


def names_in(expression: Expression) -> list[str]:
    return list(dict.fromkeys([part.name for part in _leaves(expression, Name, [])]))


def _leaves(expression: Expression, kind: type[Leaf], found: list[Leaf]) -> list[Leaf]:
    """`found`, with the leaves of one kind added from left to right."""
    for part in expression.arguments if type(expression) is Call else (expression,):
        if type(part) is kind:
            found.append(part)
        elif type(part) is Call:
            _leaves(part, kind, found)
    return found


def lags_in(expression: Expression, steps: int = 0) -> list[tuple[str, int]]:
    """Each column that a derived input reads, and how many rows back."""
    if isinstance(expression, Name):
        return [(expression.name, steps)]
    if not isinstance(expression, Call):
        return []
    steps += int(evaluate(expression.arguments[1], {})) if expression.function == "lag" else 0
    return [pair for argument in expression.arguments for pair in lags_in(argument, steps)]


def numbers_in(expression: Expression) -> list[Number]:
    return _leaves(expression, Number, [])


def map_leaves(expression: Expression, change: Callable[[Number | Constant | Name], Expression]) -> Expression:
    """The expression with each leaf changed, from left to right."""
    if isinstance(expression, Call):
        return Call(expression.function, tuple([map_leaves(argument, change) for argument in expression.arguments]))
    return change(expression)


def substitute(expression: Expression, values: Mapping[str, Expression]) -> Expression:
    return map_leaves(expression, lambda leaf: values.get(leaf.name, leaf) if isinstance(leaf, Name) else leaf)


def is_call(expression: Expression, *functions: str) -> bool:
    return isinstance(expression, Call) and expression.function in functions


def is_condition(expression: Expression) -> bool:
    return is_call(expression, *COMPARISONS, *LOGIC)


def operands(expression: Expression, function: str) -> tuple[Expression, ...]:
    """The summands of a sum, say, where anything else counts as a sum of one."""
    if isinstance(expression, Call) and expression.function == function:
        return tuple(part for argument in expression.arguments for part in operands(argument, function))
    return (expression,)


def coefficient(expression: Expression) -> Number | None:
    """The number that a product begins with."""
    while isinstance(expression, Call) and expression.function in ("*", "/"):
        expression = expression.arguments[0]
    return expression if isinstance(expression, Number) else None


def negate(expression: Expression) -> Expression:
    """The sign goes into a leading number, so that `a - 2 * x` and `a + 2 * x` have one structure."""
    if isinstance(expression, Number):
        bounds, text = expression.bounds, expression.text
        text = text and (text[1:] if text[0] == "-" else f"-{text}")
        return Number(-expression.value, expression.fixed, bounds and (-bounds[1], -bounds[0]), text)
    if isinstance(expression, Call) and coefficient(expression):
        return Call(expression.function, (negate(expression.arguments[0]), expression.arguments[1]))
    return Call("neg", (expression,))
