"""The union of a Mamdani output's sets at any value, and its signature there: a number for the branches that the norms
take. Between two values with one signature, the union is taken to be smooth.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count, groupby, islice
from math import sin
from typing import NamedTuple

from fuzzydsl.compiler.derivatives import adjoints
from fuzzydsl.compiler.graph import Array, Node, fold, ordered, real, replaced, symbol, variable, where
from fuzzydsl.compiler.lowering.shapes import ImpliedSet
from fuzzydsl.compiler.lowering.templates import applied, combination, fill, operand
from fuzzydsl.compiler.lowering.union import Sides, by_template, placed, shapes_in
from fuzzydsl.compiler.plain import plain_function
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.expressions import COMPARISONS
from fuzzydsl.ir.formulas import Formula

_TIE, _SINGLE_TIE = 1e-13, 1e-6  # sums that are equal but for rounding take one branch
_LEVEL = 1e3  # a slope of fewer ties over the whole range counts as none
_DEGREES = (1e-6, *(n / 32 for n in range(32)), 1 - 1e-6)  # at which a norm is tried
_JOINED, _IMPLIED, _RISE, _STRENGTH, _HEIGHT, _STEEPNESS = map(operand, range(6))
_AT, _MEMBER = variable("at"), symbol("member")


class _Run(NamedTuple):
    """The sets of one implication, and how each joins the union."""

    sets: list[ImpliedSet]
    count_: Node
    table: Array
    marks: Array
    degree: Node
    slope: Node
    tests: list[Node]


def moves_edges(sets: Iterable[ImpliedSet], aggregation: Formula) -> bool:
    """Whether the union can jump, or a set can end, at a place that depends on the strengths."""
    implications = {implied.implication for implied in sets}
    return any(map(_jumps, [aggregation, *implications])) or not all(norm(1e-3, 1e-3) for norm in implications)


class PointwiseUnion:
    """`degree` and `signature` write statements, and give a variable."""

    def __init__(
        self, sides: Sides, aggregation: Formula, breadth: float, rises: bool, build: Builder, degrees: Array
    ) -> None:
        """With `rises`, a signature also tells whether the union does."""
        self.aggregation, self.rises, self.build, self.degrees = aggregation, rises, build, degrees
        self.sloped, self.tie = rises or _jumps(aggregation), _SINGLE_TIE if build.single else _TIE
        self.places = {shape: place for place, shape in enumerate(shapes_in(sides))}
        width = build.size("OUTPUT_TERMS", len(self.places))
        self.heights, self.slopes = build.array("heights", width), build.array("slopes", width)
        self.breadth = build.constants("BREADTH", [breadth], "of the range, over which slopes are taken")[0]
        self.terms = [
            (size, start, fill(template, [shape.use for shape in shapes], _MEMBER, _AT, build))
            for template, shapes, size, start in placed(by_template(sides), build)
        ]
        marks = (2 + sin(n) for n in count(1))
        self.sides = [
            [self._run(list(run), marks) for _, run in groupby(sets, key=lambda implied: implied.implication)]
            for sets in sides
        ]

    @property
    def tests(self) -> Iterator[tuple[ImpliedSet, int]]:
        """How many each set brings."""
        runs = (run for side in self.sides for run in side)
        return ((implied, len(run.tests) + self.rises) for run in runs for implied in run.sets)

    def degree(self, y: Node, side: int) -> Node:
        self._grade(y, sloped=False)
        joined = self.build.variable("joined", 0)
        for run in self.sides[side]:
            with self.build.loop(run.count_) as j:
                self.build.set(joined, replaced(run.degree, self._holes(run, j) | {_JOINED: joined}))
        return joined

    def signature(self, y: Node) -> Node:
        """A sum of marks times powers of 2. No product is rounded, so equal branches give equal numbers."""
        self._grade(y, self.sloped)
        build, signature = self.build, self.build.variable("signature", 0)
        for runs in self.sides:
            joined, rise = build.variable("joined", 0), build.variable("rise", 0) if self.sloped else real(0)
            for run in runs:
                with build.loop(run.count_) as j:
                    holes = self._holes(run, j) | {_JOINED: joined, _RISE: rise}
                    marks = [where(test, 2**n * run.marks[j], 0) for n, test in enumerate(run.tests)]
                    news = [(signature, fold("+", [signature, *marks])), (joined, run.degree)]
                    news += [(rise, run.slope)] * self.sloped
                    build.assign(*(Write(place, replaced(new, holes)) for place, new in news))
            if self.rises:
                build.add((signature, where(rise > _LEVEL * self.tie * joined, 1, 0)))
        return signature

    def _run(self, sets: list[ImpliedSet], marks: Iterator[float]) -> _Run:
        """A sum can cross a threshold and return within a panel. It turns on the way, so its slope is tested too."""
        build, implication = self.build, sets[0].implication
        implied, joined = applied(implication, _STRENGTH, _HEIGHT), applied(self.aggregation, _JOINED, _IMPLIED)
        slopes = {_JOINED: _RISE, _IMPLIED: _slope(implied, {_HEIGHT: _STEEPNESS})}
        turns = [_slope(a - b, slopes) > _LEVEL * self.tie for _, a, b in _switches(joined) if self.sloped]
        nodes = [joined, _slope(joined, slopes), *_tests(joined, self.tie), *turns]
        degree, slope, *tests = (replaced(node, {_IMPLIED: implied}) for node in nodes)
        tests += _tests(implied, 0)
        lines = [place for each in sets for place in (each.strength.place, self.places[each.shape])]
        return _Run(
            sets,
            build.size("SET_COUNT", len(sets)),
            build.indices("SETS", lines, "strength, term", 2),
            build.constants("MARKS", list(islice(marks, len(sets))), "of which no two sums are equal"),
            degree,
            slope,
            list(dict.fromkeys(tests)),
        )

    def _holes(self, run: _Run, j: Node) -> dict[Node, Node]:
        strength, term = run.table[2 * j], run.table[2 * j + 1]
        return {_STRENGTH: self.degrees[strength], _HEIGHT: self.heights[term], _STEEPNESS: self.slopes[term]}

    def _grade(self, y: Node, sloped: bool) -> None:
        for size, start, formula in self.terms:
            news = [(self.heights, formula)] + [(self.slopes, _slope(formula, {_AT: self.breadth}))] * sloped
            with self.build.loop(size) as j:
                holes = {_MEMBER: j, _AT: y}
                self.build.assign(*(Write(array[start + j], replaced(new, holes)) for array, new in news))


def _slope(value: Node, slopes: dict[Node, Node]) -> Node:
    """By the chain rule, from those of its leaves."""
    shares = adjoints([(value, real(1))], slopes.__contains__)
    return fold("+", [real(0), *(share * slopes[leaf] for leaf, share in shares.items())])


def _switches(formula: Node) -> Iterator[tuple[Node, Node, Node]]:
    """Each node that chooses a branch, and the two values that it compares."""
    for node in ordered([formula]):
        if node.op in ("min", "max", "abs", *COMPARISONS):
            yield node, node.args[0], real(0) if node.op == "abs" else node.args[1]


def _tests(formula: Node, tie: float) -> list[Node]:
    return [node if node.is_condition else a - b > tie * abs(a) if tie else a > b for node, a, b in _switches(formula)]


@cache
def _jumps(norm: Formula) -> bool:
    """Whether it might: whether it has a condition that degrees under 1 can change."""
    conditions = (node for node in ordered([combination(norm).formula]) if node.is_condition)
    tests = [plain_function(condition, (operand(0), operand(1))) for condition in conditions]
    return any(len({bool(test(a, b)) for a in _DEGREES for b in _DEGREES}) > 1 for test in tests)
