"""Chiu's subtractive clustering: the densest row is a centre, its neighbourhood is discounted, and so on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.jit import jit

if TYPE_CHECKING:
    from fuzzydsl.compiler.kernels.elementary import decay
    from fuzzydsl.compiler.kernels.lanes import LANES, lanes
    from fuzzydsl.compiler.kernels.memory import load_rows, scalars, store_rows, vectors

CHUNK_ROWS = 1_024
SHORT_REACH, NEIGHBOURS = 0.1, 16  # within which a search for neighbours is quick


def potentials(table: Floats, radius: float) -> Floats:
    from fuzzydsl.compiler.kernels.kernel import workspace

    result, others = np.empty((len(table), 1)), table.flatten()

    def chunk(start: int) -> None:
        rows = slice(start, start + CHUNK_ROWS)
        _sum_kernels(table[rows], others, -4 / radius**2, workspace(vectors=table.shape[1]), result[rows])

    list(parallel.spread(chunk, range(0, len(table), CHUNK_ROWS)))
    return result[:, 0]


def centres(table: Floats, radius: float, squash: float, accept: float, reject: float) -> Iterator[int]:
    """The rows that become centres, strongest first. The table is scaled to [0, 1]."""
    potential = potentials(table, radius)
    first, nearest = potential.max(), np.full(len(table), np.inf)  # each row's distance from the centres so far
    while True:
        share = potential / first
        eligible = (share > accept) | ((share > reject) & (share + nearest / radius >= 1)) | np.isinf(nearest)
        if not eligible.any():
            return
        yield (row := int(np.argmax(np.where(eligible, potential, 0))))
        squares = np.sum((table - table[row]) ** 2, axis=1)
        passed_over = potential > potential[row]
        potential = np.maximum(0, potential - potential[row] * np.exp(-4 * squares / (squash * radius) ** 2))
        potential[passed_over], nearest = 0, np.minimum(nearest, np.sqrt(squares))


def fewest_centres(table: Floats, radius: float, squash: float, reject: float) -> int:
    """A quick lower bound for a small radius: if no spot is dense, each row that stands alone will be a centre."""
    reach = 3 * radius * max(1, squash)  # beyond it, rows have no effect on each other
    if reach > SHORT_REACH:
        return 0
    from scipy.spatial import KDTree

    distances = KDTree(table).query(table, k=NEIGHBOURS, distance_upper_bound=reach)[0]
    effects = np.exp(-4 * (distances / radius) ** 2)
    densest = (effects.sum(axis=1) + len(table) * effects[:, -1]).max()  # no less than any potential
    return int(np.isinf(distances[:, 1]).sum()) if densest * reject < 0.99 else 0


@jit("f8[:, :], f8[::1], f8, f8[::1], f8[:, :]")
def _sum_kernels(table: Floats, everything: Floats, factor: float, work: Floats, result: Floats) -> None:
    columns, others, x = table.shape[1], scalars(everything, 0), vectors(work, 0)
    for row in range(0, len(table), LANES):
        for column in range(columns):
            x[column] = load_rows(table, row, column)
        total = lanes(0.0)
        for other in range(0, len(everything), columns):
            square = lanes(0.0)
            for column in range(columns):
                gap = x[column] - others[other + column]
                square += gap * gap
            total += decay(factor * square)
        store_rows(result, row, 0, total)
