"""Partitioners that find clusters, and make one rule with terms of its own for each."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.features import channel_table, feature_table, features
from fuzzydsl.data.ranges import limited
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import Model
from fuzzydsl.training.partition import Partitioner
from fuzzydsl.training.rule_bases import HALF_WIDTH, Partition, cluster_partition, term_at
from fuzzydsl.training.sampling import blocks
from fuzzydsl.training.scores import deviations
from fuzzydsl.training.stage import Context

LEAST_SIGMA = 0.05  # of the input's deviation
LEAST_INDICATOR_SIGMA = 0.3  # so that no category's degree is as good as 0


@dataclass(frozen=True, kw_only=True)
class Clusterer(Partitioner):
    @abstractmethod
    def clusters(self, model: Model, table: Floats, context: Context) -> tuple[Floats, Floats]:
        """Centres and sigmas, a row for each cluster, from a table of inputs and then outputs. Only inputs count."""

    def table(self, model: Model, context: Context) -> Floats:
        inputs = feature_table(model, limited(model, context.rows.inputs, "hold"))
        return np.hstack([inputs, channel_table(model, context.rows)])

    def partition(self, model: Model, context: Context) -> Partition:
        table = self.table(model, context)
        return self.around(model, table, *self.clusters(model, table, context))

    def around(self, model: Model, table: Floats, centres: Floats, sigmas: Floats) -> Partition:
        columns, family = features(model), self.family or model.origin.scope.families["gaussian"]
        inputs, centres, sigmas = (part[:, : len(columns)] for part in (table, centres, sigmas))
        numeric = np.array([feature.label is None for feature in columns])
        sigmas = np.maximum(sigmas, np.where(numeric, LEAST_SIGMA * deviations(inputs), LEAST_INDICATOR_SIGMA))
        sigmas[:, numeric] *= _widening(
            family,
            centres[:, numeric],
            HALF_WIDTH * sigmas[:, numeric],
            inputs if numeric.all() else inputs[:, numeric],
        )
        return cluster_partition(
            columns, centres, sigmas, lambda _, name, c, s: term_at(name, family, c, HALF_WIDTH * s)
        )


def _widening(family: Family, centres: Floats, spreads: Floats, inputs: Floats) -> float:
    """Terms that fall to 0, such as triangles, are widened until every row fires some rule."""
    term = term_at("", family, 0.0, 1.0)
    reach = next((x for x in np.arange(1, 8, 0.25).tolist() if not (term.degree(x) and term.degree(-x))), None)
    if reach is None or not inputs.size:
        return 1.0
    farthest = 0.0
    for rows in blocks(len(inputs)):
        gaps = (np.max(abs(inputs[rows] - c) / spread, axis=1) for c, spread in zip(centres, spreads, strict=True))
        farthest = max(farthest, float(reduce(np.minimum, gaps).max()))
    return max(1.0, 1.25 * farthest / (reach - 0.25))
