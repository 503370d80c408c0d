from dataclasses import dataclass
from operator import add
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.features import features
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import option, whole
from fuzzydsl.training import ridge
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.partition._clusters import Clusterer
from fuzzydsl.training.rule_bases import Partition, equations
from fuzzydsl.training.sampling import blocks
from fuzzydsl.training.stage import Context

MOST_ROWS = 20_000  # on which the boxes are chosen


@dataclass(frozen=True, kw_only=True)
class Lolimot(Clusterer):
    """Nelles's tree: the box that fits worst is halved, again and again. Each equation is its own local fit."""

    rules: int = option(8, whole(1, 1000), "boxes to make")

    def clusters(self, model: Model, table: Floats, context: Context) -> tuple[Floats, Floats]:
        self.check_size(model, self.rules)
        count, sample = len(features(model)), np.sort(context.rng().permutation(len(table))[:MOST_ROWS])
        scaling = Scaling.standard(table)
        inputs, targets = np.split(scaling.apply(table)[sample], [count], axis=1)
        design = self._design(inputs)
        boxes = np.array([[inputs.min(axis=0), inputs.max(axis=0)]])  # by box, end and input
        local = np.array([design @ self._fit(design, targets, np.ones(len(design)))])  # each box's own predictions
        while len(boxes) < self.rules and np.ptp(inputs, axis=0).any():
            shares = _shares(boxes, inputs)
            worst = int(np.argmax(shares @ _squares(shares, local, targets)))
            trials: list[tuple[float, Floats, Floats]] = []
            for axis in np.flatnonzero(np.ptp(inputs, axis=0)):
                halved = np.concatenate([np.delete(boxes, worst, axis=0), boxes[[worst, worst]]])
                halved[-2, 1, axis] = halved[-1, 0, axis] = boxes[worst, :, axis].mean()
                shares = _shares(halved, inputs)
                fits = np.concatenate(
                    [np.delete(local, worst, axis=0), [design @ self._fit(design, targets, w) for w in shares[-2:]]]
                )
                trials = [
                    min([*trials, (_squares(shares, fits, targets).sum(), halved, fits)], key=lambda trial: trial[0])
                ]
            _, boxes, local = trials[0]
            context.advance(len(boxes), self.rules)
        origin, unit = scaling.origin[:count], scaling.unit[:count]
        return origin + unit * boxes.mean(axis=1), unit * _sigmas(boxes)

    def partition(self, model: Model, context: Context) -> Partition:
        table = self.table(model, context)
        centres, sigmas = self.clusters(model, table, context)
        partition, count = self.around(model, table, centres, sigmas), centres.shape[1]
        if any(output.categories for output in model.outputs):
            return partition  # scores have no meaning apart from each other, and are fitted together
        across, down = Scaling.standard(table[:, :count]), Scaling.standard(table[:, count:])
        boxes = np.stack([centres - 1.5 * sigmas, centres + 1.5 * sigmas], axis=1)
        sums: list[Any] = [(0, 0, 0, 0)] * len(centres)
        for rows in blocks(len(table)):
            inputs, targets = table[rows, :count], down.apply(table[rows, count:])
            design = self._design(across.apply(inputs))
            for box, weights in enumerate(_shares(boxes, inputs)):
                sums[box] = tuple(map(add, sums[box], _moments(design, targets, weights)))
        conclusions = []
        for moments in sums:
            fit = self._solved(*moments) * down.unit
            slopes = fit[:-1] / across.unit[: len(fit) - 1, None]
            constants = down.origin + fit[-1] - across.origin[: len(slopes)] @ slopes
            conclusions.append(equations(model, self.bases(model), np.vstack([slopes, constants]).T))
        return partition._replace(conclusions=conclusions)

    def _design(self, inputs: Floats) -> Floats:
        return np.c_[inputs[:, : None if self.consequent == "linear" else 0], np.ones(len(inputs))]

    def _fit(self, design: Floats, targets: Floats, weights: Floats) -> Floats:
        return self._solved(*_moments(design, targets, weights))

    def _solved(self, matrix: Floats, moments: Floats, squares: Floats, weight: float) -> Floats:
        """Weighted least squares. Unless it is given, the ridge comes from the rows that the box holds."""
        rows = max(1, round(weight))
        strengths = [
            ridge.by_evidence(matrix, b, y, rows) if self.ridge is None else self.ridge
            for b, y in zip(moments.T, squares, strict=True)
        ]
        return np.array([ridge.solve(matrix, strength, b) for strength, b in zip(strengths, moments.T, strict=True)]).T


def _moments(design: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats, Floats, float]:
    weighted = design.T * weights
    return weighted @ design, weighted @ targets, weights @ targets**2, float(weights.sum())


def _sigmas(boxes: Floats) -> Floats:
    sides = boxes[:, 1] - boxes[:, 0]
    return np.where(sides > 0, sides / 3, 1.0)


def _shares(boxes: Floats, inputs: Floats) -> Floats:
    """Each box's normalised Gaussian weight for each row."""
    from scipy.special import softmax

    logs = [
        -0.5 * np.sum(((inputs - centre) / sigma) ** 2, axis=1)
        for centre, sigma in zip(boxes.mean(axis=1), _sigmas(boxes), strict=True)
    ]
    return softmax(logs, axis=0)


def _squares(shares: Floats, local: Floats, targets: Floats) -> Floats:
    """The whole model's squared error in each row."""
    return np.sum((np.einsum("br,brc->rc", shares, local) - targets) ** 2, axis=1)
