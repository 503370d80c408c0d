from dataclasses import dataclass
from functools import partial
from itertools import product
from math import inf

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.options import option, real, whole
from fuzzydsl.training import ridge as ridges
from fuzzydsl.training.consequents import Consequents, check_columns, ridge_option
from fuzzydsl.training.journal import remembered
from fuzzydsl.training.objective import Jacobian, Objective
from fuzzydsl.training.optimise import Optimiser, Trials
from fuzzydsl.training.priors import Prior

LEARN_EVERY = 3  # iterations between updates of the prior
MOST_REJECTIONS = 8
SETTLED = 0.02  # a gain, in units of twice the log likelihood, that no test could detect


@dataclass(frozen=True, kw_only=True)
class Lm(Optimiser):
    """Levenberg-Marquardt, with the equations solved at every trial. Usually the quickest way to the least error."""

    refines = True

    iterations: int = option(100, whole(), "steps at most")
    ridge: float | None = ridge_option()
    caution: float = option(
        2.0, real(0.1, 100), "multiplies the pull that the evidence asks for, which tends to be too weak"
    )

    @property
    def steps(self) -> int:
        return self.iterations

    def trials(self, objective: Objective) -> Trials:
        check_columns(objective.space.size)
        problem = _Posterior(objective, self.ridge, self.caution)
        point, damping, calm = problem.settled(problem.start), 1.0, 0
        for iteration in range(1, self.iterations + 1):
            step = partial(problem.step, point, damping, learn=iteration % LEARN_EVERY == 0)
            point, damping, gain, problem.noises, problem.prior.precisions = remembered("step", step)
            yield point, objective.loss(point)
            calm = calm + 1 if gain < SETTLED else 0
            if calm > LEARN_EVERY:
                return


class _Posterior:
    """Twice the negative log posterior: each output's loss over its own noise, plus the prior's penalty.

    With a given ridge nothing is learned, and this is plain ridge regression in units of the first loss.
    """

    def __init__(self, objective: Objective, ridge: float | None, caution: float) -> None:
        self.objective, self.space, self.rows = objective, objective.space, len(objective.inputs)
        consequents, self.caution = Consequents(objective, ridge), caution
        self.start = consequents.solved(np.zeros(self.space.size))
        self.prior = Prior(objective, consequents, self.start, learns=ridge is None)
        self.fits = [fit for fit in consequents.fits if not fit.classifies]
        self.damped = np.ones(self.space.size)
        for fit in self.fits:
            self.damped[fit.columns] = 0  # variable projection: these follow the others at once
        owners = self.space.outputs
        self.columns = [np.flatnonzero(np.isin(owners, (-1, output))) for output in range(len(objective.model.outputs))]
        self.shared = int(np.sum(owners < 0))  # these come first, and then each output's own
        self.jacobians = [Jacobian(objective, output, columns) for output, columns in enumerate(self.columns)]
        self.numeric = np.array([not o.categories for o in objective.model.outputs])
        self.noises = np.where(
            self.numeric, max(objective.loss(self.start) / self.rows / len(self.numeric), 1e-14), 1.0
        )
        if ridge is not None:
            self.noises[:] = self.noises.min()
            self.prior.precisions /= self.noises[0]

    def step(self, point: Floats, damping: float, learn: bool) -> tuple[Floats, float, float, Floats, Floats]:
        """The next point and damping, the gain, and the noises and precisions as they are then."""
        curvature, gradient = self.normal_equations(point, learn)
        here, gain = self.cost(point), 0.0
        for _ in range(MOST_REJECTIONS):
            trial = self.moved(point, curvature, gradient, damping)
            if (there := self.cost(trial)) < here:
                point, gain, damping = trial, here - there, damping / 3
                break
            damping *= 4
        else:
            damping = 1.0  # the prior is about to change, and with it the way down
        return point, damping, gain, self.noises, self.prior.precisions

    def cost(self, point: Floats) -> float:
        cost = self.objective.loss(
            point, self.objective.weights / self.noises[self.objective.owners]
        ) + self.prior.penalty(point)
        return cost if np.isfinite(cost) else inf

    def normal_equations(self, point: Floats, learn: bool) -> tuple[Floats, Floats]:
        """Gauss-Newton's curvature and the gradient, of half the cost, in natural coordinates."""
        grams, slopes = (
            [jacobian.gram(point) for jacobian in self.jacobians],
            self.prior.slopes(point),
        )
        curvature, gradient = self._combined(grams, slopes)
        if learn and self.prior.learns and np.isfinite(curvature.trace()):
            determined = np.clip(1 - self.prior.precisions * ridges.inverse_diagonal(curvature), 0, 1)
            self.prior.learn(point, determined, self.caution)
            determined[: self.shared] /= len(grams)
            spare = [max(self.rows - determined[columns].sum(), 0.1 * self.rows) for columns in self.columns]
            self.noises = np.where(
                self.numeric, np.maximum([gram[-1, -1] for gram in grams] / np.array(spare), 1e-14), 1.0
            )
            curvature, gradient = self._combined(grams, slopes)
        return curvature, gradient + self.prior.precisions * (self.prior.natural(point) - self.prior.centre)

    def _combined(self, grams: list[Floats], slopes: Floats) -> tuple[Floats, Floats]:
        total = grams[0] / self.noises[0]
        if len(grams) > 1:
            total, shared = np.zeros((len(slopes) + 1,) * 2), self.shared
            for gram, columns, noise in zip(grams, self.columns, self.noises, strict=True):
                own = slice(columns[shared], columns[-1] + 1) if len(columns) > shared else slice(0)
                runs = [(slice(shared),) * 2, (own, slice(shared, -1)), (slice(-1, None),) * 2]
                for (down, rows), (across, cells) in product(runs, runs):
                    total[down, across] += gram[rows, cells] / noise
        curvature = total[:-1, :-1] * slopes[:, None]
        curvature *= slopes
        curvature.flat[:: len(slopes) + 1] += self.prior.precisions
        return curvature, total[-1, :-1] * slopes

    def moved(self, point: Floats, curvature: Floats, gradient: Floats, damping: float) -> Floats:
        """A number that is pressed against one of its limits stays out of the step."""
        pressed = ((point <= self.space.low) & (gradient > 0)) | ((point >= self.space.high) & (gradient < 0))
        step = ridges.solve(curvature, np.where(pressed, 1e9 * curvature.diagonal(), damping * self.damped), -gradient)
        return self.settled(self.space.project(self.prior.point(self.prior.natural(point) + step)))

    def settled(self, point: Floats) -> Floats:
        """With the best equations for these terms."""
        point = point.copy()
        for fit in self.fits:
            gram, columns = fit.jacobian.gram(point), fit.columns
            pull = self.prior.precisions[columns] * self.noises[self.objective.owners[fit.jacobian.channels[0]]]
            if np.isfinite(gram.trace()):
                point[columns] += fit.solve(gram, point[columns], pull, self.prior.centre[columns])
        return point
