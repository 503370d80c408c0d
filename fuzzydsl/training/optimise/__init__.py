"""`optimise` stages tune a model's numbers and leave its structure alone."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import ClassVar

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import choice, option
from fuzzydsl.training.consequents import MAX_COLUMNS, solved
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.scores import errors
from fuzzydsl.training.stage import Context, Epoch, Refusal, Stage

Trials = Iterator[tuple[Floats, float]]


@dataclass(frozen=True, kw_only=True)
class Optimiser(Stage):
    refines: ClassVar[bool] = False  # whether each trial is better than the last, whatever its training loss
    descends: ClassVar[bool] = True  # whether it follows a gradient

    tune: str = option("all", choice("all", "premises", "consequents"), "which numbers may change")

    @property
    def steps(self) -> int:
        """How many trials there will be at most."""
        return 1

    @abstractmethod
    def trials(self, objective: Objective) -> Trials:
        """A legal point and its training loss, for each epoch or generation."""

    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        """The best trial: on the check rows, where there are any, and then the start competes too."""
        if not model.rules:
            raise Refusal("there are no rules to tune", "write some, or put a `partition` stage before this one")
        if self.descends and (output := model.stepped):
            message = f"`{output.name}` is defuzzified by `{output.method}`, which has no gradient to follow"
            raise Refusal(message, "use a population method: `optimise de`, `pso`, `ga` or `cmaes`")
        objective, rows, check = Objective(model, context, self.tune), context.rows, context.check
        if not objective.space.size:
            context.notes.append("no number is free to change")
            return model, rows
        if _has_placeholders(objective):
            model = solved(objective)
            objective = Objective(model, context, self.tune)
        best, least, last, judged = np.zeros(objective.space.size), inf, None, inf
        for done, (point, loss) in enumerate(self.trials(objective), 1):
            if point is not last:
                last, judged = point, objective.check_loss(point) if len(check) else -done if self.refines else loss
            if judged < least:
                best, least = point, judged
            checked = objective.headline(judged, len(check)) if len(check) else None
            context.curve.append(Epoch(objective.headline(loss, len(rows)), checked))
            context.advance(done, self.steps)
        tuned = objective.space.model_at(best)
        if len(check) and errors(model, rows, check) < errors(tuned, rows, check):
            return model, rows
        return tuned, rows


def _has_placeholders(objective: Objective) -> bool:
    """Equations that are all zeros only give their form. No small steps would get from there to the data."""
    values = [c.value for c in objective.space.coordinates if c.output is not None]
    return objective.context.scaled and 0 < len(values) <= MAX_COLUMNS and not any(values)
