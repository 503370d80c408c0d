"""What the population methods share when they tune a model's numbers."""

from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, real
from fuzzydsl.training.evolution import Evolution, Problem
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise import Optimiser, Trials
from fuzzydsl.training.scores import deviations


@dataclass(frozen=True, kw_only=True)
class PopulationOptimiser(Evolution, Optimiser):
    descends = False

    reach: float | None = option(
        None, real(0, above=True), "how far a number may move, in deviations: 1, or less with more numbers than rows"
    )

    def trials(self, objective: Objective) -> Trials:
        space, rng = objective.space, objective.context.rng()
        reach = (self.reach or _default_reach(objective)) * np.array([c.unit for c in space.coordinates]) / space.units
        low, high = np.maximum(space.low, -reach), np.minimum(space.high, reach)

        def members(count: int) -> Floats:
            """The model itself, and others at every distance from it: a trained model gains only from small moves."""
            distances = np.append(0, np.logspace(0, -3, count - 1))
            return rng.uniform(low, high, (count, space.size)) * distances[:, None]

        problem = Problem(lambda points: np.sqrt(objective.losses(space.order(points))), low, high, members, rng)
        return ((best, cost**2) for best, cost in self.minimise(problem))


def _default_reach(objective: Objective) -> Floats:
    """A small box does for these methods what a ridge does for least squares. A bad start needs a larger one."""
    space, rows = objective.space, len(objective.inputs)
    level = float(
        objective.weights @ np.where(objective.is_probability, 1, deviations(objective.targets) ** 2)
    )  # a row's loss, if the mean were predicted
    misfit = np.sqrt(objective.losses(np.zeros((1, space.size)))[0] / rows / level)
    far = np.array([1.0 if c.is_premise or misfit < 1 else 2 * misfit for c in space.coordinates])
    return far * (1.0 if misfit > 1 else np.clip(rows / space.size, 0.15, 1))
