from dataclasses import dataclass
from functools import partial
from math import cos, pi

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.ir.options import option, real, whole
from fuzzydsl.training.consequents import Penalty, ridge_option
from fuzzydsl.training.journal import remembered
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise import Optimiser, Trials

MEAN_DECAY, SQUARE_DECAY = 0.9, 0.999


@dataclass(frozen=True, kw_only=True)
class Adam(Optimiser):
    """Kingma and Ba's method on shuffled batches. A good first choice for Mamdani systems."""

    epochs: int = option(200, whole(), "passes over the training rows")
    rate: float = option(0.03, real(0, above=True), "the first step; it falls to 0 along a cosine")
    batch: int = option(256, whole(), "rows for each step")
    ridge: float | None = ridge_option()

    @property
    def steps(self) -> int:
        return self.epochs + 1

    def trials(self, objective: Objective) -> Trials:
        rng, rows, penalty = objective.context.rng(), len(objective.inputs), Penalty(objective, self.ridge)
        point, mean, square = np.zeros((3, objective.space.size))
        batches = -(-rows // self.batch)

        def epoch(done: int, order: Indices, point: Floats) -> tuple[Floats, Floats, Floats]:
            for batch in np.array_split(order, batches):
                rate = self.rate * (1 + cos(pi * done / (batches * self.epochs))) / 2
                done += 1
                gradient = objective.gradient(point, batch)[1] / len(batch) + penalty.gradient(point) / rows
                gradient[~np.isfinite(gradient)] = 0
                mean[:] += (1 - MEAN_DECAY) * (gradient - mean)
                square[:] += (1 - SQUARE_DECAY) * (gradient**2 - square)
                move = mean / (1 - MEAN_DECAY**done) / (np.sqrt(square / (1 - SQUARE_DECAY**done)) + 1e-8)
                point = objective.space.project(point - rate * move)
            return point, mean, square

        yield point, objective.loss(point)
        for number in range(self.epochs):
            point, mean, square = remembered("epoch", partial(epoch, number * batches, rng.permutation(rows), point))
            yield point, objective.loss(point)
