"""Fuzzy c-means and the self-organising map."""

import json
import subprocess

import numpy as np

from benchmarks import datasets
from benchmarks.agreement import comparable
from benchmarks.resources import peer
from benchmarks.timing import NUMPY, OURS, Contestant, Run, Unfair, Workload
from benchmarks.workloads.training import train

CLUSTERS = 10
UPDATES = 5000


def fcm(resources):
    # Blobs that overlap on a ring lead most starts to the same centres. Spread over all six dimensions,
    # they would draw every centre to the mean, and a wrong answer would pass.
    ring = np.cos(np.arange(CLUSTERS)[:, None] * 2 * np.pi / CLUSTERS + np.arange(6) * np.pi / 6)
    rows = datasets.blobs(ring, np.random.default_rng(1).integers(CLUSTERS, size=100_000), 0.22)

    def ours(passes):
        options = f"rules = {CLUSTERS}, iterations = {passes}, tolerance = 0, restarts = 1, consequent = constant"
        model = train(rows, f"partition fcm({options})").model.definition
        middles = {(v.name, term.name): term.values[0] for v in model.inputs for term in v.terms}
        return np.array([[middles[test.variable, test.term] for test in rule.premise.parts] for rule in model.rules])

    def numpy():
        fit = resources.baselines.fuzzy_c_means
        return lambda passes: fit(rows, rows[:CLUSTERS], passes)

    def package():
        np.save("rows.npy", rows)
        command = [*resources.numpy1_command("fcm_passes.py"), "rows.npy", str(CLUSTERS)]

        def job(passes):
            seconds, centers = json.loads(subprocess.check_output([*command, str(passes)]))
            return Run(seconds, np.array(centers))

        return job

    def judge(theirs, ours):
        # Not the centres themselves: the starts are random, and a few end in a nearly equal optimum.
        return comparable(1.1, "objective")(_objective(rows, theirs), _objective(rows, ours))

    contestants = [
        Contestant(OURS, lambda: ours, (10, 410), judge),
        Contestant(NUMPY, numpy, (10, 210), judge),
        Contestant("fuzzy-c-means", package, (5, 65), judge),
    ]
    return Workload(f"fuzzy c-means, 100,000 x 6, {CLUSTERS} clusters", "pass", contestants, (2, NUMPY))


def _objective(rows, centers):
    """The c-means objective for a row, on the inputs' columns, which are all that a model keeps of its centres."""
    squares = ((rows[:, None, :5] - centers[:, :5]) ** 2).sum(axis=2)
    return np.mean(1 / (1 / squares).sum(axis=1))


def som(resources):
    corners = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 3, axis=1)
    rows = datasets.blobs(corners, np.repeat(range(4), [28, 8, 8, 8]), 0.05)

    def ours(updates):
        schedule = "rate = 0.5, final_rate = 0.167, radius = 1, final_radius = 0.333"  # minisom's defaults
        stages = f"filter som(grid = [2, 2], iterations = {updates}, {schedule})", "partition grid(terms = 1)"
        return train(rows, *stages).stages[-1].rows

    def minisom():
        make = peer("minisom").MiniSom

        def job(updates):
            network = make(2, 2, rows.shape[1], random_seed=0)
            network.train(rows, updates, random_order=True)
            return int(network.activation_response(rows).max())

        return job

    contestants = [
        Contestant(OURS, lambda: ours, (UPDATES, 401 * UPDATES), units_per_step=1 / UPDATES),
        Contestant("minisom", minisom, (UPDATES, 3 * UPDATES), _same_crowd, 1 / UPDATES),
    ]
    return Workload("a 2 x 2 map of 52 x 6", f"{UPDATES:,} updates", contestants, (100, "minisom"))


def _same_crowd(fullest, kept):
    if fullest != kept:
        raise Unfair(f"its fullest node holds {fullest} rows, and our filter keeps {kept}")
    return f"its fullest node holds {fullest} rows, as many as our filter keeps"
