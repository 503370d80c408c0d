"""Ridge regression from a Gram matrix, and the choice of the ridge by Bayesian evidence."""

from functools import cache
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats

RIDGES = np.logspace(-9, 5, 113)
_PLAUSIBLE = np.minimum(1, RIDGES) ** 0.5 / np.maximum(1, RIDGES / 100) ** 0.5  # before any rows are seen


@cache
def _linalg() -> Any:
    import scipy.linalg

    return scipy.linalg


def _solved(matrix: Floats, ridge: float | Floats, right: Floats) -> tuple[Floats, Floats]:
    """With the Cholesky factor of matrix + diag(ridge), in a lower triangle. The ridge rises as rounding demands."""
    shifted = matrix.copy()
    diagonal = shifted.ravel()[:: len(matrix) + 1]
    least = 1e-15 * _linalg().blas.dasum(diagonal) + 1e-300
    for _ in range(30):
        diagonal += max(ridge, least) if isinstance(ridge, float) else np.maximum(ridge, least)
        factor, solution, failed = _linalg().lapack.dposv(shifted.T, right, 1, 1)  # lower, and in place
        if not failed:
            break
        shifted[:], least = matrix, least * 10
    return factor, solution


def solve(matrix: Floats, ridge: float | Floats, right: Floats) -> Floats:
    return _solved(matrix, ridge, right)[1]


def inverse_diagonal(matrix: Floats) -> Floats:
    inverse = np.tril(_linalg().lapack.dtrtri(_solved(matrix, 0.0, matrix[0])[0], lower=True, overwrite_c=True)[0])
    return np.einsum("ij,ij->j", inverse, inverse)


def by_evidence(matrix: Floats, moments: Floats, squares: float, rows: int) -> float:
    """The ridge that best explains the targets y, given A'A, A'y and y'y; the noise's size is integrated out."""
    scales, axes = np.linalg.eigh(matrix)
    real = scales > 1e-14 * scales[-1]
    scales, projected = scales[real], (axes.T @ moments)[real]
    unexplained = squares - np.sum(projected**2 / (scales + RIDGES[:, None]), axis=1)
    misfit = rows * np.log(np.maximum(unexplained, 1e-15 * squares + 1e-300))
    surprise = misfit + np.sum(np.log1p(scales / RIDGES[:, None]), axis=1)
    # The median and not the peak: with few rows the evidence is nearly flat, and its peak may lie at either end.
    belief = np.cumsum(np.exp((surprise.min() - surprise) / 2) * _PLAUSIBLE)
    return float(RIDGES[np.searchsorted(belief, belief[-1] / 2)])
