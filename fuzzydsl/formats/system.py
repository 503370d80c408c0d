"""A model as other tools see it: what the readers make and the writers take.

Families, hedges, norms and methods have the language's names. Each part knows its place in the file that it came from.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from math import inf
from typing import NamedTuple

from fuzzydsl.formats.dialects import Dialect
from fuzzydsl.ir.defuzzifiers import Defuzzifier
from fuzzydsl.ir.expressions import Call, Constant, Expression, Name, walk
from fuzzydsl.syntax.diagnostics import Located, Span

NOWHERE = Span(0, 1)
MAX_CORNERS = 40  # of a polyline that becomes a formula
NEAR_SAMPLES = 2.5  # within so many of a constant lies the spike that stands in for it
DEFAULT_WEIGHT = 1e-300  # the weight of a rule that stands in for the defaults
ARGUMENT = Name("")  # in a term's formula, the value being graded; no variable can have this name


@dataclass(eq=False)
class Term:
    """A family with its numbers, a `constant`, or a formula: a set's `curve`, or a `function`, which may be either."""

    name: str
    family: str
    numbers: tuple[float, ...] = ()
    height: float = 1.0
    formula: Expression | None = None
    inverse: Expression | None = None  # of a degree, for a tool that cannot invert the family
    fixed: bool = False
    at: Located = NOWHERE
    notes: list[str] = field(default_factory=list)

    @property
    def is_equation(self) -> bool:
        return self.family in ("constant", "function")

    @property
    def reads_strength(self) -> bool:
        """Of an equation: in fuzzylite, its `x` is its rule's strength."""
        return self.formula is not None and ARGUMENT in walk(self.formula)


@dataclass(eq=False)
class Variable:
    name: str
    is_output: bool = False
    range: tuple[float, float] | None = None
    terms: list[Term] = field(default_factory=list)
    enabled: bool = True
    clamp: bool = False
    method: Defuzzifier | None = None
    aggregate: str | None = None
    default: float | None = None
    holds: bool = False  # its last result, where no rule fires
    hidden: bool = False
    constants: list[float] = field(default_factory=list)  # for which its sets stand in
    at: Located = NOWHERE
    notes: list[str] = field(default_factory=list)
    _added: dict[tuple[object, ...], Term] = field(default_factory=dict)

    def added(self, term: Term) -> Term:
        """A term that the file lacks. It is added once, however many rules need it."""
        key = term.name, term.family, term.numbers, term.formula
        if key not in self._added:
            self._added[key] = term
            self.terms.append(term)
        return self._added[key]


class Test(NamedTuple):
    variable: Variable
    term: Term
    hedges: tuple[str, ...] = ()  # they apply from right to left


class Group(NamedTuple):
    """`and` or `or` of its parts, or a hedge of its one part."""

    word: str
    parts: tuple["Premise", ...]


Premise = Test | Group


class Conclusion(NamedTuple):
    variable: Variable
    term: Term
    hedges: tuple[str, ...] = ()  # of the term's set
    degree_hedges: tuple[str, ...] = ()  # of the rule's weighted strength


@dataclass(eq=False)
class Rule:
    premise: Premise
    conclusions: list[Conclusion]
    weight: float = 1.0
    at: Located = NOWHERE
    notes: list[str] = field(default_factory=list)


class Activation(NamedTuple):
    """Which of a block's rules count, in fuzzylite."""

    method: str
    rules: int = 1
    comparison: str = ">="
    threshold: float = 0.0
    at: Located = NOWHERE


@dataclass(eq=False)
class Block:
    name: str = ""
    rules: list[Rule] = field(default_factory=list)
    and_: str | None = None
    or_: str | None = None
    implication: str | None = None
    by_degree: bool = False  # a test of an output is what earlier rules gave that term
    activation: Activation | None = None
    enabled: bool = True
    at: Located = NOWHERE
    notes: list[str] = field(default_factory=list)


@dataclass
class System:
    name: str
    dialect: Dialect
    inputs: list[Variable] = field(default_factory=list)
    outputs: list[Variable] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    declarations: dict[str, str] = field(default_factory=dict)  # families and hedges that the prelude lacks, by name
    notes: list[str] = field(default_factory=list)
    closing_notes: list[str] = field(default_factory=list)

    @property
    def variables(self) -> list[Variable]:
        return [*self.inputs, *self.outputs]

    @property
    def rules(self) -> list[Rule]:
        return [rule for block in self.blocks for rule in block.rules]

    def concluded(self) -> dict[Variable, list[Term]]:
        """For each output, the term of each of its rules."""
        terms: dict[Variable, list[Term]] = {output: [] for output in self.outputs}
        for part in (part for rule in self.rules for part in rule.conclusions):
            terms[part.variable].append(part.term)
        return terms

    def scale(self, factor: float, terms: Iterable[Term]) -> None:
        """Multiply the weights of all rules, and the heights of these terms."""

        def times(number: float) -> float:
            return float(f"{number * factor:.15g}")

        for rule in self.rules:
            rule.weight = times(rule.weight)
        for term in terms:
            if term.family == "points":
                term.numbers = tuple(times(n) if place % 2 else n for place, n in enumerate(term.numbers))
            else:
                term.height = times(term.height)

    def names(self) -> "Names":
        """A source of names for further variables."""
        names = Names()
        for variable in self.variables:
            names.new(variable.name)
        return names

    def tested(self) -> set[Variable]:
        return {test.variable for rule in self.rules for test in tests_in(rule.premise)}

    def always(self, variable: Variable | None = None, hedges: tuple[str, ...] = ()) -> Test:
        """A test that any value passes."""
        variable = variable if variable and not variable.is_output else self.inputs[0]
        return Test(variable, variable.added(Term("any", "rectangle", (-inf, inf), fixed=True, at=variable.at)), hedges)

    def never(self, variable: Variable | None = None) -> Test:
        return self.always(variable, ("not",))

    def declared_hedge(self, name: str, formula: str) -> str:
        name = name.replace(".", "_").replace("-", "m").replace("+", "")
        self.declarations[name] = f"hedge {name}(m) = {formula}"
        return name


def call(function: str, *arguments: Expression | float) -> Call:
    return Call(function, tuple(map(_expression, arguments)))


def _expression(value: Expression | float) -> Expression:
    return Constant(float(value)) if isinstance(value, float | int) else value


def through(points: Sequence[tuple[Expression | float, Expression | float]], x: Expression) -> Expression:
    """Straight lines through points in rising order of x, level beyond the first and the last."""
    formula = _expression(points[-1][1])
    for (left, start), (right, end) in reversed(list(pairwise(points))):
        slope = call("/", call("+", end, call("neg", start)), call("+", right, call("neg", left)))
        line = call("+", start, call("*", slope, call("+", x, call("neg", left))))
        formula = call("where", call("<=", x, right), line, formula)
    return call("where", call("<=", x, points[0][0]), points[0][1], formula)


def joined(word: str, parts: list[Premise]) -> Premise:
    """Norms are associative, so parentheses around the same connective go."""
    flat = [p for part in parts for p in (part.parts if isinstance(part, Group) and part.word == word else [part])]
    return flat[0] if len(flat) == 1 else Group(word, tuple(flat))


def hedged(premise: Premise, hedges: tuple[str, ...]) -> Premise:
    if isinstance(premise, Test):
        return premise._replace(hedges=hedges + premise.hedges)
    for hedge in reversed(hedges):
        premise = Group(hedge, (premise,))
    return premise


def parts_of(premise: Premise) -> Iterator[Premise]:
    yield premise
    if isinstance(premise, Group):
        for part in premise.parts:
            yield from parts_of(part)


def tests_in(premise: Premise) -> list[Test]:
    return [part for part in parts_of(premise) if isinstance(part, Test)]


def with_tests(premise: Premise, change: Callable[[Test], Premise]) -> Premise:
    if isinstance(premise, Test):
        return change(premise)
    return Group(premise.word, tuple(with_tests(part, change) for part in premise.parts))


def connects(block: Block, word: str) -> Rule | None:
    """The first of its rules that has `and`, or `or`."""
    groups = ((rule, part) for rule in block.rules for part in parts_of(rule.premise) if isinstance(part, Group))
    return next((rule for rule, group in groups if group.word == word), None)


class Names:
    """Hands out names that differ from each other, and from those that are spoken for."""

    def __init__(self, spoken_for: Container[str] = ()) -> None:
        self.spoken_for = spoken_for
        self.given: dict[str, Iterator[int]] = {}

    def new(self, wish: str) -> str:
        name = wish
        while name in self.given or (name != wish and name in self.spoken_for):
            name = f"{wish}_{next(self.given[wish])}"
        self.given[name] = count(2)
        return name
