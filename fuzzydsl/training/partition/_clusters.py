"""Partitioners that find clusters, and make one rule with terms of its own for each."""

from abc import abstractmethod
from dataclasses import dataclass
from math import log, sqrt

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.ranges import limited
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Is
from fuzzydsl.training.objective import modelled
from fuzzydsl.training.partition import Partition, Partitioner, ordered_names, term_at
from fuzzydsl.training.scores import deviations
from fuzzydsl.training.stage import Context

HALF_WIDTH = sqrt(2 * log(2))  # of a Gaussian, in sigmas
LEAST_SIGMA = 0.05  # of the input's deviation


@dataclass(frozen=True, kw_only=True)
class Clusterer(Partitioner):
    @abstractmethod
    def clusters(self, model: Model, table: Floats, context: Context) -> tuple[Floats, Floats]:
        """Centres and sigmas, a row for each cluster, from a table of inputs and then outputs. Only inputs count."""

    def partition(self, model: Model, context: Context) -> Partition:
        inputs = limited(model, context.rows.inputs, "hold")
        found = self.clusters(model, np.hstack([inputs, modelled(context.rows)]), context)
        centres, sigmas = (part[:, : len(model.inputs)] for part in found)
        family = self.family or model.origin.scope.families["gaussian"]
        spreads = HALF_WIDTH * np.maximum(sigmas, LEAST_SIGMA * deviations(inputs))
        spreads *= _widening(family, centres, spreads, inputs)
        names, terms = ordered_names(len(centres)), {}
        for variable, middles, widths in zip(model.inputs, centres.T, spreads.T, strict=True):
            order = np.argsort(middles, kind="stable")
            places = zip(names, middles[order].tolist(), widths[order].tolist(), strict=True)
            terms[variable.name] = tuple(term_at(name, family, middle, spread) for name, middle, spread in places)
        ranks = sorted(np.argsort(np.argsort(centres, axis=0, kind="stable"), axis=0).tolist())
        return Partition(
            terms, [[Is(name, names[rank]) for name, rank in zip(terms, rule, strict=True)] for rule in ranks]
        )


def _widening(family: Family, centres: Floats, spreads: Floats, inputs: Floats) -> float:
    """Terms that fall to 0, such as triangles, are widened until every row fires some rule."""
    term = term_at("", family, 0.0, 1.0)
    reach = next((x for x in np.arange(1, 8, 0.25).tolist() if not (term.degree(x) and term.degree(-x))), None)
    if reach is None:
        return 1.0
    nearest = np.full(len(inputs), np.inf)
    for centre, spread in zip(centres, spreads, strict=True):
        nearest = np.minimum(nearest, np.max(abs(inputs - centre) / spread, axis=1))
    return max(1.0, 1.25 * float(nearest.max()) / (reach - 0.25))
