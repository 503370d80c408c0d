"""Making terms, equations and rules from numbers, and putting them into a model."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from math import inf, log, sqrt
from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.features import Feature
from fuzzydsl.ir.defuzzifiers import EQUATION_METHODS
from fuzzydsl.ir.expressions import Call, Expression, Number, evaluate
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import has_fixed
from fuzzydsl.ir.rules import Block, Conclusion, Equation, Is, Rule, Table, all_of, default_norms
from fuzzydsl.ir.spelling import spell
from fuzzydsl.ir.variables import Output, Term, Variable
from fuzzydsl.syntax.tree import Comments
from fuzzydsl.training.naming import placeholder
from fuzzydsl.training.stage import Refusal

HALF_WIDTH = sqrt(2 * log(2))  # of a Gaussian, in sigmas


class Partition(NamedTuple):
    terms: Mapping[str, Sequence[Term]]  # by variable; one that is absent has none
    premises: Sequence[Sequence[Is]]
    conclusions: Sequence[tuple[Conclusion, ...]] = ()  # if empty, equations are to be fitted


def term_at(name: str, family: Family, middle: float, spread: float) -> Term:
    """A term that falls to 0.5 at `spread` from its middle."""
    if not family.start:
        fix = "choose one with a middle, such as `gaussian`; a family of your own needs a `start` line"
        raise Refusal(f"the family `{family.name}` does not say how to place a term", fix)
    values = tuple(float(evaluate(start, {"middle": middle, "spread": spread})) for start in family.start)
    if unmet := family.unmet(values):
        raise Refusal(f"the `start` of `{family.name}` breaks its requirement {spell(unmet)}")
    return Term(name, family, tuple(map(Number, values)))


def cluster_partition(
    columns: Sequence[Feature],
    centres: Floats,
    sigmas: Floats,
    term: Callable[[Feature, str, float, float], Term],
) -> Partition:
    """A rule for each row of `centres`, in their order. `term` makes one from a name, a centre and a sigma."""
    terms: dict[str, Sequence[Term]] = {}
    tests = []
    for variable, group in groupby(enumerate(columns), key=lambda pair: pair[1].variable):
        places, own = map(list, zip(*group, strict=True))
        if variable.categories:
            degrees = _category_degrees(own, centres[:, places], sigmas[:, places])
            made = [
                Term(placeholder(n), variable.categories.grades, tuple(map(Number, row)))
                for n, row in enumerate(degrees)
            ]
        else:
            pairs = zip(centres[:, places[0]].tolist(), sigmas[:, places[0]].tolist(), strict=True)
            made = [term(own[0], placeholder(n), *pair) for n, pair in enumerate(pairs)]
        terms[variable.name] = made
        tests.append([Is(variable.name, each.name) for each in made])
    return Partition(terms, list(zip(*tests, strict=True)))


def _category_degrees(indicators: list[Feature], centres: Floats, sigmas: Floats) -> list[list[float]]:
    """For each rule and category: the product of its Gaussians on the indicators, with the greatest scaled to 1."""
    categories = indicators[0].variable.categories
    assert categories
    rows = np.array([[label == feature.label for feature in indicators] for label in categories.labels], float)
    logs = -0.5 * np.sum(((rows - centres[:, None]) / sigmas[:, None]) ** 2, axis=2)
    return np.exp(np.maximum(logs - logs.max(axis=0), -200)).tolist()


def everywhere(variable: Variable, spec: Model) -> Partition:
    """One premise that always holds."""
    if variable.categories:
        term = Term(placeholder(0), variable.categories.grades, (Number(1.0),) * len(variable.categories.labels))
    else:
        term = Term(placeholder(0), spec.origin.scope.families["trapezoid"], tuple(map(Number, (-inf, -inf, inf, inf))))
    return Partition({variable.name: [term]}, [[Is(variable.name, term.name)]])


def equations(
    model: Model, bases: Sequence[Expression], coefficients: Floats, fixed: Container[Expression] = ()
) -> tuple[Conclusion, ...]:
    """One rule's. `coefficients` has a row for each channel: a number for each basis, and last the constant.

    Training will not change the numbers of the bases that are `fixed`.
    """
    made = []
    for (output, label), (*slopes, constant) in zip(model.channels, coefficients.tolist(), strict=True):
        products = [
            Call("*", (Number(slope, basis in fixed), basis)) for slope, basis in zip(slopes, bases, strict=True)
        ]
        made.append(
            Equation(output.name, Call("+", (*products, Number(constant))) if products else Number(constant), label)
        )
    return tuple(made)


def with_rules(model: Model, partition: Partition, notes: list[str]) -> Model:
    """The model with these terms and rules in place of its own."""
    terms = {name: partition.terms.get(name, ()) for name in model.variables}
    replaced = [v for v in model.variables.values() if v.terms and terms[v.name] is not v.terms]
    frozen = [f"the term `{v.name} is {term.name}`" for v in replaced for term in v.terms if has_fixed([term])]
    gone = [(o, term) for o in model.all_outputs.values() for term in (o.declared_terms if o.hidden else o.equations)]
    frozen += [f"the term `{output.name} is {term.name}`" for output, term in gone if has_fixed([term])]
    frozen += [f"rule {number}" for number, rule in enumerate(model.rules, 1) if has_fixed([], [rule])]
    if frozen:
        raise Refusal(f"this would discard what is `fixed` in {frozen[0]}", "remove `fixed`, or only tune: `--refit`")
    if replaced:
        notes.append(f"replaced the terms of {', '.join(f'`{variable.name}`' for variable in replaced)}")
    rules = tuple(
        Rule(all_of(list(tests)), parts) for tests, parts in zip(partition.premises, partition.conclusions, strict=True)
    )
    return replace(
        model,
        inputs=tuple(variable.with_terms(terms[variable.name]) for variable in model.inputs),
        outputs=tuple(_suited(output, terms[output.name]) for output in model.outputs),
        hidden=(),
        blocks=(Block(items=rules, comments=_comments(model), **default_norms(rules, model.origin.scope)),),
    )


def _suited(output: Output, terms: Sequence[Term]) -> Output:
    """Without the options that belong to the other kind of rule."""
    suits = output.defuzzify and (output.defuzzify.method in EQUATION_METHODS) != bool(terms)
    suits = suits and (output.method != "tsukamoto" or terms is output.terms)
    options = {"defuzzify": output.defuzzify if suits else None, "aggregate": output.aggregate if terms else None}
    return replace(output.with_terms(terms), equations=(), **options)  # type: ignore[arg-type]


def _comments(model: Model) -> Comments:
    """Those of the rules that are replaced, which are the user's to delete."""
    found = [output.comments for output in model.hidden]
    found += [t.comments for o in model.all_outputs.values() for t in (o.declared_terms if o.hidden else o.equations)]
    for block in model.blocks:
        found.append(block.comments._replace(below=(), after=()))
        for item in block.items:
            found += [item.comments, *(item.line_comments if isinstance(item, Table) else ())]
        found.append(block.comments._replace(above=(), beside=()))
    return Comments(above=tuple(line for comments in found for lines in comments for line in lines))
