"""What a program must say about itself to be bounded well by interval arithmetic.

Term by term, an interval quotient of two sums knows nothing of the weights that they share. So a program for `bounding`
names its averages, and adds facts that hold by construction. These operations mean something only on intervals:

    mean(weights..., values...)   a weighted mean; `log_mean` takes the weights' logarithms
    hull(a, b)                    some value between a and b
    within(fact, value)           the value, which is known to lie within the fact
    narrowed(value, fact)         the same, where only the value's slopes are worth having
    term(degree, reading)         a degree that depends on one reading alone
"""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import pairwise
from math import inf

from fuzzydsl.compiler.graph import Array, Node, apply, fold, ordered, real
from fuzzydsl.compiler.lowering.circuit import Gate
from fuzzydsl.compiler.lowering.classes import Scores, Votes
from fuzzydsl.compiler.lowering.closed_form import Clipped, Scaled
from fuzzydsl.compiler.lowering.mamdani import Mamdani
from fuzzydsl.compiler.lowering.maxima import ExactMaxima
from fuzzydsl.compiler.lowering.nodes import GAUSS, probes, samples
from fuzzydsl.compiler.lowering.pieces import Pieces
from fuzzydsl.compiler.lowering.premises import Premises, logarithmic
from fuzzydsl.compiler.lowering.shapes import Shape, add_knots, line_ends
from fuzzydsl.compiler.lowering.strengths import write_strengths
from fuzzydsl.compiler.lowering.sugeno import Sugeno
from fuzzydsl.compiler.lowering.templates import Template, Use, applied, operation, reading
from fuzzydsl.compiler.lowering.union import Masses, Quadrature
from fuzzydsl.compiler.program import Builder
from fuzzydsl.ir.variables import Output

FAINTEST = 1e-280  # a set that is this high has an area that does not underflow
ROUNDING = 1e-12
NARROWEST = 1e7  # times the width of a set, which is then as wide as the range
MOST_STEPS = 4_000  # of a defuzzifier that is bounded step by step; a longer one, by its terms' supports alone
Cell = tuple[float, float, list[float]]  # its ends, and where the program looks at the terms within it
Heights = dict[Shape, list[list[float]]]  # at those points of each cell
Profile = tuple[list[float], list[float], dict[Shape, list[float]]]  # each node's weight, position and degrees


class MarkedPremises(Premises):
    def _is_clustered(self) -> bool:
        return False

    def _gate(self, template: Template, log: bool, operands: tuple[Gate, ...], use: Use = Use()) -> Gate:  # noqa: B008
        if not use.readings:
            return super()._gate(template, log, operands, use)
        own = logarithmic(template, 0) if log else template
        return self.circuit.gate(own._replace(formula=apply("term", own.formula, reading(0))), (), use)


class Enclosed:
    """A defuzzifier, written for intervals."""

    def __init__(self, output: Output, inner: Sugeno | Mamdani | Votes, premises: Premises, strips: int) -> None:
        """The nodes of a centroid are merged into at most so many `strips`, which is quicker and looser."""
        self.inner = self.averaged = inner
        self.strips, self.is_read = strips, output.name in premises.model.feeding
        self.error = ROUNDING * max((abs(end) for end in output.limits if abs(end) < inf), default=1.0)
        self.scope = premises.model.origin.scope
        if isinstance(inner, Sugeno) and not isinstance(inner, Scores) and inner.log and _reach_zero(inner.gates):
            self.averaged = Sugeno(inner.output, premises, inner.readings, logarithms=False)

    def write(self, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        """A mean's bounds hold its exact value. A rule that reads it may jump on its rounding, so gets that too."""
        channels, fired = self._write(build, degrees)
        if self.is_read:
            share, error = apply("hull", 1 - ROUNDING, 1 + ROUNDING), apply("hull", -self.error, self.error)
            channels = [channel * share + error for channel in channels]
        return channels, fired

    def _write(self, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        inner, averaged = self.inner, self.averaged
        if isinstance(inner, Mamdani):
            return self._mamdani(inner, build, degrees)
        channels, fired = averaged.write(build, degrees)
        gates = inner.gates.values() if isinstance(inner, Votes) else inner.gates
        strongest = fold("max", (degrees[gate.place] for gate in gates))
        if inner.log:
            fired = strongest > -1e300
        elif isinstance(inner, Sugeno) and inner.reduces:
            fired = strongest > 0
        if isinstance(averaged, Sugeno) and averaged.averages and not isinstance(averaged, Scores):
            mean = _mean_of_rules(averaged, build, degrees)
            channels = [apply("within", mean, channels[0]) if averaged.reduces else mean]
        return channels, fired

    def _mamdani(self, inner: Mamdani, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        union, cells = inner.union, list(_cells(inner))
        shapes = dict.fromkeys(implied.shape for implied in inner.sets)
        heights = {shape: [[shape.degree(y) for y in points] for *_, points in cells] for shape in shapes}
        joins = operation(inner.aggregation) == "max"
        builtin = inner.aggregation in (self.scope.prelude or self.scope).norms.values()
        strengths = [degrees[implied.strength.place] for implied in inner.sets]
        if not (joins or (builtin and all(h >= 0 for shape in shapes for row in heights[shape] for h in row))):
            # One set might cancel another.
            if isinstance(union, Pieces | ExactMaxima):
                return _of_any_union(inner, strengths, cells, self.strips)
            return inner.write(build, degrees)
        peaks = {shape: real(max(0, *(h for row in rows for h in row))) for shape, rows in heights.items()}
        highest = fold(
            "max", (applied(s.implication, w, peaks[s.shape]) for s, w in zip(inner.sets, strengths, strict=True))
        )
        lack = real(0) if joins else apply("max", -fold("min", strengths), 0)  # a sum could cancel a negative strength
        sure = highest - FAINTEST - NARROWEST * lack
        fired = apply("hull", sure, fold("max", strengths)) > 0
        if inner.method.method == "centroid" and not inner.reduces:
            if isinstance(union, Masses):
                masses = [degrees[gate.place] for gate in union.gates[0]]
                return [apply("mean", *masses, *(shape.values[0] for shape in union.shapes))], fired
            if isinstance(union, Quadrature):
                return [_mean_of_strips(inner, strengths, *_nodes_of(union, cells, heights), self.strips)], fired
            if isinstance(union, Pieces):
                return [_mean_of_strips(inner, strengths, *_ends_of_strips(inner, cells, self.strips))], fired
            if isinstance(union, Scaled):  # where its pieces cross, it divides by what may be 0
                strips = _mean_of_strips(inner, strengths, *_ends_of_strips(inner, cells, self.strips))
                return [apply("narrowed", strips, inner.write(build, degrees)[0][0])], fired
        supports = {shape: _support(cells, rows) for shape, rows in heights.items()}
        reaching = [(w, supports[s.shape]) for s, w in zip(inner.sets, strengths, strict=True) if supports[s.shape]]
        weights = [apply("hull", real(0), apply("max", w, 0)) for w, _ in reaching]
        value = apply("mean", *weights, *(apply("hull", *ends) for _, ends in reaching)) if reaching else real(0)
        value = value if joins else apply("where", lack > 1e-14, apply("hull", -inf, inf), value)
        if _steps(inner) <= MOST_STEPS:
            value = apply("within", value, inner.write(build, degrees)[0][0])
        return [value], fired


def _reach_zero(gates: Iterable[Gate]) -> bool:
    """Whether any of these logarithms is of a degree that can be 0, where it has no finite slope."""
    seen, waiting = set[Gate](), list(gates)
    while waiting:
        seen.add(gate := waiting.pop())
        waiting += [operand for operand in gate.operands if operand not in seen]
    nodes = ordered({gate.template.formula for gate in seen})
    return any(node.op == "log" and node.varies and node.args[0].op == "max" for node in nodes)


def _mean_of_rules(sugeno: Sugeno, build: Builder, degrees: Array) -> Node:
    weights = [degrees[gate.place] for gate in sugeno.gates]
    if sugeno.reduces:
        weights = [apply("hull", degrees[gate.place], w) for gate, w in zip(sugeno.lower_gates, weights, strict=True)]
    strengths, _ = write_strengths(sugeno.gates, sugeno.log, build, degrees)
    values = sugeno.values(sugeno.channels[None], strengths, build.size("RULES", len(weights)), build, guards=False)
    return apply("log_mean" if sugeno.log else "mean", *weights, *(values[k] for k in range(len(weights))))


def _nodes_of(union: Quadrature, cells: list[Cell], heights: Heights) -> Profile:
    weights = [w for _, w in union.samples] or [(b - a) * share for a, b, _ in cells for _, share in GAUSS]
    flat = {shape: [height for row in rows for height in row] for shape, rows in heights.items()}
    return weights, [y for *_, points in cells for y in points], flat


def _ends_of_strips(inner: Mamdani, cells: list[Cell], strips: int) -> tuple[*Profile, int]:
    """Terms that are monotone in each cell, as two nodes for each strip; and how many strips that makes."""
    edges = [cells[0][0], *(right for _, right, _ in cells)]
    add_knots(edges, (y for y, _ in samples(inner.span, strips, "left")))
    shapes, spans = {implied.shape for implied in inner.sets}, list(pairwise(edges))
    flat = {shape: [height for span in spans for height in _end_heights(shape, *span)] for shape in shapes}
    return [(b - a) / 2 for a, b in spans for _ in "ab"], [y for span in spans for y in span], flat, len(spans)


def _end_heights(shape: Shape, left: float, right: float) -> list[float]:
    """Clear of any jump at the ends."""
    if shape.is_piecewise_linear:
        return [0.0 if -ROUNDING < height < 0 else height for height in line_ends(shape.degree, left, right)]
    return [shape.degree(left + (right - left) * share) for share in (1e-9, 1 - 1e-9)]


def _of_any_union(inner: Mamdani, strengths: list[Node], cells: list[Cell], strips: int) -> tuple[list[Node], Node]:
    """For a defuzzifier that is too long to follow, with nothing assumed of the aggregation."""
    masses, places = _strips(inner, strengths, *_ends_of_strips(inner, cells, strips))
    fired, anything = apply("hull", fold("+", masses), fold("max", strengths)) > 0, apply("hull", -inf, inf)
    if inner.method.method != "centroid":
        return [apply("hull", *inner.span)], fired
    mean = anything if inner.reduces else apply("mean", *masses, *places)
    return [apply("where", fold("min", masses) < -ROUNDING, anything, mean)], fired


def _mean_of_strips(inner: Mamdani, strengths: list[Node], *profile: *tuple[*Profile, int]) -> Node:
    masses, places = _strips(inner, strengths, *profile)
    return apply("mean", *masses, *places)


def _strips(
    inner: Mamdani,
    strengths: list[Node],
    weights: list[float],
    positions: list[float],
    flat: dict[Shape, list[float]],
    strips: int,
) -> tuple[list[Node], list[Node]]:
    """Each one's mass and place."""
    size, masses, places = -(-len(positions) // strips), [], []
    for strip in (slice(start, start + size) for start in range(0, len(positions), size)):
        degrees = {shape: _hull(own[strip]) for shape, own in flat.items() if any(own[strip])}
        sets = zip(inner.sets, strengths, strict=True)
        implied = [applied(s.implication, w, degrees[s.shape]) for s, w in sets if s.shape in degrees]
        masses.append(sum(weights[strip]) * reduce(partial(applied, inner.aggregation), implied, real(0)))
        places.append(_hull(positions[strip]))
    return masses, places


def _hull(values: list[float]) -> Node:
    return real(values[0]) if min(values) == max(values) else apply("hull", min(values), max(values))


def _steps(inner: Mamdani) -> float:
    union = inner.union
    if isinstance(union, Quadrature):
        present = sum(sum(union.present[implied.shape]) for sets in union.sides for implied in sets)
        return (1 if union.samples else len(GAUSS)) * (present + 2 * len(union.samples or union.edges))
    if isinstance(union, Clipped | Scaled):
        return len(union.pieces)
    return inf if isinstance(union, ExactMaxima | Pieces) else len(inner.sets)


def _cells(inner: Mamdani) -> Iterator[Cell]:
    union = inner.union
    if isinstance(union, Masses):
        yield from ((at, at, [at]) for at in (shape.values[0] for shape in union.shapes))
    elif isinstance(union, Quadrature) and union.samples:
        yield from ((y, y, [y]) for y, _ in union.samples)
    elif isinstance(union, Quadrature | Pieces):
        yield from ((a, b, [a + (b - a) * share for share, _ in GAUSS]) for a, b in pairwise(union.edges))
    else:
        knots = list(inner.span)
        shapes: set[Shape] = {implied.shape for implied in inner.sets}
        add_knots(knots, sorted(corner for shape in shapes for corner in shape.corners(inner.span)))
        if isinstance(union, ExactMaxima):
            add_knots(knots, union.stretches.knots)
        yield from ((a, b, probes(a, b)) for a, b in pairwise(knots))


def _support(cells: list[Cell], heights: list[list[float]]) -> tuple[float, ...]:
    present = [cell for cell, row in zip(cells, heights, strict=True) if max(row) > 0]
    return (present[0][0], present[-1][1]) if present else ()
