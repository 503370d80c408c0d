"""Changing a model's rules and terms, with its tables and comments kept."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import TypeVar

from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Block, Is, Premise, Rule, Table, tests_in
from fuzzydsl.ir.variables import Input, Output, Term

Kind = TypeVar("Kind", Input, Output)


def with_terms(model: Model, terms: Mapping[str, Sequence[Term]]) -> Model:
    """`terms` is by variable. One that is absent keeps its own."""

    def changed(variables: tuple[Kind, ...]) -> tuple[Kind, ...]:
        return tuple(v.with_terms(terms[v.name]) if v.name in terms else v for v in variables)

    return replace(model, inputs=changed(model.inputs), outputs=changed(model.outputs), hidden=changed(model.hidden))


def with_each_rule(model: Model, rules: Iterable[Rule | None]) -> Model:
    """One for each of the model's rules, in order. None drops it."""
    remaining, blocks = iter(rules), list[Block]()
    for block in model.blocks:
        items: list[Rule | Table] = []
        orphans: list[str] = []
        for item in block.items:
            old = item.rules if isinstance(item, Table) else (item,)
            new = [rule for rule in [next(remaining) for _ in old] if rule]
            if isinstance(item, Table) and (table := _tabled(item, new)):
                items.append(table)
                continue
            items += new
            lost = [item.comments, *item.line_comments] if isinstance(item, Table) else [item.comments] * (not new)
            orphans += [line for comments in lost for lines in comments for line in lines]
        comments = block.comments._replace(below=(*orphans, *block.comments.below))
        blocks += [replace(block, items=tuple(items), comments=comments)] if items else []
    return replace(model, blocks=tuple(blocks))


def _tabled(table: Table, rules: Sequence[Rule]) -> Table | None:
    """The table of these rules, if they still make one. Lines and columns that have none go."""
    cells = [tuple(test.term for test in tests_in(rule.premise)) for rule in rules]
    places: dict[tuple[str, ...], int] = {
        cell: place for place, cell in enumerate(product(table.row_terms, table.column_terms))
    }
    if not cells or not places.keys() >= set(cells) or any(places[a] >= places[b] for a, b in pairwise(cells)):
        return None
    rows, columns = map(set, zip(*cells, strict=True))
    lines = list(zip([True, *(term in rows for term in table.row_terms)], table.line_comments, strict=False))
    orphans = [line for stays, comments in lines if not stays for group in comments for line in group]
    return replace(
        table,
        rules=tuple(rules),
        row_terms=tuple(term for term in table.row_terms if term in rows),
        column_terms=tuple(term for term in table.column_terms if term in columns),
        line_comments=tuple(comments for stays, comments in lines if stays),
        comments=table.comments._replace(below=(*orphans, *table.comments.below)),
    )


def with_tests(rule: Rule, change: Callable[[Is], Is]) -> Rule:
    """Each `variable is term` is changed, in the conclusions too."""

    def changed(premise: Premise) -> Premise:
        if isinstance(premise, Is):
            return change(premise)
        return replace(premise, parts=tuple(map(changed, premise.parts)))

    conclusions = tuple(change(part) if isinstance(part, Is) else part for part in rule.conclusions)
    return replace(rule, premise=changed(rule.premise), conclusions=conclusions)


def redirected(model: Model, names: Mapping[tuple[str, str], str]) -> Model:
    """Rules that name one of these terms, each with its variable, name the other instead."""

    def change(test: Is) -> Is:
        return Is(test.variable, names.get((test.variable, test.term), test.term), test.hedges)

    return with_each_rule(model, (with_tests(rule, change) for rule in model.rules))
