"""Population methods over a box. `optimise` runs them on a model's numbers, and `search` on stages' options."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.training.stage import Refusal

MAX_CELLS = 20_000_000  # of a population: members times genes
Luck = NDArray[np.uint16]


class Problem(NamedTuple):
    cost: Callable[[Floats], Floats]  # of each row; it may first move them, in place, to where they are legal
    low: Floats
    high: Floats
    members: Callable[[int], Floats]  # a first population of this size
    rng: np.random.Generator

    def inside(self, points: Floats) -> Floats:
        return np.clip(points, self.low, self.high, out=points)

    def luck(self, *shape: int) -> Luck:
        """Uniform 16-bit numbers. That is fine enough for a blend, and four come from each draw."""
        count = int(np.prod(shape))
        return self.rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count].reshape(shape)


class Leader:
    """The best point so far and its cost. The point is the same object until one is better."""

    def __init__(self) -> None:
        self.best: tuple[Floats, float] | None = None

    def after(self, members: Floats, costs: Floats) -> tuple[Floats, float]:
        if not self.best or costs.min() < self.best[1]:
            self.best = members[costs.argmin()].copy(), float(costs.min())
        return self.best


@dataclass(frozen=True, kw_only=True)
class Evolution(ABC):
    population: int

    @property
    @abstractmethod
    def steps(self) -> int: ...

    @abstractmethod
    def evolve(self, problem: Problem, members: Floats) -> Iterator[tuple[Floats, float]]:
        """The leader after each generation."""

    def check_size(self, genes: int) -> None:
        if (cells := self.population * genes) > MAX_CELLS:
            message = f"the population would hold {cells:,} numbers, and the limit is {MAX_CELLS:,}"
            raise Refusal(message, "use a smaller population, or fewer rules")

    def minimise(self, problem: Problem) -> Iterator[tuple[Floats, float]]:
        self.check_size(len(problem.low))
        return self.evolve(problem, problem.members(self.population))
