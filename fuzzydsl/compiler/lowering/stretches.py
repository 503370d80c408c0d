"""Stretches of a Mamdani output's range on which the union of its sets is monotone, so is highest at an end."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, zip_longest
from math import inf, nextafter
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, apply, maximum, replaced, symbol, variable, where
from fuzzydsl.compiler.lowering.nodes import monotone_knots, probes
from fuzzydsl.compiler.lowering.pieces import Pieces
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Shape, Span
from fuzzydsl.compiler.lowering.templates import Template, applied, fill
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula

Union = Callable[[Node, Node], Node]  # on a stretch, at a value


class Stretch(NamedTuple):
    summit: float
    foot: float
    sets: list[ImpliedSet]


class RowStretches(NamedTuple):
    """The functions take a stretch's index."""

    count_: Node
    union: Union
    ends: Callable[[Node], tuple[Node, Node]]  # its summit and its foot
    height: Callable[[Node], Node]
    top: Node


class FixedStretches:
    """Under `max`, a cell between the terms' corners and turning points is two: the sets that fall, and that rise."""

    straight = False  # whether the union is known to be so on each

    def __init__(self, sets: Sequence[ImpliedSet], span: Span, aggregation: Formula) -> None:
        shapes = list(dict.fromkeys(implied.shape for implied in sets))
        self.aggregation, self.knots = aggregation, monotone_knots(shapes, span)
        self.stretches: list[Stretch] = []
        for left, right in zip_longest(self.knots, self.knots[1:]):
            spikes = [implied for implied in sets if _is_spike(implied.shape, left)]
            self.stretches += [Stretch(left, left, spikes)] if spikes else []
            self.stretches += _stretches(sets, shapes, left, right) if right is not None else []
        self.stretches = self.stretches or [Stretch(*span, list(sets))]  # no term reaches into the range

    def write(self, build: Builder, degrees: Array) -> RowStretches:
        count, union = build.size("STRETCH_COUNT", len(self.stretches)), self._union(build, degrees)
        ends = build.constants("STRETCHES", [y for stretch in self.stretches for y in stretch[:2]], "summit, foot", 2)
        heights, top = build.array("summit_heights", count), build.variable("top", 0)
        with build.loop(count, "Find the height of each stretch.") as k:
            height = union(k, ends[2 * k])
            build.assign(Write(heights[k], height), Write(top, maximum(top, height)))
        return RowStretches(count, union, lambda k: (ends[2 * k], ends[2 * k + 1]), heights.__getitem__, top)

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


class MovingStretches:
    """Under other norms the union's turns depend on the row, and the stretches are its pieces."""

    def __init__(self, sets: Sequence[ImpliedSet], span: Span, aggregation: Formula) -> None:
        shapes = list(dict.fromkeys(implied.shape for implied in sets))
        corners = sorted({corner for shape in shapes for corner in shape.corners(span)})
        sides = {y: {_inside(shapes, y, end) for end in span if end != y} for y in corners}
        self.lone = [y for y, own in sides.items() if y not in own and not any(_is_spike(s, y) for s in shapes)]
        self.pieces = Pieces([sets], span, aggregation, monotone=True, edges=chain(*sides.values()))
        self.knots, self.straight = self.pieces.edges, self.pieces.straight

    def write(self, build: Builder, degrees: Array) -> RowStretches:
        count, edges, union, _ = self.pieces.write(build, degrees)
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

        return RowStretches(count, lambda k, y: union(y, 0), ends, lambda k: maximum(heights[k], heights[k + 1]), top)


def _stretches(sets: Sequence[ImpliedSet], shapes: list[Shape], left: float, right: float) -> Iterator[Stretch]:
    degrees = {shape: [shape.degree(y) for y in probes(left, right)] for shape in shapes}
    rises = {shape: values[0] < values[-1] for shape, values in degrees.items() if any(values)}
    for rising, (summit, foot) in enumerate([(left, right), (right, left)]):
        if own := [implied for implied in sets if rises.get(implied.shape) == rising]:
            present = [implied.shape for implied in own]
            yield Stretch(_inside(present, summit, foot), _inside(present, foot, summit), own)


def _inside(shapes: Sequence[Shape], end: float, other: float) -> float:
    """A stretch's end, or the next number inwards if a term jumps there."""
    inner = nextafter(end, other)
    return inner if any(abs(shape.degree(end) - shape.degree(inner)) > 1e-6 for shape in shapes) else end


def _is_spike(shape: Shape, y: float) -> bool:
    """Whether it has no width there, as `triangle(y, y, y)`."""
    return all(shape.degree(y) - shape.degree(nextafter(y, side)) > 1e-6 for side in (-inf, inf))
