from dataclasses import dataclass
from math import sqrt

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import option, real
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.clustering.subtractive import centres, fewest_centres
from fuzzydsl.training.partition._clusters import Clusterer
from fuzzydsl.training.stage import Context, Refusal

MOST_ROWS = 20_000  # the work grows with the square of the rows
_FIX = "use a larger radius"


@dataclass(frozen=True, kw_only=True)
class Subtractive(Clusterer):
    """A rule at each dense spot of the inputs and outputs. The radius decides how many there are."""

    radius: float = option(0.5, real(0.001, 1000), "a cluster's reach, as a share of each column's span")
    squash: float = option(1.25, real(0.001, 1000), "how far around a centre other rows are discounted, in radii")
    accept: float = option(
        0.5, real(0, 1), "a row with more than this share of the first centre's potential is a centre"
    )
    reject: float = option(0.15, real(0, 1), "a row with at most this share of it is never a centre")

    def validate(self) -> None:
        if self.reject >= self.accept:
            raise Refusal(
                f"`reject` is {self.reject:g}, which is not below `accept`, {self.accept:g}", "lower `reject`"
            )

    def clusters(self, model: Model, table: Floats, context: Context) -> tuple[Floats, Floats]:
        scaling = Scaling.unit_cube(table)
        if len(table) > MOST_ROWS:
            context.notes.append(f"clustered a random {MOST_ROWS:,} of {len(table):,} rows")
            table = table[np.sort(context.rng().choice(len(table), MOST_ROWS, replace=False))]
        rows, scaled = [], scaling.apply(table)
        self.check_size(model, fewest_centres(scaled, self.radius, self.squash, self.reject), _FIX)
        for row in centres(scaled, self.radius, self.squash, self.accept, self.reject):
            rows.append(row)
            self.check_size(model, len(rows), _FIX)
        return table[rows], np.tile(self.radius / sqrt(8) * scaling.unit, (len(rows), 1))
