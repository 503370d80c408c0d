"""A large table, in blocks and in growing samples: a few rows show the way, and only the last steps need them all."""

from collections.abc import Iterator

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Indices

LARGE = 20_000  # rows; a table of no more is never sampled
BLOCK = 2**16  # rows, for work whose arrays would otherwise grow with both the rows and the rules


def blocks(rows: int, size: int | None = None) -> Iterator[slice]:
    size = size or BLOCK
    for start in range(0, rows, size):
        parallel.check()
        yield slice(start, start + size)


class Samples:
    """Random samples, each of which holds the smaller ones."""

    def __init__(self, rows: int, rng: np.random.Generator) -> None:
        self.rows, self.order = rows, rng.permutation(rows)

    def sizes(self, first: int, growth: int) -> list[int]:
        """The last is the whole table. A sample of more than half of it would save too little."""
        sizes = [first]
        while 2 * sizes[-1] <= self.rows:
            sizes.append(growth * sizes[-1])
        return [*sizes[:-1], self.rows]

    def of(self, size: int) -> Indices:
        return np.sort(self.order[:size])
