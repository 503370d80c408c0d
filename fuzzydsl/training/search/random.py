from collections.abc import Sequence
from dataclasses import dataclass

from fuzzydsl.ir.options import option, whole
from fuzzydsl.training.search import MAX_POINTS, STRIDE, Cost, Searcher, spread_points
from fuzzydsl.training.stage import Context


@dataclass(frozen=True, kw_only=True)
class Random(Searcher):
    """Random settings, spread evenly over each option's range."""

    trials: int = option(40, whole(1, MAX_POINTS), "settings to try")

    def explore(self, counts: Sequence[int | None], cost: Cost, context: Context) -> None:
        cost(spread_points(self.trials, len(counts), context.rng()), STRIDE)
