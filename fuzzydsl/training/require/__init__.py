"""Meeting a spec's requirements. This follows every pipeline, so no other stage needs to know of them."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzydsl.analysis.verify import Prover, overall
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.require.constraints import Constraints
from fuzzydsl.training.require.projection import Projection
from fuzzydsl.training.stage import Context, Stage

ROUNDS = 24
EFFORT = 0.1  # of each round's proofs
MOST_ROWS = 4_096  # at which the fit is kept; its numbers were found from all
LEAST_MARGIN, MOST_MARGIN = 0.002, 0.15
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
        rng, rows = context.rng(), context.rows
        if len(rows) > MOST_ROWS:
            rows = rows[np.sort(rng.choice(len(rows), MOST_ROWS, replace=False))]
        objective = Objective(model, replace(context.quiet(), rows=rows, scaled=True))
        if cause := _obstacle(objective):
            context.notes.append(f"the model has {cause}, so it could not be moved to meet its requirements")
            return model, context.rows
        projection = Projection(objective)
        kept = {
            place: Constraints(requirement, model, LEAST_MARGIN, rng)
            for place, requirement in enumerate(model.requirements)
            if requirement.output in model.variables
        }
        if not kept:
            return model, context.rows
        best, moved, point = None, model, np.zeros(projection.size)
        for done in range(ROUNDS):
            context.advance(done, ROUNDS)
            verdict = overall([attempt.claim for attempt in attempts])
            if verdict == "proved":
                return moved, context.rows
            doubted = [kept[place] for place in kept if attempts[place].claim.verdict == "undecided"]
            if verdict == "undecided":
                best = best or moved  # the least changed of those that have no known fault
                if all(constraints.margin >= MOST_MARGIN for constraints in doubted):
                    break
                for constraints in doubted:
                    constraints.margin *= 3
            for place, constraints in kept.items():
                constraints.add(attempts[place].suspects)
            point = projection.onto(list(kept.values()), point)
            moved = objective.space.model_at(point)
            attempts = list(map(Prover(moved, EFFORT).requirement, model.requirements))
        return best or moved, context.rows


def _obstacle(objective: Objective) -> str:
    if objective.model.stepped:
        return "no gradient"
    if objective.space.size > MOST_NUMBERS:
        return f"over {MOST_NUMBERS:,} free numbers"
    return "" if objective.space.size else "no free number"
