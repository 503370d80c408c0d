"""Meeting a spec's requirements. This follows every pipeline, so no other stage needs to know of them."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzydsl.analysis.verify import Attempt, Prover, overall
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.require.constraints import Constraints
from fuzzydsl.training.require.projection import Projection
from fuzzydsl.training.stage import Context, Stage

ROUNDS = 16
EFFORT = 0.1  # of each round's proofs
MOST_ROWS = 4_096  # at which the fit is kept; its numbers were found from all
LEAST_MARGIN, MOST_MARGIN = 0.005, 0.13
MOST_NUMBERS = 2_000


@dataclass(frozen=True)
class Require(Stage):
    """The nearest model that meets the requirements at sampled points, and at those where a proof has failed.

    A claim that holds with no room to spare is hard to prove, so the margin widens while one stays undecided.
    """

    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        attempts = list(map(Prover(model, EFFORT).requirement, model.requirements))
        if overall([attempt.claim for attempt in attempts]) == "proved":
            return model, context.rows
        rows = context.rows
        if len(rows) > MOST_ROWS:
            rows = rows[np.sort(context.rng().choice(len(rows), MOST_ROWS, replace=False))]
        inner = replace(context.quiet(), rows=rows, scaled=True)
        objective = Objective(model, inner)
        if cause := _obstacle(objective):
            context.notes.append(f"the model has {cause}, so it could not be moved to meet its requirements")
            return model, context.rows
        # With the terms held, equations are linear and the problem is convex, so that is tried first.
        linear = [Objective(model, inner, "consequents")] * int(
            0 < np.sum(objective.space.outputs >= 0) < objective.space.size
        )
        for free in (*linear, objective):
            moved, is_sound = self._moved(free, attempts, context)
            if is_sound:
                break
        return moved, context.rows

    def _moved(self, objective: Objective, attempts: list[Attempt], context: Context) -> tuple[Model, bool]:
        """The model, and whether it has no known fault."""
        model, projection, rng = objective.model, Projection(objective), context.rng()
        kept = {
            place: Constraints(requirement, model, LEAST_MARGIN, rng)
            for place, requirement in enumerate(model.requirements)
            if requirement.output in model.variables
        }
        if not kept:
            return model, False
        best, moved, point = None, model, np.zeros(projection.size)
        for done in range(ROUNDS):
            context.advance(done, ROUNDS)
            verdict = overall([attempt.claim for attempt in attempts])
            if verdict == "proved":
                return moved, True
            doubted = [kept[place] for place in kept if attempts[place].claim.verdict == "undecided"]
            if verdict == "undecided":
                best = best or moved  # the least changed of those that have no known fault
                if all(constraints.margin >= MOST_MARGIN for constraints in doubted):
                    break
                for constraints in doubted:
                    constraints.margin *= 3
            for place, constraints in kept.items():
                if done > 2 and attempts[place].claim.verdict == "broken":
                    constraints.margin = min(1.5 * constraints.margin, MOST_MARGIN)
                constraints.add(attempts[place].suspects)
            point = projection.onto(list(kept.values()), point)
            moved = objective.space.model_at(point)
            attempts = list(map(Prover(moved, EFFORT).requirement, model.requirements))
        verdict = overall([attempt.claim for attempt in attempts])
        return moved if verdict == "proved" else best or moved, bool(best) or verdict != "broken"


def _obstacle(objective: Objective) -> str:
    if objective.model.stepped:
        return "no gradient"
    if objective.space.size > MOST_NUMBERS:
        return f"over {MOST_NUMBERS:,} free numbers"
    return "" if objective.space.size else "no free number"
