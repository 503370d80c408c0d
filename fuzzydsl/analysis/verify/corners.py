"""Where a term bends or jumps. Boxes are cut there, and a jump is a steep step between two neighbouring floats."""

from collections.abc import Callable
from functools import lru_cache
from math import isfinite, nextafter
from typing import NamedTuple

from fuzzydsl.compiler.graph import Node, ordered, replaced
from fuzzydsl.compiler.lowering.shapes import Shape, Span, switches_are_straight
from fuzzydsl.compiler.lowering.templates import Template, Use, reading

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


@lru_cache(maxsize=4096)
def corners_of(term: Node, span: Span) -> Corners:
    """Of a `term` node whose reading keeps within the span."""
    formula = replaced(term.args[0], {term.args[1]: reading(0)})
    numbers = [node.value for node in ordered([formula]) if node.is_constant and isfinite(node.value)]
    size = max(map(abs, numbers), default=1.0) or 1.0
    span = max(span[0], -1e3 * size), min(span[1], 1e3 * size)
    if span[0] >= span[1]:
        return Corners([], 0.0, [], None)
    shape = Shape(Template(formula, ""), Use(), numbers)
    found = shape.corners((span[0] - 1e-3 * size, span[1] + 1e-3 * size))[1:-1]
    seam = SEAM * max(map(abs, found), default=0.0)
    steps = [step for point in found for step in _steps(shape.degree, point, seam or SEAM * size)]
    return Corners(found, seam or SEAM * size, steps, span if switches_are_straight(formula) else None)


def _steps(degree: Callable[[float], float], corner: float, seam: float) -> list[Step]:
    """A jump on either side of the corner: a change that is far more than that over the next stretch out."""
    steps = []
    for near, far, beyond in ((corner, corner + side * seam, corner + 2 * side * seam) for side in (-1, 1)):
        if degree(near) != degree(far) and not abs(degree(near) - degree(far)) <= 1e-14 + 4 * abs(
            degree(far) - degree(beyond)
        ):
            start, end = degree(near), degree(far)
            while (beside := nextafter(near, far)) != far:
                trial = beside if near == corner else near + (far - near) / 2
                near, far = (trial, far) if abs(degree(trial) - start) < abs(degree(trial) - end) else (near, trial)
            before, after = sorted((near, far))
            steps.append(Step(before, after, degree(after) - degree(before)))
    return steps
