from dataclasses import dataclass

from fuzzydsl.training.clustering.c_means import Sharing
from fuzzydsl.training.partition._c_means import CMeansPartitioner


@dataclass(frozen=True, kw_only=True)
class RobustFcm(CMeansPartitioner):
    """Fuzzy c-means on the inputs, with a bounded distance that keeps outliers from drawing the centres."""

    sharing = Sharing.ROBUST
