"""The exact centroid of piecewise-linear terms.

The range is cut into cells in which every term is straight. That depends on the terms alone and is done here, once.
What is left for each row is a sum of polynomials in the rules' strengths, with no branches.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, apply, maximum, minimum, where
from fuzzydsl.compiler.lowering.circuit import Circuit, Gate
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Span, add_knots, line_ends
from fuzzydsl.compiler.lowering.templates import operation
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula


class Piece(NamedTuple):
    """A term within one cell, running from the degree `start` at `left` to `end` at `right`."""

    strength: Gate
    left: float
    right: float
    start: float
    end: float


def _cells(sets: Sequence[ImpliedSet], span: Span, aggregation: Formula) -> Iterator[list[Piece]]:
    """The pieces that compete in each cell. Under `sum` none do, so each set keeps its own cells."""
    corners = {shape: shape.corners(span) for shape in dict.fromkeys(implied.shape for implied in sets)}
    for rivals in [sets] if operation(aggregation) == "max" else [[implied] for implied in sets]:
        knots = list(span)
        add_knots(knots, (corner for implied in rivals for corner in corners[implied.shape]))
        for left, right in pairwise(knots):
            lines = [(implied.strength, *line_ends(implied.shape.degree, left, right)) for implied in rivals]
            yield [Piece(gate, left, right, max(0.0, a), max(0.0, b)) for gate, a, b in lines if max(a, b) > 0]


def _uncrossed(cell: list[Piece]) -> Iterator[list[Piece]]:
    """The cell cut wherever two pieces cross, with the pieces of each part from the highest down."""
    gaps = [(a.start - b.start, a.end - b.end) for a, b in combinations(cell, 2)]
    cuts = [0.0, 1.0]
    add_knots(cuts, (first / (first - last) for first, last in gaps if first * last < 0))
    for shares in pairwise(cuts):
        parts = [Piece(p.strength, *_along(p.left, p.right, shares), *_along(p.start, p.end, shares)) for p in cell]
        yield sorted(parts, key=lambda piece: -piece.start - piece.end)


def _along(a: float, b: float, shares: Span) -> Span:
    first, second = (a * (1 - share) + b * share for share in shares)
    return first, second


class Clipped:
    """`implication = min`.

    With a cell's terms ordered from the highest down, and H(j) the greatest strength among the first j, the union of
    the clipped terms is the sum over j of min(H(j), term j) - min(H(j - 1), term j).
    """

    def __init__(self, sets: Sequence[ImpliedSet], span: Span, aggregation: Formula, circuit: Circuit) -> None:
        self.middle = sum(span) / 2
        self.pieces: list[tuple[Piece, int]] = []  # each with its sign
        joined: dict[frozenset[Gate], Gate] = {}
        for cell in _cells(sets, span, aggregation):
            for highest, *lower in _uncrossed(cell) if cell else ():
                self.pieces.append((highest, 1))
                level, members = highest.strength, frozenset([highest.strength])
                for piece in lower:
                    self.pieces.append((piece._replace(strength=level), -1))
                    members |= {piece.strength}
                    if members not in joined:
                        joined[members] = circuit.join(aggregation, [level, piece.strength])
                    level = joined[members]
                    self.pieces.append((piece._replace(strength=level), 1))

    def write(self, build: Builder, degrees: Array, area: Node, moment: Node) -> None:
        lines = []
        for (_, left, right, start, end), sign in self.pieces:
            foot, run = (left, right - left) if start <= end else (right, left - right)
            low, high = sorted((start, end))
            lines += [
                low,
                high,
                1 / (high - low) if high - low > 1e-300 else 0.0,
                sign * abs(run),
                foot - self.middle,
                run,
            ]
        title = "low degree, high degree, 1 / their difference, signed width, where it is low, way to where it is high"
        table = build.constants("PIECES", lines, title, 6)
        levels = build.indices("PIECE_DEGREES", [piece.strength.place for piece, _ in self.pieces], "what clips each")
        with build.loop(
            build.size("PIECE_COUNT", len(self.pieces)), "Integrate the clipped terms, piece by piece."
        ) as k:
            self._integrate(build, degrees[levels[k]], [table[6 * k + column] for column in range(6)], area, moment)

    @staticmethod
    def _integrate(build: Builder, level: Node, piece: list[Node], area: Node, moment: Node) -> None:
        low, high, steepness, width, foot, run = piece
        top = minimum(level, high)
        rise = top - minimum(level, low)
        reach = rise * steepness  # the share of the piece that lies below the level
        notch = rise * reach  # twice the triangle that this part lacks of a rectangle
        part = width * top - (width * 0.5) * notch
        build.add((area, part), (moment, foot * part + (width * run * 0.5) * top - (width * run / 6) * (notch * reach)))


class Scaled:
    """`implication = product`: each scaled piece counts over the stretch where no rival in its cell is higher."""

    def __init__(self, sets: Sequence[ImpliedSet], span: Span, aggregation: Formula) -> None:
        self.middle = sum(span) / 2
        self.pieces: list[Piece] = []
        self.rivals: list[int] = []
        for cell in _cells(sets, span, aggregation):
            self.rivals += [len(self.pieces), len(self.pieces) + len(cell)] * len(cell)
            self.pieces += cell

    def write(self, build: Builder, degrees: Array, area: Node, moment: Node) -> None:
        lines = [value for p in self.pieces for value in (p.left - self.middle, p.right - p.left, p.start, p.end)]
        table = build.constants("PIECES", lines, "left end, width, degree at the left, degree at the right", 4)
        levels = build.indices("PIECE_DEGREES", [piece.strength.place for piece in self.pieces], "what scales each")
        rivals = build.indices("RIVALS", self.rivals, "the pieces in the same cell: first, and one past the last", 2)
        count = build.size("PIECE_COUNT", len(self.pieces))
        starts, ends = build.array("starts", count), build.array("ends", count)
        with build.loop(count, "Scale the terms, piece by piece.") as k:
            level = degrees[levels[k]]
            build.assign(Write(starts[k], level * table[4 * k + 2]), Write(ends[k], level * table[4 * k + 3]))
        with build.loop(count, "Integrate each piece over the stretch where it is the highest.") as k:
            begin, finish = build.variable("begin", 0), build.variable("finish", 1)
            with build.loop(rivals[2 * k + 1], start=rivals[2 * k]) as j:
                first, last = starts[k] - starts[j], ends[k] - ends[j]
                crossing = first / (first - last)
                repeats = apply("==", first, 0) & apply("==", last, 0) & (j < k)
                later = where(repeats, 1, where(first < 0, where(last > 0, crossing, 1), 0))
                sooner = where((first >= 0) & (last < 0), crossing, 1)
                build.assign(Write(begin, maximum(begin, later)), Write(finish, minimum(finish, sooner)))
            left, width, slope = table[4 * k], table[4 * k + 1], ends[k] - starts[k]
            share, centre = maximum(finish - begin, 0), (begin + finish) * 0.5
            part = width * share * (starts[k] + slope * centre)
            tilt = (width * width / 12) * slope * (share * share * share)
            build.add((area, part), (moment, part * (left + width * centre) + tilt))
