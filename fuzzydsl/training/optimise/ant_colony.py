from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, real, whole
from fuzzydsl.training.evolution import Leader, Problem
from fuzzydsl.training.optimise._population import PopulationOptimiser


@dataclass(frozen=True, kw_only=True)
class AntColony(PopulationOptimiser):
    """Socha and Dorigo's ACO-R: ants sample around the members of an archive of the best points."""

    population: int = option(50, whole(2, 1000), "points in the archive")
    ants: int = option(32, whole(1, 1000), "samples in each iteration")
    iterations: int = option(500, whole(), "rounds of sampling")
    locality: float = option(0.1, real(0, above=True), "the lower, the more the best members are favoured")
    spread: float = option(
        0.85, real(0, above=True), "each sigma, as a share of the mean distance to the other members"
    )

    @property
    def steps(self) -> int:
        return self.iterations

    def evolve(self, problem: Problem, members: Floats) -> Iterator[tuple[Floats, float]]:
        rng, size, leader = problem.rng, len(members), Leader()
        wheel = np.cumsum(np.exp(-0.5 * (np.arange(size) / (self.locality * size)) ** 2))
        costs = problem.cost(members)
        for _ in range(self.iterations):
            ranking = np.argsort(costs, kind="stable")[:size]
            members, costs = members[ranking], costs[ranking]
            guides, followed = np.unique(wheel.searchsorted(wheel[-1] * rng.random(self.ants)), return_inverse=True)
            sigmas = (
                np.array([abs(members - members[guide]).sum(axis=0) for guide in guides]) * self.spread / (size - 1)
            )
            ants = problem.inside(rng.normal(members[guides[followed]], sigmas[followed]))
            costs = np.append(costs, problem.cost(ants))
            members = np.vstack([members, ants])
            yield leader.after(members, costs)
