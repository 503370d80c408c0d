"""Output terms as plain functions, and where their corners lie. Both come from the formula, so any family will do."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import isfinite
from typing import NamedTuple

from fuzzydsl.compiler.graph import Node, ordered
from fuzzydsl.compiler.lowering.circuit import Gate
from fuzzydsl.compiler.lowering.templates import Template, Use, number, reading
from fuzzydsl.compiler.plain import plain_function
from fuzzydsl.ir.expressions import COMPARISONS
from fuzzydsl.ir.formulas import Formula

Span = tuple[float, float]
_CURVED = 2


@dataclass(eq=False)
class Shape:
    """An output's term, with any hedges applied."""

    template: Template
    use: Use
    values: Sequence[float]

    def __post_init__(self) -> None:
        self.degree = self.function(self.template.formula)

    def function(self, formula: Node) -> Callable[[float], float]:
        plain, values = plain_function(formula, (reading(0), *map(number, range(len(self.values))))), self.values
        return lambda y: plain(y, *values)

    @property
    def is_piecewise_linear(self) -> bool:
        return _analysed(self.template.formula)[0]

    def corners(self, span: Span) -> list[float]:
        """The ends of the span, and each point between at which the formula changes branch along a straight line."""
        knots = list(span)
        for switch in _analysed(self.template.formula)[1]:
            add_knots(knots, zeros(self.function(switch), knots), self.values)
        return knots


class ImpliedSet(NamedTuple):
    """What a rule concludes: its term, shaped by its strength."""

    strength: Gate
    shape: Shape
    implication: Formula


def line_ends(function: Callable[[float], float], left: float, right: float) -> Span:
    """The end values of a function that is straight between two points, whatever it does at those points."""
    near, far = left + (right - left) / 4, right - (right - left) / 4
    a, b = function(near), function(far)
    slope = (b - a) / (far - near) if far > near else 0.0
    return a - slope * (near - left), b + slope * (right - far)


def zeros(function: Callable[[float], float], knots: Sequence[float]) -> list[float]:
    """Where a function that is straight between the knots changes sign."""
    found = []
    for left, right in pairwise(knots):
        a, b = line_ends(function, left, right)
        if isfinite(a - b) and (a < 0 < b or b < 0 < a):
            found.append(left + (right - left) * (a / (a - b)))
    return found


def add_knots(knots: list[float], points: Iterable[float], exact: Sequence[float] = ()) -> None:
    """Insert the points that are new and within the ends. One that is `exact` but for rounding becomes it."""
    rounding = 2e-15 * max(abs(knots[0]), abs(knots[-1]))
    for point in points:
        point = next((value for value in exact if abs(value - point) <= 8 * rounding), point)
        place = bisect_left(knots, point)
        if 0 < place < len(knots) and min(point - knots[place - 1], knots[place] - point) > rounding:
            insort(knots, point)


def switches_are_straight(formula: Node) -> bool:
    """Whether `corners` finds every point at which one of the formula's conditions changes."""
    return all(_analysed(node)[0] for node in ordered([formula]) if node.is_condition)


@lru_cache(maxsize=4096)
def _analysed(formula: Node) -> tuple[bool, list[Node]]:
    """Whether it is piecewise linear, and the piecewise-linear values whose signs choose its branches, inner first."""
    degrees: dict[Node, int] = {}  # as a piecewise polynomial
    switches = []
    for node in ordered([formula]):
        args = [degrees[arg] for arg in node.args]
        if not node.varies or not args:
            degree = int(node.varies)
        elif node.op in ("min", "max", "abs", *COMPARISONS):
            degree = max(args)
            if degree == 1:
                switches.append(node.args[0] if node.op == "abs" else node.args[0] - node.args[1])
            if node.is_condition and degree < _CURVED:
                degree = 0
        elif node.op in ("+", "-", "neg", "where", "and", "or") or (node.op == "/" and not args[1]):
            degree = max(args)
        else:
            degree = sum(args) if node.op == "*" else _CURVED * any(args)
        degrees[node] = degree
    return degrees[formula] < _CURVED, switches
