"""Inputs, outputs and their terms."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isfinite
from typing import Self

from fuzzydsl.ir.categories import CATEGORY, Categories
from fuzzydsl.ir.expressions import Call, Expression, Name, Number
from fuzzydsl.ir.formulas import Family, Formula
from fuzzydsl.ir.options import (
    FLAG,
    NAME,
    NORM,
    NUMBER_OR_NAN,
    TEXT,
    Kind,
    choice,
    listed,
    option,
    read_options,
    real,
    spell_options,
    whole,
)
from fuzzydsl.ir.reader import ExpressionReader
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.spelling import spell, spell_float, spell_list
from fuzzydsl.syntax.tree import Comments, Node


@dataclass(frozen=True, slots=True)
class Term:
    name: str
    family: Family
    numbers: tuple[Number, ...]
    height: Number | None = None
    fixed: bool = False
    comments: Comments = field(default=Comments(), compare=False)

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(number.value for number in self.numbers)

    @property
    def all_numbers(self) -> tuple[Number, ...]:
        return (*self.numbers, self.height) if self.height else self.numbers

    def degree(self, x: float) -> float:
        return self.family.degree(x, self.values) * (self.height.value if self.height else 1)


@dataclass(frozen=True)
class Defuzzifier:
    method: str
    samples: int | None = option(None, whole(2, 100_000), "sum over this many points, as other tools do")
    grid: str = option("ends", choice("ends", "midpoints", "trapezoid", "left"), "where the samples lie")


TERM_METHODS = ("centroid",)
EQUATION_METHODS = ("weighted_average", "weighted_sum")
_METHOD = choice(*TERM_METHODS, *EQUATION_METHODS)


def _read_defuzzifier(node: Node, scope: Scope) -> Defuzzifier:
    if node.kind != "call":
        return Defuzzifier(_METHOD.read(node, scope))
    method = _METHOD.read(node.children[0], scope)
    if method in EQUATION_METHODS:
        scope.report.fail(node.children[1], f"`{method}` takes no options")
    errors = scope.report.errors
    options = read_options(Defuzzifier, f"`{method}`", node.children[1], scope)
    if "grid" in options and "samples" not in options and errors == scope.report.errors:
        scope.report.fail(node, "`grid` places samples, but their number is not given", "add `samples = 101`")
    return Defuzzifier(method, **options)


def _spell_defuzzifier(defuzzifier: Defuzzifier) -> str:
    options = spell_options(defuzzifier)
    return f"{defuzzifier.method}({', '.join(options)})" if options else defuzzifier.method


def _read_source(node: Node, scope: Scope) -> Expression:
    return Name(NAME.read(node, scope)) if node.kind == "string" else ExpressionReader(scope.report, None).read(node)


_DEFUZZIFIER = Kind(_METHOD.description, _read_defuzzifier, _spell_defuzzifier)
_SOURCE = Kind("a column, or a formula of columns", _read_source, spell)
_COLUMN = Kind[Expression]("a column", lambda node, scope: Name(NAME.read(node, scope)), spell)


@dataclass(frozen=True)
class Variable:
    name: str
    range: tuple[float, float] | None = None
    terms: tuple[Term, ...] = ()
    comments: Comments = field(default=Comments(), compare=False)
    categories: Categories | None = None
    unit: str = option("", TEXT, "shown in emitted code")
    from_: Expression | None = option(None, _COLUMN, "the column to read, if not that of the same name")
    missing: tuple[float, ...] = option((), listed(real()), "values that mean no reading, such as `[-999]`")

    @property
    def source(self) -> Expression:
        return self.from_ or Name(self.name)

    @cached_property
    def all_terms(self) -> tuple[Term, ...]:
        """One for each category, and then those that are declared."""
        codes = self.categories.codes if self.categories else {}
        return (*(Term(label, CATEGORY, (Number(code),), fixed=True) for label, code in codes.items()), *self.terms)

    @property
    def has_labels(self) -> bool:
        return self.categories is not None and not self.categories.numeric

    def shown(self, value: float) -> float | str | None:
        """A value as users see it: a category by its name."""
        return self.categories.values.get(value) if self.categories and self.has_labels else value

    def with_terms(self, terms: Sequence[Term]) -> Self:
        """The comments on terms that go move to the end of the variable's block."""
        kept = {term.comments for term in terms}
        orphans = [
            line for term in self.terms if term.comments not in kept for lines in term.comments for line in lines
        ]
        above, beside, below, after, within = self.comments
        if not self.terms:  # what ended its one line stays on that line
            beside, after = (*beside, *after), ()
        return replace(self, terms=tuple(terms), comments=Comments(above, beside, (*orphans, *below), after, within))

    @property
    def is_reading(self) -> bool:
        """Whether its values are a column's own, now or earlier, and so can be one of the `missing` marks."""
        source = self.source
        while isinstance(source, Call) and source.function == "lag":
            source = source.arguments[0]
        return isinstance(source, Name)


@dataclass(frozen=True)
class Input(Variable):
    from_: Expression | None = option(None, _SOURCE, "another column, or a formula such as `log(age)` or `lag(co2, 1)`")
    outside: str = option("hold", choice("hold", "extrapolate", "clamp", "error"), "what a value beyond the range gets")

    def refusal(self, value: float) -> str | None:
        """Why this value is refused, if it is: by `outside = error`, or as no category's code."""
        if self.categories and isfinite(value) and value not in (*self.categories.values, *self.missing):
            counting = "" if self.categories.numeric else ", which count from 0"
            return f"`{self.name}` is {spell_float(value)}, which is none of its categories {self.categories}{counting}"
        if self.outside != "error" or not self.range or not isfinite(value) or value in self.missing:
            return None
        if self.range[0] <= value <= self.range[1]:
            return None
        return f"`{self.name}` is {spell_float(value)}, outside its range {spell_list(self.range)}"


@dataclass(frozen=True)
class Output(Variable):
    defuzzify: Defuzzifier | None = option(None, _DEFUZZIFIER, "`centroid` for terms, `weighted_average` for equations")
    aggregate: Formula | None = option(None, NORM, "how conclusions combine: `max` for terms, `sum` for equations")
    default: float | None = option(None, NUMBER_OR_NAN, "the result when no rule fires")
    clamp: bool = option(False, FLAG, "keep the result within the range")
    transform: str = option("none", choice("none", "log"), "`log`: the rules model the output's logarithm")
