from dataclasses import dataclass

from fuzzydsl.training.evolution.swarm import Swarm
from fuzzydsl.training.optimise._population import PopulationOptimiser


@dataclass(frozen=True, kw_only=True)
class Pso(Swarm, PopulationOptimiser):
    """A particle swarm around the model as it stands. It needs no gradient."""
