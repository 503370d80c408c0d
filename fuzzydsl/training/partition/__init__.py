"""`partition` stages make terms and rules from the rows, replacing earlier ones."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from fuzzydsl.data.features import channel_table, features
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.expressions import Expression
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import MAX_RULES, Model
from fuzzydsl.ir.options import FAMILY, choice, option
from fuzzydsl.training.consequents import check_columns, ridge_option, solved
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.rule_bases import Partition, equations, term_at, with_rules
from fuzzydsl.training.stage import Context, Refusal, Stage


@dataclass(frozen=True, kw_only=True)
class Partitioner(Stage):
    family: Family | None = option(None, FAMILY, "of the terms: `gaussian`")
    consequent: str = option("linear", choice("linear", "constant"), "the form of the rules' equations")
    ridge: float | None = ridge_option()

    def validate(self) -> None:
        if self.family:
            term_at("", self.family, 1.0, 0.1)

    @abstractmethod
    def partition(self, model: Model, context: Context) -> Partition: ...

    def check_size(self, model: Model, rules: int, fix: str = "ask for fewer") -> None:
        """To be called before the rules are made."""
        if rules > MAX_RULES:
            amount = f"{rules:,}" if rules < 10**15 else f"about 10^{len(str(rules)) - 1}"
            raise Refusal(f"this would make {amount} rules, and the limit is {MAX_RULES:,}", fix)
        classes = max(len(output.categories.labels) if output.categories else 1 for output in model.outputs)
        if self.consequent != "terms":
            check_columns(rules * classes * (len(self.bases(model)) + 1))

    def bases(self, model: Model) -> list[Expression]:
        """What the equations' coefficients multiply."""
        return [feature.expression for feature in features(model)] if self.consequent == "linear" else []

    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        partition = self.partition(model, context)
        if partition.conclusions:
            return with_rules(model, partition, context.notes), context.rows
        bases, means = self.bases(model), channel_table(model, context.rows).mean(axis=0)
        flat = equations(model, bases, np.column_stack([np.zeros((len(means), len(bases))), means]))
        model = with_rules(model, partition._replace(conclusions=[flat] * len(partition.premises)), context.notes)
        return solved(Objective(model, context, "consequents"), self.ridge, keep_idle=False), context.rows
