"""Where the union of an output's sets is evaluated: another tool's samples, or Gauss-Legendre panels."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import isfinite

from fuzzydsl.compiler.lowering.shapes import Shape, Span, add_knots

# The 8-point rule on [0, 1]: position and weight.
_HALF = (
    (0.019855071751231912, 0.05061426814518853),
    (0.10166676129318664, 0.11119051722668721),
    (0.2372337950418355, 0.15685332293894344),
    (0.4082826787521751, 0.18134189168918083),
)
GAUSS = (*_HALF, *((1 - position, weight) for position, weight in reversed(_HALF)))
# A kink moves the centroid, as a share of the range, by at most about this times the panel's width times the
# term's change across it, over the set's area.
_KINK = 0.0025
_COARSE = 1e-3  # a tolerance for panels that only have to keep turning points apart
_THIRDS = 72  # steps that narrow a panel to rounding error
_NARROWEST = 2.0**-26  # of the range
_MOST_PANELS = 20_000  # for one term


def samples(span: Span, count: int, grid: str) -> list[tuple[float, float]]:
    """Positions and weights."""
    low, high = span
    if grid in ("midpoints", "left"):
        return [(low + (high - low) * (index + 0.5 * (grid == "midpoints")) / count, 1.0) for index in range(count)]
    end = 0.5 if grid == "trapezoid" else 1.0
    return [
        (low, end),
        *((low + (high - low) * index / (count - 1), 1.0) for index in range(1, count - 1)),
        (high, end),
    ]


def panel_edges(
    shapes: Sequence[Shape], span: Span, tolerance: float, least: int, tapered: bool = False
) -> list[float]:
    """At least `least` panels, so narrow that the kink which clipping or a crossing leaves in one does no harm.

    A kink can fall anywhere, and the weaker a rule, the smaller the area against which its error counts. So panels
    narrow wherever a term changes by a large share of itself, in its tails as well as on its flanks.
    `tapered` also narrows them towards each corner and end, for a result that can lie right at one.
    """
    landmarks = {shape: _landmarks(shape, span) for shape in shapes}
    knots = list(span)
    add_knots(knots, (point for points in landmarks.values() for point in points))
    add_knots(knots, (position for position, _ in samples(span, least, "left")))
    edges = set(knots)
    steps = [side * (span[1] - span[0]) / least / 4**level for level in range(1, 5) for side in (-1, 1)]
    corners = {corner for shape in shapes for corner in shape.corners(span)} if tapered else ()
    edges.update(edge for corner in corners for step in steps if span[0] < (edge := corner + step) < span[1])
    for shape in shapes:
        edges.update(_edges(shape, knots, landmarks[shape], tolerance))
    return sorted(edges)


def monotone_knots(shapes: Sequence[Shape], span: Span) -> list[float]:
    """Between two of these, no term has a corner or turns."""
    knots = list(span)
    for shape in shapes:
        add_knots(knots, shape.corners(span))
        add_knots(knots, () if shape.is_piecewise_linear else _turns(shape, span))
    return knots


def probes(left: float, right: float) -> list[float]:
    """Points across a panel that stay clear of any jump at its ends."""
    return [left + (right - left) * share for share in (1e-6, 0.5, 1 - 1e-6)]


def _landmarks(shape: Shape, span: Span) -> list[float]:
    """Its corners, and its numbers that lie in the range: a narrow peak is at one of them."""
    points = shape.corners(span)
    add_knots(points, filter(isfinite, shape.values))
    return points


def _edges(shape: Shape, knots: list[float], landmarks: list[float], tolerance: float) -> Iterator[float]:
    heights = [(point, shape.degree(point)) for point in landmarks]
    peak = max([0.0, *(shape.degree(y) for panel in pairwise(knots) for y in probes(*panel))])
    rough = list(_bisected(shape, knots, lambda left, right, low, high: high - low <= max(peak / 16, high / 4)))
    breadth = sum((right - left) * low for left, right, low in rough) / (peak or 1)

    def is_fine(left: float, right: float, low: float, high: float) -> bool:
        # Clipped at this height, the term still reaches from here to the nearest landmark that is as high.
        reach = min([abs(left - point) for point, height in heights if height >= high], default=0.0)
        return _KINK * (right - left) * (high - low) <= tolerance * high * max(breadth, reach)

    return (left for left, _, _ in _bisected(shape, knots, is_fine))


def _bisected(
    shape: Shape, knots: list[float], is_fine: Callable[[float, float, float, float], bool]
) -> Iterator[tuple[float, float, float]]:
    """Panels, each with the term's least degree in it."""
    narrowest, panels = _NARROWEST * (knots[-1] - knots[0]), list(pairwise(knots))
    for left, right in panels:  # the list grows as it is read, so the widest are halved first
        degrees = [shape.degree(y) for y in probes(left, right)]
        low, high = min(degrees), max(degrees)
        if (
            high > 1e-300
            and right - left > narrowest
            and len(panels) < 2 * _MOST_PANELS
            and not is_fine(left, right, low, high)
        ):
            panels += [(left, (left + right) / 2), ((left + right) / 2, right)]
        else:
            yield left, right, low


def _turns(shape: Shape, span: Span) -> Iterator[float]:
    """Where a curved term has a peak or a trough. Mostly that is at one of its own numbers."""
    yield from shape.values
    edges = panel_edges([shape], span, _COARSE, 64)
    points = sorted({*edges, *((left + right) / 2 for left, right in pairwise(edges))})  # a term may fit in one panel
    degrees = list(map(shape.degree, points))
    for place in range(1, len(points) - 1):
        sign = 1 if degrees[place] > degrees[place - 1] else -1
        if abs(degrees[place] - degrees[place - 1]) > 1e-14 and sign * (degrees[place] - degrees[place + 1]) >= 0:
            low, high = points[place - 1], points[place + 1]
            for _ in range(_THIRDS):
                near, far = low + (high - low) / 3, high - (high - low) / 3
                low, high = (near, high) if sign * shape.degree(near) < sign * shape.degree(far) else (low, far)
            nearby = points[place], float(f"{low:.7g}"), low  # a round number, if it is as good, is the true one
            yield max((sign * shape.degree(y), -order, y) for order, y in enumerate(nearby))[2]
