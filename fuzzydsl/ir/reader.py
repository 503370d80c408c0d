"""Trees to expressions. What a name, a number or a call may be depends on where the expression stands."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from fuzzydsl.errors import suggestion
from fuzzydsl.ir.categories import Categories
from fuzzydsl.ir.expressions import (
    FUNCTIONS,
    Call,
    Constant,
    Expression,
    Name,
    Number,
    evaluate,
    is_condition,
    map_leaves,
    names_in,
    negate,
    numbers_in,
)
from fuzzydsl.ir.spelling import spell, spell_float
from fuzzydsl.syntax.diagnostics import Abandoned, Reporter
from fuzzydsl.syntax.tree import Node

MAX_LAG = 10_000
_CONSTANTS = {"pi": math.pi, "inf": math.inf}
_OTHER_NAMES = {"ln": "log(x)", "log10": "log(x) / log(10)", "pow": "a^b", "iff": "where(condition, a, b)"}
_OPERATORS = {"multiply": "*", "divide": "/", "conjunction": "and", "disjunction": "or"}


@dataclass(frozen=True)
class ExpressionReader:
    report: Reporter
    names: Collection[str] | None = ()  # None: any name is a column of a table, and `lag` may be used
    noun: str = "names"
    trainable: bool = False
    expand: Callable[[Node, list[Expression]], Expression] | None = None  # for a call that is not a primitive
    categories: Mapping[str, Categories] = field(default_factory=dict)  # of the variables that have them

    def read(self, node: Node) -> Expression:
        match node.kind:
            case "number":
                return self._number(node)
            case "name":
                return self._name(node)
            case "sum":
                return Call("+", tuple(self._each(node.children)))
            case "negative" if (inner := node.children[0]).kind == "within" and inner.start == inner.children[0].start:
                subject, ends = inner.children  # in `-1 in [-2, 0]` the sign is the number's
                return self._within(inner._replace(children=(node._replace(children=(subject,)), ends)))
            case "negative" | "subtrahend":
                return negate(self.read(node.children[0]))
            case "multiply" | "divide":
                return Call(_OPERATORS[node.kind], tuple(self._each(node.children)))
            case "power":
                return self._power(*self._each(node.children))
            case "conjunction" | "disjunction":
                return Call(_OPERATORS[node.kind], tuple([self.condition(child) for child in node.children]))
            case "not":
                return Call("not", (self.condition(node.children[-1]),))
            case "comparison" if len(node.children) == 3 and self._is_categorical(*node.children[:2]):
                return self._category_test(*node.children)
            case "comparison":
                sides, signs = self._each(node.children[::2]), node.children[1::2]
                tests = [Call(sign.text, (sides[place], sides[place + 1])) for place, sign in enumerate(signs)]
                return tests[0] if len(tests) == 1 else Call("and", tuple(tests))
            case "within":
                return self._within(node)
            case "fixed" if self.trainable:
                return map_leaves(self.read(node.children[0]), _freeze)
            case "fixed":
                self.report.fail(node, "this is never trained, so it cannot be `fixed`", "remove `fixed`")
            case "call":
                return self._call(node)
            case "string":
                self.report.fail(node, "text cannot stand in a formula", "a name with spaces goes in `backticks`")
        what = {"keyword": "`name = value`"}.get(node.kind, f"a {node.kind}")
        self.report.fail(node, f"{what} cannot stand in a formula", "compare with `==`" * (node.kind == "keyword"))

    def condition(self, node: Node) -> Expression:
        if not is_condition(expression := self.read(node)):
            self.report.fail(node, "this must be a condition", f"compare it, as in `{spell(expression)} > 0`")
        return expression

    def _each(self, nodes: Collection[Node]) -> list[Expression]:
        """All are read before any failure is passed on, so that each fault among them is reported."""
        found = []
        for node in nodes:
            try:  # noqa: SIM105 (a context manager would double the time to check a large model)
                found.append(self.read(node))
            except Abandoned:
                pass
        if len(found) < len(nodes):
            raise Abandoned
        return found

    def _number(self, node: Node) -> Expression:
        value = _value(node, self.report)
        return Number(value, False, None, node.text) if self.trainable else Constant(value, node.text)

    def _name(self, node: Node) -> Expression:
        name = node.text
        if name in self.categories and not self.categories[name].numeric:
            example = f"({spell(self.categories[name].indicator(name, self.categories[name].labels[0]))})"
            self.report.fail(
                node, f"`{name}` holds categories, not numbers", f"`{example}` is 1 for that one, and else 0"
            )
        if self.names is not None and name in self.names:
            return Name(name)
        if name in _CONSTANTS:
            return Constant(_CONSTANTS[name], name)
        if self.names is None:
            return Name(name)
        if not self.names:
            fix = f"write `{name.lower()}`" if name.lower() in _CONSTANTS else ""
            self.report.fail(node, f"expected a number, found the name `{name}`", fix)
        self.report.unknown(node, name, f"`{name}` is not one of the {self.noun}", self.names, self.noun)

    def _is_categorical(self, subject: Node, sign: Node) -> bool:
        return subject.kind == "name" and subject.text in self.categories and sign.text in ("==", "!=")

    def _category_test(self, subject: Node, sign: Node, node: Node) -> Expression:
        label = read_category(node, subject.text, self.categories[subject.text], self.report)
        return Call(sign.text, self.categories[subject.text].indicator(subject.text, label).arguments)

    def _power(self, base: Expression, exponent: Expression) -> Expression:
        if not names_in(exponent) and not any(number.bounds for number in numbers_in(exponent)):
            exponent = map_leaves(exponent, _as_constant)
        return Call("^", (base, exponent))

    def _within(self, node: Node) -> Expression:
        subject, (low, high) = self.read(node.children[0]), read_interval(node.children[1], self.report)
        if isinstance(subject, Number):
            return replace(subject, bounds=(low, high))
        if not names_in(subject):
            self.report.fail(node, "only a plain number can have bounds", "write out its value")
        first, last = (
            Number(end) if self.trainable and math.isfinite(end) else _as_constant(Number(end)) for end in (low, high)
        )
        return Call("and", (Call("<=", (first, subject)), Call("<=", (subject, last))))

    def _call(self, node: Node) -> Expression:
        name, given = node.children[0].text, node.children[1].children
        if name == "lag" and self.names is None:
            steps = read_constant(given[1], self.report) if len(given) == 2 else -1
            if not 0 <= steps <= MAX_LAG or steps % 1:
                self.report.fail(
                    node, f"`lag` takes a column and a whole number of rows, up to {MAX_LAG:,}", "lag(co2, 1)"
                )
            return Call("lag", (self.read(given[0]), Constant(steps)))
        if name not in FUNCTIONS and self.expand:
            return self.expand(node, self._each(given))
        if name not in FUNCTIONS:
            hint = function_hint(name, FUNCTIONS)
            self.report.fail(node.children[0], f"there is no function `{name}` here", hint)
        wanted = {"where": 3, "min": max(2, len(given)), "max": max(2, len(given))}.get(name, 1)
        if len(given) != wanted:
            self.report.fail(node, f"`{name}` takes {wanted} argument{'s' * (wanted > 1)}, not {len(given)}")
        if name == "where":
            return Call(name, (self.condition(given[0]), *self._each(given[1:])))
        return Call(name, tuple(self._each(given)))


def function_hint(name: str, known: Iterable[str]) -> str:
    if name == "lag":
        return "declare an input with `(from = lag(...))`"
    return f"write `{_OTHER_NAMES[name]}`" if name in _OTHER_NAMES else suggestion(name, known, "functions")


def read_constant(node: Node, report: Reporter) -> float:
    """A number, or arithmetic on numbers such as `-pi / 4`."""
    if math.isnan(value := float(evaluate(ExpressionReader(report).read(node), {}))):
        report.fail(node, "this is not a number")
    return value


def read_category(node: Node, variable: str, categories: Categories, report: Reporter) -> str:
    text = node.text or "".join(report.source.text[node.start : node.end].split())
    if (label := categories.label(text)) is None or (label != text and not categories.numeric):
        report.unknown(node, text, f"`{variable}` has no category `{text}`", categories.labels, "categories")
    return label


def read_interval(node: Node, report: Reporter) -> tuple[float, float]:
    if len(node.children) != 2:
        report.fail(node, "an interval has two ends", "write [low, high], with a point for decimals")
    low, high = (read_constant(end, report) for end in node.children)
    if low >= high:
        fix = f"write [{spell_float(high)}, {spell_float(low)}]" if low > high else "to hold a number, use `fixed`"
        report.fail(node, "the low end must be below the high end", fix)
    return low, high


def read_number(node: Node, report: Reporter) -> Number:
    """One of a term's numbers, or a rule's weight: a constant that may be `fixed` or have bounds."""
    if node.kind == "number":
        return Number(_value(node, report), False, None, node.text)
    expression = ExpressionReader(report, trainable=True).read(node)
    if not isinstance(expression, Number):
        if is_condition(expression) or any(part.bounds for part in numbers_in(expression)):
            report.fail(node, "only a plain number can have bounds", "write out its value")
        plain = map_leaves(expression, _as_constant)
        text = spell(plain) if isinstance(plain, Constant) or spell(plain) == "-inf" else f"({spell(plain)})"
        expression = Number(float(evaluate(plain, {})), _has_fixed(node), None, text)
    if math.isnan(expression.value):
        report.fail(node, "this is not a number")
    check_bounds(expression, node, report)
    return expression


def check_bounds(number: Number, node: Node, report: Reporter) -> None:
    if number.bounds and not number.bounds[0] <= number.value <= number.bounds[1]:
        plain = replace(number, fixed=False)
        report.fail(node, f"`{spell(plain)}` starts outside its bounds", "move the number, or widen the bounds")


def _has_fixed(node: Node) -> bool:
    return node.kind == "fixed" or any(map(_has_fixed, node.children))


def _value(number: Node, report: Reporter) -> float:
    text = number.text
    if (value := float(text) if text[-1] != "%" else _percentage(text[:-1])) == math.inf:
        report.fail(number, "this number is too large", "the largest is about 1.8e308")
    return value


def _percentage(text: str) -> float:
    digits, _, exponent = text.lower().partition("e")
    return float(f"{digits}e{int(exponent[:9] or 0) - 2}")  # dividing by 100 would round twice


def _freeze(leaf: Expression) -> Expression:
    return replace(leaf, fixed=True) if isinstance(leaf, Number) else leaf


def _as_constant(leaf: Expression) -> Expression:
    if not isinstance(leaf, Number):
        return leaf
    size = Constant(abs(leaf.value), leaf.text and leaf.text.removeprefix("-"))
    return Call("neg", (size,)) if leaf.value < 0 else size
