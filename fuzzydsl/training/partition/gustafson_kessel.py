from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.training.clustering.c_means import Clusters, CMeans
from fuzzydsl.training.partition.fcm import Fcm

LEAST_EIGENVALUE = 1e-6  # of the largest
CHUNK_CELLS, LEAST_CHUNK_ROWS = 2**16, 256  # so many cells stay in the processor's cache


@dataclass(frozen=True, kw_only=True)
class GustafsonKessel(Fcm):
    """Fuzzy c-means in which each cluster has a shape of its own, so that it can lie along a flat part of the data."""

    def refined(self, method: CMeans, start: Clusters) -> Clusters:
        table, centres = method.table, start.centres
        axes = np.tile(np.eye(table.shape[1]), (len(centres), 1, 1))  # each turns its cluster into a sphere
        for iteration in range(self.iterations):
            sizes, sums, products, objective = _moments(table, centres, axes)
            shifts = sums / sizes[:, None]
            covariances = products / sizes[:, None, None] - shifts[:, :, None] * shifts[:, None]
            scales, directions = np.linalg.eigh(covariances)
            scales = np.maximum(scales, LEAST_EIGENVALUE * scales[:, -1:] + 1e-300)
            volumes = np.exp(np.log(scales).sum(axis=1, keepdims=True) / table.shape[1])
            centres, axes = centres + shifts, directions * np.sqrt(volumes / scales)[:, None]
            if abs(shifts).max() < self.tolerance and iteration:
                break
        return Clusters(centres, np.sqrt(np.maximum(np.diagonal(covariances, axis1=1, axis2=2), 0)), sizes, objective)


def _moments(table: Floats, centres: Floats, axes: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Each cluster's sums of u^2, u^2 (x - v) and u^2 (x - v)(x - v)'; and the objective."""
    size = max(LEAST_CHUNK_ROWS, CHUNK_CELLS // centres.size)

    def chunk(start: int) -> tuple[Floats, Floats, Floats, float]:
        gaps = table[start : start + size].T - centres[:, :, None]  # by cluster, column and row
        work = axes.mT @ gaps
        nearness = 1 / (np.einsum("kcr,kcr->kr", work, work) + 1e-150)
        totals = nearness.sum(axis=0)
        weights = (nearness / totals) ** 2
        np.multiply(weights[:, None], gaps, out=work)
        return weights.sum(axis=1) + 1e-300, work.sum(axis=2), work @ gaps.mT, float((1 / totals).sum())

    parts: Any = parallel.spread(chunk, range(0, len(table), size))
    return reduce(lambda totals, more: tuple(map(add, totals, more)), parts)
