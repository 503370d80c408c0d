from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, real, whole
from fuzzydsl.training.evolution import Leader, Problem
from fuzzydsl.training.optimise._population import PopulationOptimiser
from fuzzydsl.training.stage import Refusal

FULL_COVARIANCE = 200  # numbers; with more, only each one's own variance is learned


@dataclass(frozen=True, kw_only=True)
class Cmaes(PopulationOptimiser):
    """Hansen's evolution strategy, which learns the shape of the error's valley. It needs the `cmaes` extra."""

    population: int = option(16, whole(4, 100_000), "samples in each generation")
    generations: int = option(300, whole(), "rounds of sampling")
    sigma: float = option(0.05, real(0, 1, above=True), "the first spread, as a share of each number's reach")

    @property
    def steps(self) -> int:
        return self.generations

    def evolve(self, problem: Problem, members: Floats) -> Iterator[tuple[Floats, float]]:
        try:
            from cmaes import CMA, SepCMA
        except ImportError:
            raise Refusal("`cmaes` needs a package that is not installed", "pip install 'fuzzydsl[cmaes]'") from None
        genes, widths, leader = len(problem.low), (problem.high - problem.low) / 2, Leader()
        method = SepCMA if genes > FULL_COVARIANCE else CMA
        strategy = method(
            np.zeros(max(2, genes)), self.sigma, seed=int(problem.rng.integers(2**31)), population_size=self.population
        )
        leader.after(members[:1], problem.cost(members[:1]))
        for _ in range(self.generations):
            samples = np.array([strategy.ask() for _ in range(self.population)])
            points = problem.inside(samples[:, :genes] * widths)
            costs = problem.cost(points)
            strays = np.sum(
                (points / widths - samples[:, :genes]) ** 2, axis=1
            )  # so that it learns where the walls are
            strategy.tell(list(zip(samples, np.minimum(costs * (1 + strays), 1e30), strict=True)))
            yield leader.after(points, costs)
            if strategy.should_stop():
                return
