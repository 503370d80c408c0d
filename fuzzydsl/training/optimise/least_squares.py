from dataclasses import dataclass

import numpy as np

from fuzzydsl.training.consequents import Consequents, ridge_option
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise import Optimiser, Trials
from fuzzydsl.training.stage import Refusal


@dataclass(frozen=True, kw_only=True)
class LeastSquares(Optimiser):
    """Solves for the equations' coefficients in one step, and leaves the terms as they are."""

    descends = False

    ridge: float | None = ridge_option()

    def trials(self, objective: Objective) -> Trials:
        consequents = Consequents(objective, self.ridge)
        if not consequents.fits:
            raise Refusal("no free number is a coefficient of an equation", "tune terms with `hybrid` or `adam`")
        point = consequents.solved(np.zeros(objective.space.size))
        yield point, objective.loss(point)
