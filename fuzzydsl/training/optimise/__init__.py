"""`optimise` stages tune a model's numbers and leave its structure alone."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import ClassVar

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import choice, option
from fuzzydsl.training import journal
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
        best, curve, context.notes[:] = journal.remembered("tuned", lambda: self._best_trial(objective))
        context.curve[:] = [Epoch(*epoch) for epoch in curve]
        tuned = objective.space.model_at(best)
        if len(check) and errors(model, rows, check) < errors(tuned, rows, check):
            return model, rows
        return tuned, rows

    def _best_trial(self, objective: Objective) -> tuple[Floats, list[Epoch], list[str]]:
        context, rows, check = objective.context, len(objective.context.rows), len(objective.context.check)
        best, least, last, judged, shown = np.zeros(objective.space.size), inf, None, inf, None
        for done, (point, loss) in enumerate(self.trials(objective), 1):
            if point is not last:
                last, judged = point, objective.check_loss(point) if check else -done if self.refines else loss
            epoch = Epoch(objective.headline(loss, rows), objective.headline(judged, check) if check else None)
            context.curve.append(epoch)
            if judged < least:
                best, least, shown = point, judged, epoch.check_rmse if check else epoch.train_rmse
                context.offer(partial(objective.space.model_at, best))
            context.advance(done, self.steps, shown)
        return best, context.curve, context.notes


def _has_placeholders(objective: Objective) -> bool:
    """Equations that are all zeros only give their form. No small steps would get from there to the data."""
    values = [c.value for c in objective.space.coordinates if c.output is not None]
    return objective.context.scaled and 0 < len(values) <= MAX_COLUMNS and not any(values)
