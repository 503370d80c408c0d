"""Ridge regression from a Gram matrix, and the choice of the ridge by Bayesian evidence."""

import numpy as np

from fuzzydsl.compiler.arrays import Floats

RIDGES = np.logspace(-9, 5, 113)
_PLAUSIBLE = np.minimum(1, RIDGES) ** 0.5 / np.maximum(1, RIDGES / 100) ** 0.5  # before any rows are seen


def _factor(matrix: Floats, ridge: float | Floats) -> Floats:
    """The Cholesky factor of matrix + diag(ridge). The ridge is raised as far as rounding demands."""
    from scipy.linalg.lapack import dpotrf

    least = 1e-15 * float(matrix.trace()) + 1e-300
    for _ in range(30):
        shifted = matrix.copy()
        shifted.flat[:: len(matrix) + 1] += np.maximum(ridge, least)
        factor, failed = dpotrf(shifted.T, lower=True, overwrite_a=True)
        if not failed:
            break
        least *= 10
    return factor


def solve(matrix: Floats, ridge: float | Floats, right: Floats) -> Floats:
    from scipy.linalg.lapack import dpotrs

    return dpotrs(_factor(matrix, ridge), right, lower=True)[0]


def inverse_diagonal(matrix: Floats) -> Floats:
    from scipy.linalg.lapack import dtrtri

    inverse = dtrtri(_factor(matrix, 0.0), lower=True, overwrite_c=True)[0]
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
