"""Numbers and expressions as text that parses back to them."""

from collections.abc import Iterable

from fuzzydsl.ir.expressions import COMPARISONS, Call, Constant, Expression, Name, Number, coefficient, negate
from fuzzydsl.syntax.tree import spell_name

_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _UNARY, _ATOM = range(8)


def spell_float(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0").replace("e-0", "e-").replace("e+", "e")


def spell_list(values: Iterable[float]) -> str:
    return f"[{', '.join(map(spell_float, values))}]"


def spell(expression: Expression) -> str:
    return _spell(expression, _OR)


def _spell(expression: Expression, tightest: int) -> str:
    """In parentheses, unless it binds at least as tightly as asked."""
    if isinstance(expression, Name):
        return spell_name(expression.name)
    text, binding = _call(expression) if isinstance(expression, Call) else _number(expression)
    return text if binding >= tightest else f"({text})"


def _number(number: Number | Constant) -> tuple[str, int]:
    text = number.text or spell_float(number.value)
    if isinstance(number, Number) and number.bounds:
        text += f" in {spell_list(number.bounds)}"
    if isinstance(number, Number) and number.fixed:
        text = f"fixed {text}"
    return text, _UNARY if " " in text or text[0] == "-" else _ATOM


def _call(call: Call) -> tuple[str, int]:
    function, arguments = call.function, call.arguments
    match function:
        case "or" | "and":
            binding = _OR if function == "or" else _AND
            return f"({f' {function} '.join([_spell(argument, binding + 1) for argument in arguments])})", _ATOM
        case "not":
            return f"(not {_spell(arguments[0], _NOT)})", _ATOM
        case "+":
            return " ".join([_spell(arguments[0], _PRODUCT), *[_summand(argument) for argument in arguments[1:]]]), _SUM
        case "*" | "/":
            return f"{_spell(arguments[0], _PRODUCT)} {function} {_spell(arguments[1], _UNARY)}", _PRODUCT
        case "neg":
            return f"-{_spell(arguments[0], _UNARY)}", _UNARY
        case "^":
            return f"{_spell(arguments[0], _ATOM)}^{_spell(arguments[1], _ATOM)}", _UNARY
        case _ if function in COMPARISONS:
            return f"{_spell(arguments[0], _SUM)} {function} {_spell(arguments[1], _SUM)}", _COMPARISON
    return f"{function}({', '.join([_spell(argument, _OR) for argument in arguments])})", _ATOM


def _summand(summand: Expression) -> str:
    if isinstance(summand, Call) and summand.function == "neg":
        return f"- {_spell(summand.arguments[0], _PRODUCT)}"
    if (number := coefficient(summand)) and number.value < 0:
        return f"- {_spell(negate(summand), _PRODUCT)}"
    return f"+ {_spell(summand, _PRODUCT)}"
