from dataclasses import dataclass
from math import prod

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import option, real
from fuzzydsl.training.clustering.kohonen import Map
from fuzzydsl.training.partition._clusters import Clusterer
from fuzzydsl.training.stage import Context


@dataclass(frozen=True, kw_only=True)
class Som(Map, Clusterer):
    """A self-organising map of the inputs and outputs, and a rule for each node that holds rows."""

    final_radius: float = option(0.3, real(0, above=True), "the last width; it falls geometrically")

    def validate(self) -> None:
        Map.validate(self)
        Clusterer.validate(self)

    def clusters(self, model: Model, table: Floats, context: Context) -> tuple[Floats, Floats]:
        self.check_size(model, min(len(table), prod(self.grid)), "use a smaller grid")
        nodes = self.nodes_of(table, context.rng())
        context.nodes.extend(self.census(nodes))
        held = np.split(table[np.argsort(nodes, kind="stable")], np.cumsum(np.unique_counts(nodes).counts)[:-1])
        least = table.std(axis=0) / 4  # a node may hold a single row
        return np.array([rows.mean(axis=0) for rows in held]), np.maximum([rows.std(axis=0) for rows in held], least)
