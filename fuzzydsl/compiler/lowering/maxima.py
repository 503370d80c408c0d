"""Exactly where the union of a Mamdani output's sets is highest.

The range is cut into stretches on which the union has one summit. Under `max`, a cell between the terms' corners and
turning points is two stretches: the sets that fall across it, and those that rise. Under other norms it is one narrow
stretch, whose summit is searched for. From each summit that is as high as any, bisection finds how far the level runs.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import inf, nextafter
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, apply, maximum, minimum, replaced, symbol, variable, where, whole
from fuzzydsl.compiler.lowering.nodes import panel_edges, probes
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Shape, Span, add_knots
from fuzzydsl.compiler.lowering.templates import Template, applied, fill, operation
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula

HALVINGS, THIRDS = 50, 72  # steps that narrow a stretch to rounding error
# Summits that differ by less than the first share are equally high, and a level sum wavers by the second.
ROUNDING, SINGLE_ROUNDING = (1e-11, 1e-14), (2e-6, 4e-7)
POINT = 1e-6  # of the range: a narrower top counts as a point
_COARSE = 1e-2  # a tolerance for panels that only have to keep turning points apart
Union = Callable[[Node, Node], Node]  # on a stretch, at a value


class Stretch(NamedTuple):
    summit: float  # or one end, if the summit is to be found
    foot: float  # the other end
    sets: list[ImpliedSet]


class ExactMaxima:
    def __init__(self, sets: Sequence[ImpliedSet], span: Span, aggregation: Formula) -> None:
        self.span, self.aggregation, self.searches = span, aggregation, operation(aggregation) != "max"
        shapes, knots = list(dict.fromkeys(implied.shape for implied in sets)), list(span)
        for shape in shapes:
            add_knots(knots, shape.corners(span))
            add_knots(knots, () if shape.is_piecewise_linear else _turns(shape, span))
        if self.searches and not (operation(aggregation) == "+" and all(shape.is_piecewise_linear for shape in shapes)):
            add_knots(knots, panel_edges(shapes, span, _COARSE, 32))
        self.stretches = [stretch for cell in pairwise(knots) for stretch in self._stretches(sets, shapes, *cell)]
        self.stretches = self.stretches or [Stretch(*span, list(sets))]  # no term reaches into the range

    def _stretches(
        self, sets: Sequence[ImpliedSet], shapes: list[Shape], left: float, right: float
    ) -> Iterator[Stretch]:
        degrees = {shape: [shape.degree(y) for y in probes(left, right)] for shape in shapes}
        rises = {
            shape: values[0] < values[-1] and not self.searches for shape, values in degrees.items() if any(values)
        }
        for rising, (summit, foot) in enumerate([(left, right), (right, left)]):
            if own := [implied for implied in sets if rises.get(implied.shape) == rising]:
                yield Stretch(_inside(own, summit, foot), _inside(own, foot, summit), own)

    def write(self, build: Builder, degrees: Array, method: str) -> tuple[Node, Node]:
        count, union = build.size("STRETCH_COUNT", len(self.stretches)), self._union(build, degrees)
        ends = build.constants("STRETCHES", [y for stretch in self.stretches for y in stretch[:2]], "their ends", 2)
        summits, heights, top = (
            build.array("summits", count),
            build.array("summit_heights", count),
            build.variable("top", 0),
        )
        with build.loop(count, "Find the summit of each stretch.") as k:
            summit = _search(build, union, k, ends[2 * k], ends[2 * k + 1]) if self.searches else ends[2 * k]
            build.set(summits[k], summit)
            height = union(k, summits[k])
            build.assign(Write(heights[k], height), Write(top, maximum(top, height)))
        first, last = build.variable("leftmost", inf), build.variable("rightmost", -inf)
        width, moment, tops, places = (build.variable(name, 0) for name in ("width", "moment", "tops", "places"))
        point = build.constants("POINT", [POINT * (self.span[1] - self.span[0])], "a narrower top has no width")[0]
        tie, wavering = SINGLE_ROUNDING if build.single else ROUNDING
        with build.loop(count, "Follow the level from the highest summits.") as k:
            level = heights[k] * (1 - wavering) if self.searches else heights[k]
            high = _edge(build, union, k, level, summits[k], ends[2 * k + 1])
            low = _edge(build, union, k, level, summits[k], ends[2 * k]) if self.searches else summits[k]
            low, high, counts = minimum(low, high), maximum(low, high), heights[k] >= top * (1 - tie)
            start = maximum(low, last)  # stretches may overlap
            part, apart = where(counts, maximum(high - start, 0), 0), counts & (low > last + point)
            build.add((width, part), (moment, part * (start + 0.5 * part)))
            build.add((tops, where(apart, 1, 0)), (places, where(apart, summits[k], 0)))
            build.assign(
                Write(first, where(counts, minimum(first, low), first)),
                Write(last, where(counts, maximum(last, high), last)),
            )
        mean = where(width > point, moment / width, places / tops)
        return apply("detach", {"smallest_of_max": first, "largest_of_max": last}.get(method, mean)), top > 0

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


def _search(build: Builder, union: Union, k: Node, left: Node, right: Node) -> Node:
    """Ternary search for a summit."""
    low, high = build.variable("low", left), build.variable("high", right)
    with build.loop(whole(THIRDS)):
        near, far = low + (high - low) / 3, high - (high - low) / 3
        rises = union(k, near) < union(k, far)
        build.assign(Write(low, where(rises, near, low)), Write(high, where(rises, high, far)))
    return 0.5 * (low + high)


def _edge(build: Builder, union: Union, k: Node, level: Node, summit: Node, end: Node) -> Node:
    """How far towards the end the union keeps its level. The end itself is tried first."""
    kept, lost, trial = build.variable("kept", summit), build.variable("lost", end), build.variable("trial", end)
    with build.loop(whole(HALVINGS)):
        keeps = union(k, trial) >= level
        build.assign(Write(kept, where(keeps, trial, kept)), Write(lost, where(keeps, lost, trial)))
        build.set(trial, 0.5 * (kept + lost))
    return kept


def _inside(sets: list[ImpliedSet], end: float, other: float) -> float:
    """A stretch's end, or the next number inwards if a term jumps there."""
    inner = nextafter(end, other)
    return (
        inner if any(abs(implied.shape.degree(end) - implied.shape.degree(inner)) > 1e-6 for implied in sets) else end
    )


def _turns(shape: Shape, span: Span) -> Iterator[float]:
    """Where a curved term has a peak or a trough. Mostly that is at one of its own numbers."""
    yield from shape.values
    points = panel_edges([shape], span, _COARSE, 64)
    degrees = list(map(shape.degree, points))
    for place in range(1, len(points) - 1):
        sign = 1 if degrees[place] > degrees[place - 1] else -1
        if abs(degrees[place] - degrees[place - 1]) > 1e-14 and sign * (degrees[place] - degrees[place + 1]) >= 0:
            low, high = points[place - 1], points[place + 1]
            for _ in range(THIRDS):
                near, far = low + (high - low) / 3, high - (high - low) / 3
                low, high = (near, high) if sign * shape.degree(near) < sign * shape.degree(far) else (low, far)
            yield low if sign * (shape.degree(low) - degrees[place]) > 1e-15 else points[place]
