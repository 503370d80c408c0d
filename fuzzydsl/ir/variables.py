"""Inputs, outputs and their terms."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, isfinite
from typing import NamedTuple, Self

from fuzzydsl.ir.categories import CATEGORY, Categories
from fuzzydsl.ir.defuzzifiers import DEFUZZIFIER, Defuzzifier
from fuzzydsl.ir.expressions import Call, Expression, Name, Number
from fuzzydsl.ir.formulas import Family, Formula
from fuzzydsl.ir.options import (
    FLAG,
    NAME,
    NORM,
    NUMBER_OR_NAN,
    TEXT,
    Kind,
    Mismatch,
    choice,
    listed,
    option,
    real,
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
    lower: "Term | None" = None  # of an interval type-2 term, whose upper bound is the rest of this

    @property
    def bounds(self) -> tuple["Term", ...]:
        """As ordinary terms: itself, or its upper and its lower bound."""
        return (replace(self, lower=None), replace(self.lower, fixed=self.fixed)) if self.lower else (self,)

    @property
    def values(self) -> tuple[float, ...]:
        return tuple([number.value for number in self.numbers])

    @property
    def all_numbers(self) -> tuple[Number, ...]:
        own = (*self.numbers, self.height) if self.height else self.numbers
        return own + self.lower.all_numbers if self.lower else own

    def degree(self, x: float) -> float:
        return self.family.degree(x, self.values) * (self.height.value if self.height else 1)


@dataclass(frozen=True, slots=True)
class EquationTerm:
    """An output's equation with a name, which several rules can conclude."""

    name: str
    expression: Expression
    fixed: bool = False
    comments: Comments = field(default=Comments(), compare=False)


class Previous(NamedTuple):
    """`default = previous`: the last result is held."""

    first: float | None = None  # until there has been one


def _read_default(node: Node, scope: Scope) -> float | Previous | None:
    if (node.kind, node.text) == ("name", "previous"):
        return Previous()
    if node.kind == "call" and node.children[0].text == "previous":
        if len(given := node.children[1].children) != 1:
            raise Mismatch("`previous(0)` gives 0 until a rule has fired")
        return Previous(NUMBER_OR_NAN.read(given[0], scope))
    return NUMBER_OR_NAN.read(node, scope)


def _spell_default(default: float | Previous | None) -> str:
    if isinstance(default, Previous):
        return "previous" if default.first is None else f"previous({spell_float(default.first)})"
    return NUMBER_OR_NAN.spell(default)


def _read_source(node: Node, scope: Scope) -> Expression:
    return Name(NAME.read(node, scope)) if node.kind == "string" else ExpressionReader(scope.report, None).read(node)


_DEFAULT = Kind("a number, `nan`, `previous` or `previous(number)`", _read_default, _spell_default)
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
    def limits(self) -> tuple[float, float]:
        """Its range, or with none the whole line."""
        return self.range or (-inf, inf)

    @property
    def source(self) -> Expression:
        return self.from_ or Name(self.name)

    @cached_property
    def all_terms(self) -> tuple[Term, ...]:
        """One for each category, and then those that are declared."""
        codes = self.categories.codes if self.categories else {}
        return (*(Term(label, CATEGORY, (Number(code),), fixed=True) for label, code in codes.items()), *self.terms)

    @property
    def declared_terms(self) -> tuple[Term | EquationTerm, ...]:
        return self.terms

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
    equations: tuple[EquationTerm, ...] = ()
    defuzzify: Defuzzifier | None = option(None, DEFUZZIFIER, "`centroid` for terms, `weighted_average` for equations")
    aggregate: Formula | None = option(None, NORM, "how conclusions combine: `max` for terms, `sum` for equations")
    default: float | Previous | None = option(None, _DEFAULT, "the result when no rule fires")
    clamp: bool = option(False, FLAG, "keep the result within the range")
    transform: str = option("none", choice("none", "log"), "`log`: the rules model the output's logarithm")
    hidden: bool = option(False, FLAG, "only later rules read it: it needs no column, and is not a result")

    @property
    def declared_terms(self) -> tuple[Term | EquationTerm, ...]:
        return (*self.terms, *self.equations)

    @property
    def labels(self) -> Sequence[str | None]:
        """Of its channels: a classifier has one for each category."""
        return self.categories.labels if self.categories else [None]

    @property
    def method(self) -> str | None:
        return self.defuzzify.method if self.defuzzify else None

    @property
    def holds(self) -> bool:
        return isinstance(self.default, Previous)

    @property
    def fallback(self) -> float | None:
        """The result when no rule fires, and there is none to hold."""
        return self.default.first if isinstance(self.default, Previous) else self.default
