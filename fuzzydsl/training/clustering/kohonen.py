"""Kohonen's self-organising map, on a rectangular grid."""

import math
from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.compiler.jit import jit
from fuzzydsl.ir.options import listed, option, real, whole
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.sampling import blocks
from fuzzydsl.training.stage import Refusal


@dataclass(frozen=True, kw_only=True)
class Map:
    grid: tuple[int, ...] = option((2, 2), listed(whole(1, 100)), "the map's rows and columns of nodes")
    iterations: int = option(5000, whole(), "updates, each by one random row")
    rate: float = option(0.85, real(0, 1, above=True), "the first learning rate")
    final_rate: float = option(0.01, real(0, 1, above=True), "the last learning rate; it falls geometrically")
    radius: float = option(10.0, real(0, above=True), "the first width of a node's neighbourhood, in nodes")
    final_radius: float = option(3.0, real(0, above=True), "the last width; it falls geometrically")

    def validate(self) -> None:
        if len(self.grid) != 2:
            raise Refusal("`grid` is the map's rows and columns", "for example: grid = [2, 2]")

    def census(self, nodes: Indices) -> list[list[int]]:
        """How many rows each node holds, laid out as the map is."""
        return np.bincount(nodes, minlength=math.prod(self.grid)).reshape(self.grid).tolist()

    def nodes_of(self, table: Floats, rng: np.random.Generator) -> Indices:
        """Train a map on the table, scaled to [0, 1], and give each row's nearest node."""
        scaling = Scaling.unit_cube(table)
        nodes, fading = rng.random((math.prod(self.grid), table.shape[1])), np.ones(max(self.grid))
        schedule = np.array([self.rate, self.radius])
        decline = np.minimum(1, [self.final_rate, self.final_radius] / schedule) ** (1 / max(1, self.iterations - 1))

        def present(rows: Floats, schedule: Floats) -> Indices:
            winners = np.empty(len(rows), np.int64)
            _present(np.ascontiguousarray(scaling.apply(rows)), nodes, self.grid[1], schedule, decline, fading, winners)
            return winners

        for steps in blocks(self.iterations):
            present(table[rng.integers(len(table), size=len(range(self.iterations)[steps]))], schedule)
        return np.concatenate([present(table[rows], 0 * schedule) for rows in blocks(len(table))])


@jit("f8[:, ::1], f8[:, ::1], i8, f8[::1], f8[::1], f8[::1], i8[::1]")
def _present(
    table: Floats, nodes: Floats, width: int, schedule: Floats, decline: Floats, fading: Floats, winners: Indices
) -> None:
    """Each row finds its nearest node, and draws it and its neighbours closer. At a rate of 0 it only finds."""
    rate, radius = schedule[0], schedule[1]
    for row in range(len(table)):
        least, winner = math.inf, 0
        for node in range(len(nodes)):
            square = 0.0
            for column in range(nodes.shape[1]):
                square += (table[row, column] - nodes[node, column]) ** 2
            if square < least:
                least, winner = square, node
        winners[row] = winner
        if rate > 0:
            for offset in range(1, len(fading)):  # a Gaussian over the grid is one along each axis
                fading[offset] = math.exp(-0.5 * (offset / radius) ** 2)
            down, across = divmod(winner, width)
            for line in range(len(nodes) // width):
                for place in range(width):
                    pull, node = rate * fading[abs(line - down)] * fading[abs(place - across)], line * width + place
                    for column in range(nodes.shape[1]):
                        nodes[node, column] += pull * (table[row, column] - nodes[node, column])
            rate, radius = rate * decline[0], radius * decline[1]
    schedule[0], schedule[1] = rate, radius
