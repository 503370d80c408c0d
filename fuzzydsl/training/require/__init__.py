"""Meeting a spec's requirements. This follows every pipeline, so no other stage needs to know of them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fuzzydsl.analysis.verify import VERDICTS, Attempt, Prover, overall
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.requirements import Requirement
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.require.constraints import Constraints
from fuzzydsl.training.require.projection import Projection
from fuzzydsl.training.require.simpler import simpler
from fuzzydsl.training.scores import errors
from fuzzydsl.training.stage import Context, Stage

ROUNDS = 12
EFFORT = 0.1  # of each round's proofs
MOST_ROWS = 4_096  # at which the fit is kept; its numbers were found from all
LEAST_MARGIN, MOST_MARGIN = 0.005, 0.08
SLIGHT, DEAR = 0.02, 0.15  # in error: a cost not worth moving the terms for, and the most that a proof is worth
HOPELESS = 0.1  # of the space
MOST_NUMBERS = 2_000


class Moved(NamedTuple):
    model: Model
    attempts: list[Attempt]  # to prove each requirement of it
    error: float

    @property
    def verdict(self) -> str:
        return overall([attempt.claim for attempt in self.attempts])

    @property
    def doubted(self) -> list[Requirement]:
        pairs = zip(self.model.requirements, self.attempts, strict=True)
        return [requirement for requirement, attempt in pairs if attempt.claim.verdict != "proved"]

    @property
    def is_hopeless(self) -> bool:
        """Whether a claim is so far from proved that no margin will bring that about."""
        return any(
            found.claim.verdict == "undecided" and found.claim.proved_share < HOPELESS for found in self.attempts
        )

    @property
    def doubt(self) -> list[int]:
        """The verdicts, the worst first. Less is better."""
        return sorted((VERDICTS.index(attempt.claim.verdict) for attempt in self.attempts), reverse=True)


@dataclass(frozen=True)
class Require(Stage):
    """The nearest model that meets the requirements at sampled points, and at those where a proof has failed."""

    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        rows = context.rows
        if len(rows) > MOST_ROWS:
            rows = rows[np.sort(context.rng().choice(len(rows), MOST_ROWS, replace=False))]
        if (start := _judged(model, rows)).verdict == "proved":
            return model, context.rows
        inner = replace(context.quiet(), rows=rows, scaled=True)
        trained = Objective(model, inner)
        if cause := _obstacle(trained):
            context.notes.append(f"the model has {cause}, so it could not be moved to meet its requirements")
            return model, context.rows
        # With the terms held, the problem is convex wherever the equations are linear, so that is tried first.
        best, has_both = start, 0 < np.sum(trained.space.outputs >= 0) < trained.space.size
        for tune in ("consequents", "all")[not has_both :]:
            moved = _moved(start, Projection(Objective(model, inner, tune), trained), context)
            best = min(best, moved, key=lambda each: (each.doubt, each.error))
            if moved.is_hopeless or (best.verdict == "proved" and best.error <= start.error * (1 + SLIGHT)):
                break
        if (plain := simpler(model, best.doubted, rows.dataset.model)).model is not model:
            projection = Projection(Objective(plain.model, inner), trained, plain.trends)
            moved = _moved(start._replace(model=plain.model), projection, context)
            if moved.doubt < best.doubt and (best.verdict == "broken" or moved.error <= best.error * (1 + DEAR)):
                context.notes.append(f"to allow a proof, {' and '.join(plain.changes)}")
                best = moved
        return best.model, context.rows


def _judged(model: Model, rows: Rows) -> Moved:
    return Moved(model, list(map(Prover(model, EFFORT).requirement, model.requirements)), errors(model, rows, rows)[0])


def _obstacle(objective: Objective) -> str:
    model, size = objective.model, objective.space.size
    if model.stepped:
        return "no gradient"
    if not any(requirement.output in model.variables for requirement in model.requirements):
        return "requirements only on hidden outputs"
    return f"over {MOST_NUMBERS:,} free numbers" if size > MOST_NUMBERS else "" if size else "no free number"


def _moved(start: Moved, projection: Projection, context: Context) -> Moved:
    """A claim that holds with no room to spare is hard to prove, so its margin widens while it is not."""
    model, objective, rng = start.model, projection.objective, context.rng()
    kept = {
        place: Constraints(requirement, model, LEAST_MARGIN, rng)
        for place, requirement in enumerate(model.requirements)
        if requirement.output in model.variables
    }
    moved, sound, point = start, None, np.zeros(objective.space.size)
    for done in range(ROUNDS):
        context.advance(done, ROUNDS)
        for place, constraints in kept.items():
            constraints.add(moved.attempts[place].suspects)
        point, before = projection.onto(list(kept.values()), point), point
        is_stuck = np.allclose(point, before, rtol=0, atol=1e-5)
        if (moved := _judged(objective.space.model_at(point), objective.context.rows)).verdict == "proved":
            return moved
        sound = sound or (moved if moved.verdict == "undecided" else None)  # the least changed with no known fault
        verdicts = {constraints: moved.attempts[place].claim.verdict for place, constraints in kept.items()}
        widest = all(c.margin >= MOST_MARGIN for c, verdict in verdicts.items() if verdict != "proved")
        is_spent = moved.verdict == "undecided" and widest
        if is_spent or (done and moved.is_hopeless) or (is_stuck and (widest or moved.verdict == "broken")):
            break
        for constraints, verdict in verdicts.items():
            growth = 4 if verdict == "undecided" else 1.5 if verdict == "broken" and done > 1 else 1
            constraints.margin = min(growth * constraints.margin, MOST_MARGIN)
    return sound or moved
