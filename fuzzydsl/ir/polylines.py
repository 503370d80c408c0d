"""`points([x, degree], ...)`: a family for each number of points, put together from the prelude's `segment`."""

from itertools import pairwise

from fuzzydsl.ir.expressions import Call, Constant, Expression, Name, substitute
from fuzzydsl.ir.formulas import Family

MAX_POINTS = 200
_ZERO, _ONE, _X = Constant(0.0), Constant(1.0), Name("x")


def polyline(count: int, segment: Family) -> Family:
    """It is level beyond its ends. Where two points share an x, the greater degree holds."""
    points = [(Name(f"x{place}"), Name(f"degree{place}")) for place in range(1, count + 1)]
    lines = [
        substitute(segment.membership, dict(zip(segment.parameters, a + b, strict=True))) for a, b in pairwise(points)
    ]
    ends = [
        Call("where", (Call(sign, (_X, x)), degree, _ZERO))
        for sign, (x, degree) in [("<", points[0]), (">=", points[-1])]
    ]
    orders: list[tuple[Expression, Expression]] = [(a, b) for (a, _), (b, _) in pairwise(points)]
    orders += [pair for _, degree in points for pair in ((_ZERO, degree), (degree, _ONE))]
    names = tuple(name.name for point in points for name in point)
    return Family("points", names, Call("max", (*ends, *lines)), tuple(Call("<=", pair) for pair in orders))


def is_polyline(family: Family) -> bool:
    return family.name == "points" and family.parameters[:2] == ("x1", "degree1")
