"""What `fcm`, `robust_fcm` and `kmeans` share: restarts, and the choice of the rule count."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.errors import counted
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import Kind, Mismatch, option, real, whole
from fuzzydsl.ir.scope import Scope
from fuzzydsl.syntax.tree import Node
from fuzzydsl.training import journal
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.clustering.c_means import Clusters, CMeans, Sharing
from fuzzydsl.training.partition._clusters import Clusterer
from fuzzydsl.training.stage import Context, Refusal

MOST_COUNTS = 100


def _read_counts(node: Node, scope: Scope) -> range:
    if node.kind != "range":
        return range(count := whole().read(node, scope), count + 1)
    low, high = (whole(2).read(end, scope) for end in node.children)
    if not 0 <= high - low < MOST_COUNTS:
        raise Mismatch(f"a range runs from low to high, over at most {MOST_COUNTS} counts")
    return range(low, high + 1)


_COUNTS = Kind(
    "a whole number, or a range from 2 up such as `2..15`",
    _read_counts,
    lambda counts: f"{counts[0]}..{counts[-1]}" if len(counts) > 1 else str(counts[0]),
)


@dataclass(frozen=True, kw_only=True)
class CMeansPartitioner(Clusterer):
    sharing: ClassVar[Sharing]
    sees_outputs: ClassVar[bool] = False

    rules: range = option(range(2, 11), _COUNTS, "from a range, the count with the best validity index (PCAES)")
    iterations: int = option(200, whole(), "passes at most")
    tolerance: float = option(1e-6, real(0), "stop once no centre moves by this much")
    restarts: int = option(10, whole(1, 1000), "the run with the least objective is kept")

    def refined(self, method: CMeans, start: Clusters) -> Clusters:
        return start

    def clusters(self, model: Model, table: Floats, context: Context) -> tuple[Floats, Floats]:
        if self.rules[0] > len(table):
            raise Refusal(f"{counted(len(table), 'row')} cannot make {counted(self.rules[0], 'rule')}", "ask for fewer")
        counts = range(self.rules[0], min(self.rules[-1], len(table)) + 1)
        self.check_size(model, counts[-1])
        table = table if self.sees_outputs else table[:, : -len(model.channels)]
        scaling = Scaling.standard(table)
        scaling = scaling if context.scaled else scaling._replace(unit=np.ones_like(scaling.unit))
        widths = np.array([column.std() for column in table.T]) if self.sharing is Sharing.HARD else None
        method = CMeans(scaling.apply(table, out=table), self.sharing)

        finished: list[int] = []

        def best_of_restarts(count: int) -> Clusters:
            rng = context.child(count).rng()
            starts = [method.seeds(count, rng) for _ in range(self.restarts)]
            runs = journal.each(
                lambda start: filed(partial(method.fit, start, self.iterations, self.tolerance)), starts
            )
            best = filed(partial(self.refined, method, min(runs, key=lambda clusters: clusters.objective)))
            finished.append(count)
            context.advance(len(finished), len(counts))
            return best

        def filed(compute: Callable[[], Clusters]) -> Clusters:
            return Clusters(*journal.remembered("clusters", compute))

        found = journal.each(best_of_restarts, counts)
        best = max(found, key=method.validity) if len(found) > 1 else found[0]
        if len(best.centres) < counts[0]:
            context.notes.append(f"the rows have only {counted(len(best.centres), 'distinct value')} to make rules at")
        elif len(counts) > 1:
            context.notes.append(f"{len(best.centres)} rules have the best validity index, {method.validity(best):.3f}")
        sigmas = best.sigmas * scaling.unit if widths is None else widths + 0 * best.sigmas
        return scaling.undo(best.centres), sigmas
