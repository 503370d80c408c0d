"""Each rule's firing strength, as a gate of the circuit."""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import product
from math import nan
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, apply, ordered, real, replaced
from fuzzydsl.compiler.lowering.circuit import Circuit, Gate
from fuzzydsl.compiler.lowering.logarithms import is_exponential, logarithm
from fuzzydsl.compiler.lowering.templates import (
    Template,
    Use,
    applied,
    combination,
    graded,
    number,
    operand,
    operation,
    reading,
)
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.rules import Block, Conclusion, Is, Premise, Rule, all_of, tests_in
from fuzzydsl.ir.variables import Output

_WEIGHT = Template(operand(0) * number(0), "WEIGHTS", "weight")
_SAME, _NOTHING = Template(operand(0), "CHAINED"), Template(real(0), "UNCONCLUDED")


class Firing(NamedTuple):
    """A rule, as one output sees it."""

    index_: int
    rule: Rule
    block: Block
    conclusion: Conclusion


class Premises:
    """With type-2 terms a strength is an interval, and `lower` asks for its lower end."""

    def __init__(self, model: Model, numbering: Numbering, sparse: bool = False, single: bool = False) -> None:
        self.most_factors = 5 if single else 40  # of tails at about 1e-7 each, before their product underflows
        self.model, self.numbering, self.circuit = model, numbering, Circuit()
        readable = [*model.inputs, *(model.all_outputs[name] for name in model.feeding)]
        self.readings = {variable.name: place for place, variable in enumerate(readable)}
        self.terms = {(variable.name, term.name): term for variable in readable for term in variable.all_terms}
        self.templates = {key: graded(term) for key, term in self.terms.items()}
        self.has_intervals = model.has_intervals
        self.rules = [(rule, block) for block in model.blocks for rule in block.rules]
        self.by_rule: dict[tuple[int, bool], tuple[Gate, bool]] = {}  # by index and `lower`; with `log`
        self.tests: dict[tuple[Is, bool, bool], Gate] = {}
        self.chained: dict[tuple[int, str, str, bool], Gate] = {}  # by rule, output, term and `lower`
        chains = any(block.chaining == "degree" for block in model.blocks)
        self.clustered = not (chains or self.has_intervals) and self._is_clustered()
        self.sparse = sparse  # whether rows may take different steps
        self.may_skip = sparse and not (chains or self.has_intervals or self.clustered)  # the rules that do not fire
        if chains:
            self._chain()

    def firings(self, output: Output) -> Iterator[Firing]:
        for index, (rule, block) in enumerate(self.rules):
            yield from (Firing(index, rule, block, part) for part in rule.conclusions if part.variable == output.name)

    def decays(self, firings: list[Firing]) -> bool:
        """Whether a rule's strength could underflow: it tests a Gaussian or the like, or multiplies many tails."""
        fading = {key for key, template in self.templates.items() if is_exponential(template.formula)}
        tailed = {key for key, template in self.templates.items() if _has_tails(template.formula)}

        def underflows(firing: Firing) -> bool:
            tested = [(test.variable, test.term) for test in tests_in(firing.rule.premise)]
            is_long = sum(key in tailed for key in tested) > self.most_factors and operation(firing.block.and_) == "*"
            return is_long or not fading.isdisjoint(tested)

        return bool(fading or tailed) and any(map(underflows, firings))

    def strength(self, firing: Firing, log: bool = False, lower: bool = False) -> Gate:
        """The rule's strength, or with `log` its logarithm."""
        index, rule, _, _ = firing
        gate = self._cluster(firing, log) if self.clustered else self._premise(rule.premise, firing, log, lower)
        if rule.weight:
            gate = self._gate(_WEIGHT, log, (gate,), Use((), self.numbering.weights[index], index))
        self.by_rule[index, lower] = gate, log
        return gate

    def degree(self, part: Premise, firing: Firing) -> Gate:
        """Of a part of this rule's premise."""
        return self._premise(part, firing, False, False)

    def written(self, index: int, degrees: Array) -> Node:
        """Where a rule's strength can be read after a row; nan if no result needs it."""
        gate, log = self.by_rule.get((index, False), (None, False))
        if gate is None or gate.place < 0:
            return real(nan)
        return apply("exp", degrees[gate.place]) if log else degrees[gate.place]

    def are_intervals(self, firings: list[Firing], log: bool = False) -> bool:
        return self.has_intervals and any(self.strength(f, log) is not self.strength(f, log, True) for f in firings)

    def join(self, norm: Formula, gates: list[Gate], log: bool) -> Gate:
        template = combination(norm)
        return reduce(lambda a, b: self._gate(template, log, (a, b)), gates)

    def _premise(self, premise: Premise, firing: Firing, log: bool, lower: bool) -> Gate:
        if isinstance(premise, Is):
            if self.chained and (firing.index_, premise.variable, premise.term, False) in self.chained:
                return self._test(premise, firing, log, lower)
            key = premise, log, lower
            return self.tests.get(key) or self.tests.setdefault(key, self._test(premise, firing, log, lower))
        if premise.word in ("not", "hedge"):
            hedge = premise.hedge or self.model.origin.scope.hedges["not"]
            part = self._premise(premise.parts[0], firing, log, self.end([hedge], lower))
            return self._gate(combination(hedge), log, (part,))
        parts = [self._premise(part, firing, log, lower) for part in premise.parts]
        return self.join(firing.block.and_ if premise.word == "and" else firing.block.or_, parts, log)

    def end(self, hedges: Sequence[Formula], lower: bool) -> bool:
        """The end of an interval that these hedges take to the given one. Each that falls swaps the two."""
        return self.has_intervals and lower != (sum(hedge.trend < 0 for hedge in hedges) % 2 == 1)

    def _test(self, test: Is, firing: Firing, log: bool, lower: bool) -> Gate:
        key, lower = (test.variable, test.term), self.end(test.hedges, lower)
        if gate := self.chained.get((firing.index_, *key, lower)):
            gate = self.circuit.gate(logarithmic(_SAME, 0), (gate,)) if log else gate
        else:
            term, positions = self.terms[key], self.numbering.terms[key]
            own = positions if lower else positions[: len(term.bounds[0].all_numbers)]
            gate = self._gate(graded(term, lower), log, (), Use((self.readings[test.variable],), own, Is(*key)))
        for hedge in reversed(test.hedges):
            gate = self._gate(combination(hedge), log, (gate,))
        return gate

    def _chain(self) -> None:
        """`chaining = degree`: what the rules above each one have given to the outputs' terms that it tests."""
        outputs, ends = self.model.all_outputs, (False, True)[: 1 + self.has_intervals]
        tested = [
            [
                (t.variable, t.term)
                for t in tests_in(rule.premise)
                if t.variable in outputs and block.chaining == "degree"
            ]
            for rule, block in self.rules
        ]
        wanted, so_far = {Is(*key) for keys in tested for key in keys}, dict[tuple[str, str, bool], Gate]()
        norms = {name: self.model.aggregation(output) for name, output in outputs.items()}
        for index, (rule, block) in enumerate(self.rules):
            for (name, term), lower in product(tested[index], ends):
                self.chained[index, name, term, lower] = so_far.get((name, term, lower)) or self.circuit.gate(_NOTHING)
            for part, lower in product(rule.conclusions, ends):
                if isinstance(part, Is) and part in wanted:
                    key, gate = (
                        (part.variable, part.term, lower),
                        self.strength(Firing(index, rule, block, part), lower=lower),
                    )
                    so_far[key] = (
                        self.circuit.join(norms[part.variable], [so_far[key], gate]) if key in so_far else gate
                    )

    def _gate(self, template: Template, log: bool, operands: tuple[Gate, ...], use: Use = Use()) -> Gate:  # noqa: B008
        return self.circuit.gate(logarithmic(template, len(operands)) if log else template, operands, use)

    def _is_clustered(self) -> bool:
        """Whether the rules are plain conjunctions of one shape, each with terms of its own, as clustering makes them.

        A whole premise is then one gate, and its terms' degrees never leave the registers.
        """
        shapes, used = set(), set[tuple[str, str]]()
        for rule in self.model.rules:
            keys = [(test.variable, test.term) for test in tests_in(rule.premise)]
            shapes.add(tuple((key[0], self.templates.get(key)) for key in keys))
            if len(shapes) > 1 or used.intersection(keys) or rule.premise != all_of([Is(*key) for key in keys]):
                return False
            used.update(keys)
        return True

    def _cluster(self, firing: Firing, log: bool) -> Gate:
        keys = [(test.variable, test.term) for test in tests_in(firing.rule.premise)]
        positions = [self.numbering.terms[key] for key in keys]
        parts = tuple((self.templates[key], len(numbers)) for key, numbers in zip(keys, positions, strict=True))
        use = Use(
            tuple(self.readings[name] for name, _ in keys), tuple(p for run in positions for p in run), firing.index_
        )
        return self.circuit.gate(_conjunction(parts, firing.block.and_, log), (), use)


@cache
def logarithmic(template: Template, arity: int) -> Template:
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


@cache
def _has_tails(degree: Node) -> bool:
    """As a bell or a sigmoid has."""
    return any(node.op in ("^", "exp") for node in ordered([degree]))
