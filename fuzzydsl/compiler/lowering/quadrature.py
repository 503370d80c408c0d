"""The centroid as a weighted sum over nodes. It serves any terms and norms, and can be differentiated."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from fuzzydsl.compiler.graph import Array, Node, Role, whole
from fuzzydsl.compiler.lowering.nodes import GAUSS, panel_edges, probes, samples
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Shape, Span
from fuzzydsl.compiler.lowering.templates import Template, applied, fill
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.variables import Defuzzifier

TOLERANCE = 1e-6  # of the range
TRAINING_TOLERANCE = 3e-4
TRAINING_PANELS = 24  # at least, since terms move to where there were none


class Quadrature:
    def __init__(
        self, sets: Sequence[ImpliedSet], span: Span, aggregation: Formula, method: Defuzzifier | None, training: bool
    ) -> None:
        self.middle, self.aggregation, self.training = sum(span) / 2, aggregation, training
        self.groups: dict[Template, list[Shape]] = {}
        for shape in dict.fromkeys(implied.shape for implied in sets):
            self.groups.setdefault(shape.template, []).append(shape)
        self.shapes = [shape for group in self.groups.values() for shape in group]
        self.samples = samples(span, method.samples, method.grid) if method and method.samples else []
        self.edges: list[float] = []
        if not self.samples:
            tolerance, least = (TRAINING_TOLERANCE, TRAINING_PANELS) if training else (TOLERANCE, 4)
            self.edges = panel_edges(self.shapes, span, tolerance, least)
        panels = [[position] for position, _ in self.samples] or [probes(*panel) for panel in pairwise(self.edges)]
        self.present = {shape: [any(map(shape.degree, points)) for points in panels] for shape in self.shapes}
        implications = list(dict.fromkeys(implied.implication for implied in sets))
        # From left to right, so that the sets present at a node are neighbours.
        self.sets = sorted(
            sets, key=lambda s: (implications.index(s.implication), [*self.present[s.shape], True].index(True))
        )

    def write(self, build: Builder, degrees: Array, area: Node, moment: Node) -> None:
        count, nodes = self._nodes(build)
        width, heights = self._heights(build, count, nodes)
        places = {shape: place for place, shape in enumerate(self.shapes)}
        with build.loop(count, "Integrate the union of the rules' sets.") as k:
            union = build.variable("joined", 0)
            for implication, group in groupby(self.sets, key=lambda implied: implied.implication):
                sets = list(group)
                lines = [place for implied in sets for place in (implied.strength.place, places[implied.shape])]
                table = build.indices("SETS", lines, "strength, term", 2)
                start, stop = self._window(build, sets, k)
                with build.loop(stop, start=start) as j:
                    implied = applied(implication, degrees[table[2 * j]], heights[width * k + table[2 * j + 1]])
                    build.set(union, applied(self.aggregation, union, implied))
            build.add((area, nodes[3 * k + 1] * union), (moment, nodes[3 * k + 2] * union))

    def _nodes(self, build: Builder) -> tuple[Node, Array]:
        if self.samples:
            lines = [value for y, weight in self.samples for value in (y, weight, weight * (y - self.middle))]
            return build.size("NODE_COUNT", len(self.samples)), build.constants(
                "NODES", lines, "position, weight, moment", 3
            )
        panels = build.size("PANELS", len(self.edges) - 1)
        edges = build.constants("PANEL_EDGES", self.edges, "narrow where a term is steep")
        rule = build.constants("GAUSS_RULE", [value for pair in GAUSS for value in pair], "position, weight", 2)
        nodes = build.array("nodes", 3 * len(GAUSS) * panels, Role.PREPARED)
        title = "Each node's position, weight and moment."
        with build.preparing(), build.loop(panels, title) as k, build.loop(whole(len(GAUSS))) as j:
            first, width = 3 * (len(GAUSS) * k + j), edges[k + 1] - edges[k]
            position, weight = edges[k] + width * rule[2 * j], width * rule[2 * j + 1]
            lever = position - (edges[0] + edges[panels]) / 2
            build.assign(
                *(Write(nodes[first + at], value) for at, value in enumerate((position, weight, weight * lever)))
            )
        return len(GAUSS) * panels, nodes

    def _heights(self, build: Builder, count: Node, nodes: Array) -> tuple[Node, Array]:
        width, first = build.size("OUTPUT_TERMS", len(self.shapes)), 0
        heights = build.array("heights", count * width, Role.PREPARED)
        for template, shapes in self.groups.items():
            start = build.size(f"{template.name}_START", first) if first else whole(0)
            size, title = build.size(f"{template.name}_COUNT", len(shapes)), "The output terms' degrees at each node."
            with build.preparing(), build.loop(size, title) as k, build.loop(count) as j:
                degree = fill(template, [shape.use for shape in shapes], k, nodes[3 * j], build)
                build.set(heights[width * j + start + k], degree)
            first += len(shapes)
        return width, heights

    def _window(self, build: Builder, sets: list[ImpliedSet], k: Node) -> tuple[Node, Node]:
        """The run of sets that can be above 0 at node `k`."""
        if self.training:
            return whole(0), build.size("SET_COUNT", len(sets))
        ends = []
        for column in zip(*(self.present[implied.shape] for implied in sets), strict=True):
            ends += [column.index(True), len(column) - column[::-1].index(True)] if any(column) else [0, 0]
        table = build.indices("WINDOWS", ends, "the sets present: first, and one past the last", 2)
        panel = k if self.samples else k // len(GAUSS)
        return table[2 * panel], table[2 * panel + 1]
