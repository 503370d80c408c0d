"""A model's numbers in one fixed order: each variable's terms, then each rule's equations and weight."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import isfinite

from fuzzydsl.ir.expressions import Expression, Number, map_leaves, numbers_in
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Equation, Rule, Table
from fuzzydsl.ir.variables import EquationTerm, Output, Term, Variable


class Numbering:
    """Where each number stands in that order, and whether training may change it."""

    def __init__(self, model: Model) -> None:
        self.numbers: list[Number] = []
        self.free: list[bool] = []
        self.terms: dict[tuple[str, str], range] = {}  # by variable and term
        self.equations: dict[tuple[int, str, str | None], range] = {}  # by rule, output and category
        self.weights: dict[int, range] = {}  # by rule
        for variable in model.all_variables.values():
            for term in variable.all_terms:
                self.terms[variable.name, term.name] = self._add(term.all_numbers, term.fixed)
            for named in variable.equations if isinstance(variable, Output) else ():
                self.terms[variable.name, named.name] = self._add(numbers_in(named.expression), named.fixed)
        for index, rule in enumerate(model.rules):
            for conclusion in rule.conclusions:
                if isinstance(conclusion, Equation):
                    self.equations[index, conclusion.variable, conclusion.category] = self._add(
                        numbers_in(conclusion.expression), rule.fixed
                    )
            if rule.weight:
                self.weights[index] = self._add([rule.weight], rule.fixed or not rule.weight.bounds)

    def _add(self, numbers: Iterable[Number], fixed: bool) -> range:
        start = len(self.numbers)
        self.numbers += numbers
        self.free += [not (fixed or number.fixed) and isfinite(number.value) for number in self.numbers[start:]]
        return range(start, len(self.numbers))

    @cached_property
    def values(self) -> list[float]:
        return [number.value for number in self.numbers]


def has_fixed(terms: Sequence[Term | EquationTerm], rules: Sequence[Rule] = ()) -> bool:
    """Whether the user has marked any of these, or any number in them, as `fixed`."""
    numbers = [rule.weight for rule in rules if rule.weight]
    for part in (*terms, *(part for rule in rules for part in rule.conclusions if isinstance(part, Equation))):
        numbers += part.all_numbers if isinstance(part, Term) else numbers_in(part.expression)
    return any(item.fixed for items in (terms, rules, numbers) for item in items)


def with_values(model: Model, values: Iterable[float]) -> Model:
    """The model with other values for all its numbers."""
    change = _Change(iter(values))
    inputs = tuple(replace(variable, terms=change.terms(variable)) for variable in model.inputs)
    outputs, hidden = (tuple(map(change.output, group)) for group in (model.outputs, model.hidden))
    blocks = tuple(replace(block, items=tuple(map(change.item, block.items))) for block in model.blocks)
    return replace(model, inputs=inputs, outputs=outputs, hidden=hidden, blocks=blocks)


class _Change:
    def __init__(self, values: Iterator[float]) -> None:
        self.values = values

    def number(self, number: Number) -> Number:
        value = float(next(self.values))
        return number if value == number.value else Number(value, number.fixed, number.bounds)

    def leaf(self, leaf: Expression) -> Expression:
        return self.number(leaf) if isinstance(leaf, Number) else leaf

    def term(self, term: Term) -> Term:
        numbers = tuple(map(self.number, term.numbers))
        height = term.height and self.number(term.height)
        lower = term.lower and self.term(term.lower)
        return Term(term.name, term.family, numbers, height, term.fixed, term.comments, lower)

    def output(self, output: Output) -> Output:
        terms = self.terms(output)
        equations = (replace(term, expression=map_leaves(term.expression, self.leaf)) for term in output.equations)
        return replace(output, terms=terms, equations=tuple(equations))

    def terms(self, variable: Variable) -> tuple[Term, ...]:
        return tuple(map(self.term, variable.all_terms))[len(variable.all_terms) - len(variable.terms) :]

    def rule(self, rule: Rule) -> Rule:
        conclusions = tuple(
            replace(part, expression=map_leaves(part.expression, self.leaf)) if isinstance(part, Equation) else part
            for part in rule.conclusions
        )
        return Rule(rule.premise, conclusions, rule.weight and self.number(rule.weight), rule.fixed, rule.comments)

    def item(self, item: Rule | Table) -> Rule | Table:
        return replace(item, rules=tuple(map(self.rule, item.rules))) if isinstance(item, Table) else self.rule(item)
