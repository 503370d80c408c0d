"""Where a term bends or jumps. Boxes are cut there, and a jump is a steep step between two neighbouring floats."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import isfinite, nextafter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from fuzzydsl.compiler.graph import Node, apply, ordered, replaced
from fuzzydsl.compiler.lowering.shapes import Shape, Span, switches_are_straight
from fuzzydsl.compiler.lowering.templates import Template, Use, reading
from fuzzydsl.ir.expressions import COMPARISONS

SEAM = 2.0**-49  # of a term's numbers: farther than this from a corner, rounding cannot blur which branch holds


class Step(NamedTuple):
    before: float
    after: float  # the next float
    rise: float


class Corners(NamedTuple):
    points: list[float]
    seam: float  # the half-width around each
    steps: list[Step]
    complete: Span | None  # where there are no steps but these; None if that cannot be told


_found: WeakKeyDictionary[Node, dict[Span, Corners]] = WeakKeyDictionary()  # kept for as long as each term is


def corners_of(term: Node, span: Span) -> Corners:
    """Of a `term` node whose reading keeps within the span."""
    if span not in (known := _found.setdefault(term, {})):
        known[span] = _corners(term, span)
    return known[span]


def _corners(term: Node, span: Span) -> Corners:
    parts = [node for node in ordered(term.args[:1], term.args[1:2]) if node is not term.args[1]]
    numbers = [node.value for node in parts if node.is_constant and isfinite(node.value)]
    size = max(map(abs, numbers), default=1.0) or 1.0
    span = max(span[0], -1e3 * size), min(span[1], 1e3 * size)
    if span[0] >= span[1]:
        return Corners([], 0.0, [], None)
    size = min(size, max(map(abs, span)))
    if not any(node.op in ("min", "max", "abs") or node.is_condition for node in parts):  # a smooth curve
        return Corners([], SEAM * size, [], span)
    formula = replaced(term.args[0], {term.args[1]: reading(0)})
    shape = Shape(Template(formula, ""), Use(), numbers)
    knots = shape.corners((span[0] - 1e-3 * size, span[1] + 1e-3 * size))
    found, looks = knots[1:-1], sorted([*knots, *(a + (b - a) / 2 for a, b in pairwise(knots))])
    seam = SEAM * (max(map(abs, found), default=0.0) or size)
    comparisons = [node for node in ordered([formula]) if node.op in COMPARISONS and node.varies]
    tests = dict.fromkeys(apply(sign, *node.args) for node in comparisons for sign in "<>")
    flips = sorted({flip for test in tests for flip in _flips(shape.function(test), looks)})
    steps = [Step(a, b, shape.degree(b) - shape.degree(a)) for a, b in flips if _jumps(shape.degree, a, b, seam)]
    blur = max((min(abs(step.before - point) for point in knots) for step in steps), default=0.0)
    return Corners(found, seam + min(4 * blur, 1e3 * seam), steps, span if switches_are_straight(formula) else None)


def _flips(test: Callable[[float], float], points: list[float]) -> Iterator[tuple[float, float]]:
    """The neighbouring floats between which a test changes. Rounding may put them well aside of the corner."""
    for (low, before), (high, after) in pairwise((point, test(point)) for point in points):
        if before == after:
            continue
        likely = [nextafter(low, high), nextafter(high, low)]
        while nextafter(low, high) != high:
            trial = likely.pop() if likely else low + (high - low) / 2
            low, high = (trial, high) if test(trial) == before else (low, trial)
        yield low, high


def _jumps(degree: Callable[[float], float], before: float, after: float, seam: float) -> bool:
    """Whether the change between two neighbours is more than the slopes on both sides, and rounding, explain."""
    beside = (abs(degree(end) - degree(end + side * seam)) for end, side in ((before, -1), (after, 1)))
    allowed = 1e-15 + sum(change for change in beside if change < 1e-7)
    return degree(before) != degree(after) and not abs(degree(after) - degree(before)) <= allowed
