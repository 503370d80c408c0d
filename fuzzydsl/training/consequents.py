"""Least squares for the numbers in which the outputs are linear, with the premises held."""

from collections.abc import Callable
from math import isfinite

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import option, real
from fuzzydsl.training import ridge as ridges
from fuzzydsl.training.journal import remembered
from fuzzydsl.training.khatri_rao import linear_jacobian
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.stage import Refusal

MAX_COLUMNS = 5_000
MATLAB_RIDGE = 1e-6
NEWTON_STEPS = 15
REDUCTION_PASSES = 4  # a type-2 output is linear only until its switch points move
IDLE = 1e-8  # a number whose column's sum of squares is below this is not informed by any row


def ridge_option() -> float | None:
    return option(None, real(0), "the pull on the equations' numbers; chosen from the training rows if not given")


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        message = f"least squares would have {columns:,} unknowns, and the limit is {MAX_COLUMNS:,}"
        raise Refusal(message, "use fewer rules or shorter equations, or `optimise adam` with no ridge")


class Consequents:
    def __init__(self, objective: Objective, ridge: float | None, keep_idle: bool = True) -> None:
        """With `keep_idle`, a rule that no row fires keeps its equation."""
        outputs = objective.space.outputs
        self.linear = outputs >= 0
        self.passes = REDUCTION_PASSES if objective.model.has_intervals else 1
        self.fits = [
            (ScoreFit if objective.model.outputs[output].categories else Fit)(
                objective, output, np.flatnonzero(outputs == output), ridge, keep_idle
            )
            for output in np.unique(outputs[self.linear]).tolist()
        ]

    def solved(self, point: Floats, review: bool = False) -> Floats:
        """With `review`, a ridge that was chosen from the rows is chosen afresh."""

        def solve() -> tuple[Floats, list[tuple[float, Floats]]]:
            result = point.copy()
            for fit in self.fits:
                for _ in range(self.passes):
                    own = result[fit.span]
                    own += fit.step(result)
            return result, [(fit.ridge, fit.prior) for fit in unsettled]

        unsettled = [fit for fit in self.fits if not fit.settled or (review and not fit.given)]
        for fit in unsettled:
            fit.settled = False
        solution, choices = remembered("solved", solve)
        for place, fit in enumerate(unsettled):
            (fit.ridge, fit.prior), fit.settled = choices[place], True
        return solution


def solved(objective: Objective, ridge: float | None = None, keep_idle: bool = True) -> Model:
    point = Consequents(objective, ridge, keep_idle).solved(np.zeros(objective.space.size))
    return objective.space.model_at(point)


class Penalty:
    """The same ridge as a term of the loss, for the methods that never solve."""

    def __init__(self, objective: Objective, ridge: float | None) -> None:
        self.strengths, self.priors, start = np.zeros((3, objective.space.size))
        if ridge is None and sum(c.output is not None for c in objective.space.coordinates) > MAX_COLUMNS:
            objective.context.notes.append(f"with over {MAX_COLUMNS:,} coefficients, no ridge is applied")
        elif ridge != 0:
            for fit in Consequents(objective, ridge).fits:
                idle = fit.gram(start).diagonal()[:-1] < IDLE
                self.strengths[fit.columns], self.priors[fit.columns] = np.where(idle, 0, fit.ridge), fit.prior

    def gradient(self, point: Floats) -> Floats:
        return self.strengths * (point - self.priors)


class Fit:
    """One output's regression. A given ridge draws the numbers to 0; a chosen one, to one plain fit for all rules."""

    def __init__(
        self, objective: Objective, output: int, columns: Indices, ridge: float | None, keep_idle: bool
    ) -> None:
        check_columns(len(columns))
        space, self.objective, self.rows = objective.space, objective, len(objective.inputs)
        self.jacobian, self.columns, self.keep_idle = linear_jacobian(objective, output, columns), columns, keep_idle
        self.span = slice(columns[0], columns[-1] + 1)  # an output's coordinates lie together
        self.coordinates = [space.coordinates[column] for column in columns]
        self.low, self.high = space.low[columns], space.high[columns]
        self.bounded = bool(np.isfinite([self.low, self.high]).any())
        kinds: dict[object, int] = {}
        self.kinds = np.array([kinds.setdefault((c.kind, c.unit), len(kinds)) for c in self.coordinates])
        self.classifies = bool(objective.is_probability[channel := self.jacobian.channels[0]])
        zero = {c: -c.value for c in self.coordinates}
        if objective.context.scaled:  # in standardised units, 0 is an equation that gives the output's mean
            for c in self.coordinates:
                if c.constant:
                    zero[c.constant] -= c.value * c.mean
                zero[c] += c.is_constant * (0.0 if self.classifies else float(objective.targets[:, channel].mean()))
        elif ridge is None and not self.classifies and self.rows >= 3 * len(columns):
            ridge = MATLAB_RIDGE
        self.zero = self.prior = np.array(list(zero.values())) / space.units[columns]
        self.ridge, self.given, self.settled = ridge or 0.0, ridge is not None, ridge is not None

    def gram(self, point: Floats) -> Floats:
        gram = self.jacobian.gram(point)
        _diagonal(gram)
        if not self.settled:
            self._choose(gram, point)
        return gram

    def step(self, point: Floats) -> Floats:
        gram = self.jacobian.gram(point) if self.settled else self.gram(point)
        return self.solve(gram, point[self.span], self.ridge, self.prior)

    def solve(self, gram: Floats, here: Floats, ridge: float | Floats, prior: Floats) -> Floats:
        """The step from `here` to the solution."""
        matrix, downhill = gram[:-1, :-1], ridge * (prior - here) - gram[-1, :-1]
        if (diagonal := _diagonal(gram)[:-1]).item(diagonal.argmin()) < IDLE and self.keep_idle:
            idle = diagonal < IDLE
            matrix[idle], matrix[:, idle], downhill[idle] = 0, 0, 0
        step = ridges.solve(matrix, ridge, downhill)
        if not (self.bounded and np.any((here + step < self.low) | (here + step > self.high))):
            return step
        from scipy.optimize import lsq_linear

        root = np.linalg.cholesky(matrix + np.maximum(ridge, 1e-12 * matrix.trace()) * np.eye(len(matrix)))
        limits = self.low - here, self.high - here
        return np.clip(lsq_linear(root.T, np.linalg.solve(root, downhill), limits, method="bvls").x, *limits)

    def _choose(self, gram: Floats, point: Floats) -> None:
        """First the plain fit, in which all rules share each coefficient; then how far they may stray from it."""
        here, tied = point[self.columns], np.eye(self.kinds.max() + 1)[self.kinds]
        self.prior, self.settled, rows = self.zero, True, self.rows
        if len(tied.T) < len(tied):
            matrix, moments, squares = self._about_prior(gram, here)
            matrix, moments = tied.T @ matrix @ tied, tied.T @ moments
            self.prior = self.zero + tied @ ridges.solve(
                matrix, ridges.by_evidence(matrix, moments, squares, rows), moments
            )
            rows = max(rows - len(matrix), rows // 2, 1)
        self.ridge = ridges.by_evidence(*self._about_prior(gram, here), rows)

    def _about_prior(self, gram: Floats, here: Floats) -> tuple[Floats, Floats, float]:
        """A'A, A'y and y'y, where y is what the prior leaves unexplained."""
        to_prior = np.append(self.prior - here, 1.0)
        products = gram @ to_prior
        return gram[:-1, :-1], -products[:-1], max(0.0, float(to_prior @ products))


def _diagonal(gram: Floats) -> Floats:
    diagonal = gram.diagonal()
    if not isfinite(diagonal.item(diagonal.argmax())):  # `max` would take several times as long
        raise Refusal("an equation overflows on these rows", "start its numbers nearer to the data")
    return diagonal


class ScoreFit(Fit):
    """A classifier's scores. The same step is then Newton's for logistic regression, and is repeated."""

    def step(self, point: Floats) -> Floats:
        self.gram(point)
        return self._descend(point, super().step)[self.columns] - point[self.columns]

    def _descend(self, point: Floats, newton: Callable[[Floats], Floats]) -> Floats:
        def cost(at: Floats) -> float:
            return self.objective.loss(at) + self.ridge * float(np.sum((at[self.columns] - self.prior) ** 2))

        now = cost(point)
        for _ in range(NEWTON_STEPS):
            move = np.zeros(len(point))
            move[self.columns] = newton(point)
            trials = ((trial, cost(trial)) for trial in (point + move / 2**halvings for halvings in range(12)))
            point, lower = next((trial for trial in trials if trial[1] < now), (point, now))
            if now - (now := lower) < 1e-4:
                break
        return point

    def _choose(self, gram: Floats, point: Floats) -> None:
        """The same two levels. With no closed form for the evidence, each ridge comes from MacKay's iteration."""
        self.prior, self.settled, point = self.zero, True, point.copy()
        tied = np.eye(self.kinds.max() + 1)[self.kinds]
        if len(tied.T) < len(tied):
            self.prior = self._tune_ridge(tied / np.sqrt(tied.sum(axis=0)), point)
        self._tune_ridge(np.eye(len(tied)), point)

    def _tune_ridge(self, basis: Floats, point: Floats) -> Floats:
        """Fit the numbers within the span of an orthonormal basis around the prior."""
        point[self.columns], self.ridge, curvature = self.prior, 1.0 / np.count_nonzero(basis[:, 0]), basis.T @ basis

        def newton(at: Floats) -> Floats:
            gram = self.jacobian.gram(at)
            curvature[:] = basis.T @ gram[:-1, :-1] @ basis
            downhill = self.ridge * (self.prior - at[self.columns]) - gram[-1, :-1]
            return basis @ ridges.solve(curvature, self.ridge, basis.T @ downhill)

        for _ in range(4):
            point = self._descend(point, newton)
            scales, size = np.linalg.eigvalsh(curvature), float(np.sum((point[self.columns] - self.prior) ** 2))
            self.ridge = (float(np.sum(scales / (scales + self.ridge))) + 0.5) / (size + 0.5)
        return point[self.columns]
