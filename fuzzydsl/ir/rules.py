"""Rules, rule tables and the blocks that hold them."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fuzzydsl.ir.expressions import Expression, Number
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.options import NAME, NORM, choice, option
from fuzzydsl.ir.scope import Scope
from fuzzydsl.syntax.tree import Comments


@dataclass(frozen=True, slots=True)
class Is:
    """`variable is term`, as a test or as a conclusion. Hedges apply from right to left."""

    variable: str
    term: str
    hedges: tuple[Formula, ...] = ()


@dataclass(frozen=True, slots=True)
class Connective:
    word: str  # and, or, not, hedge
    parts: tuple["Premise", ...]
    hedge: Formula | None = None  # of its one part; `word` is then `hedge`


@dataclass(frozen=True, slots=True)
class Equation:
    variable: str
    expression: Expression
    category: str | None = None  # whose score this is, in a classifier


Premise = Is | Connective
Conclusion = Is | Equation


@dataclass(frozen=True, slots=True)
class Rule:
    premise: Premise
    conclusions: tuple[Conclusion, ...]
    weight: Number | None = None
    fixed: bool = False
    comments: Comments = field(default=Comments(), compare=False)


@dataclass(frozen=True)
class Table:
    """A rule matrix. Each rule tests one term of `rows` and one of `columns`."""

    output: str
    row_terms: tuple[str, ...]
    column_terms: tuple[str, ...]
    rules: tuple[Rule, ...]
    fixed: bool = False
    comments: Comments = field(default=Comments(), compare=False)
    line_comments: tuple[Comments, ...] = field(default=(), compare=False)
    rows: str = option("", NAME, "the input whose terms begin the lines")
    columns: str = option("", NAME, "the input whose terms head the columns")


@dataclass(frozen=True, kw_only=True)
class Block:
    name: str | None = None
    items: tuple[Rule | Table, ...]
    comments: Comments = field(default=Comments(), compare=False)
    and_: Formula = option(None, NORM, "`product` in a block of equations, else `min`")
    or_: Formula = option(None, NORM, "`probabilistic_sum` in a block of equations, else `max`")
    implication: Formula | None = option(None, NORM, "how a rule's strength shapes its term: `min`")
    chaining: str = option(
        "value",
        choice("value", "degree"),
        "a test of an output grades its result, or is what earlier rules gave the term",
    )

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return _rules_in(self.items)


def _rules_in(items: Iterable[Rule | Table]) -> tuple[Rule, ...]:
    return tuple(rule for item in items for rule in (item.rules if isinstance(item, Table) else [item]))


def default_norms(items: Iterable[Rule | Table], scope: Scope, equations: Container[Is] = ()) -> dict[str, Any]:
    """The options of a block of these rules that sets none. `equations` are the conclusions that name one."""
    norms = scope.norms
    if all(isinstance(part, Equation) or part in equations for rule in _rules_in(items) for part in rule.conclusions):
        return {"and_": norms["product"], "or_": norms["probabilistic_sum"]}
    return {"and_": norms["min"], "or_": norms["max"], "implication": norms["min"]}


def tests_in(premise: Premise) -> Iterator[Is]:
    for part in (premise,) if isinstance(premise, Is) else premise.parts:
        if isinstance(part, Is):
            yield part
        else:
            yield from tests_in(part)


def all_of(tests: list[Is]) -> Premise:
    return tests[0] if len(tests) == 1 else Connective("and", tuple(tests))


def hedges_in(premise: Premise) -> Iterator[Formula]:
    if isinstance(premise, Is):
        yield from premise.hedges
    else:
        yield from filter(None, [premise.hedge])
        for part in premise.parts:
            yield from hedges_in(part)
