from collections.abc import Callable
from dataclasses import dataclass

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.training.consequents import Consequents
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise._descent import Descent, Visit


@dataclass(frozen=True, kw_only=True)
class Hybrid(Descent):
    """ANFIS learning. Each epoch solves the equations' coefficients, then moves the other numbers down the gradient."""

    def visitor(self, objective: Objective) -> Callable[[Floats], Visit]:
        consequents = Consequents(objective, self.ridge)

        def visit(point: Floats) -> Visit:
            point = consequents.solved(point)
            loss, gradient = objective.gradient(point)
            gradient[consequents.linear] = 0
            return Visit(point, loss, gradient)

        return visit
