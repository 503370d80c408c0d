"""Exactly where the union of a Mamdani output's sets is highest.

The range is cut into stretches on which the union is monotone. From each summit that is as high as any, bisection finds
how far the level runs.
"""

from collections.abc import Sequence
from math import inf

from fuzzydsl.compiler.graph import Array, Node, apply, maximum, minimum, where
from fuzzydsl.compiler.lowering.pieces import HALVINGS, bisect
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Span
from fuzzydsl.compiler.lowering.stretches import FixedStretches, MovingStretches, RowStretches
from fuzzydsl.compiler.lowering.templates import operation
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula

# Summits that differ by less than the first share are equally high, and a level stretch wavers by the second.
ROUNDING, SINGLE_ROUNDING = (1e-11, 1e-14), (2e-6, 4e-7)
POINT = 1e-6  # of the range: a narrower top counts as a point


class ExactMaxima:
    def __init__(self, sets: Sequence[ImpliedSet], span: Span, aggregation: Formula) -> None:
        kind = FixedStretches if operation(aggregation) == "max" else MovingStretches
        self.span, self.stretches = span, kind(sets, span, aggregation)
        # Whether rounding can make a level stretch uneven.
        self.wavers = kind is MovingStretches or not {operation(s.implication) for s in sets} <= {"min", "*"}

    def write(self, build: Builder, degrees: Array, method: str) -> tuple[Node, Node]:
        row, (tie, wavering) = self.stretches.write(build, degrees), SINGLE_ROUNDING if build.single else ROUNDING
        first, last = build.variable("leftmost", inf), build.variable("rightmost", -inf)
        width, moment, tops, places = (build.variable(name, 0) for name in ("width", "moment", "tops", "places"))
        point = build.constants("POINT", [POINT * (self.span[1] - self.span[0])], "a narrower top has no width")[0]
        with build.loop(row.count_, "Follow the level from the highest summits.") as k:
            (summit, foot), height = row.ends(k), row.height(k)
            counts = height >= row.top * (1 - tie)
            if self.stretches.straight:  # level throughout, or nowhere
                edge = where(row.union(k, foot) < height * (1 - tie), summit, foot)
            else:
                edge = _edge(build, row, k, height * (1 - wavering * self.wavers), counts)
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
        return apply("detach", {"smallest_of_max": first, "largest_of_max": last}.get(method, mean)), row.top > 0


def _edge(build: Builder, row: RowStretches, k: Node, level: Node, counts: Node) -> Node:
    """How far towards the foot the union keeps its level, if that `counts`."""
    summit, foot = row.ends(k)
    falls = row.union(k, foot) < level
    kept, lost = build.variable("kept", where(falls, summit, foot)), build.variable("lost", foot)
    with build.when(build.variable("seeks", where(counts & falls, 1, 0))):
        bisect(build, kept, lost, HALVINGS, lambda y: row.union(k, y) >= level)
    return kept
