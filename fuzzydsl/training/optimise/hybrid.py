from dataclasses import dataclass

from fuzzydsl.training.consequents import Consequents
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise._descent import Descent, Learner, Visit

REVIEWS = (4, 16, 64, 256, 1024)  # epochs at which a chosen ridge is chosen again, as better terms may need less


@dataclass(frozen=True, kw_only=True)
class Hybrid(Descent):
    """ANFIS learning. Each epoch solves the equations' coefficients, then moves the other numbers down the gradient."""

    def learner(self, objective: Objective) -> Learner:
        consequents = Consequents(objective, self.ridge)
        return Learner(
            lambda point: Visit(point, *objective.gradient(point, linear=False)),
            lambda point, epoch: consequents.solved(point, review=epoch in REVIEWS),
        )
