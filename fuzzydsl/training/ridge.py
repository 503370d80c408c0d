"""Ridge regression from a Gram matrix, and the choice of the ridge by Bayesian evidence."""

import numpy as np

from fuzzydsl.compiler.arrays import Floats

RIDGES = np.logspace(-9, 5, 113)


def solve(matrix: Floats, ridge: float, right: Floats) -> Floats:
    """(matrix + ridge I)^-1 right. The ridge is raised as far as rounding demands."""
    from scipy.linalg.lapack import dposv

    ridge = max(ridge, 1e-15 * float(matrix.trace()), 1e-300)
    for _ in range(30):
        shifted = matrix.copy()
        shifted.flat[:: len(matrix) + 1] += ridge
        _, solution, failed = dposv(shifted.T, right, lower=True, overwrite_a=True)
        if not failed:
            break
        ridge *= 10
    return solution


def by_evidence(matrix: Floats, moments: Floats, squares: float, rows: int) -> float:
    """The ridge under which the targets y are likeliest, given A'A, A'y and y'y; the noise's size is integrated out."""
    scales, axes = np.linalg.eigh(matrix)
    real = scales > 1e-14 * scales[-1]
    scales, projected = scales[real], (axes.T @ moments)[real]
    unexplained = squares - np.sum(projected**2 / (scales + RIDGES[:, None]), axis=1)
    misfit = rows * np.log(np.maximum(unexplained, 1e-15 * squares + 1e-300))
    return float(RIDGES[np.argmin(misfit + np.sum(np.log1p(scales / RIDGES[:, None]), axis=1))])
