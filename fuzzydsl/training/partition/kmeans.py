from dataclasses import dataclass

from fuzzydsl.training.clustering.c_means import Sharing
from fuzzydsl.training.partition._c_means import CMeansPartitioner


@dataclass(frozen=True, kw_only=True)
class Kmeans(CMeansPartitioner):
    """k-means on the inputs. Each term starts as wide as its whole input, for an optimiser to narrow."""

    sharing = Sharing.HARD
