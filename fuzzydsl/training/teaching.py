"""Made-up rows between the real ones, at which one model teaches another."""

from dataclasses import replace

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.training.scores import deviations

PROBES = 2_000
NEIGHBOURS = 10


def between(rows: Rows, rng: np.random.Generator) -> Rows:
    """Made-up inputs, each within the box of a row and one of its neighbours."""
    from scipy.spatial import KDTree

    sample = rows[rng.permutation(len(rows))[:PROBES]]
    scaled, first, count = (
        sample.inputs / deviations(sample.inputs),
        rng.integers(len(sample), size=PROBES),
        min(NEIGHBOURS, len(sample)),
    )
    second = KDTree(scaled).query(scaled, count)[1][first, rng.integers(1, count, size=PROBES)]
    shares = rng.random((PROBES, scaled.shape[1]))
    categorical = np.array([variable.categories is not None for variable in rows.dataset.model.inputs])
    shares[:, categorical] = shares[:, categorical].round()
    return replace(sample[first], inputs=sample.inputs[first] * (1 - shares) + sample.inputs[second] * shares)


def taught(rows: Rows, probes: Rows, answers: Floats) -> Rows:
    """The real rows, and up to three times as many probes with a teacher's answers."""
    made = replace(probes, targets=answers)[: 3 * len(rows)]
    made = made[np.all(np.isfinite(made.targets), axis=1)]
    inputs, targets = np.vstack([rows.inputs, made.inputs]), np.vstack([rows.targets, made.targets])
    return Rows(inputs, targets, np.append(rows.index, made.index), rows.dataset)
