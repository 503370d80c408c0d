"""Tuning a model's numbers: the hybrid epoch, the swarm and the genetic algorithm."""

import numpy as np

from benchmarks import datasets
from benchmarks.agreement import comparable
from benchmarks.models import anfis_model
from benchmarks.resources import peer
from benchmarks.timing import NUMPY, OURS, Contestant, Unfair, Workload
from benchmarks.workloads.training import train

RULES, POPULATION = 10, 450
GA_EVALUATIONS = 2 * round(0.7 * POPULATION / 2) + round(0.3 * POPULATION)  # a generation's children and mutants


def hybrid(resources):
    rows, source = datasets.mackey_glass()
    X, y = rows[:, :-1].copy(), rows[:, -1].copy()

    def numpy():
        fit = resources.baselines.hybrid
        return lambda epochs: fit(X, y, epochs)

    def anfis_toolbox():
        trainer = peer("anfis_toolbox.optim.hybrid").HybridTrainer
        bells = [[(end, np.ptp(x) / 2, 2.0) for end in (x.min(), x.max())] for x in X.T]
        return lambda epochs: trainer(epochs=epochs).fit(anfis_model("bell", bells), X, y)["train"][-1] ** 0.5

    stages = "partition grid(terms = 2, family = bell, consequent = linear)", "optimise hybrid(epochs = {}, step = 0.1)"
    contestants = [
        _ours(rows, *stages, sizes=(50, 1050)),
        Contestant(NUMPY, numpy, (50, 1050), comparable(1.5)),
        Contestant("anfis-toolbox", anfis_toolbox, (2, 12), comparable(1.5)),
    ]
    return Workload(f"Mackey-Glass ({source}), 500 rows, 16 rules", "epoch", contestants, (2, NUMPY))


def swarm(resources):
    return _population(resources, "particle swarm", "pso", "iterations", POPULATION)


def ga(resources):
    return _population(resources, "our genetic algorithm against their swarms", "ga", "generations", GA_EVALUATIONS)


def _population(resources, title, method, steps, evaluations):
    rows, sizes = datasets.smooth_surface(36), (20, 420)
    X, y = rows[:, :-1].copy(), rows[:, -1].copy()
    optimiser = f"optimise {method}(population = {POPULATION}, {steps} = {{}})"

    def numpy():
        fit = resources.baselines.swarm
        return lambda iterations: fit(X, y, RULES, POPULATION, iterations)

    contestants = [
        _ours(rows, f"partition fcm(rules = {RULES})", optimiser, sizes=sizes, units=evaluations),
        Contestant(NUMPY, numpy, sizes, comparable(3), POPULATION),
        Contestant("pyswarms", lambda: _pyswarms(X, y), (20, 220), comparable(3), POPULATION),
    ]
    title = f"{title}; 160 numbers, 36 rows, population {POPULATION}, update included"
    return Workload(title, "evaluation", contestants, (3, NUMPY), as_rate=True)


def _ours(rows, partition, optimiser, sizes, units=1):
    def job(steps):
        result = train(rows, partition, optimiser.format(steps))
        if (done := len(result.stages[-1].curve)) < steps:
            raise Unfair(f"{OURS} stopped after {done:,} of {steps:,} steps")
        return result.scores["train"]["y"]["rmse"]

    return Contestant(OURS, lambda: job, sizes, comparable(1), units)


def _pyswarms(X, y):
    optimiser = peer("pyswarms.single").GlobalBestPSO
    inputs = X.shape[1]
    counts = [RULES * inputs, RULES * inputs, RULES * (inputs + 1)]
    bounds = np.repeat([0, 0.1, -2], counts), np.repeat([1.0, 1, 2], counts)
    squares, terms = X.T**2, np.vstack([X.T, np.ones(len(X))])

    def rmse(points):
        """Written as matrix products, so that the package is not charged for a slow cost function."""
        center, sigma, linear = np.split(points, np.cumsum(counts[:2]), axis=1)
        center, scale = center.reshape(-1, inputs), -0.5 / sigma.reshape(-1, inputs) ** 2
        exponent = scale @ squares + np.c_[-2 * scale * center, (scale * center**2).sum(axis=1)] @ terms
        weight = np.exp(exponent).reshape(-1, RULES, len(X))
        local = (linear.reshape(-1, inputs + 1) @ terms).reshape(weight.shape)
        return np.sqrt(np.mean((np.einsum("prn,prn->pn", weight, local) / weight.sum(axis=1) - y) ** 2, axis=1))

    def job(iterations):
        np.random.seed(0)  # it draws from the global generator
        pulls = {"w": 0.7, "c1": 1.5, "c2": 1.5}
        flock = optimiser(POPULATION, sum(counts), pulls, bounds, bh_strategy="nearest")
        return flock.optimize(rmse, iterations, verbose=False)[0]

    return job
