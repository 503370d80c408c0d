"""Particle swarm optimisation, with damped inertia and walls that reflect."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.jit import jit
from fuzzydsl.ir.options import option, real, whole
from fuzzydsl.training.evolution import Evolution, Leader, Luck, Problem


@dataclass(frozen=True, kw_only=True)
class Swarm(Evolution):
    population: int = option(100, whole(2, 100_000), "particles")
    iterations: int = option(300, whole(), "moves of the swarm")
    inertia: float = option(1.0, real(0), "the share of its velocity that a particle keeps, at first")
    damping: float = option(0.99, real(0, 1), "multiplies the inertia after each iteration")
    personal: float = option(1.0, real(0), "the pull of a particle's own best point")
    global_: float = option(2.0, real(0), "the pull of the swarm's best point")

    @property
    def steps(self) -> int:
        return self.iterations

    def evolve(self, problem: Problem, members: Floats) -> Iterator[tuple[Floats, float]]:
        costs = problem.cost(members)
        velocities, memories = np.zeros_like(members), members.copy()
        leader = Leader()
        best, _ = leader.after(memories, costs)
        for iteration in range(self.iterations):
            inertia = self.inertia * self.damping**iteration
            pulls = inertia * (inertia > 1e-30), self.personal, self.global_  # subnormal numbers are slow
            _fly(
                members, velocities, memories, best, problem.luck(2, *members.shape), *pulls, problem.low, problem.high
            )
            fresh = problem.cost(members)
            better = np.flatnonzero(fresh < costs)
            memories[better], costs[better] = members[better], fresh[better]
            best, least = leader.after(memories, costs)
            yield best, least


@jit("f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[::1], u2[:, :, ::1], f8, f8, f8, f8[::1], f8[::1]")
def _fly(
    members: Floats,
    velocities: Floats,
    memories: Floats,
    leader: Floats,
    luck: Luck,
    inertia: float,
    personal: float,
    social: float,
    low: Floats,
    high: Floats,
) -> None:
    for particle in range(len(members)):
        x, v, own, first, second = (
            members[particle],
            velocities[particle],
            memories[particle],
            luck[0, particle],
            luck[1, particle],
        )
        for gene in range(len(low)):
            speed = inertia * v[gene] + first[gene] * (personal / 65535) * (own[gene] - x[gene])
            speed += second[gene] * (social / 65535) * (leader[gene] - x[gene])
            limit = 0.1 * (high[gene] - low[gene])
            speed = min(max(speed, -limit), limit)
            moved = x[gene] + speed
            x[gene] = inside = min(max(moved, low[gene]), high[gene])
            v[gene] = speed if inside == moved else -speed
