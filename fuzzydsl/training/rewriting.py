"""Cutting rules, tests, inputs and terms from a model. `usage` weighs each rule, where what merges is averaged."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.expressions import (
    Call,
    Expression,
    Number,
    coefficient,
    evaluate,
    is_call,
    map_leaves,
    names_in,
    numbers_in,
    operands,
)
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering, has_fixed, with_values
from fuzzydsl.ir.rules import Equation, Is, Premise, Rule, tests_in
from fuzzydsl.training.editing import redirected, with_each_rule, with_terms

# The coefficient of an input that has been dropped. It stays until the end, so that all trials share their kernels.
_DROPPED = Number(0.0, fixed=True)


def is_fixed(model: Model, rule: Rule) -> bool:
    """Whether the user has fixed any of it, or a term that it names."""
    terms = [
        t for test in _named(rule) for t in model.all_variables[test.variable].declared_terms if t.name == test.term
    ]
    return has_fixed(terms, [_with_equations(rule, _without_zeros)])


def tested(model: Model) -> set[str]:
    return {test.variable for rule in model.rules for test in tests_in(rule.premise)}


def inputs_used(model: Model) -> list[str]:
    equations = [c.expression for rule in model.rules for c in rule.conclusions if isinstance(c, Equation)]
    equations += [term.expression for output in model.all_outputs.values() for term in output.equations]
    used = tested(model).union(*(names_in(_without_zeros(equation)) for equation in equations))
    return [variable.name for variable in model.inputs if variable.name in used]


def without_rules(model: Model, rules: Collection[Rule]) -> Model:
    gone = set(map(id, rules))
    return _swept(with_each_rule(model, (None if id(rule) in gone else rule for rule in model.rules)), model)


def without_tests(model: Model, usage: Floats, names: Collection[str]) -> Model:
    """A rule keeps its tests if it would be left with none."""

    def without(premise: Premise) -> Premise | None:
        if isinstance(premise, Is):
            return None if premise.variable in names else premise
        parts = tuple(filter(None, map(without, premise.parts)))
        if len(parts) == 1 and premise.word in ("and", "or"):
            return parts[0]
        return replace(premise, parts=parts) if parts else None

    rules = (r if is_fixed(model, r) else replace(r, premise=without(r.premise) or r.premise) for r in model.rules)
    return _swept(_without_repeats(with_each_rule(model, rules), usage), model)


def without_inputs(model: Model, means: Mapping[str, float], usage: Floats, names: Collection[str]) -> Model:
    """In an equation each is taken to be at its mean, which the constant then makes up for."""

    def without(equation: Expression) -> Expression:
        summands, shift = list(operands(equation, "+")), 0.0
        for place, part in enumerate(summands):
            if isinstance(part, Call) and coefficient(part) and names_in(part) and set(names_in(part)) <= set(names):
                shift += evaluate(part, means)
                summands[place] = _dropped(part)
        for place, part in enumerate(summands):
            if isinstance(part, Number) and not part.bounds and np.isfinite(shift) and shift:
                summands[place], shift = Number(part.value + shift), 0.0
        return Call("+", tuple(summands)) if len(summands) > 1 else equation

    rules = (rule if is_fixed(model, rule) else _with_equations(rule, without) for rule in model.rules)
    return without_tests(with_each_rule(model, rules), usage, names)


def _dropped(product: Expression) -> Expression:
    if isinstance(product, Call):
        return Call(product.function, (_dropped(product.arguments[0]), *product.arguments[1:]))
    return _DROPPED


def without_zeros(model: Model) -> Model:
    return with_each_rule(model, (_with_equations(rule, _without_zeros) for rule in model.rules))


def with_merged_terms(model: Model, usage: Floats, pairs: Sequence[tuple[str, str, str]]) -> Model:
    """Each is a variable and two of its terms. Their mean goes by the name of the more used."""
    numbering, weights, names = Numbering(model), Counter[tuple[str, str]](), {}
    for rule, weight in zip(model.rules, usage.tolist(), strict=True):
        weights.update({(test.variable, test.term): weight for test in _named(rule)})
    values = np.array(numbering.values)
    for variable, *terms in pairs:
        kept, gone = keys = sorted(((variable, term) for term in terms), key=lambda key: -weights[key])
        places = [numbering.terms[key] for key in keys]
        values[places[0]] = np.average(values[np.array(places)], 0, [weights[key] or 1e-9 for key in keys])
        names[gone] = kept[1]
    merged = redirected(with_values(model, values), names)
    left = {name: [t for t in merged.all_variables[name].terms if (name, t.name) not in names] for name, _ in names}
    return _swept(_without_repeats(with_terms(merged, left), usage), model)


def _without_repeats(model: Model, usage: Floats) -> Model:
    """Rules of a block that have one premise, and conclude the same outputs, become the most used of them."""
    groups: dict[object, list[int]] = {}
    blocks = [place for place, block in enumerate(model.blocks) for _ in block.rules]
    for index, rule in enumerate(model.rules):
        key = blocks[index], rule.premise, tuple(part.variable for part in rule.conclusions)
        groups.setdefault(index if is_fixed(model, rule) else key, []).append(index)
    rules: list[Rule | None] = [None] * len(model.rules)
    for group in groups.values():
        group.sort(key=lambda index: -usage[index])
        rules[group[0]] = _blended([model.rules[index] for index in group], usage[group])
    return with_each_rule(model, rules)


def _blended(rules: Sequence[Rule], weights: Floats) -> Rule:
    """The first, with the mean of their numbers if their equations are of one form."""
    forms = {_with_equations(r, lambda e: map_leaves(e, _blank)).conclusions for r in rules}
    if len(rules) == 1 or len(forms) > 1:
        return rules[0]
    table = [
        [n.value for c in r.conclusions if isinstance(c, Equation) for n in numbers_in(c.expression)] for r in rules
    ]
    means = iter((weights @ np.array(table) / weights.sum()).tolist())

    def mean(leaf: Expression) -> Expression:
        return Number(next(means), leaf.fixed, leaf.bounds) if isinstance(leaf, Number) else leaf

    return _with_equations(rules[0], lambda equation: map_leaves(equation, mean))


def _blank(leaf: Expression) -> Expression:
    return replace(leaf, value=0.0) if isinstance(leaf, Number) else leaf


def _swept(model: Model, before: Model) -> Model:
    """Without the terms that the cut has left unused."""
    old, new = ({(t.variable, t.term) for rule in m.rules for t in _named(rule)} for m in (before, model))
    idle = old - new
    terms = {name: [t for t in model.all_variables[name].terms if (name, t.name) not in idle] for name, _ in idle}
    return with_terms(model, terms)


def _named(rule: Rule) -> Iterator[Is]:
    yield from tests_in(rule.premise)
    yield from (part for part in rule.conclusions if isinstance(part, Is))


def _with_equations(rule: Rule, change: Callable[[Expression], Expression]) -> Rule:
    parts = (replace(c, expression=change(c.expression)) if isinstance(c, Equation) else c for c in rule.conclusions)
    return replace(rule, conclusions=tuple(parts))


def _without_zeros(equation: Expression) -> Expression:
    def is_dropped(part: Expression) -> bool:
        return (number := coefficient(part)) == _DROPPED and number.text is None  # a user's `fixed 0` has its text

    if not is_call(equation, "+") or not any(map(is_dropped, summands := operands(equation, "+"))):
        return equation
    kept = tuple(part for part in summands if not is_dropped(part)) or (Number(0.0),)
    return Call("+", kept) if len(kept) > 1 else kept[0]
