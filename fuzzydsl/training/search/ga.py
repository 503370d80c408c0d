from dataclasses import dataclass

from fuzzydsl.ir.options import option, whole
from fuzzydsl.training.evolution.genetic import Genetic
from fuzzydsl.training.search import PopulationSearcher


@dataclass(frozen=True, kw_only=True)
class Ga(Genetic, PopulationSearcher):
    """A genetic algorithm whose genes are the open options."""

    population: int = option(20, whole(2, 100_000), "members")
    generations: int = option(10, whole(), "rounds of breeding")
