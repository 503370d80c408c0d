"""`partition` stages make terms and rules from the rows, replacing earlier ones."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.expressions import Call, Expression, Name, Number, evaluate
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import MAX_RULES, Model
from fuzzydsl.ir.numbers import has_fixed
from fuzzydsl.ir.options import FAMILY, choice, option
from fuzzydsl.ir.rules import Block, Equation, Is, Rule, all_of, default_norms
from fuzzydsl.ir.spelling import spell
from fuzzydsl.ir.variables import EQUATION_METHODS, Output, Term
from fuzzydsl.syntax.tree import Comments
from fuzzydsl.training.consequents import Consequents, check_columns, ridge_option
from fuzzydsl.training.objective import Objective, modelled
from fuzzydsl.training.stage import Context, Refusal, Stage

_NAMES = {
    1: ["any"],
    2: ["low", "high"],
    3: ["low", "medium", "high"],
    4: ["very_low", "low", "high", "very_high"],
    5: ["very_low", "low", "medium", "high", "very_high"],
    6: ["lowest", "very_low", "low", "high", "very_high", "highest"],
    7: ["lowest", "very_low", "low", "medium", "high", "very_high", "highest"],
}


class Partition(NamedTuple):
    terms: Mapping[str, Sequence[Term]]  # by input
    premises: Sequence[Sequence[Is]]


def ordered_names(count: int) -> list[str]:
    """Names for so many terms, from the lowest up."""
    return _NAMES.get(count) or [f"level_{rank}" for rank in range(1, count + 1)]


def term_at(name: str, family: Family, middle: float, spread: float) -> Term:
    """A term that falls to 0.5 at `spread` from its middle."""
    assert family.start
    values = tuple(float(evaluate(start, {"middle": middle, "spread": spread})) for start in family.start)
    if unmet := family.unmet(values):
        raise Refusal(f"the `start` of `{family.name}` breaks its requirement {spell(unmet)}")
    return Term(name, family, tuple(map(Number, values)))


@dataclass(frozen=True, kw_only=True)
class Partitioner(Stage):
    family: Family | None = option(None, FAMILY, "of the terms: `gaussian`")
    consequent: str = option("linear", choice("linear", "constant"), "the form of the rules' equations")
    ridge: float | None = ridge_option()

    def validate(self) -> None:
        if self.family and not self.family.start:
            fix = "give it a line such as `start center = middle, width = spread`, or choose another"
            raise Refusal(f"the family `{self.family.name}` does not say how to place a term", fix)

    @abstractmethod
    def partition(self, model: Model, context: Context) -> Partition: ...

    def check_size(self, model: Model, rules: int, fix: str = "ask for fewer") -> None:
        """To be called before the rules are made."""
        if rules > MAX_RULES:
            amount = f"{rules:,}" if rules < 10**15 else f"about 10^{len(str(rules)) - 1}"
            raise Refusal(f"this would make {amount} rules, and the limit is {MAX_RULES:,}", fix)
        check_columns(rules * (len(model.inputs) + 1 if self.consequent == "linear" else 1))

    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        terms, premises = self.partition(model, context)
        replaced = [variable for variable in model.variables.values() if terms.get(variable.name) is not variable.terms]
        if has_fixed([term for variable in replaced for term in variable.terms], model.rules):
            raise Refusal(
                "this would discard something that is `fixed`", "remove `fixed`, or tune the rules as they are"
            )
        means = modelled(context.rows).mean(axis=0).tolist()
        equations = tuple(
            Equation(o.name, self._flat(model, mean)) for o, mean in zip(model.outputs, means, strict=True)
        )
        rules = tuple(Rule(all_of(list(tests)), equations) for tests in premises)
        model = replace(
            model,
            inputs=tuple(variable.with_terms(terms[variable.name]) for variable in model.inputs),
            outputs=tuple(map(_for_equations, model.outputs)),
            blocks=(Block(items=rules, comments=_comments(model), **default_norms(rules, model.origin.scope)),),
        )
        objective = Objective(model, context, "consequents")
        point = Consequents(objective, self.ridge, keep_idle=False).solved(np.zeros(objective.space.size))
        return objective.space.model_at(point), context.rows

    def _flat(self, model: Model, level: float) -> Expression:
        if self.consequent == "constant":
            return Number(level)
        return Call("+", (*(Call("*", (Number(0.0), Name(variable.name))) for variable in model.inputs), Number(level)))


def _for_equations(output: Output) -> Output:
    suits = output.defuzzify and output.defuzzify.method in EQUATION_METHODS
    return replace(output.with_terms(()), defuzzify=output.defuzzify if suits else None, aggregate=None)


def _comments(model: Model) -> Comments:
    """Those of the rules that are replaced, which are the user's to delete."""
    notes = [part.comments for block in model.blocks for part in (block, *block.items)]
    return Comments(above=tuple(line for comments in notes for lines in comments for line in lines))
