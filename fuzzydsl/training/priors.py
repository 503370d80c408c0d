"""A Gaussian prior on all of a model's numbers, whose strength is learned from the rows by MacKay's evidence rule.

Numbers that play one part, such as the widths on one input, share a precision. So an input that does not matter is
drawn flat, while one that does stays free.
"""

from collections import Counter

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.rules import tests_in
from fuzzydsl.training.consequents import IDLE, Consequents
from fuzzydsl.training.objective import Objective

# The least precision of a term's number. Left free, terms grow sharp edges that fit single rows.
TERM_PRECISION = 5.0
AMPLE_ROWS = 7  # for each number; with more, that risk fades and so does the floor
PSEUDO_COUNT, PSEUDO_VARIANCE = 0.5, 0.1  # each group starts with this much belief in this variance


class Prior:
    """It lives in natural coordinates: standardised, and logarithmic for a number that must be positive."""

    def __init__(self, objective: Objective, consequents: Consequents, start: Floats, learns: bool) -> None:
        space, self.learns, linear = objective.space, learns, consequents.linear
        self.logs = np.array([c.is_positive for c in space.coordinates])
        self.values = np.array([c.value if c.is_positive else 1.0 for c in space.coordinates]) / space.units
        self.scales = np.where(linear, 1.0, space.units / [c.unit for c in space.coordinates])
        kinds: dict[object, int] = {}
        parts = [c.kind[:2] if c.is_premise and isinstance(c.kind, tuple) else c.kind for c in space.coordinates]
        self.groups = np.array([kinds.setdefault(part, len(kinds)) for part in parts])
        scarcity = np.clip(AMPLE_ROWS * space.size / len(objective.inputs), 0.2, 1)
        self.floors = np.where(linear, 1e-3, TERM_PRECISION * scarcity)
        self.precisions = np.where(linear, 1.0, TERM_PRECISION * learns)
        self.centre = self.natural(start)
        if _is_clustered(objective):
            self._centre_on_likeness(objective)
        for fit in consequents.fits:
            informed = fit.gram(start).diagonal()[:-1] >= IDLE
            self.centre[fit.columns[informed]] = fit.prior[informed]
            if fit.given or fit.classifies:
                self.precisions[fit.columns] = fit.ridge

    def natural(self, point: Floats) -> Floats:
        return np.log(1 + point / self.values, out=point * self.scales, where=self.logs)

    def point(self, natural: Floats) -> Floats:
        return np.where(
            self.logs, np.expm1(np.minimum(np.maximum(natural, -30), 30)) * self.values, natural / self.scales
        )

    def slopes(self, point: Floats) -> Floats:
        """d point / d natural."""
        return np.where(self.logs, self.values + point, 1 / self.scales)

    def penalty(self, point: Floats) -> float:
        return float(self.precisions @ (self.natural(point) - self.centre) ** 2)

    def learn(self, point: Floats, determined: Floats, caution: float) -> None:
        """`determined` is the share of each number that the rows, and not the prior, decide."""
        squares = np.bincount(self.groups, (self.natural(point) - self.centre) ** 2) + PSEUDO_COUNT * PSEUDO_VARIANCE
        self.precisions = np.maximum(
            ((np.bincount(self.groups, determined) + PSEUDO_COUNT) * caution / squares)[self.groups], self.floors
        )

    def _centre_on_likeness(self, objective: Objective) -> None:
        """Terms that are alike in every rule cancel out. That, and not the start, is the simplest model of clusters."""
        alike: dict[object, list[int]] = {}
        for column, c in enumerate(objective.space.coordinates):
            if c.is_premise and c.kind:
                alike.setdefault(c.kind, []).append(column)
        for columns in alike.values():
            members = [objective.space.coordinates[column] for column in columns]
            levels = np.array([np.log(c.value) if c.is_positive else c.value / c.unit for c in members])
            self.centre[columns] += levels.mean() - levels


def _is_clustered(objective: Objective) -> bool:
    """Whether each rule has terms of its own, on several inputs."""
    rules = objective.model.rules
    uses = Counter((test.variable, test.term) for rule in rules for test in tests_in(rule.premise))
    return max(uses.values()) == 1 and len(uses) >= 2 * len(rules)
