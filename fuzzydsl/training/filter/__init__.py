"""`filter` stages drop training rows. Check and test rows stay as they are."""

from abc import abstractmethod

from fuzzydsl.compiler.arrays import Flags
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.training.stage import Context, Refusal, Stage


class Filter(Stage):
    @abstractmethod
    def keeps(self, context: Context) -> Flags: ...

    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        kept = context.rows[self.keeps(context)]
        summary = f"{len(kept):,} of {len(context.rows):,} training rows"
        if len(kept) < 2:
            raise Refusal(f"this filter keeps {summary}", "loosen it")
        context.notes.append(f"kept {summary}")
        return model, kept
