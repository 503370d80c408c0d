"""Rules as a .fis file has them: one test of each input at most, and one connective."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

from fuzzydsl.formats.system import Block, Group, Premise, Rule, System, Term, Test, Variable, joined, tests_in
from fuzzydsl.formats.writing.target import FUZZYLITES, Target
from fuzzydsl.ir.defuzzifiers import EQUATION_METHODS, SET_METHODS
from fuzzydsl.ir.spelling import spell_float

MAX_ALTERNATIVES = 64  # that one rule is split into


def _is_flat(premise: Premise) -> bool:
    tests = tests_in(premise)
    is_level = isinstance(premise, Test) or len(tests) == len(premise.parts)
    return is_level and len({test.variable for test in tests}) == len(tests)


def flattened(rule: Rule, block: Block, target: Target) -> list[Rule]:
    """A rule is split at its `or` where the aggregation puts the parts together again to the same effect."""
    premise, outputs = rule.premise, [part.variable for part in rule.conclusions]

    def joins_by(norm: str, methods: tuple[str, ...]) -> bool:
        suited = all(
            output.aggregate == norm and output.method and output.method.method in methods for output in outputs
        )
        return suited and not any(part.degree_hedges for part in rule.conclusions)

    premises = [premise]
    if not _is_flat(premise) and block.or_ == "max" and joins_by("max", SET_METHODS):
        premises = _alternatives(premise, target)
    elif (
        isinstance(premise, Group)
        and (premise.word, block.and_, block.or_, len(target.tools)) == ("or", "product", "probabilistic_sum", 2)
        and _is_flat(premise)
        and joins_by("sum", EQUATION_METHODS)
    ):  # MATLAB and Octave have no name in common for this norm, but a + b - ab = a + (1 - a)b
        tests = tests_in(premise)
        negated = [test._replace(hedges=() if test.hedges else ("not",)) for test in tests]
        premises = [joined("and", [*negated[:place], test]) for place, test in enumerate(tests)]
    for part in premises:
        if not _is_flat(part):
            names = [test.variable.name for test in tests_in(part)]
            twice = [name for name in names if names.count(name) > 1]
            target.refuse(f"a rule that tests `{twice[0]}` twice" if twice else "a rule with both `and` and `or`")
    return [replace(rule, premise=part) for part in premises]


def _alternatives(premise: Premise, target: Target) -> list[Premise]:
    if isinstance(premise, Test):
        return [premise]
    parts = [_alternatives(part, target) for part in premise.parts]
    if premise.word == "or":
        return [alternative for part in parts for alternative in part]
    if prod(map(len, parts)) > MAX_ALTERNATIVES:
        target.refuse("a rule with so many of both `and` and `or`")
    return [joined("and", list(choice)) for choice in product(*parts)]


def lines(system: System, target: Target) -> Iterator[str]:
    places = {term: place for variable in system.variables for place, term in enumerate(variable.terms, 1)}

    def indices(variables: list[Variable], parts: dict[Variable, tuple[Term, tuple[str, ...]]]) -> str:
        texts = []
        for variable in variables:
            term, hedges = parts.get(variable, (None, ()))
            fraction = "".join(f".{hedge}" for hedge in hedges if hedge != "not")
            texts.append(f"{'-' * ('not' in hedges)}{places[term]}{fraction}" if term else "0")
        return " ".join(texts)

    for rule in system.rules:
        tests = {test.variable: (test.term, test.hedges) for test in tests_in(rule.premise)}
        parts = rule.conclusions
        results = {part.variable: (part.term, part.hedges + part.degree_hedges) for part in parts}
        if len(parts) < len(system.outputs) and parts[0].term.is_equation:
            target.need(
                "a rule with an equation for only some outputs, which MATLAB counts as 0", "octave", *FUZZYLITES
            )
        connective = 2 if isinstance(rule.premise, Group) and rule.premise.word == "or" else 1
        weight = spell_float(rule.weight)
        yield f"{indices(system.inputs, tests)}, {indices(system.outputs, results)} ({weight}) : {connective}"
