from dataclasses import dataclass

from fuzzydsl.ir.options import option, whole
from fuzzydsl.training.clustering.c_means import Sharing
from fuzzydsl.training.partition._c_means import CMeansPartitioner


@dataclass(frozen=True, kw_only=True)
class Fcm(CMeansPartitioner):
    """Fuzzy c-means on the inputs and outputs together. Each term is as wide as its cluster."""

    sharing = Sharing.FUZZY
    sees_outputs = True

    iterations: int = option(100, whole(), "passes at most")
    restarts: int = option(3, whole(1, 1000), "the run with the least objective is kept")
