"""Clustering of plain tables. The `partition` and `filter` stages turn its results into rules and choices of rows."""

from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.training.scores import deviations


class Scaling(NamedTuple):
    origin: Floats
    unit: Floats

    @classmethod
    def standard(cls, table: Floats) -> "Scaling":
        return cls(table.mean(axis=0), deviations(table))

    @classmethod
    def unit_cube(cls, table: Floats) -> "Scaling":
        widths = np.ptp(table, axis=0)
        return cls(table.min(axis=0), np.where(widths > 0, widths, 1.0))

    def apply(self, table: Floats, out: Floats | None = None) -> Floats:
        scaled = np.subtract(table, self.origin, out=out, order="F")
        scaled /= self.unit
        return scaled

    def undo(self, table: Floats) -> Floats:
        return self.origin + table * self.unit


def gaussian_logs(table: Floats, centres: Floats, sigmas: Floats) -> Floats:
    """For each centre and row."""
    return np.array(
        [-0.5 * (Scaling(*each).apply(table) ** 2).sum(axis=1) for each in zip(centres, sigmas, strict=True)]
    )


def gaussian_shares(table: Floats, centres: Floats, sigmas: Floats) -> Floats:
    """Each centre's normalised weight for each row."""
    from scipy.special import softmax

    return softmax(gaussian_logs(table, centres, sigmas), axis=0)
