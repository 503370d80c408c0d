from dataclasses import dataclass
from operator import add, itemgetter
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.features import features
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import option, whole
from fuzzydsl.training import ridge
from fuzzydsl.training.clustering import Scaling, gaussian_logs, gaussian_shares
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
        inputs, targets = np.split(scaling.apply(table[sample]), [count], axis=1)
        design, axes = self._design(inputs), np.flatnonzero(np.ptp(inputs, axis=0)).tolist()

        def local_fits(shares: Floats) -> Floats:
            return np.array([self._solved(*_moments(design, targets, share)).T @ design.T for share in shares])

        boxes = np.array([[inputs.min(axis=0), inputs.max(axis=0)]])  # by box, end and input
        logs = gaussian_logs(inputs, *_terms(boxes))  # by box and row
        local = local_fits(np.ones_like(logs))  # each box's own predictions, by channel and row
        while len(boxes) < self.rules and axes:
            top = logs.max(axis=0)
            weights = np.exp(logs - top)
            shares = weights / weights.sum(axis=0)
            worst = int(np.argmax(shares @ _squares(_blend(shares, local), targets)))
            weights[worst] = 0
            rest, blend = weights.sum(axis=0), _blend(weights, local)  # of the boxes that stay
            trials: list[tuple[float, Floats, Floats, Floats]] = []
            for axis in axes:
                three = boxes[[worst] * 3]  # the box and its halves, whose logs differ only in this input's part
                three[1, 1, axis] = three[2, 0, axis] = boxes[worst, :, axis].mean()
                parts = gaussian_logs(inputs[:, axis, None], *_terms(three[:, :, axis, None]))
                own = np.exp((halves := logs[worst] - parts[0] + parts[1:]) - top)
                total = rest + own[0] + own[1]
                fits = local_fits(own / total)
                trial = _squares((blend + _blend(own, fits)) / total, targets).sum(), three[1:], halves, fits
                trials = [min([*trials, trial], key=itemgetter(0))]
            boxes, logs, local = (
                np.concatenate([old[:worst], old[worst + 1 :], new])
                for old, new in zip((boxes, logs, local), trials[0][1:], strict=True)
            )
            context.advance(len(boxes), self.rules)
        (centres, sigmas), origin, unit = _terms(boxes), scaling.origin[:count], scaling.unit[:count]
        return origin + unit * centres, unit * sigmas

    def partition(self, model: Model, context: Context) -> Partition:
        table = self.table(model, context)
        centres, sigmas = self.clusters(model, table, context)
        partition, count = self.around(model, table, centres, sigmas), centres.shape[1]
        if any(output.categories for output in model.outputs):
            return partition  # scores have no meaning apart from each other, and are fitted together
        across, down = Scaling.standard(table[:, :count]), Scaling.standard(table[:, count:])
        sums: list[Any] = [(0, 0, 0, 0)] * len(centres)
        for rows in blocks(len(table), MOST_ROWS):
            inputs, targets = table[rows, :count], down.apply(table[rows, count:])
            design = self._design(across.apply(inputs))
            for box, weights in enumerate(gaussian_shares(inputs, centres, sigmas)):
                sums[box] = tuple(map(add, sums[box], _moments(design, targets, weights)))
        conclusions = []
        for moments in sums:
            fit = self._solved(*moments) * down.unit
            slopes = fit[:-1] / across.unit[: len(fit) - 1, None]
            constants = down.origin + fit[-1] - across.origin[: len(slopes)] @ slopes
            conclusions.append(equations(model, self.bases(model), np.vstack([slopes, constants]).T))
        return partition._replace(conclusions=conclusions)

    def _design(self, inputs: Floats) -> Floats:
        return np.vstack([inputs.T[: None if self.consequent == "linear" else 0], np.ones(len(inputs))]).T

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


def _terms(boxes: Floats) -> tuple[Floats, Floats]:
    """Their centres and sigmas."""
    sides = boxes[:, 1] - boxes[:, 0]
    return (boxes[:, 0] + boxes[:, 1]) / 2, np.where(sides > 0, sides / 3, 1.0)


def _blend(weights: Floats, local: Floats) -> Floats:
    return np.einsum("br,bcr->cr", weights, local)


def _squares(predicted: Floats, targets: Floats) -> Floats:
    """Each row's squared error."""
    return ((predicted - targets.T) ** 2).sum(axis=0)
