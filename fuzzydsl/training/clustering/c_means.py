"""Hard, fuzzy and robust c-means, which differ only in how a row is shared among the centres. The fuzzifier is 2."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.jit import jit
from fuzzydsl.training.sampling import LARGE

if TYPE_CHECKING:
    from fuzzydsl.compiler.kernels.elementary import decay
    from fuzzydsl.compiler.kernels.lanes import LANES, lane_numbers, lane_sum, lanes, maximum, minimum, where
    from fuzzydsl.compiler.kernels.memory import load_rows, scalars, vectors

CHUNK_ROWS = 32_768
SEEDING_ROWS = 4_096


class Sharing(IntEnum):
    HARD = 0  # k-means
    FUZZY = 1  # Bezdek's
    ROBUST = 2  # Wu and Yang's: the distance is 1 - exp(-alpha |x - v|^2), so a far row hardly pulls


class Clusters(NamedTuple):
    centres: Floats
    sigmas: Floats
    sizes: Floats  # each one's sum of squared memberships
    objective: float


class CMeans:
    def __init__(self, table: Floats, sharing: Sharing) -> None:
        self.table, self.sharing = np.asfortranarray(table), sharing
        variances = table.var(axis=0) if len(table) <= LARGE else np.array([column.var() for column in table.T])
        self.alpha = 1 / (float(variances.sum()) or 1.0)

    def seeds(self, count: int, rng: np.random.Generator) -> Floats:
        """By k-means++, in this method's own distance. There are fewer if the distinct rows run out."""
        table = self.table if len(self.table) <= SEEDING_ROWS else self._sample(rng)
        chosen, nearest = list[int](), np.full(len(table), inf)
        while len(chosen) < count and nearest.any():
            wheel = (nearest if chosen else np.ones(len(table))).cumsum()
            chosen.append(int(wheel.searchsorted(rng.random() * wheel[-1], side="right")))
            squares = ((table - table[chosen[-1]]) ** 2).sum(axis=1)
            nearest = np.minimum(
                nearest, -np.expm1(-self.alpha * squares) if self.sharing is Sharing.ROBUST else squares
            )
        return np.ascontiguousarray(table[chosen])

    def _sample(self, rng: np.random.Generator) -> Floats:
        return self.table.T.take(rng.choice(len(self.table), SEEDING_ROWS), axis=1).T

    def fit(self, centres: Floats, iterations: int, tolerance: float) -> Clusters:
        """Alternate memberships and centres, until no centre moves by more than the tolerance."""
        summed = self._summer(len(centres))
        for _ in range(iterations):
            sums, before = summed(centres, False), centres
            pulls = sums[:, -3:-2]
            centres = np.divide(sums[:, :-3], pulls, out=centres.copy(), where=pulls > 0)
            if abs(centres - before).max() < tolerance:
                break
        sums = summed(centres, True)
        sizes = sums[:, -2]
        return Clusters(
            centres, np.sqrt(sums[:, :-3] / np.maximum(sizes, 1e-300)[:, None]), sizes, float(sums[:, -1].sum())
        )

    def validity(self, clusters: Clusters) -> float:
        """Wu and Yang's PCAES: each cluster gains for its size, and loses for lying near another."""
        centres = clusters.centres
        gaps = np.sum((centres[:, None] - centres) ** 2, axis=2) + np.diag([inf] * len(centres))
        scatter = np.mean(np.sum((centres - self.table.mean(axis=0)) ** 2, axis=1))
        return float(np.sum(clusters.sizes / clusters.sizes.max() - np.exp(-gaps.min(axis=1) / max(scatter, 1e-300))))

    def _summer(self, count: int) -> Callable[[Floats, bool], Floats]:
        """Gives `_share`'s sums over the whole table."""
        from fuzzydsl.compiler.kernels.kernel import workspace

        shape, sharing = (count, self.table.shape[1] + 3), int(self.sharing)
        new_work = partial(workspace, vectors=(count + 1) * (shape[1] + 3))
        own = new_work() if len(self.table) <= CHUNK_ROWS else None  # a single chunk stays on this thread

        def chunk(centres: Floats, spreads: bool, start: int) -> Floats:
            sums, rows = np.empty(shape), self.table[start : start + CHUNK_ROWS]
            _share(rows, centres.ravel(), sharing, self.alpha, spreads, new_work() if own is None else own, sums)
            return sums

        return lambda *given: parallel.total(partial(chunk, *given), range(0, len(self.table), CHUNK_ROWS))


@jit("f8[:, :], f8[::1], i8, f8, b1, f8[::1], f8[:, ::1]")
def _share(
    table: Floats, points: Floats, sharing: int, alpha: float, spreads: bool, work: Floats, result: Floats
) -> None:
    """For each centre: the sums of pull times x, or with `spreads` of u^2 (x - v)^2; then of pull, u^2 and u^2 D."""
    count, columns = len(result), table.shape[1]
    centres, x = scalars(points, 0), vectors(work, 0)
    distances, shares = vectors(work, LANES * columns), vectors(work, LANES * (columns + count))
    damping, sums = vectors(work, LANES * (columns + 2 * count)), vectors(work, LANES * (columns + 3 * count))
    for place in range(result.size):
        sums[place] = lanes(0.0)
    for row in range(0, len(table), LANES):
        for column in range(columns):
            x[column] = load_rows(table, row, column)
        total, least = lanes(0.0), lanes(1e308)
        for k in range(count):
            square = lanes(1e-150)  # so that a row on a centre belongs wholly to it, without a division by 0
            for column in range(columns):
                gap = x[column] - centres[columns * k + column]
                square += gap * gap
            if sharing == 2:
                square = alpha * square
                damping[k] = decay(-square)
                square = maximum(where(square < 1e-5, square - 0.5 * square * square, 1.0 - damping[k]), 1e-150)
            distances[k] = square
            if sharing == 0:
                least = minimum(least, square)
            else:
                shares[k] = 1.0 / square
                total += shares[k]
        scale = where(lane_numbers() < float(len(table) - row), 1.0 / total if sharing else lanes(1.0), 0.0)
        for k in range(count):
            first = (columns + 3) * k
            if sharing == 0:
                weight = where(distances[k] == least, scale, 0.0)
                scale = scale - weight  # a tie goes to the first centre
            else:
                weight = (shares[k] * scale) * (shares[k] * scale)
            pull = weight * damping[k] if sharing == 2 else weight
            sums[first + columns] += pull
            if spreads:
                sums[first + columns + 1] += weight
                sums[first + columns + 2] += weight * distances[k]
                for column in range(columns):
                    gap = x[column] - centres[columns * k + column]
                    sums[first + column] += weight * (gap * gap)
            else:
                for column in range(columns):
                    sums[first + column] += pull * x[column]
    for k in range(count):
        for column in range(columns + 3):
            result[k, column] = lane_sum(sums[(columns + 3) * k + column])
