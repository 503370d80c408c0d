"""Each rule's firing strength, as a gate of the circuit."""

from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

from fuzzydsl.compiler.graph import replaced
from fuzzydsl.compiler.lowering.circuit import Circuit, Gate
from fuzzydsl.compiler.lowering.logarithms import is_exponential, logarithm
from fuzzydsl.compiler.lowering.templates import (
    Template,
    Use,
    applied,
    combination,
    membership,
    number,
    operand,
    reading,
)
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.rules import Block, Conclusion, Is, Premise, Rule, all_of, tests_in
from fuzzydsl.ir.variables import Output

_WEIGHT = Template(operand(0) * number(0), "WEIGHTS", "weight")


class Firing(NamedTuple):
    """A rule, as one output sees it."""

    index_: int
    rule: Rule
    block: Block
    conclusion: Conclusion


class Premises:
    def __init__(self, model: Model, numbering: Numbering) -> None:
        self.model, self.numbering, self.circuit = model, numbering, Circuit()
        self.inputs = {variable.name: place for place, variable in enumerate(model.inputs)}
        self.terms = {
            (variable.name, term.name): membership(term.family, term.height is not None)
            for variable in model.inputs
            for term in variable.all_terms
        }
        self.clustered = self._is_clustered()
        self.by_rule: dict[int, tuple[Gate, bool]] = {}
        self.tests: dict[tuple[Is, bool], Gate] = {}

    def firings(self, output: Output) -> Iterator[Firing]:
        rules = ((rule, block) for block in self.model.blocks for rule in block.rules)
        for index, (rule, block) in enumerate(rules):
            yield from (Firing(index, rule, block, part) for part in rule.conclusions if part.variable == output.name)

    def decays(self, firings: list[Firing]) -> bool:
        """Whether any of these rules tests a term, such as a Gaussian, whose tails would underflow."""
        fading = {key for key, template in self.terms.items() if is_exponential(template.formula)}
        return bool(fading) and any((t.variable, t.term) in fading for f in firings for t in tests_in(f.rule.premise))

    def strength(self, firing: Firing, log: bool = False) -> Gate:
        """The rule's strength, or with `log` its logarithm."""
        index, rule, block, _ = firing
        gate = self._cluster(firing, log) if self.clustered else self._premise(rule.premise, block, log)
        if rule.weight:
            gate = self._gate(_WEIGHT, log, (gate,), Use((), self.numbering.weights[index], index))
        self.by_rule[index] = gate, log
        return gate

    def join(self, norm: Formula, gates: list[Gate], log: bool) -> Gate:
        template = combination(norm)
        return reduce(lambda a, b: self._gate(template, log, (a, b)), gates)

    def _premise(self, premise: Premise, block: Block, log: bool) -> Gate:
        if isinstance(premise, Is):
            return self.tests.get((premise, log)) or self.tests.setdefault((premise, log), self._test(premise, log))
        parts = [self._premise(part, block, log) for part in premise.parts]
        if premise.word == "not":
            return self._gate(combination(self.model.origin.scope.hedges["not"]), log, (parts[0],))
        return self.join(block.and_ if premise.word == "and" else block.or_, parts, log)

    def _test(self, test: Is, log: bool) -> Gate:
        key = test.variable, test.term
        gate = self._gate(
            self.terms[key], log, (), Use((self.inputs[test.variable],), self.numbering.terms[key], Is(*key))
        )
        for hedge in reversed(test.hedges):
            gate = self._gate(combination(hedge), log, (gate,))
        return gate

    def _gate(self, template: Template, log: bool, operands: tuple[Gate, ...], use: Use = Use()) -> Gate:  # noqa: B008
        return self.circuit.gate(_logarithmic(template, len(operands)) if log else template, operands, use)

    def _is_clustered(self) -> bool:
        """Whether the rules are plain conjunctions of one shape, each with terms of its own, as clustering makes them.

        A whole premise is then one gate, and its terms' degrees never leave the registers.
        """
        shapes, used = set(), set[tuple[str, str]]()
        for rule in self.model.rules:
            keys = [(test.variable, test.term) for test in tests_in(rule.premise)]
            shapes.add(tuple((key[0], self.terms[key]) for key in keys))
            if len(shapes) > 1 or used.intersection(keys) or rule.premise != all_of([Is(*key) for key in keys]):
                return False
            used.update(keys)
        return True

    def _cluster(self, firing: Firing, log: bool) -> Gate:
        keys = [(test.variable, test.term) for test in tests_in(firing.rule.premise)]
        positions = [self.numbering.terms[key] for key in keys]
        parts = tuple((self.terms[key], len(numbers)) for key, numbers in zip(keys, positions, strict=True))
        use = Use(
            tuple(self.inputs[name] for name, _ in keys), tuple(p for run in positions for p in run), firing.index_
        )
        return self.circuit.gate(_conjunction(parts, firing.block.and_, log), (), use)


@cache
def _logarithmic(template: Template, arity: int) -> Template:
    return template._replace(formula=logarithm(template.formula, tuple(map(operand, range(arity)))))


@cache
def _conjunction(parts: tuple[tuple[Template, int], ...], norm: Formula, log: bool) -> Template:
    degrees, first = [], 0
    for index, (template, width) in enumerate(parts):
        holes = {number(place): number(first + place) for place in range(width)} | {reading(0): reading(index)}
        degrees.append(replaced(logarithm(template.formula) if log else template.formula, holes))
        first += width
    formula = reduce(lambda a, b: logarithm(applied(norm, a, b), (a, b)) if log else applied(norm, a, b), degrees)
    columns = list(dict.fromkeys(template.columns for template, _ in parts))
    title = f"{columns[0]} for each test" if len(columns) == 1 else "; ".join(template.columns for template, _ in parts)
    return Template(formula, "PREMISES", title)
