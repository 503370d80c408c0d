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
from fuzzydsl.compiler.lowering.signatures import PointwiseUnion
from fuzzydsl.compiler.lowering.templates import combination, operation
from fuzzydsl.compiler.lowering.union import TOLERANCE, Nodes, Sides, exact_edges, gauss_rule, shapes_in
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula

HALVINGS, AREA_HALVINGS = 50, 32  # steps that narrow a panel to rounding error, and to what no area shows
_SMOOTH_TOLERANCE = 1e-4  # with no kink left in it, a panel can be wider
# Room for each test to change so often on each flank of its term. Random models use up to about half of it. A row
# that needed more would keep its last panels whole.
_CHANGES = 2
# Shares of the range.
_POINT = 1e-7  # rounding makes a peak this wide, and `drastic_product` keeps nothing else
_MARGINS = (-5e-4, -2e-5, 2e-5, 5e-4)  # further edges about a cut, as a type-2 set's switch point can lie just within


class RowPieces(NamedTuple):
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
        self.drastic = not all(norm(1 - 1e-9, 1 - 1e-9) for norm in implications)  # it keeps only a term's top
        # A sum of clipped or scaled lines is straight between its kinks.
        self.straight = operation(aggregation) == "+" and set(map(operation, implications)) <= {"min", "*"}
        self.straight &= all(shape.is_piecewise_linear for shape in self.shapes)
        knots = monotone_knots(self.shapes, span)
        if not self.straight:
            # A division bends a weak rule's set as sharply as a kink, and a switch point leaves a step.
            divides = any(node.op == "/" for node in ordered(combination(norm).formula for norm in implications))
            add_knots(knots, exact_edges(sides, span, TOLERANCE if divides or len(sides) > 1 else _SMOOTH_TOLERANCE))
        self.edges = sorted({*knots, *edges})
        points = [y for panel in pairwise(self.edges) for y in probes(*panel)]
        heights = {shape: list(map(shape.degree, points)) for shape in self.shapes}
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

    def write(self, build: Builder, degrees: Array) -> RowPieces:
        breadth, rises = self.span[1] - self.span[0], self.monotone and not self.straight
        union = PointwiseUnion(self.sides, self.aggregation, breadth, rises, build, degrees)
        (count, edges), rule = self._cut(build, union), gauss_rule(build)
        point = build.constants("POINT", [_POINT * breadth], "a narrower piece has no area")[0]

        def node(left: Node, right: Node, j: Node) -> tuple[Node, Node]:
            width = where(right - left > point, right - left, 0) if self.drastic else right - left
            return left + width * rule[2 * j], width * rule[2 * j + 1]

        return RowPieces(count, edges, union.degree, node)

    def _cut(self, build: Builder, union: PointwiseUnion) -> tuple[Node, Array]:
        """How many pieces there are, and their edges."""
        step, corners = _clearance(self.span, build.single), {c for s in self.shapes for c in s.corners(self.span)}
        beside = [corner + side for corner in corners for side in (-step, step) if union.sloped or self.monotone]
        knots = sorted({*self.edges, *(y for y in beside if self.span[0] < y < self.span[1])})
        changes = len(corners) + sum(tests * self.flanks[implied.shape] for implied, tests in union.tests)
        fixed = build.constants("PANEL_EDGES", knots, "narrow where a term is steep")
        clear = build.constants("CLEARANCE", [step], "past a cut")[0]
        panels = build.size("PANELS", len(knots) - 1)
        room = build.size("MOST_CUTS", changes if self.straight else _CHANGES * changes)
        low, high = fixed[0], fixed[panels]
        kept, lost = build.variable("kept", low), build.variable("lost", low)
        going, added = build.variable("going", 1), build.variable("added", 0)
        cuts = [lost, kept] if self.monotone else [lost]  # a summit can lie on either side of a jump
        if len(self.sides) > 1:
            margins = build.constants("MARGINS", [share * (knots[-1] - knots[0]) for share in _MARGINS], "about a cut")
            cuts += [minimum(maximum(lost + going * margins[at], low), high) for at in range(len(_MARGINS))]
        count, size = panels + enough(added, len(cuts) * room), panels + 1 + len(cuts) * room
        edges, signatures = build.array("edges", size), build.array("signatures", panels + 1)
        with build.loop(size, start=panels) as k:
            build.set(edges[k], high)
        with build.loop(panels + 1, "Note which branches the norms take at each panel's edge.") as k:
            build.assign(Write(edges[k], fixed[k]), Write(signatures[k], union.signature(fixed[k])))
        start, current = build.variable("reached", low), build.variable("current", signatures[0])
        with build.loop(room, "Cut the panels at each change of branch."):
            with build.when(going):
                build.assign(Write(kept, high), Write(lost, high))
                with build.loop(panels) as j:  # from the right, so the first edge that differs wins
                    place = panels - j
                    differs = (fixed[place] > start) & apply("!=", signatures[place], current)
                    news = (kept, maximum(start, fixed[place - 1])), (lost, fixed[place])
                    build.assign(*(Write(old, where(differs, new, old)) for old, new in news))
                build.set(going, where(kept < lost, 1, 0))
            with build.when(going):
                halvings = HALVINGS if self.monotone else AREA_HALVINGS
                bisect(build, kept, lost, halvings, lambda y: apply("==", union.signature(y), current))
                build.set(start, lost + clear)
                build.set(current, union.signature(start))
                build.add((added, len(cuts) * going))
                for cut in cuts:
                    _insert(build, edges, count + 1, cut)
        return count, edges


def bisect(build: Builder, kept: Node, lost: Node, steps: int, holds: Callable[[Node], Node]) -> None:
    """Closes two variables in on where a condition, which `holds` at the first, ends."""
    with build.loop(whole(steps)):
        keeps = holds(trial := 0.5 * (kept + lost))
        build.assign(Write(kept, where(keeps, trial, kept)), Write(lost, where(keeps, lost, trial)))


def _insert(build: Builder, ascending: Array, count: Node, value: Node) -> None:
    """With no branch. The greatest value drops out."""
    carry = build.variable("carry", value)
    with build.loop(count) as j:
        build.assign(Write(ascending[j], minimum(ascending[j], carry)), Write(carry, maximum(ascending[j], carry)))


def _clearance(span: Span, single: bool) -> float:
    """A step that takes a value clear of a corner or a cut, at which the slope may be that of either side."""
    share, rounding = (1e-5, 2**-22) if single else (1e-9, 2**-51)
    return max(share * (span[1] - span[0]), rounding * max(map(abs, span)))


def _flanks(heights: Sequence[float]) -> int:
    rises = [a < b for a, b in pairwise(heights) if a != b]
    return max(1, len(list(groupby(rises))))
