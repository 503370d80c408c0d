"""From a fuzzy set's degrees at some nodes to one number. Each gives that, and whether the set holds anything."""

from collections.abc import Callable, Sequence
from math import inf

from fuzzydsl.compiler.graph import Array, Node, apply, maximum, real, where, whole
from fuzzydsl.compiler.lowering.nodes import GAUSS
from fuzzydsl.compiler.lowering.pieces import RowPieces, bisect
from fuzzydsl.compiler.lowering.shapes import Span
from fuzzydsl.compiler.lowering.type_reduction import Weighted, reduced
from fuzzydsl.compiler.lowering.union import Nodes
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.defuzzifiers import Defuzzifier

Crisp = tuple[Node, Node]
_HALVES = (0.5 - 4e-6, 0.5 + 4e-6)  # wider apart than the quadrature's error
_STRETCHES = 64
_HALVINGS = 20  # to a millionth of a piece


def centroid(build: Builder, middle: float, integrate: Callable[[Node, Node], None]) -> Crisp:
    """`integrate` adds to the area, and to its moment about `middle`."""
    origin = build.constants("MIDDLE", [middle], "of the output's range, about which moments are taken")[0]
    area, moment = build.variable("area", 0), build.variable("moment", 0)
    integrate(area, moment)
    return origin + moment / area, area > 0


def sampled_centroid(build: Builder, nodes: Nodes) -> Crisp:
    def integrate(area: Node, moment: Node) -> None:
        with build.loop(nodes.count_, "Integrate the union of the rules' sets.") as k:
            union = nodes.degree(k, 0)
            build.add((area, nodes.weight(k) * union), (moment, nodes.moment(k) * union))

    return centroid(build, nodes.middle, integrate)


def reduced_centroid(build: Builder, nodes: Nodes) -> Crisp:
    """Of a type-2 set: the middle of the centroids of all the sets that lie between its bounds."""
    uppers, lowers = build.array("uppers", nodes.count_), build.array("lowers", nodes.count_)
    for side, masses in enumerate((uppers, lowers)):
        with build.loop(nodes.count_, f"The union's {('upper', 'lower')[side]} bound.") as k:
            build.set(masses[k], nodes.weight(k) * nodes.degree(k, side))

    def items(k: Node) -> Weighted:
        return Weighted(nodes.position(k), lowers[k], uppers[k])

    return reduced(build, nodes.count_, items, items)


def bisector(build: Builder, nodes: Nodes, span: Span, weight: float, edges: Sequence[float] = ()) -> Crisp:
    """Each node stands for a level strip as wide as its weight. Between two equal areas, it is the gap's middle.

    Given the `edges` of the nodes' panels, the second pass visits only the panels near the answer.
    """
    if edges:
        area, way = _reach_by_stretches(build, nodes, edges)
    else:
        area = _area(build, nodes)
        way = _reach(build, nodes, area, whole(0), nodes.count_, real(0), real(0))
    scale = build.constants("STRIPS", [span[0], (span[1] - span[0]) / weight / 2], "where they begin; half their scale")
    return scale[0] + scale[1] * way, area > 0


def bisector_of_pieces(build: Builder, pieces: RowPieces) -> Crisp:
    """Within the piece in which half the area is reached, bisection finds the place."""
    befores, area = build.array("areas", pieces.count_), build.variable("area", 0)
    with build.loop(pieces.count_, "Integrate the union of the rules' sets, piece by piece.") as k:
        part = pieces.area(build, pieces.edges[k], pieces.edges[k + 1])
        build.assign(Write(befores[k], area), Write(area, area + part))

    def reach(share: float) -> Node:
        left, right, lack = (build.variable(name, 0) for name in ("left", "right", "lack"))
        with build.loop(pieces.count_, "Go as far as half the area.") as k:
            news = (left, pieces.edges[k]), (right, pieces.edges[k + 1]), (lack, share * area - befores[k])
            build.assign(*(Write(old, where(befores[k] < share * area, new, old)) for old, new in news))
        short = build.variable("short_of_half", left)
        bisect(build, short, right, _HALVINGS, lambda y: pieces.area(build, left, y) < lack)
        return 0.5 * (short + right)

    first, second = map(reach, _HALVES)
    return 0.5 * (first + second), area > 0


def _reach(build: Builder, nodes: Nodes, area: Node, start: Node, stop: Node, before: Node, way: Node) -> Node:
    """The sum of the ways to each of the `_HALVES`. `before` and `way` are the area and that sum at `start`."""
    before, way = build.variable("before", before), build.variable("reach", way)
    with build.loop(stop, "Go as far as half the area.", start) as k:
        part = nodes.weight(k) * nodes.degree(k, 0)
        lacks = [half * area - before for half in _HALVES]
        first, second = (where(lack > 0, where(part > lack, lack / part, 1), 0) for lack in lacks)
        build.assign(Write(way, nodes.weight(k) * (first + second), adds=True), Write(before, before + part))
    return way


def _reach_by_stretches(build: Builder, nodes: Nodes, edges: Sequence[float]) -> tuple[Node, Node]:
    """The area, and `_reach` over just the stretches of panels in which the halves lie."""
    panels = [(len(edges) - 1) * place // _STRETCHES for place in range(_STRETCHES + 1)]
    starts = build.indices("STRETCH_STARTS", [len(GAUSS) * panel for panel in panels], "among the nodes")
    ways = build.constants("STRETCH_WAYS", [2 * (edges[at] - edges[0]) for at in panels], "twice the way to each")
    areas = _running_areas(build, nodes, starts)
    found = build.array("bisection", whole(3))  # only arrays pass into and out of `row_by_row`
    area, (low, high) = areas[_STRETCHES], _HALVES
    ended, begun = build.variable("stretches_before", 0), build.variable("stretches_begun", 0)
    with build.loop(whole(_STRETCHES), "Count the stretches that end, and that begin, before half the area.") as k:
        build.add((ended, where(areas[k + 1] < low * area, 1, 0)), (begun, where(areas[k] < high * area, 1, 0)))
    build.assign(Write(found[0], ended), Write(found[1], begun))
    with build.row_by_row():
        first, last = apply("truncate", found[0]), apply("truncate", found[1])
        build.set(found[2], _reach(build, nodes, area, starts[first], starts[last], areas[first], ways[first]))
    return area, found[2]


def _running_areas(build: Builder, nodes: Nodes, starts: Array) -> Array:
    areas, area = build.array("areas", whole(_STRETCHES + 1)), build.variable("area", 0)
    build.set(areas[0], 0)
    with build.loop(whole(_STRETCHES), "Integrate the union of the rules' sets, stretch by stretch.") as k:
        with build.loop(starts[k + 1], start=starts[k]) as j:
            build.add((area, nodes.weight(j) * nodes.degree(j, 0)))
        build.set(areas[k + 1], area)
    return areas


def median_node(build: Builder, nodes: Nodes) -> Crisp:
    """A sampled bisector: the first node at which the running sum reaches half."""
    area, before, median = _area(build, nodes), build.variable("before", 0), build.variable("median", 0)
    with build.loop(nodes.count_, "Go as far as half the area.") as k:
        part = nodes.weight(k) * nodes.degree(k, 0)
        build.assign(Write(median, where(before < 0.5 * area, nodes.position(k), median)), Write(before, before + part))
    return median, area > 0


def _area(build: Builder, nodes: Nodes) -> Node:
    """The union is worked out again for the second pass, which spares a microcontroller its memory."""
    area = build.variable("area", 0)
    with build.loop(nodes.count_, "Integrate the union of the rules' sets.") as k:
        build.add((area, nodes.weight(k) * nodes.degree(k, 0)))
    return area


def maximum_of(build: Builder, nodes: Nodes, method: Defuzzifier) -> Crisp:
    """The mean, the smallest or the largest of the nodes at which the degree is greatest."""
    top, chosen = build.variable("top", -inf), build.variable("chosen", 0)
    ties = build.variable("ties", 0) if method.method == "mean_of_max" else None
    with build.loop(nodes.count_, "Find where the union is highest.") as k:
        degree, y = apply("detach", nodes.degree(k, 0)), apply("detach", nodes.position(k))
        higher, level = degree > top, apply("==", degree, top)
        if ties:
            writes = [Write(v, where(higher, x, where(level, v + x, v))) for v, x in ((chosen, y), (ties, 1))]
        else:
            keys = (abs(y), abs(chosen)) if method.by == "magnitude" else (y, chosen)
            beats = apply("<" if method.method == "smallest_of_max" else ">", *keys)
            writes = [Write(chosen, where(higher | (level & beats), y, chosen))]
        build.assign(*writes, Write(top, maximum(top, degree)))
    return chosen / ties if ties else chosen, top > 0
