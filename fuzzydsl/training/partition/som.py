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
        sizes = np.bincount(nodes)

        def spread(column: Floats) -> tuple[Floats, Floats]:
            offsets = column - column[0]  # so that a constant column's mean is exact
            means = np.bincount(nodes, offsets) / np.maximum(sizes, 1)
            sigmas = np.sqrt(np.bincount(nodes, (offsets - means[nodes]) ** 2) / np.maximum(sizes, 1))
            return column[0] + means, np.maximum(sigmas, column.std() / 4)  # a node may hold a single row

        centres, sigmas = np.array(list(map(spread, table.T))).T[sizes > 0].swapaxes(0, 1)
        return centres, sigmas
