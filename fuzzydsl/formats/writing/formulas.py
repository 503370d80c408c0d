"""Expressions in the forms that other tools take: a row of coefficients, or fuzzylite's `Function`."""

from collections.abc import Sequence
from decimal import Decimal
from math import isfinite

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.system import ARGUMENT, Term, call
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.expressions import PRIMITIVES, Call, Constant, Expression, Name, Number
from fuzzydsl.ir.ieee import divide

MAX_TEXT = 100_000  # of one formula
_FUNCTIONS = {ours: theirs for theirs, ours in vocabulary.BINARY_FUNCTIONS.items()}


def folded(expression: Expression) -> Expression:
    """With all that is constant worked out, so that a branch which is never taken is gone."""
    if not isinstance(expression, Call):
        return expression
    function, parts = expression.function, [folded(argument) for argument in expression.arguments]
    known = [part.value for part in parts if isinstance(part, Number | Constant)]
    if len(known) == len(parts):
        return Constant(float(PRIMITIVES[function](*known)))
    if function == "where" and isinstance(parts[0], Number | Constant):
        return parts[1] if parts[0].value else parts[2]
    if function == "/" and parts[1] == Constant(0.0):  # an upright edge, whose infinite slope 0 must be able to cancel
        return call("*", parts[0], 1e30)
    if function in ("and", "or") and known:
        if any(bool(value) == (function == "or") for value in known):
            return Constant(float(function == "or"))
        parts = [part for part in parts if not isinstance(part, Number | Constant)]
    return parts[0] if len(parts) == 1 and function in ("and", "or") else Call(function, tuple(parts))


def equation(name: str, expression: Expression) -> Term:
    value = folded(expression)
    if isinstance(value, Number | Constant):
        return Term(name, "constant", (value.value,))
    return Term(name, "function", formula=expression)


def coefficients(expression: Expression, names: Sequence[str]) -> list[float] | None:
    """Of each name, and then the constant, if the expression is linear in them."""
    found = _affine(folded(expression))
    if found is None or not found.keys() <= {*names, None}:
        return None
    return [found.get(name, 0.0) for name in (*names, None)]


def _affine(expression: Expression) -> dict[str | None, float] | None:
    if not isinstance(expression, Call):
        return {expression.name: 1.0} if isinstance(expression, Name) else {None: expression.value}
    parts = [part for part in map(_affine, expression.arguments) if part is not None]
    if len(parts) < len(expression.arguments):
        return None
    if expression.function == "+":
        total: dict[str | None, float] = {}
        for name, value in (item for part in parts for item in part.items()):
            total[name] = total.get(name, 0.0) + value
        return total
    match expression.function, [list(part) == [None] for part in parts]:
        case "neg", _:
            return {name: -value for name, value in parts[0].items()}
        case "*", [is_first, is_second] if is_first or is_second:
            return {name: parts[not is_first][None] * value for name, value in parts[is_first].items()}
        case "/", [_, True]:
            return {name: divide(value, parts[1][None]) for name, value in parts[0].items()}
    return None


def decimal(value: float) -> str:
    """Without an exponent, whose sign fuzzylite would take for an operator."""
    return format(Decimal(repr(value + 0.0)), "f").removesuffix(".0") if isfinite(value) else str(value)


def infix(expression: Expression, target: Target) -> str:
    """fuzzylite has no unary minus and no choice between branches, and its conditions are 0 or 1."""

    def text(part: Expression) -> str:
        if isinstance(part, Name):
            return "x" if part == ARGUMENT else target.names[part.name]
        if not isinstance(part, Call):
            return decimal(part.value) if not part.value < 0 else f"(0 - {decimal(-part.value)})"
        if len(written := operation(part.function, part.arguments)) > MAX_TEXT:
            target.refuse("so long a formula")
        return written

    def operation(function: str, arguments: tuple[Expression, ...]) -> str:
        match function:
            case "where":
                condition, *branches = arguments
                pairs = zip((condition, call("not", condition)), branches, strict=True)
                terms = [a if b == Constant(1.0) else call("*", a, b) for a, b in pairs if b != Constant(0.0)]
                return text(call("+", *terms, 0))
            case "min" | "max":  # pyfuzzylite's own fail on an output's samples
                halves = arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :]
                a, b = (half[0] if len(half) == 1 else Call(function, half) for half in halves)
                return text(call("where", call("<" if function == "min" else ">", a, b), a, b))
            case "neg" | "not":
                return f"({int(function == 'not')} - {text(arguments[0])})"
            case "or":
                return text(call(">", call("+", *arguments), 0))
            case "+":
                first, *others = [summand for summand in arguments if summand != Constant(0.0)] or arguments[:1]
                return f"({text(first)}{''.join(map(signed, others))})" if others else text(first)
            case "*" | "/" | "^" | "and":
                return f"({f' {function} '.replace('and', '*').join(map(text, arguments))})"
        return f"{_FUNCTIONS.get(function, function)}({', '.join(map(text, arguments))})"

    def signed(part: Expression) -> str:
        if isinstance(part, Call) and part.function == "neg":
            return f" - {text(part.arguments[0])}"
        if isinstance(part, Number | Constant) and part.value < 0:
            return f" - {decimal(-part.value)}"
        return f" + {text(part)}"

    return text(folded(expression))
