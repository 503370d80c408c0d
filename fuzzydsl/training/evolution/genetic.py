"""A real-coded genetic algorithm: roulette selection, blend crossover, normal mutation, and the best survive."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.compiler.jit import jit
from fuzzydsl.ir.options import option, real, whole
from fuzzydsl.training.evolution import Evolution, Leader, Luck, Problem


@dataclass(frozen=True, kw_only=True)
class Genetic(Evolution):
    population: int = option(100, whole(2, 100_000), "members")
    generations: int = option(200, whole(), "rounds of breeding")
    crossover: float = option(0.7, real(0, 1), "children in each generation, as a share of the population")
    mutation: float = option(0.3, real(0, 1), "mutants in each generation, as a share of the population")
    mutation_rate: float = option(0.1, real(0, 1, above=True), "the share of a mutant's genes that change")
    pressure: float = option(8.0, real(0, 500), "how strongly better members are favoured as parents")
    gamma: float = option(0.2, real(0), "how far beyond its parents a child may lie")

    @property
    def steps(self) -> int:
        return self.generations

    def evolve(self, problem: Problem, members: Floats) -> Iterator[tuple[Floats, float]]:
        rng, (size, genes) = problem.rng, members.shape
        pairs, mutants = int(self.crossover * size / 2 + 0.5), int(self.mutation * size + 0.5)
        changes, young = ceil(self.mutation_rate * genes), np.empty((2 * pairs + mutants, genes))
        costs = problem.cost(members)
        worst, leader = _worst(costs, 1e-300), Leader()
        for _ in range(self.generations):
            wheel = np.cumsum(np.exp(-self.pressure * np.minimum(costs / worst, 1)))
            draws = rng.random(len(young))
            parents = np.append(
                wheel.searchsorted(wheel[-1] * draws[: 2 * pairs]), (size * draws[2 * pairs :]).astype(np.int64)
            )
            _cross(members, parents, problem.luck(pairs, genes), self.gamma, problem.low, problem.high, young)
            noise, picks = 0.1 * rng.standard_normal((mutants, changes)), rng.random((mutants, changes))
            _mutate(
                members,
                parents[2 * pairs :],
                picks,
                noise,
                problem.low,
                problem.high,
                np.arange(genes),
                young[2 * pairs :],
            )
            fresh = problem.cost(young)
            entering, leaving = _succession(costs, fresh)
            members[leaving], costs[leaving] = young[entering], fresh[entering]
            worst = _worst(costs, worst)
            yield leader.after(members, costs)


def _succession(old: Floats, young: Floats) -> tuple[Indices, Indices]:
    """The young who rank among the best, and the old who no longer do; each best first. The earlier wins a tie."""
    costs = np.fmin(np.concatenate([old, young]), np.inf)
    last = np.partition(costs, len(old) - 1)[len(old) - 1]  # a full sort would take a tenth of a generation
    stays = costs < last
    stays[np.flatnonzero(costs == last)[: len(old) - np.count_nonzero(stays)]] = True
    entering, leaving = stays[len(old) :].nonzero()[0], (~stays[: len(old)]).nonzero()[0]
    return entering[young[entering].argsort(kind="stable")], leaving[old[leaving].argsort(kind="stable")]


def _worst(costs: Floats, so_far: float) -> float:
    return float(np.max(costs, where=costs < np.inf, initial=so_far))


@jit("f8[:, ::1], i8[::1], u2[:, ::1], f8, f8[::1], f8[::1], f8[:, ::1]")
def _cross(
    members: Floats, parents: Indices, luck: Luck, gamma: float, low: Floats, high: Floats, young: Floats
) -> None:
    for place in range(2 * len(luck)):  # a loop that wrote both of a pair's children would not be vectorised
        near, far = members[parents[place ^ 1]], members[parents[place]]
        child, shares = young[place], luck[place // 2]
        for gene in range(len(low)):
            share = shares[gene] * ((1 + 2 * gamma) / 65535) - gamma
            child[gene] = min(max(near[gene] + share * (far[gene] - near[gene]), low[gene]), high[gene])


@jit("f8[:, ::1], i8[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[::1], i8[::1], f8[:, ::1]")
def _mutate(
    members: Floats,
    parents: Indices,
    picks: Floats,
    noise: Floats,
    low: Floats,
    high: Floats,
    deck: Indices,
    young: Floats,
) -> None:
    for mutant in range(len(parents)):
        parent, child = members[parents[mutant]], young[mutant]
        for gene in range(len(low)):
            child[gene] = parent[gene]
        for change in range(noise.shape[1]):  # a partial shuffle of the deck, so that no gene is drawn twice
            other = change + int(picks[mutant, change] * (len(deck) - change))
            gene, deck[other] = deck[other], deck[change]
            deck[change] = gene
            child[gene] = min(
                max(child[gene] + noise[mutant, change] * (high[gene] - low[gene]), low[gene]), high[gene]
            )
