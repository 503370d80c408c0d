"""`search` methods propose points of the unit cube, which has one axis for each `a..b` and `one_of` inside."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.training.evolution import Evolution, Problem
from fuzzydsl.training.stage import Context

Cost = Callable[[Floats], Floats]
MAX_POINTS = 100_000


class Searcher(ABC):
    def validate(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def explore(self, counts: Sequence[int | None], cost: Cost, context: Context) -> None:
        """Try points; the caller keeps the best. `counts` has each axis's number of values; None is a real range."""


def spread_points(count: int, axes: int, rng: np.random.Generator) -> Floats:
    """A Latin hypercube: random, but even along every axis."""
    return (rng.permuted(np.tile(np.arange(count), (axes, 1)), axis=1).T + rng.random((count, axes))).copy() / count


def try_all(points: Floats, cost: Cost, context: Context) -> None:
    for start in range(0, len(points), 8):
        cost(points[start : start + 8])
        context.advance(min(start + 8, len(points)), len(points))


@dataclass(frozen=True, kw_only=True)
class PopulationSearcher(Evolution, Searcher):
    def explore(self, counts: Sequence[int | None], cost: Cost, context: Context) -> None:
        rng, axes = context.rng(), len(counts)
        problem = Problem(cost, np.zeros(axes), np.ones(axes), lambda count: spread_points(count, axes, rng), rng)
        for done, _ in enumerate(self.minimise(problem), 1):
            context.advance(done, self.steps)
