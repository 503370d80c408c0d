from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from fuzzydsl.ir.options import option, whole
from fuzzydsl.training.search import MAX_POINTS, STRIDE, Cost, Searcher
from fuzzydsl.training.stage import Context, Refusal


@dataclass(frozen=True, kw_only=True)
class Grid(Searcher):
    """Every combination of the open options."""

    points: int = option(5, whole(2, 1000), "values to try in a range with decimals, from end to end")

    def explore(self, counts: Sequence[int | None], cost: Cost, context: Context) -> None:
        if (total := prod(count or self.points for count in counts)) > MAX_POINTS:
            raise Refusal(f"this grid has {total:,} points, and the limit is {MAX_POINTS:,}", "use `search random`")
        axes = [(np.arange(count) + 0.5) / count if count else np.linspace(0, 1, self.points) for count in counts]
        cost(np.array(list(product(*axes))), STRIDE)
