"""`optimise` stages tune a model's numbers and leave its structure alone."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import choice, option
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.scores import errors
from fuzzydsl.training.stage import Context, Epoch, Refusal, Stage

Trials = Iterator[tuple[Floats, float]]


@dataclass(frozen=True, kw_only=True)
class Optimiser(Stage):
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
        objective, rows, check = Objective(model, context, self.tune), context.rows, context.check
        if not objective.space.size:
            context.notes.append("no number is free to change")
            return model, rows
        best, least, last, judged = np.zeros(objective.space.size), inf, None, inf
        for done, (point, loss) in enumerate(self.trials(objective), 1):
            if point is not last:
                last, judged = point, objective.check_loss(point) if len(check) else loss
            if judged < least:
                best, least = point, judged
            checked = objective.rmse(judged, len(check)) if len(check) else None
            context.curve.append(Epoch(objective.rmse(loss, len(rows)), checked))
            context.advance(done, self.steps)
        tuned = objective.space.model_at(best)
        if len(check) and errors(model, rows, check) < errors(tuned, rows, check):
            return model, rows
        return tuned, rows
