"""Exactly where the union of a Mamdani output's sets is highest.

The range is cut into stretches on which the union is monotone. Under `max`, a cell between the terms' corners and
turning points is two stretches: the sets that fall across it, and those that rise. Under other norms the union's own
turns depend on the row, and the stretches are its `Pieces`. From each summit that is as high as any, bisection finds
how far the level runs.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from math import inf, nextafter
from typing import NamedTuple

from fuzzydsl.compiler.graph import (
    Array,
    Node,
    apply,
    enough,
    maximum,
    minimum,
    replaced,
    symbol,
    variable,
    where,
)
from fuzzydsl.compiler.lowering.nodes import monotone_knots, probes
from fuzzydsl.compiler.lowering.pieces import HALVINGS, Cut, Pieces, bisect
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Shape, Span
from fuzzydsl.compiler.lowering.templates import Template, applied, fill, operation
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula

# Summits that differ by less than the first share are equally high, and a level sum wavers by the second.
ROUNDING, SINGLE_ROUNDING = (1e-11, 1e-14), (2e-6, 4e-7)
POINT = 1e-6  # of the range: a narrower top counts as a point
Union = Callable[[Node, Node], Node]  # on a stretch, at a value


class Stretch(NamedTuple):
    summit: float
    foot: float
    sets: list[ImpliedSet]


class Flanks(NamedTuple):
    """A row's stretches. The functions take one's index."""

    count_: Node
    union: Union
    ends: Callable[[Node], tuple[Node, Node]]  # its summit and its foot
    height: Callable[[Node], Node]
    top: Node


class ExactMaxima:
    def __init__(self, sets: Sequence[ImpliedSet], span: Span, aggregation: Formula) -> None:
        self.span, self.aggregation = span, aggregation
        shapes = list(dict.fromkeys(implied.shape for implied in sets))
        self.pieces: Pieces | None = None
        if operation(aggregation) == "max":
            self.knots = monotone_knots(shapes, span)
            self.stretches = [stretch for cell in pairwise(self.knots) for stretch in _stretches(sets, shapes, *cell)]
            self.stretches = self.stretches or [Stretch(*span, list(sets))]  # no term reaches into the range
        else:
            corners = {corner for shape in shapes for corner in shape.corners(span)}
            sides = {y: {_inside(shapes, y, end) for end in span if end != y} for y in sorted(corners)}
            self.lone = [y for y, own in sides.items() if y not in own]
            self.pieces = Pieces([sets], span, aggregation, True, chain(*sides.values()))
            self.knots = self.pieces.edges

    def write(self, build: Builder, degrees: Array, method: str) -> tuple[Node, Node]:
        count, union, ends, height, top = (
            self._of_pieces(build, self.pieces.write(build, degrees)) if self.pieces else self._fixed(build, degrees)
        )
        first, last = build.variable("leftmost", inf), build.variable("rightmost", -inf)
        width, moment, tops, places = (build.variable(name, 0) for name in ("width", "moment", "tops", "places"))
        point = build.constants("POINT", [POINT * (self.span[1] - self.span[0])], "a narrower top has no width")[0]
        tie, wavering = SINGLE_ROUNDING if build.single else ROUNDING
        with build.loop(count, "Follow the level from the highest summits.") as k:
            (summit, foot), counts = ends(k), height(k) >= top * (1 - tie)
            edge = _edge(
                build, union, k, height(k) * (1 - wavering) if self.pieces else height(k), summit, foot, counts
            )
            low, high = minimum(summit, edge), maximum(summit, edge)
            start = maximum(low, last)  # stretches may overlap
            part, apart = where(counts, maximum(high - start, 0), 0), counts & (low > last + point)
            build.add((width, part), (moment, part * (start + 0.5 * part)))
            build.add((tops, where(apart, 1, 0)), (places, where(apart, summit, 0)))
            build.assign(
                Write(first, where(counts, minimum(first, low), first)),
                Write(last, where(counts, maximum(last, high), last)),
            )
        mean = where(width > point, moment / width, places / tops)
        return apply("detach", {"smallest_of_max": first, "largest_of_max": last}.get(method, mean)), top > 0

    def _fixed(self, build: Builder, degrees: Array) -> Flanks:
        count, union = build.size("STRETCH_COUNT", len(self.stretches)), self._union(build, degrees)
        ends = build.constants("STRETCHES", [y for stretch in self.stretches for y in stretch[:2]], "summit, foot", 2)
        heights, top = build.array("summit_heights", count), build.variable("top", 0)
        with build.loop(count, "Find the height of each stretch.") as k:
            height = union(k, ends[2 * k])
            build.assign(Write(heights[k], height), Write(top, maximum(top, height)))
        return Flanks(count, union, lambda k: (ends[2 * k], ends[2 * k + 1]), heights.__getitem__, top)

    def _of_pieces(self, build: Builder, cut: Cut) -> Flanks:
        count, edges, union, _ = cut
        heights, top = build.array("edge_heights", count + 1), build.variable("top", 0)
        with build.loop(count + 1, "Find the height at each edge.") as k:
            height = union(edges[k], 0)
            if self.lone:
                lone = build.constants("LONE_POINTS", self.lone, "where upright edges meet, which is no summit")
                with build.loop(build.size("LONE_COUNT", len(self.lone))) as j:
                    build.set(height, where(apply("==", edges[k], lone[j]), 0, height))
            build.assign(Write(heights[k], height), Write(top, maximum(top, height)))

        def ends(k: Node) -> tuple[Node, Node]:
            rises = heights[k] < heights[k + 1]
            return where(rises, edges[k + 1], edges[k]), where(rises, edges[k], edges[k + 1])

        return Flanks(count, lambda k, y: union(y, 0), ends, lambda k: maximum(heights[k], heights[k + 1]), top)

    def _union(self, build: Builder, degrees: Array) -> Union:
        """A loop for each kind of set, over those of the stretch."""
        kinds: dict[tuple[Template, Formula], list[list[ImpliedSet]]] = {}
        for place, stretch in enumerate(self.stretches):
            for implied in stretch.sets:
                key = implied.shape.template, implied.implication
                (kinds.get(key) or kinds.setdefault(key, [[] for _ in self.stretches]))[place].append(implied)
        loops, member, value = [], symbol("member"), variable("value")
        for (template, implication), groups in kinds.items():
            sets = [implied for group in groups for implied in group]
            shapes = {shape: place for place, shape in enumerate(dict.fromkeys(implied.shape for implied in sets))}
            table = build.indices(
                "SETS", [n for s in sets for n in (s.strength.place, shapes[s.shape])], "strength, term", 2
            )
            starts = build.indices("SET_STARTS", list(accumulate(map(len, groups), initial=0)), "for each stretch")
            degree = fill(template, [shape.use for shape in shapes], table[2 * member + 1], value, build)
            loops.append((starts, applied(implication, degrees[table[2 * member]], degree)))

        def union(k: Node, y: Node) -> Node:
            joined = build.variable("joined", 0)
            for starts, implied in loops:
                with build.loop(starts[k + 1], start=starts[k]) as j:
                    build.set(joined, applied(self.aggregation, joined, replaced(implied, {member: j, value: y})))
            return joined

        return union


def _stretches(sets: Sequence[ImpliedSet], shapes: list[Shape], left: float, right: float) -> Iterator[Stretch]:
    degrees = {shape: [shape.degree(y) for y in probes(left, right)] for shape in shapes}
    rises = {shape: values[0] < values[-1] for shape, values in degrees.items() if any(values)}
    for rising, (summit, foot) in enumerate([(left, right), (right, left)]):
        if own := [implied for implied in sets if rises.get(implied.shape) == rising]:
            present = [implied.shape for implied in own]
            yield Stretch(_inside(present, summit, foot), _inside(present, foot, summit), own)


def _edge(build: Builder, union: Union, k: Node, level: Node, summit: Node, foot: Node, counts: Node) -> Node:
    """How far towards the foot the union keeps its level, if that `counts`."""
    falls = union(k, foot) < level
    kept, lost = build.variable("kept", where(falls, summit, foot)), build.variable("lost", foot)
    seeks = build.variable("seeks", where(counts & falls, 1, 0))
    bisect(build, kept, lost, enough(seeks) * HALVINGS, lambda y: union(k, y) >= level)
    return kept


def _inside(shapes: Sequence[Shape], end: float, other: float) -> float:
    """A stretch's end, or the next number inwards if a term jumps there."""
    inner = nextafter(end, other)
    return inner if any(abs(shape.degree(end) - shape.degree(inner)) > 1e-6 for shape in shapes) else end
