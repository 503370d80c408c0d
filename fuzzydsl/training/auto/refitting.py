"""From the folds' networks to one that has learned from all the training rows."""

from dataclasses import replace

import numpy as np

from fuzzydsl.training import journal
from fuzzydsl.training.auto.networks import Network
from fuzzydsl.training.auto.trials import PLENTY, Bench, Trial
from fuzzydsl.training.optimise.lm import Lm
from fuzzydsl.training.scores import deviations
from fuzzydsl.training.stage import Context
from fuzzydsl.training.teaching import between, taught

STARTS = 4
SLACK = 0.015  # of the held-out squared error: what shorter premises may cost


def refitted(trial: Trial, peers: list[Trial], lm: Lm, bench: Bench, context: Context) -> Network:
    """A network's errors between the rows are mostly its own, and cancel out in a committee of them.

    So the one that fits well and agrees with the committee is kept. On a small table it is then taught the
    committee's answers, at made-up points, beside the real rows.
    """
    rows = context.rows
    networks = journal.each(lambda network: network.trained(lm, context), trial.networks[-STARTS:])
    others = [network for peer in peers if peer is not trial for network in peer.networks]
    committee = [*networks, *trial.networks[:-STARTS], *others]
    probes = between(rows, context.rng())
    answers = np.array([network.predict(probes) for network in committee])
    trimmed = len(answers) // 5
    consensus = np.sort(answers, axis=0)[trimmed : len(answers) - trimmed].mean(axis=0)
    units = np.append(deviations(rows.targets), np.ones(answers.shape[2] - rows.targets.shape[1]))
    quirks = np.mean(((answers[: len(networks)] - consensus) / units) ** 2, axis=(1, 2))
    misfits = np.array([bench.losses(network, rows).mean() for network in networks])
    best = networks[int(np.argmin(quirks + misfits))]
    if len(rows) < PLENTY and not any(output.categories for output in best.spec.outputs):
        context = replace(context, rows=taught(rows, probes, consensus))
        best = best.trained(lm, context)
    return _with_short_premises(best, replace(lm, iterations=min(lm.iterations, 10)), bench, context, trial.loss)


def _with_short_premises(network: Network, lm: Lm, bench: Bench, context: Context, error: float) -> Network:
    """Without the tests that hardly matter, if a little more training makes up for them."""
    rows = context.rows.thinned(5_000)
    loss, lean = bench.losses(network, rows).mean(), network
    rises = {place: bench.losses(network.untested(place), rows).mean() - loss for place in network.tested}
    for place in sorted(rises, key=rises.__getitem__)[:-1]:
        if bench.losses(leaner := lean.untested(place), rows).mean() < loss + 10 * SLACK * error:
            lean = leaner
    if lean is network:
        return network
    lean = lean.trained(lm, context)
    return lean if bench.losses(lean, rows).mean() < loss + SLACK * error else network
