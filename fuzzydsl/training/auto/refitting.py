"""From the folds' networks to one that has learned from all the training rows."""

from dataclasses import replace

import numpy as np

from fuzzydsl.data.rows import Rows
from fuzzydsl.training import journal
from fuzzydsl.training.auto.networks import Network
from fuzzydsl.training.auto.trials import PLENTY, Bench, Trial
from fuzzydsl.training.optimise.lm import Lm
from fuzzydsl.training.scores import deviations
from fuzzydsl.training.stage import Context

STARTS = 4
SLACK = 0.015  # of the held-out squared error: what shorter premises may cost
PROBES = 2_000
NEIGHBOURS = 10


def refitted(trial: Trial, peers: list[Trial], lm: Lm, bench: Bench, context: Context) -> Network:
    """A network's errors between the rows are mostly its own, and cancel out in a committee of them.

    So the one that fits well and agrees with the committee is kept. On a small table it is then taught the
    committee's answers, at made-up points, beside the real rows.
    """
    rows = context.rows
    networks = journal.each(lambda network: network.trained(lm, context), trial.networks[-STARTS:])
    others = [network for peer in peers if peer is not trial for network in peer.networks]
    committee = [*networks, *trial.networks[:-STARTS], *others]
    probes = _between(rows, context.rng())
    answers = np.array([network.predict(probes) for network in committee])
    trimmed = len(answers) // 5
    consensus = np.sort(answers, axis=0)[trimmed : len(answers) - trimmed].mean(axis=0)
    units = np.append(deviations(rows.targets), np.ones(answers.shape[2] - rows.targets.shape[1]))
    quirks = np.mean(((answers[: len(networks)] - consensus) / units) ** 2, axis=(1, 2))
    misfits = np.array([bench.losses(network, rows).mean() for network in networks])
    best = networks[int(np.argmin(quirks + misfits))]
    if len(rows) < PLENTY and not any(output.categories for output in best.spec.outputs):
        taught = replace(probes, targets=consensus)[: 3 * len(rows)]
        taught = taught[np.all(np.isfinite(taught.targets), axis=1)]
        inputs, targets = np.vstack([rows.inputs, taught.inputs]), np.vstack([rows.targets, taught.targets])
        context = replace(context, rows=Rows(inputs, targets, np.append(rows.index, taught.index), rows.dataset))
        best = best.trained(lm, context)
    return _with_short_premises(best, replace(lm, iterations=min(lm.iterations, 10)), bench, context, trial.loss)


def _with_short_premises(network: Network, lm: Lm, bench: Bench, context: Context, error: float) -> Network:
    """Without the tests that hardly matter, if a little more training makes up for them."""
    rows = context.rows[:: -(-len(context.rows) // 5_000)]
    loss, lean = bench.losses(network, rows).mean(), network
    rises = {place: bench.losses(network.untested(place), rows).mean() - loss for place in network.tested}
    for place in sorted(rises, key=rises.__getitem__)[:-1]:
        if bench.losses(leaner := lean.untested(place), rows).mean() < loss + 10 * SLACK * error:
            lean = leaner
    if lean is network:
        return network
    lean = lean.trained(lm, context)
    return lean if bench.losses(lean, rows).mean() < loss + SLACK * error else network


def _between(rows: Rows, rng: np.random.Generator) -> Rows:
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
