"""`search` methods propose points of the unit cube, which has one axis for each `a..b` and `one_of` inside."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.training.evolution import Evolution, Problem
from fuzzydsl.training.stage import Context

MAX_POINTS = 100_000
STRIDE = 8  # points for each step of the curve, in a search that has no generations


class Cost(Protocol):
    def __call__(self, points: Floats, stride: int = 0) -> Floats: ...


class Searcher(ABC):
    def validate(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def explore(self, counts: Sequence[int | None], cost: Cost, context: Context) -> None:
        """Try points; the caller keeps the best. `counts` has each axis's number of values; None is a real range."""


def spread_points(count: int, axes: int, rng: np.random.Generator) -> Floats:
    """A Latin hypercube: random, but even along every axis."""
    return (rng.permuted(np.tile(np.arange(count), (axes, 1)), axis=1).T + rng.random((count, axes))).copy() / count


@dataclass(frozen=True, kw_only=True)
class PopulationSearcher(Evolution, Searcher):
    def explore(self, counts: Sequence[int | None], cost: Cost, context: Context) -> None:
        rng, axes = context.rng(), len(counts)
        problem = Problem(cost, np.zeros(axes), np.ones(axes), lambda count: spread_points(count, axes, rng), rng)
        for done, _ in enumerate(self.minimise(problem), 1):
            context.advance(done, self.steps, context.curve[-1].check_rmse)
