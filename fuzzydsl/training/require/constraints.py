"""A requirement at some points: each gives a slack, in standard deviations of the output, that must be positive."""

from collections.abc import Callable
from math import inf, log

import numpy as np

from fuzzydsl.analysis.verify.boxes import Axis, Space
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.requirements import Bounds, Requirement

CANDIDATES, ADDED, MOST_POINTS = 4_096, 128, 1_024
CLIMBS = (0.3, 0.1, 0.03)  # of each range: how far the worst candidates are shaken, in search of worse
STEP = 1e-4  # of the input's range, over which a slope is taken
Evaluate = Callable[[Floats, int], Floats]  # from rows and an output, to a column for each: derivatives, then the value


class Constraints:
    def __init__(self, requirement: Requirement, model: Model, margin: float, rng: np.random.Generator) -> None:
        self.requirement, self.margin, self.rng = requirement, margin, rng
        self.space = Space(list(map(Axis, model.inputs)))
        output = model.all_outputs[requirement.output]
        self.output, self.along = model.outputs.index(output), None
        self.points = np.empty((0, 1 if isinstance(requirement, Bounds) else 2, len(model.inputs)))
        if not isinstance(requirement, Bounds):
            self.along = list(model.variables).index(requirement.input)
            return
        limits = output.range if output.clamp and output.range else (-inf, inf)
        ends = (
            -inf if limits[0] >= requirement.low else requirement.low,
            inf if limits[1] <= requirement.high else requirement.high,
        )
        self.ends = [log(end) if end > 0 else -inf for end in ends] if output.transform == "log" else list(ends)

    def add(self, points: Floats) -> None:
        """Single rows, or for a trend, pairs that differ in its input."""
        if self.along is not None:
            points = points[points[:, 0, self.along] < points[:, 1, self.along]]
        self.points = np.concatenate([points, self.points])[:MOST_POINTS]

    def slacks(self, evaluate: Evaluate, unit: float, points: Floats | None = None) -> Floats:
        """A column for each point, in the form that `evaluate` gives."""
        points = self.points if points is None else points
        if isinstance(self.requirement, Bounds):
            found, (low, high) = evaluate(points[:, 0], self.output), self.ends
            above = found[-1] - low > high - found[-1]
            found = np.where(above, -found, found)
            found[-1] = np.minimum(found[-1] + np.where(above, high, -low), 1e9 * unit) - min(
                self.margin * unit, (high - low) / 4
            )
            return found / unit
        first, second = (evaluate(points[:, side], self.output) for side in (0, 1))
        length = self.space.high[self.along] - self.space.low[self.along]
        found = (second - first) * (self.requirement.sign * length / unit / np.diff(points[:, :, self.along])[:, 0])
        found[-1] -= self.margin
        return found

    def explore(self, evaluate: Evaluate, unit: float) -> bool:
        """Add the worst of many fresh points, and let the safest go. Gives whether any was short of half its margin."""
        space, rng = self.space, self.rng
        rows = space.points(*space.whole(CANDIDATES), rng)
        for reach in (*CLIMBS, 0):
            slacks = self.slacks(evaluate, unit, self._points_at(rows))[-1]
            worst = rows[np.argsort(slacks, kind="stable")[:ADDED]]
            shaken = worst.repeat(7, 0) + reach * (space.high - space.low) * rng.normal(
                size=(7 * len(worst), rows.shape[1])
            )
            rows = np.vstack([worst, space.snapped(shaken)])
        pool = np.unique(np.concatenate([self._points_at(worst), self.points]), axis=0)
        self.points = pool[np.argsort(self.slacks(evaluate, unit, pool)[-1], kind="stable")[: MOST_POINTS - 2 * ADDED]]
        return bool(slacks.min() < -self.margin / 2)

    def _points_at(self, rows: Floats) -> Floats:
        if self.along is None:
            return rows[:, None]
        pairs, axis = np.stack([rows, rows], axis=1), self.space.axes[self.along]
        if axis.codes is None:
            step = STEP * (axis.span[1] - axis.span[0])
            pairs[:, :, self.along] = np.minimum(rows[:, [self.along]], axis.span[1] - step) + np.array([0, step])
        else:
            places = np.minimum(np.searchsorted(axis.codes, rows[:, [self.along]]), len(axis.codes) - 2)
            pairs[:, :, self.along] = axis.codes[places + np.arange(2)]
        return pairs
