from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, real, whole
from fuzzydsl.training.evolution import Leader, Problem
from fuzzydsl.training.optimise._population import PopulationOptimiser


@dataclass(frozen=True, kw_only=True)
class De(PopulationOptimiser):
    """Differential evolution: each member is challenged by one other plus the difference of two more."""

    population: int = option(50, whole(4, 100_000), "members")
    generations: int = option(400, whole(), "rounds of challenges")
    weight: float | None = option(None, real(0, 2, above=True), "of the difference: drawn from 0.5 to 1 in each round")
    crossover: float = option(0.9, real(0, 1), "the chance that a gene comes from the challenger")

    @property
    def steps(self) -> int:
        return self.generations

    def evolve(self, problem: Problem, members: Floats) -> Iterator[tuple[Floats, float]]:
        rng, (size, genes), leader = problem.rng, members.shape, Leader()
        costs, everyone = problem.cost(members), np.arange(size)
        for _ in range(self.generations):
            ring = rng.permutation(size)  # three steps round it give three members, all different from the first
            a, b, c = (
                members[ring[(np.argsort(ring) + step) % size]] for step in 1 + rng.choice(size - 1, 3, replace=False)
            )
            taken = rng.random((size, genes)) < self.crossover
            taken[everyone, rng.integers(genes, size=size)] = True
            trials = problem.inside(np.where(taken, a + (self.weight or rng.uniform(0.5, 1)) * (b - c), members))
            fresh = problem.cost(trials)
            wins = fresh <= costs
            members[wins], costs[wins] = trials[wins], fresh[wins]
            yield leader.after(members, costs)
