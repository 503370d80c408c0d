"""Gradient descent by Jang's step or by a learning rate, as `hybrid` and `backprop` share it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite, nan, sqrt
from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, real, whole
from fuzzydsl.training.consequents import ridge_option
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise import Optimiser, Trials
from fuzzydsl.training.stage import Refusal

LEAST_MOVE = 1e-10


class Visit(NamedTuple):
    point: Floats
    loss: float
    gradient: Floats


class Learner(NamedTuple):
    visit: Callable[[Floats], Visit]
    settle: Callable[[Floats, int], Floats] = lambda point, epoch: point  # what follows each move


class JangStep:
    """Grows by 10% after four falls of the error, and shrinks by 10% after it has twice risen and fallen."""

    def __init__(self, length: float) -> None:
        self.length, self.error, self.signs = length, nan, ""
        self.since = {1.1: 0, 0.9: 0}  # epochs since each change was last made

    def adapt(self, error: float) -> None:
        self.signs = signs = self.signs[-3:] + ("v" if error < self.error else "^" if error > self.error else "-")
        self.error = error
        for factor, pattern in ((1.1, "vvvv"), (0.9, "^v^v")):
            self.since[factor] += 1
            if signs == pattern and self.since[factor] >= 4:
                self.length, self.since[factor] = self.length * factor, 0


@dataclass(frozen=True, kw_only=True)
class Descent(Optimiser):
    epochs: int = option(100, whole(), "passes over the training rows")
    step: float | None = option(None, real(0, above=True), "the first length of Jang's self-adjusting step: 0.01")
    rate: float | None = option(
        None, real(0, above=True), "instead of `step`: a learning rate, halved until the error falls"
    )
    ridge: float | None = ridge_option()

    @property
    def steps(self) -> int:
        return self.epochs

    def validate(self) -> None:
        if self.step and self.rate:
            raise Refusal("`step` and `rate` are two ways to size the same move", "give only one")

    @abstractmethod
    def learner(self, objective: Objective) -> Learner: ...

    def trials(self, objective: Objective) -> Trials:
        learner, project = self.learner(objective), objective.space.project
        here = learner.visit(learner.settle(np.zeros(objective.space.size), 0))
        step, rate = JangStep(self.step or 0.01), self.rate
        for epoch in range(1, self.epochs + 1):
            yield here.point, here.loss
            slope = sqrt(here.gradient.dot(here.gradient))
            if epoch == self.epochs or not (slope and isfinite(slope)):
                return
            if rate is None:
                moved = project(here.point - step.length / slope * here.gradient)
                step.adapt(here.loss)
                here = learner.visit(learner.settle(moved, epoch))
                continue
            while rate * slope > LEAST_MOVE:
                moved = project(here.point - rate * here.gradient)
                # A ridge can make settling raise the error, and the bare move is then tried as well.
                tries = (moved,) if (settled := learner.settle(moved, epoch)) is moved else (settled, moved)
                if there := next((visit for visit in map(learner.visit, tries) if visit.loss < here.loss), None):
                    break
                rate /= 2
            else:
                return
            here = there
