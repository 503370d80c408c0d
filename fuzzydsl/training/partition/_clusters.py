"""Partitioners that find clusters, and make one rule with terms of its own for each."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.features import channel_table, feature_table, features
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
        """Centres and sigmas, a row for each cluster, from a table of inputs and then outputs. Only inputs count.

        The table is a copy, which may be overwritten.
        """

    def table(self, model: Model, context: Context) -> Floats:
        table = np.hstack([feature_table(model, context.rows.inputs), channel_table(model, context.rows)])
        for column, (_, variable, label) in zip(table.T, features(model), strict=False):
            if variable.outside == "hold" and label is None:
                column.clip(*variable.limits, out=column)
        return table

    def partition(self, model: Model, context: Context) -> Partition:
        found = self.clusters(model, self.table(model, context), context)
        return self.around(model, self.table(model, context), *found)

    def around(self, model: Model, table: Floats, centres: Floats, sigmas: Floats) -> Partition:
        columns, family = features(model), self.family or model.origin.scope.families["gaussian"]
        inputs, centres, sigmas = (part[:, : len(columns)] for part in (table, centres, sigmas))
        numeric = np.array([feature.label is None for feature in columns])
        sigmas = np.maximum(sigmas, np.where(numeric, LEAST_SIGMA * deviations(inputs), LEAST_INDICATOR_SIGMA))
        if (reach := _reach(family)) and numeric.any():
            farthest = max(
                _farthest(inputs[rows, numeric], centres[:, numeric], HALF_WIDTH * sigmas[:, numeric])
                for rows in blocks(len(inputs))
            )
            sigmas[:, numeric] *= max(1.0, 1.25 * farthest / (reach - 0.25))  # so that every row fires some rule
        return cluster_partition(
            columns, centres, sigmas, lambda _, name, c, s: term_at(name, family, c, HALF_WIDTH * s)
        )


@lru_cache
def _reach(family: Family) -> float | None:
    """In spreads from its middle, where a term such as a triangle has fallen to 0."""
    term = term_at("", family, 0.0, 1.0)
    return next((x for x in np.arange(1, 8, 0.25).tolist() if not (term.degree(x) and term.degree(-x))), None)


def _farthest(inputs: Floats, centres: Floats, spreads: Floats) -> float:
    """In spreads, how far a row lies from its nearest centre at most."""
    gaps = (np.max(abs(inputs - centre) / spread, axis=1) for centre, spread in zip(centres, spreads, strict=True))
    return float(reduce(np.minimum, gaps).max())
