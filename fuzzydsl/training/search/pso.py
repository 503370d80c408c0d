from dataclasses import dataclass

from fuzzydsl.ir.options import option, whole
from fuzzydsl.training.evolution.swarm import Swarm
from fuzzydsl.training.search import PopulationSearcher


@dataclass(frozen=True, kw_only=True)
class Pso(Swarm, PopulationSearcher):
    """A particle swarm over the open options."""

    population: int = option(20, whole(2, 100_000), "particles")
    iterations: int = option(10, whole(), "moves of the swarm")
