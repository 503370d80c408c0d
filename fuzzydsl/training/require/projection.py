"""The model nearest to a trained one that keeps some constraints, by Gauss-Newton steps on a stiff penalty.

Nearness is in what the models predict at the training rows, with a light pull on the numbers themselves. Fitting the
rows again instead would undo whatever kept the optimiser from overfitting them.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.expressions import names_in
from fuzzydsl.ir.requirements import Trend
from fuzzydsl.training import ridge
from fuzzydsl.training.objective import Jacobian, Objective
from fuzzydsl.training.priors import TERM_PRECISION
from fuzzydsl.training.require.constraints import Constraints

STIFFNESS = (3.0, 100.0, 3_000.0)  # for each training row. A soft start lets the terms move before a wall stops them
PASSES, STEPS = 8, 12


class Projection:
    def __init__(self, objective: Objective, trained: Objective, trends: Sequence[Trend] = ()) -> None:
        """It takes the objective over, whose targets become what the `trained` model predicts.

        Each rule's own equation is made to follow the `trends`.
        """
        self.walls = _signs(objective, trends)
        self.objective, self.stiffness = objective, iter(STIFFNESS)
        self.size = objective.space.size
        outputs = range(len(objective.model.outputs))
        self.jacobians = [Jacobian(objective, output, np.arange(self.size)) for output in outputs]
        self.values = [Jacobian(objective, output, np.arange(0)) for output in outputs]
        noise = max(trained.loss(origin := np.zeros(trained.space.size)) / trained.targets.size, 1e-4)
        self.pull = noise * np.where(objective.space.outputs < 0, TERM_PRECISION, 1.0)
        objective.targets = objective.targets.copy()
        for values in (Jacobian(trained, output, np.arange(0)) for output in outputs):
            if not objective.is_probability[channel := values.channels[0]]:
                objective.targets[:, channel] = values.rows(origin, objective.inputs)[-1]

    def onto(self, constraints: Sequence[Constraints], point: Floats) -> Floats:
        """Points are added until a search finds no more at fault."""
        for done in range(PASSES):
            stiffness = next(self.stiffness, STIFFNESS[-1])
            faults = [c.explore(partial(_rows, self.values, point), self._unit(c)) for c in constraints]
            if done and stiffness == STIFFNESS[-1] and not any(faults):
                break
            point = self._descend(constraints, point, stiffness * len(self.objective.inputs))
        return point

    def _unit(self, constraints: Constraints) -> float:
        return float(self.objective.spreads[self.values[constraints.output].channels[0]])

    def _slacks(self, constraints: Sequence[Constraints], jacobians: list[Jacobian], point: Floats) -> Floats:
        walls = np.vstack([self.walls[: jacobians[0].size], np.append(point, 1) @ self.walls])
        return np.hstack([walls, *(c.slacks(partial(_rows, jacobians, point), self._unit(c)) for c in constraints)])

    def _descend(self, constraints: Sequence[Constraints], point: Floats, stiffness: float) -> Floats:
        def cost(at: Floats) -> float:
            shortfalls = np.minimum(self._slacks(constraints, self.values, at)[-1], 0)
            return self.objective.loss(at) + float(self.pull @ at**2 + stiffness * shortfalls @ shortfalls)

        now, damping = cost(point), 1e-3
        for _ in range(STEPS):
            self.objective.context.advance(0, 1)
            gram = sum(jacobian.gram(point) for jacobian in self.jacobians) + np.diag(np.append(self.pull, 0))
            slope, slacks = gram[-1, :-1] + self.pull * point, self._slacks(constraints, self.jacobians, point)
            if not (np.isfinite(gram).all() and np.isfinite(slacks).all()):
                break
            for _ in range(12):
                step = _step(gram[:-1, :-1] + damping * np.eye(self.size), slope, slacks * stiffness**0.5)
                if (lower := cost(trial := self.objective.space.project(point + step))) < now:
                    break
                damping *= 8
            else:
                break
            gain, point, now, damping = 1 - lower / now, trial, lower, damping / 8
            if gain < 2e-3:
                break
        return point


def _signs(objective: Objective, trends: Sequence[Trend]) -> Floats:
    """A slack for each coefficient of a trend's input. Training's own bases all rise with their input."""
    space, outputs, walls = objective.space, list(objective.model.all_outputs), []
    for trend in trends:
        for column, c in enumerate(space.coordinates):
            if c.basis and c.output == outputs.index(trend.output) and names_in(c.basis) == [trend.input]:
                walls.append(wall := np.zeros(space.size + 1))
                wall[column], wall[-1] = trend.sign, trend.sign * c.value / space.units[column] - 0.002
    return np.reshape(walls, (-1, space.size + 1)).T


def _rows(jacobians: list[Jacobian], point: Floats, inputs: Floats, output: int) -> Floats:
    return jacobians[output].rows(point, inputs)


def _step(curvature: Floats, slope: Floats, slacks: Floats) -> Floats:
    """The least of a quadratic plus the squared shortfalls of linear slacks: Newton's method, with a line search."""
    normals, offsets = slacks[:-1], slacks[-1]

    def cost(step: Floats) -> float:
        return float(step @ (curvature @ step + 2 * slope) + np.sum(np.minimum(offsets + step @ normals, 0) ** 2))

    step = np.zeros(len(slope))
    for _ in range(40):
        short = offsets + step @ normals < 0
        active = normals[:, short]
        target = ridge.solve(curvature + active @ active.T, 0.0, -slope - active @ offsets[short])
        if np.array_equal(offsets + target @ normals < 0, short):
            return target
        now = cost(step)
        trials = (step + (target - step) / 3**cuts for cuts in range(16))
        if (better := next((trial for trial in trials if cost(trial) < now), None)) is None:
            break
        step = better
    return step
