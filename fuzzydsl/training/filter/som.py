from dataclasses import dataclass
from math import prod, sqrt

import numpy as np

from fuzzydsl.compiler.arrays import Flags
from fuzzydsl.data.features import channel_table, feature_table
from fuzzydsl.training.clustering.kohonen import Map
from fuzzydsl.training.filter import Filter
from fuzzydsl.training.stage import Context


def chance_limits(nodes: int, rows: int) -> tuple[float, float]:
    """The 95% binomial interval for a node's share of the rows, if rows fell on nodes at random."""
    share = 1 / nodes
    margin = 1.96 * sqrt(share * (1 - share) / rows)
    return share - margin, share + margin


@dataclass(frozen=True, kw_only=True)
class Som(Map, Filter):
    """Maps the inputs and outputs, and keeps the rows of the nodes that hold more than chance explains."""

    def keeps(self, context: Context) -> Flags:
        rows, model = context.rows, context.rows.dataset.model
        nodes = self.nodes_of(np.hstack([feature_table(model, rows.inputs), channel_table(model, rows)]), context.rng())
        context.nodes.extend(self.census(nodes))
        counts, limit = np.ravel(context.nodes), chance_limits(prod(self.grid), len(rows))[1]
        passing = counts > limit * len(rows)
        held = (
            f"the nodes hold {'/'.join(map(str, counts))} rows"
            if len(counts) <= 36
            else f"a node holds up to {counts.max()} rows"
        )
        context.notes.append(
            f"{held}, and chance explains {limit:.2%}" + ("" if passing.any() else "; no node is above it")
        )
        return passing[nodes] | ~passing.any()
