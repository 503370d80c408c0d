"""What the population methods share when they tune a model's numbers."""

from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, real
from fuzzydsl.training.consequents import Penalty, ridge_option
from fuzzydsl.training.evolution import Evolution, Problem
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise import Optimiser, Trials


@dataclass(frozen=True, kw_only=True)
class PopulationOptimiser(Evolution, Optimiser):
    reach: float = option(1.0, real(0, above=True), "how far each number may move, in standard deviations")
    ridge: float | None = ridge_option()

    def trials(self, objective: Objective) -> Trials:
        space, rng, penalty = objective.space, objective.context.rng(), Penalty(objective, self.ridge)
        reach = self.reach * np.array([c.unit for c in space.coordinates]) / space.units
        low, high = np.maximum(space.low, -reach), np.minimum(space.high, reach)

        def cost(points: Floats) -> Floats:
            return np.sqrt(objective.losses(space.order(points)) + penalty.values(points))

        def members(count: int) -> Floats:
            """The model itself, and others at every distance from it: a trained model gains only from small moves."""
            distances = np.append(0, np.logspace(-3, 0, count - 1))
            return rng.uniform(low, high, (count, space.size)) * distances[:, None]

        last, loss = None, 0.0
        for best in self.minimise(Problem(cost, low, high, members, rng)):
            if best is not last:
                last, loss = best, objective.loss(best)
            yield best, loss
