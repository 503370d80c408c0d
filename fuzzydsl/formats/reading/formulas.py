"""Infix formulas: fuzzylite's `Function`, jFuzzyLogic's `FUNCTION`, and arithmetic such as MATLAB's `-pi/4`."""

import math
from collections.abc import Callable, Mapping

from fuzzydsl.errors import counted, suggestion
from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.dialects import Dialect
from fuzzydsl.formats.reading.text import NUMBER, Piece
from fuzzydsl.formats.system import call
from fuzzydsl.ir.expressions import Call, Constant, Expression, Name, Number, negate, substitute
from fuzzydsl.syntax.diagnostics import Reporter

MAX_DEPTH = 40
MAX_TOKENS = 10_000
_TOKEN = rf"{NUMBER}(?!\w)|\*\*|\w[\w.]*|\S"
_RANKS = {"or": 1, "and": 2, "+": 3, "-": 3, "*": 4, "/": 4, "%": 4, "^": 6, "**": 6}
_SIGN = 5

_A, _B = Name("a"), Name("b")
_MINUS_A = call("neg", _A)
_TRUTHS = call("!=", _A, 0), call("!=", _B, 0)
_UNARY: dict[str, Expression] = {
    **{name: call(name, _A) for name in ("exp", "log", "sqrt", "abs", "sin", "cos", "tan", "tanh")},
    "fabs": call("abs", _A),
    "ln": call("log", _A),
    "log10": call("/", call("log", _A), call("log", 10)),
    "log1p": call("log", call("+", 1, _A)),
    "sinh": call("/", call("+", call("exp", _A), call("neg", call("exp", _MINUS_A))), 2),
    "cosh": call("/", call("+", call("exp", _A), call("exp", _MINUS_A)), 2),
    "asinh": call("log", call("+", _A, call("sqrt", call("+", call("^", _A, 2), 1)))),
    "acosh": call("log", call("+", _A, call("sqrt", call("+", call("^", _A, 2), call("neg", 1))))),
    "atanh": call("/", call("log", call("/", call("+", 1, _A), call("+", 1, _MINUS_A))), 2),
}
_BINARY: dict[str, Expression] = {name: call(sign, _A, _B) for name, sign in vocabulary.BINARY_FUNCTIONS.items()}
_LACKING = ("floor", "ceil", "round", "fmod", "asin", "acos", "atan", "atan2")


class FormulaReader:
    """`names` has what each name that a formula may use stands for."""

    def __init__(self, text: Piece, names: Mapping[str, Expression], dialect: Dialect, report: Reporter) -> None:
        self.text, self.names, self.report, self.java = text, names, report, dialect.name == "jfuzzylogic"
        if len(text.text) > 20 * MAX_TOKENS or len(tokens := text.all(_TOKEN)) > MAX_TOKENS:
            report.fail(text, f"a formula has at most {MAX_TOKENS:,} parts")
        self.tokens = [Piece("", text.end), *reversed(tokens)]
        self.measures: dict[int, tuple[int, int, Expression]] = {}  # of each call: its depth and size, written out

    def read(self) -> Expression:
        expression = self.operation(0, 0)
        self.expect("")
        return expression

    def expect(self, text: str) -> None:
        if (token := self.tokens[-1]).text != text:
            self.report.fail(token, f"expected {f'`{text}`' if text else 'an operator'}, found {token.shown}")
        if text:
            self.tokens.pop()

    def operation(self, loosest: int, depth: int) -> Expression:
        left, summands = self.operand(depth), list[Expression]()
        while (rank := _RANKS.get(self.tokens[-1].key, 0)) > loosest:
            sign = self.tokens.pop()
            if sign.text == "%":
                self.report.fail(sign, "the language has no remainder, so this formula cannot be imported")
            right = self.operation(_SIGN if rank > _SIGN and not self.java else rank, depth + 1)
            if sign.text in "+-":  # a long sum stays flat
                summands.append(right if sign.text == "+" else negate(right))
                if self.tokens[-1].text not in ("+", "-"):
                    left, summands = self.bounded(Call("+", (left, *summands))), []
            elif sign.key in ("and", "or"):
                left = self.bounded(substitute(Call(sign.key, _TRUTHS), {"a": left, "b": right}))
            else:
                left = self.bounded(Call("^" if sign.text == "**" else sign.text, (left, right)))
        return left

    def operand(self, depth: int) -> Expression:
        token = self.tokens.pop() if len(self.tokens) > 1 else self.tokens[0]
        if depth > MAX_DEPTH:
            self.report.fail(token, f"this formula is nested more than {MAX_DEPTH} deep")
        signs: dict[str, Callable[[Expression], Expression]] = {
            "-": negate, "~": negate, "+": lambda part: part, "!": lambda part: call("==", part, 0),
        }  # fmt: skip
        if token.text in signs:  # only a minus outside jFuzzyLogic yields to a power
            loosest = _SIGN if token.text == "-" and not self.java else _SIGN + 1
            return self.bounded(signs[token.text](self.operation(loosest, depth + 1)))
        if token.text == "(":
            inner = self.operation(0, depth + 1)
            self.expect(")")
            return inner
        if self.tokens[-1].text == "(" and token.text[:1].isalpha():
            return self.function(token, depth)
        for known in (token.name, token.key):
            if known in self.names:
                return self.names[known]
        if token.key in ("pi", "inf"):
            return Constant(getattr(math, token.key), token.key)
        if token.is_number and math.isfinite(value := float(token.text)):
            return Number(value)
        if not token.text[:1].isalpha():
            self.report.fail(token, f"expected a number or a name, found {token.shown}")
        self.report.fail(token, f"there is no variable {token.shown}", suggestion(token.name[:60], self.names, "names"))

    def function(self, name: Piece, depth: int) -> Expression:
        if name.key in _LACKING:
            self.report.fail(name, f"the language has no `{name.key}`, so this formula cannot be imported")
        function = "log10" if name.key == "log" and self.java else name.key
        if not (body := _UNARY.get(function) or _BINARY.get(function)):
            self.report.fail(name, f"there is no function {name.shown}", suggestion(name.name[:60], _UNARY | _BINARY))
        arguments: list[Expression] = []
        while self.tokens[-1].text == ("," if arguments else "("):
            self.tokens.pop()
            arguments.append(self.operation(0, depth + 1))
        self.expect(")")
        if len(arguments) != (wanted := 1 + (function in _BINARY)):
            self.report.fail(name, f"`{name.key}` takes {counted(wanted, 'argument')}, not {len(arguments)}")
        return self.bounded(substitute(body, dict(zip("ab", arguments, strict=False))))

    def bounded(self, expression: Expression) -> Expression:
        depth, size = self.measure(expression)
        if depth > 2 * MAX_DEPTH or size > 2 * MAX_TOKENS:
            self.report.fail(self.text, "written out, this formula is too long or nested too deeply", "simplify it")
        return expression

    def measure(self, expression: Expression) -> tuple[int, int]:
        if not isinstance(expression, Call):
            return 1, 1
        if id(expression) not in self.measures:
            depths, sizes = zip(*map(self.measure, expression.arguments), strict=True)
            self.measures[id(expression)] = 1 + max(depths), 1 + sum(sizes), expression  # which keeps its id taken
        return self.measures[id(expression)][:2]
