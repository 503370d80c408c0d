"""From a fuzzy set's degrees at some nodes to one number. Each gives that, and whether the set holds anything."""

from collections.abc import Callable
from math import inf

from fuzzydsl.compiler.graph import Node, apply, maximum, where
from fuzzydsl.compiler.lowering.shapes import Span
from fuzzydsl.compiler.lowering.type_reduction import Weighted, reduced
from fuzzydsl.compiler.lowering.union import Nodes
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.defuzzifiers import Defuzzifier

Crisp = tuple[Node, Node]
_HALVES = (0.5 - 4e-6, 0.5 + 4e-6)  # wider apart than the quadrature's error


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


def bisector(build: Builder, nodes: Nodes, span: Span, weight: float) -> Crisp:
    """Each node stands for a level strip as wide as its weight. Between two equal areas, it is the gap's middle."""
    area, before, reach = _area(build, nodes), build.variable("before", 0), build.variable("reach", 0)
    with build.loop(nodes.count_, "Go as far as half the area.") as k:
        part = nodes.weight(k) * nodes.degree(k, 0)
        lacks = [half * area - before for half in _HALVES]
        first, second = (where(lack > 0, where(part > lack, lack / part, 1), 0) for lack in lacks)
        build.assign(Write(reach, nodes.weight(k) * (first + second), adds=True), Write(before, before + part))
    scale = build.constants("STRIPS", [span[0], (span[1] - span[0]) / weight / 2], "where they begin; half their scale")
    return scale[0] + scale[1] * reach, area > 0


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
