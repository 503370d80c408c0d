from dataclasses import dataclass

from fuzzydsl.training.evolution.genetic import Genetic
from fuzzydsl.training.optimise._population import PopulationOptimiser


@dataclass(frozen=True, kw_only=True)
class Ga(Genetic, PopulationOptimiser):
    """A genetic algorithm around the model as it stands. It needs no gradient."""
