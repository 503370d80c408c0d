"""The union of a Mamdani output's sets, as its degrees at some nodes. This serves any terms and norms."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, Role, real, replaced, whole
from fuzzydsl.compiler.lowering.circuit import Circuit, Gate
from fuzzydsl.compiler.lowering.nodes import GAUSS, panel_edges, probes, samples
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Shape, Span
from fuzzydsl.compiler.lowering.templates import Template, Use, applied, fill, number, operand, reading
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula

TOLERANCE = 1e-6  # of the range
TRAINING_TOLERANCE = 3e-4
TRAINING_PANELS = 24  # at least, since terms move to where there were none
REDUCTION_PANELS = 128  # at least, since a switch point leaves a step wherever it falls
Sides = Sequence[Sequence[ImpliedSet]]  # the sets; and with type-2 terms, their lower bounds after them
Groups = dict[Template, list[Shape]]


class Nodes(NamedTuple):
    """From left to right. The functions take a node's index."""

    count_: Node
    middle: float  # about which moments are taken
    position: Callable[[Node], Node]
    weight: Callable[[Node], Node]
    moment: Callable[[Node], Node]  # of the weight
    degree: Callable[[Node, int], Node]  # on one side. It may write statements, and is then a variable


class Masses:
    """Singletons: each is a node of its own, which moves with its number."""

    def __init__(self, sides: Sides, aggregation: Formula, circuit: Circuit) -> None:
        self.shapes = sorted(dict.fromkeys(implied.shape for implied in sides[0]), key=lambda shape: shape.values[0])
        self.gates: list[list[Gate]] = []
        for sets in sides:
            gates: dict[Shape, list[Gate]] = {shape: [] for shape in self.shapes}
            for strength, shape, implication in sets:
                height = replaced(shape.template.formula, {reading(0): number(0)})
                template = Template(applied(implication, operand(0), height), "SINGLETONS", shape.template.columns)
                gates[shape].append(circuit.gate(template, (strength,), shape.use))
            self.gates.append([circuit.join(aggregation, group) for group in gates.values()])

    def nodes(self, build: Builder, degrees: Array) -> Nodes:
        count, uses = (
            build.size("NODE_COUNT", len(self.shapes)),
            [Use((), s.use.numbers[:1], s.use.label) for s in self.shapes],
        )
        position = fill(Template(number(0), "POSITIONS", "of the singletons"), uses, count, real(0), build).value
        tables = [
            build.indices("MASSES", [gate.place for gate in gates], "each singleton's degree") for gates in self.gates
        ]
        return Nodes(
            count,
            0.0,
            position.__getitem__,
            lambda k: real(1),
            position.__getitem__,
            lambda k, side: degrees[tables[side][k]],
        )


class Quadrature:
    """Another tool's samples, or Gauss-Legendre nodes."""

    def __init__(
        self, sides: Sides, span: Span, aggregation: Formula, count: int | None, grid: str, training: bool
    ) -> None:
        self.middle, self.aggregation, self.training = sum(span) / 2, aggregation, training
        self.groups = by_template(sides)
        self.shapes = shapes_in(sides)
        self.samples = samples(span, count, grid) if count else []
        self.weight = sum(weight for _, weight in self.samples) or span[1] - span[0]  # of all nodes
        self.edges: list[float] = []
        if not self.samples:
            self.edges = (
                panel_edges(self.shapes, span, TRAINING_TOLERANCE, TRAINING_PANELS)
                if training
                else exact_edges(sides, span)
            )
        panels = [[position] for position, _ in self.samples] or [probes(*panel) for panel in pairwise(self.edges)]
        self.present = {shape: [any(map(shape.degree, points)) for points in panels] for shape in self.shapes}
        implications = list(dict.fromkeys(implied.implication for implied in sides[0]))
        firsts = {shape: [*present, True].index(True) for shape, present in self.present.items()}
        # From left to right, so that the sets present at a node are neighbours.
        self.sides = [
            sorted(sets, key=lambda s: (implications.index(s.implication), firsts[s.shape])) for sets in sides
        ]

    def nodes(self, build: Builder, degrees: Array) -> Nodes:
        count, nodes = self._nodes(build)
        width, heights = self._heights(build, count, nodes)
        places = {shape: place for place, shape in enumerate(self.shapes)}

        @cache
        def tables(sets: tuple[ImpliedSet, ...], k: Node) -> tuple[Array, Node, Node]:
            lines = [place for implied in sets for place in (implied.strength.place, places[implied.shape])]
            return build.indices("SETS", lines, "strength, term", 2), *self._window(build, sets, k)

        def degree(k: Node, side: int) -> Node:
            union = build.variable("joined", 0)
            for implication, group in groupby(self.sides[side], key=lambda implied: implied.implication):
                table, start, stop = tables(tuple(group), k)
                with build.loop(stop, start=start) as j:
                    implied = applied(implication, degrees[table[2 * j]], heights[width * k + table[2 * j + 1]])
                    build.set(union, applied(self.aggregation, union, implied))
            return union

        return Nodes(
            count, self.middle, lambda k: nodes[3 * k], lambda k: nodes[3 * k + 1], lambda k: nodes[3 * k + 2], degree
        )

    def _nodes(self, build: Builder) -> tuple[Node, Array]:
        if self.samples:
            lines = [value for y, weight in self.samples for value in (y, weight, weight * (y - self.middle))]
            return build.size("NODE_COUNT", len(self.samples)), build.constants(
                "NODES", lines, "position, weight, moment", 3
            )
        panels = build.size("PANELS", len(self.edges) - 1)
        edges = build.constants("PANEL_EDGES", self.edges, "narrow where a term is steep")
        rule = gauss_rule(build)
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
        width = build.size("OUTPUT_TERMS", len(self.shapes))
        heights, title = build.array("heights", count * width, Role.PREPARED), "The output terms' degrees at each node."
        for template, shapes, size, start in placed(self.groups, build):
            with build.preparing(), build.loop(size, title) as k, build.loop(count) as j:
                degree = fill(template, [shape.use for shape in shapes], k, nodes[3 * j], build)
                build.set(heights[width * j + start + k], degree)
        return width, heights

    def _window(self, build: Builder, sets: Sequence[ImpliedSet], k: Node) -> tuple[Node, Node]:
        """The run of sets that can be above 0 at node `k`."""
        if self.training:
            return whole(0), build.size("SET_COUNT", len(sets))
        ends = []
        for column in zip(*(self.present[implied.shape] for implied in sets), strict=True):
            ends += [column.index(True), len(column) - column[::-1].index(True)] if any(column) else [0, 0]
        table = build.indices("WINDOWS", ends, "the sets present: first, and one past the last", 2)
        panel = k if self.samples else k // len(GAUSS)
        return table[2 * panel], table[2 * panel + 1]


def exact_edges(sides: Sides, span: Span, tolerance: float = TOLERANCE) -> list[float]:
    reduces = len(sides) > 1
    return panel_edges(shapes_in(sides), span, tolerance, REDUCTION_PANELS if reduces else 4, tapered=reduces)


def by_template(sides: Sides) -> Groups:
    groups: Groups = {}
    for shape in dict.fromkeys(implied.shape for sets in sides for implied in sets):
        groups.setdefault(shape.template, []).append(shape)
    return groups


def shapes_in(sides: Sides) -> list[Shape]:
    return [shape for group in by_template(sides).values() for shape in group]


def placed(groups: Groups, build: Builder) -> Iterator[tuple[Template, list[Shape], Node, Node]]:
    """Each group with its size, and its start among all the shapes."""
    first = 0
    for template, shapes in groups.items():
        start = build.size(f"{template.name}_START", first) if first else whole(0)
        yield template, shapes, build.size(f"{template.name}_COUNT", len(shapes)), start
        first += len(shapes)


def gauss_rule(build: Builder) -> Array:
    return build.constants("GAUSS_RULE", [value for pair in GAUSS for value in pair], "position, weight", 2)
