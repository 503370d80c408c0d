"""Where a test such as `speed is not slow` can be above 0. In doubt it can, so a gap that is left is real."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from math import inf, nextafter

from fuzzydsl.compiler.lowering.shapes import Shape, Span
from fuzzydsl.compiler.lowering.templates import Use, membership
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.expressions import COMPARISONS, is_call, walk
from fuzzydsl.ir.formulas import Family, Formula, hedged
from fuzzydsl.ir.polylines import is_polyline
from fuzzydsl.ir.variables import Term

Stretch = tuple[float, float]  # the floats from the first up to, but not with, the second


def point(x: float) -> Stretch:
    return x, nextafter(x, inf)


def support(term: Term, hedges: Sequence[Formula], span: Span) -> list[Stretch] | None:
    """None if it may be above 0 anywhere."""
    if (hedges and term.lower) or not has_corners(term.family):
        return None
    knots, degree = corners(term, span), grading(term)

    def holds(*places: float) -> bool:
        first, *others = map(degree, places)
        return any(other != first for other in others) or hedged(first, hedges) != 0

    found = [point(knot) for knot in knots if holds(knot)]
    for left, right in pairwise(knots):
        if holds(*(left + (right - left) * share for share in (0.1, 0.5, 0.8))):
            found.append((nextafter(left, inf), right))
    return found


def corners(term: Term, span: Span) -> list[float]:
    found = list(span) if is_polyline(term.family) else _shape(term).corners(span)
    return sorted({*found, *(value for value in term.values if span[0] < value < span[1])})


def grading(term: Term) -> Callable[[float], float]:
    return _shape(term).degree


@cache
def has_corners(family: Family) -> bool:
    """Whether it is level between two corners if three points are. Built-in curves that have branches are, too."""
    if prelude().families.get(family.name) == family:
        branches = any(is_call(part, "where", *COMPARISONS) for part in walk(family.membership))
        return branches and not any(is_call(part, "exp") for part in walk(family.membership))
    return (
        is_polyline(family)
        or Shape(membership(family, False), Use(), [0.0] * len(family.parameters)).is_piecewise_linear
    )


def _shape(term: Term) -> Shape:
    values = (*term.values, term.height.value) if term.height else term.values
    return Shape(membership(term.family, term.height is not None), Use(), values)
