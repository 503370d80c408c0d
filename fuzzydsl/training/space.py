"""The flat vector that optimisers see. It is 0 at the model they start from, and in standardised units."""

import numpy as np

from fuzzydsl.compiler.arrays import Flags, Floats, Indices, evaluate_columns
from fuzzydsl.ir.expressions import Expression
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import with_values
from fuzzydsl.training.coordinates import Coordinates


class Space:
    """A kernel's numbers are `start + directions @ point`, with `directions` sparse and stored by column."""

    def __init__(self, coordinates: Coordinates, slots: Indices, tune: str = "all", scaled: bool = True) -> None:
        """`slots` gives the position in the Numbering of each of the kernel's numbers."""
        self.model, self.conditions, self.numbering = coordinates.model, coordinates.conditions, coordinates.numbering
        self.values = np.array(coordinates.numbering.values)
        self.start = self.values[slots]
        slots_of: dict[int, list[int]] = {}
        for slot, position in enumerate(slots.tolist()):
            slots_of.setdefault(position, []).append(slot)
        kinds = {"all": (True, False), "premises": (True,), "consequents": (False,)}[tune]
        self.coordinates = chosen = [
            c
            for c in coordinates.all
            if c.is_premise in kinds and c.positions[0] in slots_of and c.unit and c.low < c.high
        ]
        chosen.sort(key=lambda c: -1 if c.output is None else c.output)  # so that normal equations fall into blocks
        self.size = len(chosen)
        self.outputs = np.array([-1 if c.output is None else c.output for c in chosen])  # in which each is linear
        self.units = np.array([c.unit if scaled else 1.0 for c in chosen])
        self.low = np.array([c.low - c.value for c in chosen]) / self.units
        self.high = np.array([c.high - c.value for c in chosen]) / self.units
        columns = {c: column for column, c in enumerate(chosen)}
        self.orders = [
            (columns[a], columns[b], (gap - (b.value - a.value)) / self.units[columns[b]])
            for a, b, gap in coordinates.orders
            if a in columns and b in columns
        ]
        moves = []
        for column, (c, unit) in enumerate(zip(chosen, self.units.tolist(), strict=True)):
            moves += [(column, position, unit) for position in c.positions]
            if scaled and c.constant:
                moves.append((column, c.constant.positions[0], -unit * c.mean))
        self.moves = _by_column(moves)
        self.entries = _by_column([(c, s, f) for c, at, f in moves for s in slots_of[at]])
        self.columns, self.slots, self.factors = self.entries

    def directions(self, chosen: Indices) -> tuple[Indices, Indices, Floats]:
        """These columns of the sparse matrix: where each starts, and their slots and factors."""
        kept: Flags = np.isin(self.columns, chosen)
        starts = np.append(np.searchsorted(self.columns[kept], chosen), np.sum(kept)).astype(np.int64)
        return starts, self.slots[kept], self.factors[kept]

    def project(self, points: Floats) -> Floats:
        """Make a point legal in place, or each row of a population: limits kept, widths positive, corners in order."""
        np.minimum(np.maximum(points, self.low, out=points), self.high, out=points)
        return self.order(points)

    def order(self, points: Floats) -> Floats:
        """The same for points that are within the limits already."""
        for lower, upper, gap in self.orders:
            points[..., upper] = np.maximum(points[..., upper], points[..., lower] + gap)
        for requirement, places in self.conditions:
            self._satisfy(requirement, places, np.atleast_2d(points))
        return points

    def _satisfy(self, requirement: Expression, places: dict[str, int], points: Floats) -> None:
        """Draw a term that breaks its requirement back towards its start, which is legal."""
        columns, positions, factors = self.moves
        own = np.unique(columns[np.isin(positions, list(places.values()))])
        for shrink in (0.9, 0.8, 0.7, 0.5, 0.3, 0.1, 0.0):
            values = {
                n: self.values[at] + points[:, columns[positions == at]] @ factors[positions == at]
                for n, at in places.items()
            }
            broken = evaluate_columns(requirement, values, len(points)) == 0
            if not broken.any():
                return
            points[np.ix_(broken, own)] *= shrink

    def model_at(self, point: Floats) -> Model:
        columns, positions, factors = self.moves
        values = self.values + np.bincount(positions, factors * point[columns], len(self.values))
        for coordinate in self.coordinates:  # rounding must not carry a number past its limits
            for position in coordinate.positions:
                values[position] = min(max(values[position], coordinate.low), coordinate.high)
        return with_values(self.model, values.tolist())


def _by_column(entries: list[tuple[int, int, float]]) -> tuple[Indices, Indices, Floats]:
    table = np.array(entries, float).reshape(-1, 3).T
    return table[0].astype(np.int64), table[1].astype(np.int64), table[2].copy()
