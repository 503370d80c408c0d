"""Predicting many rows."""

import numpy as np

import fuzzydsl
from benchmarks.agreement import within
from benchmarks.models import BellGrid, GaussianRules, Mamdani
from benchmarks.timing import NUMPY, OURS, Contestant, Workload

ROWS = 1_000_000
PEER_ROWS = 100_000
ANFIS_BLOCK = 2000  # its fastest, as its arrays then stay in the cache


def mamdani(resources):
    return _batch(resources, "49 rules, centroid on 100 midpoints", Mamdani(), _ferrifuzz, target=4)


def mamdani_exact(resources):
    title = "49 rules, our exact centroid against their sampled ones"
    return _batch(resources, title, Mamdani("centroid"), _ferrifuzz, target=4, tolerance=1e-3)


def gaussian(resources):
    return _batch(resources, "5 inputs, 10 Gaussian rules, linear", GaussianRules(), _anfis_toolbox, target=2)


def bell(resources):
    return _batch(resources, "4 inputs x 3 bells, 81 rules, linear", BellGrid(), _anfis_toolbox, target=2)


def _batch(resources, title, model, package, target, tolerance=1e-9):
    X = np.random.default_rng(1).random((ROWS, len(model.inputs)))

    def over_rows(predict):
        return lambda rows: predict(X[:rows])

    contestants = [
        Contestant(OURS, lambda: over_rows(fuzzydsl.parse(model.spec()).predict), (ROWS,)),
        Contestant(NUMPY, lambda: over_rows(model.numpy(resources.baselines)), (ROWS,), within(tolerance)),
        package(model, X),
    ]
    return Workload(f"{title}; {ROWS:,} rows", "row", contestants, (target, NUMPY), as_rate=True)


def _ferrifuzz(model, X):
    def prepare():
        system, columns = model.ferrifuzz(), dict(zip(model.inputs, X[:PEER_ROWS].T.copy(), strict=True))
        return lambda rows: system.compute_batch({name: column[:rows] for name, column in columns.items()})["y"]

    # It samples 101 points with the ends, and has no other grid.
    return Contestant("ferrifuzz", prepare, (PEER_ROWS,), within(1e-2))


def _anfis_toolbox(model, X):
    def prepare():
        forward = model.anfis_toolbox().forward
        return lambda rows: np.concatenate([forward(block) for block in np.split(X[:rows], rows // ANFIS_BLOCK)])[:, 0]

    # It adds 1e-8 to the sum of the rules' strengths.
    return Contestant("anfis-toolbox", prepare, (PEER_ROWS,), within(1e-4))
