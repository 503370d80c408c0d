"""Least squares for the numbers in which the outputs are linear, with the premises held."""

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.ir.options import option, real
from fuzzydsl.training import ridge as ridges
from fuzzydsl.training.objective import Jacobian, Objective
from fuzzydsl.training.stage import Refusal

MAX_COLUMNS = 5_000
MATLAB_RIDGE = 1e-6
IDLE = 1e-8  # a number whose column's sum of squares is below this is not informed by any row


def ridge_option() -> float | None:
    return option(None, real(0), "the pull on the equations' numbers; chosen from the training rows if not given")


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        message = f"least squares would have {columns:,} unknowns, and the limit is {MAX_COLUMNS:,}"
        raise Refusal(message, "use fewer rules, or `consequent = constant`")


class Consequents:
    def __init__(self, objective: Objective, ridge: float | None, keep_idle: bool = True) -> None:
        """With `keep_idle`, a rule that no row fires keeps its equation."""
        outputs = np.array([-1 if c.output is None else c.output for c in objective.space.coordinates])
        self.linear = outputs >= 0
        self.fits = [
            _Fit(objective, output, np.flatnonzero(outputs == output), ridge, keep_idle)
            for output in np.unique(outputs[self.linear]).tolist()
        ]

    def solved(self, point: Floats, review: bool = False) -> Floats:
        """With `review`, a ridge that was chosen from the rows is chosen afresh."""
        point = point.copy()
        for fit in self.fits:
            fit.settled &= fit.given or not review
            point[fit.columns] += fit.step(point)
        return point


class Penalty:
    """The same ridge as a term of the loss, for the methods that never solve."""

    def __init__(self, objective: Objective, ridge: float | None) -> None:
        self.strengths, self.priors, start = np.zeros((3, objective.space.size))
        if ridge != 0 and sum(c.output is not None for c in objective.space.coordinates) <= MAX_COLUMNS:
            for fit in Consequents(objective, ridge).fits:
                idle = fit.gram(start).diagonal()[:-1] < IDLE
                self.strengths[fit.columns], self.priors[fit.columns] = np.where(idle, 0, fit.ridge), fit.prior

    def gradient(self, point: Floats) -> Floats:
        return self.strengths * (point - self.priors)


class _Fit:
    """One output's regression. A given ridge draws the numbers to 0; a chosen one, to one plain fit for all rules."""

    def __init__(
        self, objective: Objective, output: int, columns: Indices, ridge: float | None, keep_idle: bool
    ) -> None:
        check_columns(len(columns))
        space, self.rows = objective.space, len(objective.inputs)
        self.jacobian, self.columns, self.keep_idle = Jacobian(objective, output, columns), columns, keep_idle
        self.coordinates = [space.coordinates[column] for column in columns]
        self.low, self.high = space.low[columns], space.high[columns]
        self.bounded = bool(np.isfinite([self.low, self.high]).any())
        zero = {c: -c.value for c in self.coordinates}
        if objective.context.scaled:  # in standardised units, 0 is an equation that gives the output's mean
            for c in self.coordinates:
                if c.constant:
                    zero[c.constant] -= c.value * c.mean
                zero[c] += c.is_constant * float(objective.targets[:, output].mean())
        elif ridge is None and self.rows >= 3 * len(columns):
            ridge = MATLAB_RIDGE
        self.zero = self.prior = np.array(list(zero.values())) / space.units[columns]
        self.ridge, self.given, self.settled = ridge or 0.0, ridge is not None, ridge is not None

    def gram(self, point: Floats) -> Floats:
        gram = self.jacobian.gram(point)
        if not np.isfinite(gram.trace()):
            raise Refusal("an equation overflows on these rows", "start its numbers nearer to the data")
        if not self.settled:
            self._choose(gram, point[self.columns])
        return gram

    def step(self, point: Floats) -> Floats:
        gram, here = self.gram(point), point[self.columns]
        matrix = gram[:-1, :-1]
        downhill = self.ridge * (self.prior - here) - gram[-1, :-1]
        if self.keep_idle and (idle := matrix.diagonal() < IDLE).any():
            matrix[idle], matrix[:, idle], downhill[idle] = 0, 0, 0
        step = ridges.solve(matrix, self.ridge, downhill)
        if self.bounded and np.any((here + step < self.low) | (here + step > self.high)):
            return self._bounded_step(matrix, downhill, here)
        return step

    def _bounded_step(self, matrix: Floats, downhill: Floats, here: Floats) -> Floats:
        from scipy.optimize import lsq_linear

        root = np.linalg.cholesky(matrix + max(self.ridge, 1e-12 * matrix.trace()) * np.eye(len(matrix)))
        limits = self.low - here, self.high - here
        return np.clip(lsq_linear(root.T, np.linalg.solve(root, downhill), limits, method="bvls").x, *limits)

    def _choose(self, gram: Floats, here: Floats) -> None:
        """First the plain fit, in which all rules share each coefficient; then how far they may stray from it."""
        kinds: dict[object, int] = {}
        shared = [kinds.setdefault((c.basis, c.unit), len(kinds)) for c in self.coordinates]
        tied = np.eye(len(kinds))[shared]
        self.prior = self.zero
        matrix, moments, squares = self._about_prior(gram, here)
        plain = tied.T @ matrix @ tied, tied.T @ moments
        self.prior = self.prior + tied @ ridges.solve(
            plain[0], ridges.by_evidence(*plain, squares, self.rows), plain[1]
        )
        spare = max(self.rows - len(kinds), self.rows // 2, 1)
        self.ridge, self.settled = ridges.by_evidence(*self._about_prior(gram, here), spare), True

    def _about_prior(self, gram: Floats, here: Floats) -> tuple[Floats, Floats, float]:
        """A'A, A'y and y'y, where y is what the prior leaves unexplained."""
        to_prior = np.append(self.prior - here, 1.0)
        products = gram @ to_prior
        return gram[:-1, :-1], -products[:-1], max(0.0, float(to_prior @ products))
