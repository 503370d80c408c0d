"""What the population methods share when they tune a model's numbers."""

from dataclasses import dataclass
from math import inf, log2

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, real
from fuzzydsl.training.evolution import Evolution, Problem
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise import Optimiser, Trials
from fuzzydsl.training.sampling import LARGE, Samples
from fuzzydsl.training.scores import deviations

FIRST_SAMPLE = 4_096
ROWS_PER_NUMBER = 30  # in it, at least
PATIENCE = 10  # leaders in a row that are no better on all the rows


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

        if len(objective.inputs) <= LARGE:
            problem = Problem(lambda points: np.sqrt(objective.losses(space.order(points))), low, high, members, rng)
            return ((best, cost**2) for best, cost in self.minimise(problem))
        sampled = _Sampled(objective, self.steps)
        return sampled.trials(self.minimise(Problem(sampled.cost, low, high, members, rng)))


class _Sampled:
    """Costs on a sample, which doubles when the generations left have halved or its gains have ceased to be real."""

    def __init__(self, objective: Objective, generations: int) -> None:
        self.objective, self.generations = objective, generations
        self.samples = Samples(len(objective.inputs), objective.context.child(0).rng())
        self.sizes = self.samples.sizes(max(FIRST_SAMPLE, ROWS_PER_NUMBER * objective.space.size), 2)
        self.level, self.scale = -1, 1.0
        self.grow(generations, False)

    def cost(self, points: Floats) -> Floats:
        return self.scale * np.sqrt(self.objective.losses(self.objective.space.order(points), self.sample))

    def grow(self, left: int, misleads: bool) -> bool:
        """The last generation has all the rows."""
        due = int(log2(self.generations / left)) if left > 1 else len(self.sizes)
        if (level := min(max(due, self.level + misleads), len(self.sizes) - 1)) == self.level:
            return False
        self.level, size, tables = level, self.sizes[level], (self.objective.inputs, self.objective.targets)
        rows = self.samples.of(size) if size < self.samples.rows else slice(None)
        self.sample = np.asfortranarray(tables[0][rows]), np.asfortranarray(tables[1][rows])
        return True

    def trials(self, leaders: Trials) -> Trials:
        """Each new leader is judged on all the rows."""
        best = last = np.zeros(self.objective.space.size)
        least, misses = self.objective.loss(best), 0
        for done, (leader, cost) in enumerate(leaders, 1):
            if leader is not last:
                loss, last = self.objective.loss(leader), leader
                best, least, misses = (leader, loss, 0) if loss < least else (best, least, misses + 1)
            yield best, least
            if self.grow(self.generations - done, misses >= PATIENCE):
                # The leader keeps its cost, so that the costs which the method remembers compare with new ones.
                now, misses = self.cost(leader[None].copy())[0], 0
                self.scale *= cost / now if cost and 0 < now < inf else 1.0


def _default_reach(objective: Objective) -> Floats:
    """A small box does for these methods what a ridge does for least squares. A bad start needs a larger one."""
    space, rows = objective.space, len(objective.inputs)
    level = float(
        objective.weights @ np.where(objective.is_probability, 1, deviations(objective.targets) ** 2)
    )  # a row's loss, if the mean were predicted
    misfit = np.sqrt(objective.losses(np.zeros((1, space.size)))[0] / rows / level)
    far = np.array([1.0 if c.is_premise or misfit < 1 else 2 * misfit for c in space.coordinates])
    return far * (1.0 if misfit > 1 else np.clip(rows / space.size, 0.15, 1))
