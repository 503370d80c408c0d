"""Making terms, equations and rules from numbers, and putting them into a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from math import log, sqrt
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
from fuzzydsl.ir.variables import Output, Term
from fuzzydsl.syntax.tree import Comments
from fuzzydsl.training.stage import Refusal

HALF_WIDTH = sqrt(2 * log(2))  # of a Gaussian, in sigmas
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
    terms: Mapping[str, Sequence[Term]]  # by variable; one that is absent has none
    premises: Sequence[Sequence[Is]]
    conclusions: Sequence[tuple[Conclusion, ...]] = ()  # if empty, equations are to be fitted


def ordered_names(count: int) -> list[str]:
    """Names for so many terms, from the lowest up."""
    return _NAMES.get(count) or [f"level_{rank}" for rank in range(1, count + 1)]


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
    table: Floats,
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
            prefix = "mix_" * (1 + any(label.startswith("mix_") for label in variable.categories.labels))
            made = [
                Term(f"{prefix}{n}", variable.categories.grades, tuple(map(Number, row)))
                for n, row in enumerate(degrees, 1)
            ]
            terms[variable.name] = made
        else:
            middles, widths = centres[:, places[0]], sigmas[:, places[0]]
            order = np.argsort(middles, kind="stable")
            names = _names_by_place(middles[order], table[:, places[0]])
            made = [
                term(own[0], names[rank], float(c), float(s))
                for rank, c, s in zip(np.argsort(order), middles, widths, strict=True)
            ]
            terms[variable.name] = [made[place] for place in order]
        tests.append([Is(variable.name, each.name) for each in made])
    return Partition(terms, list(zip(*tests, strict=True)))


def _names_by_place(middles: Floats, column: Floats) -> list[str]:
    """For rising middles. Two terms that both lie midway are `medium_1` and `medium_2`, and never `low` and `high`."""
    zones = ordered_names(1 if len(middles) < 2 else 3 if len(middles) <= 3 else 5)
    shares = (middles - column.min()) / (np.ptp(column) or 1.0)
    words = [zones[zone] for zone in np.clip(shares * len(zones), 0, len(zones) - 1).astype(int)]
    return [word + f"_{words[: n + 1].count(word)}" * (words.count(word) > 1) for n, word in enumerate(words)]


def _category_degrees(indicators: list[Feature], centres: Floats, sigmas: Floats) -> list[list[float]]:
    """For each rule and category: the product of its Gaussians on the indicators, with the greatest scaled to 1."""
    categories = indicators[0].variable.categories
    assert categories
    rows = np.array([[label == feature.label for feature in indicators] for label in categories.labels], float)
    logs = -0.5 * np.sum(((rows - centres[:, None]) / sigmas[:, None]) ** 2, axis=2)
    return np.exp(np.maximum(logs - logs.max(axis=0), -200)).tolist()


def equations(model: Model, bases: Sequence[Expression], coefficients: Floats) -> tuple[Conclusion, ...]:
    """One rule's. `coefficients` has a row for each channel: a number for each basis, and last the constant."""
    made = []
    for (output, label), (*slopes, constant) in zip(model.channels, coefficients.tolist(), strict=True):
        products = [Call("*", (Number(slope), basis)) for slope, basis in zip(slopes, bases, strict=True)]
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
