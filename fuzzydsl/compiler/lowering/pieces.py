"""Panels that are cut again in each row, wherever a norm changes branch.

Fixed nodes cannot follow a jump, or a set that shrinks to a sliver. So from left to right, bisection finds each change
of signature between two edges, and it becomes an edge too. The union is then smooth on every piece.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, apply, enough, maximum, minimum, ordered, where, whole
from fuzzydsl.compiler.lowering.nodes import GAUSS, monotone_knots, probes
from fuzzydsl.compiler.lowering.shapes import Span, add_knots
from fuzzydsl.compiler.lowering.signatures import Signatures, is_drastic
from fuzzydsl.compiler.lowering.templates import combination
from fuzzydsl.compiler.lowering.union import TOLERANCE, Nodes, Sides, exact_edges, gauss_rule, shapes_in
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula

HALVINGS, AREA_HALVINGS = 50, 32  # steps that narrow a panel to rounding error, and to what no area shows
_SMOOTH_TOLERANCE = 1e-4  # with no kink left in it, a panel can be wider
_CHANGES = 2  # there is room for each test to change so often on each flank of its term
# Shares of the range.
_CLEAR, _SINGLE_CLEAR = 1e-9, 1e-5  # from a corner or a cut, at which the slope may be that of either side
_POINT = 1e-7  # rounding makes a peak this wide, and `drastic_product` keeps nothing else
_MARGINS = (2e-5, 5e-4)  # a type-2 set's switch point can lie just within a cut


class Cut(NamedTuple):
    """A row's pieces. Where rows go together, each has as many as any, with empty ones at the end."""

    count_: Node
    edges: Array
    degree: Callable[[Node, int], Node]  # of the union at a value, on one side
    node: Callable[[Node, Node, Node], tuple[Node, Node]]  # between two values, by index: its position and weight

    def area(self, build: Builder, left: Node, right: Node) -> Node:
        area = build.variable("part", 0)
        with build.loop(whole(len(GAUSS))) as j:
            position, weight = self.node(left, right, j)
            build.add((area, weight * self.degree(position, 0)))
        return area


class Pieces:
    def __init__(
        self, sides: Sides, span: Span, aggregation: Formula, monotone: bool = False, edges: Iterable[float] = ()
    ) -> None:
        """With `monotone`, the union only rises or falls on each piece. `edges` are further ones."""
        self.span, self.aggregation, self.monotone, self.shapes = span, aggregation, monotone, shapes_in(sides)
        implications = {implied.implication for implied in sides[0]}
        self.drastic = any(map(is_drastic, implications))
        # A division bends a weak rule's set as sharply as a kink, and a switch point leaves a step.
        sharp = len(sides) > 1 or any(n.op == "/" for n in ordered(combination(i).formula for i in implications))
        knots = monotone_knots(self.shapes, span)
        add_knots(knots, exact_edges(sides, span, TOLERANCE if sharp else _SMOOTH_TOLERANCE))
        self.edges = sorted({*knots, *edges})
        heights = {shape: [shape.degree(probes(*p)[1]) for p in pairwise(self.edges)] for shape in self.shapes}
        tops = {shape: own.index(max(own)) for shape, own in heights.items()}
        # From left to right, as a set then crosses few of those that were joined before it.
        self.sides = [sorted(sets, key=lambda s: (s.implication.name, tops[s.shape])) for sets in sides]
        self.flanks = {shape: _flanks(own) for shape, own in heights.items()}

    def nodes(self, build: Builder, degrees: Array) -> Nodes:
        (count, edges, degree, node), middle = self.write(build, degrees), sum(self.span) / 2
        origin = build.constants("ORIGIN", [middle], "about which moments are taken")[0]

        def at(k: Node) -> tuple[Node, Node]:
            piece = k // len(GAUSS)
            return node(edges[piece], edges[piece + 1], k - len(GAUSS) * piece)

        return Nodes(
            len(GAUSS) * count,
            middle,
            lambda k: at(k)[0],
            lambda k: at(k)[1],
            lambda k: at(k)[1] * (at(k)[0] - origin),
            lambda k, side: degree(at(k)[0], side),
        )

    def write(self, build: Builder, degrees: Array) -> Cut:
        low, high = self.span
        union = Signatures(self.sides, self.aggregation, high - low, self.monotone, build, degrees)
        shares = _SINGLE_CLEAR if build.single else _CLEAR, _POINT * self.drastic, *_MARGINS
        steps = [share * (high - low) for share in shares]
        table = build.constants("STEPS", steps, "clear of a cut; the width of a point; margins of a cut")
        clear, point, *margins = (table[place] for place in range(len(steps)))
        corners = {corner for shape in self.shapes for corner in shape.corners(self.span)}
        beside = [corner + side * steps[0] for corner in corners for side in (-1, 1) if union.sloped]
        knots = sorted({*self.edges, *(y for y in beside if low < y < high)})
        most = _CHANGES * (len(corners) + sum(tests * self.flanks[implied.shape] for implied, tests in union.tests))
        count, edges = self._cut(build, union, knots, most, clear, margins * (len(self.sides) > 1))
        rule = gauss_rule(build)

        def node(left: Node, right: Node, j: Node) -> tuple[Node, Node]:
            width = where(right - left > point, right - left, 0) if self.drastic else right - left
            return left + width * rule[2 * j], width * rule[2 * j + 1]

        return Cut(count, edges, union.degree, node)

    def _cut(
        self, build: Builder, union: Signatures, knots: list[float], most: int, clear: Node, margins: list[Node]
    ) -> tuple[Node, Array]:
        fixed = build.constants("PANEL_EDGES", knots, "narrow where a term is steep")
        panels, room = build.size("PANELS", len(knots) - 1), build.size("MOST_CUTS", most)
        each = 1 + self.monotone + 2 * len(margins)
        size = panels + 1 + each * room
        edges, signatures = build.array("edges", size), build.array("signatures", panels + 1)
        with build.loop(size, start=panels) as k:
            build.set(edges[k], fixed[panels])
        with build.loop(panels + 1, "Note which branches the norms take at each panel's edge.") as k:
            build.assign(Write(edges[k], fixed[k]), Write(signatures[k], union.signature(fixed[k])))
        start, current = build.variable("reached", fixed[0]), build.variable("current", signatures[0])
        going, added = build.variable("going", 1), build.variable("added", 0)
        count = panels + enough(added, each * room)
        with build.loop(room, "Cut the panels at each change of branch."), build.loop(enough(going)):
            kept, lost = build.variable("kept", fixed[panels]), build.variable("lost", fixed[panels])
            with build.loop(panels) as j:  # from the right, so the first edge that differs wins
                place = panels - j
                differs = (fixed[place] > start) & apply("!=", signatures[place], current)
                news = (kept, maximum(start, fixed[place - 1])), (lost, fixed[place])
                build.assign(*(Write(old, where(differs, new, old)) for old, new in news))
            build.set(going, where(kept < lost, 1, 0))
            halvings = enough(going) * (HALVINGS if self.monotone else AREA_HALVINGS)
            bisect(build, kept, lost, halvings, lambda y: apply("==", union.signature(y), current))
            build.set(start, lost + clear)
            build.set(current, union.signature(start))
            build.add((added, each * going))
            near = [lost + side * going * margin for margin in margins for side in (-1, 1)]
            # A summit can lie on either side of a jump.
            for cut in (lost, *[kept] * self.monotone, *(minimum(maximum(y, fixed[0]), fixed[panels]) for y in near)):
                _insert(build, edges, count + 1, cut)
        return count, edges


def bisect(build: Builder, kept: Node, lost: Node, steps: Node, holds: Callable[[Node], Node]) -> None:
    """Closes two variables in on where a condition, which `holds` at the first, ends."""
    with build.loop(steps):
        keeps = holds(trial := 0.5 * (kept + lost))
        build.assign(Write(kept, where(keeps, trial, kept)), Write(lost, where(keeps, lost, trial)))


def _insert(build: Builder, ascending: Array, count: Node, value: Node) -> None:
    """With no branch. The greatest value drops out."""
    carry = build.variable("carry", value)
    with build.loop(count) as j:
        build.assign(Write(ascending[j], minimum(ascending[j], carry)), Write(carry, maximum(ascending[j], carry)))


def _flanks(heights: Sequence[float]) -> int:
    rises = [a < b for a, b in pairwise(heights) if a != b]
    return max(1, len(list(groupby(rises))))
