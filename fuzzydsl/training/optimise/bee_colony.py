from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, whole
from fuzzydsl.training.evolution import Leader, Problem
from fuzzydsl.training.optimise._population import PopulationOptimiser


@dataclass(frozen=True, kw_only=True)
class BeeColony(PopulationOptimiser):
    """Karaboga's artificial bee colony: food sources are improved one number at a time, and left when exhausted."""

    population: int = option(32, whole(2, 100_000), "food sources")
    iterations: int = option(1000, whole(), "rounds of employed and onlooker bees")
    limit: int | None = option(None, whole(), "failures after which a source is drawn anew: sources times numbers")

    @property
    def steps(self) -> int:
        return self.iterations

    def evolve(self, problem: Problem, members: Floats) -> Iterator[tuple[Floats, float]]:
        rng, (size, genes), leader = problem.rng, members.shape, Leader()
        costs, failures, bees = problem.cost(members), np.zeros(size, int), np.arange(size)
        for _ in range(self.iterations):
            wheel = np.cumsum(1 / (1 + costs) + 1e-300)
            for sources in (bees, wheel.searchsorted(wheel[-1] * rng.random(size))):
                trials, gene = members[sources], rng.integers(genes, size=size)
                others = (sources + rng.integers(1, size, size=size)) % size
                trials[bees, gene] += rng.uniform(-1, 1, size) * (trials[bees, gene] - members[others, gene])
                fresh = problem.cost(problem.inside(trials))
                np.add.at(failures, sources, 1)
                for bee in np.flatnonzero(fresh < costs[sources]).tolist():
                    if fresh[bee] < costs[source := sources[bee]]:  # several onlookers may visit one source
                        members[source], costs[source], failures[source] = trials[bee], fresh[bee], 0
            yield leader.after(members, costs)
            if failures.max() > (self.limit or size * genes):
                source, scout = failures.argmax(), rng.uniform(problem.low, problem.high, (1, genes))
                costs[source], failures[source] = problem.cost(scout)[0], 0
                members[source] = scout[0]
