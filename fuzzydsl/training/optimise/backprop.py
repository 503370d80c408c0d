from dataclasses import dataclass

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.training.consequents import Penalty
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise._descent import Descent, Learner, Visit


@dataclass(frozen=True, kw_only=True)
class Backprop(Descent):
    """Moves all the numbers down the gradient, on all the rows at once."""

    def learner(self, objective: Objective) -> Learner:
        penalty = Penalty(objective, self.ridge)

        def visit(point: Floats) -> Visit:
            loss, gradient = objective.gradient(point)
            return Visit(point, loss, gradient + penalty.gradient(point))

        return Learner(visit)
