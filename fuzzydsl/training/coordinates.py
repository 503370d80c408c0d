"""A model's free numbers as an optimiser's coordinates: each one's natural unit, its limits, and what moves with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from math import inf
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fuzzydsl.compiler.arrays import Floats, evaluate_columns
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.features import channel_table
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.expressions import Call, Constant, Expression, Name, Number, evaluate, map_leaves, names_in
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.rules import Equation, Is
from fuzzydsl.ir.variables import Input, Term, Variable
from fuzzydsl.training.dimensions import dimensions
from fuzzydsl.training.scores import deviations

MARGIN = 1e-3  # in units: how near a width may come to 0, or a corner to the next
_ONE = Constant(1.0)
Moments = dict[Expression, tuple[float, float]]  # each basis's mean and deviation
# The inputs' deviations and the moments so far. One set of rows serves model after model.
_known: WeakKeyDictionary[Rows, tuple[Floats, Moments]] = WeakKeyDictionary()


@dataclass(eq=False)
class Coordinate:
    positions: list[int]  # in the Numbering; several where equal corners are tied
    value: float
    unit: float  # a change of about one standard deviation
    is_premise: bool
    low: float = -inf
    high: float = inf
    kind: object = None  # shared by those that play one part in different terms or rules
    is_positive: bool = False  # by its family's requirement
    # For a number in which an output is linear:
    output: int | None = None
    basis: Expression | None = None  # what it multiplies
    mean: float = 0.0  # of the basis
    constant: "Coordinate | None" = None  # its equation's, which makes up for that mean
    is_constant: bool = False


class Order(NamedTuple):
    """`upper` stays at least `gap` above `lower`."""

    lower: Coordinate
    upper: Coordinate
    gap: float


class Condition(NamedTuple):
    """A term's requirement that is neither a limit nor an order."""

    requirement: Expression
    positions: dict[str, int]


@dataclass
class Coordinates:
    model: Model
    rows: Rows
    all: list[Coordinate] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.numbering = Numbering(self.model)
        parts = (part for rule in self.model.rules for part in rule.conclusions)
        self.concluded = {(part.variable, part.term) for part in parts if isinstance(part, Is)}
        if self.rows not in _known:
            _known[self.rows] = deviations(self.rows.inputs), {_ONE: (0.0, 1.0)}
        of_inputs, moments = _known[self.rows]
        spreads = [*of_inputs, *deviations(channel_table(self.model, self.rows))]
        owners = [*self.model.inputs, *(output for output, _ in self.model.channels)]
        self.spreads = {v.name: 1.0 if v.categories else float(s) for v, s in zip(owners, spreads, strict=True)}
        self.columns = self.rows.columns | self._hidden_results()
        self.moments = moments.copy() if self.model.hidden else moments  # hidden results change with the model
        for variable in self.model.all_variables.values():
            for term in variable.terms:
                positions = iter(self.numbering.terms[variable.name, term.name])
                for side, bound in enumerate(term.bounds):
                    self._term(variable, bound, list(islice(positions, len(bound.all_numbers))), side)
        for name, output in self.model.all_outputs.items():
            for named in output.equations:
                self._equation(Equation(name, named.expression), self.numbering.terms[name, named.name])
        for index, rule in enumerate(self.model.rules):
            for part in rule.conclusions:
                if isinstance(part, Equation):
                    self._equation(part, self.numbering.equations[index, part.variable, part.category])
            for position in self.numbering.weights.get(index, ()):
                self._add(position, 1.0, is_premise=True)

    def _hidden_results(self) -> dict[str, Floats]:
        """No column gives a hidden output's scale, so its present results do."""
        model, found = self.model, {}
        self.spreads |= {output.name: 1.0 for output in model.hidden}
        if read := tuple(output for output in model.hidden if output.name in model.feeding):
            unread = tuple(output for output in model.hidden if output not in read)
            results = Predictor(replace(model, outputs=model.outputs + read, hidden=unread)).rows(self.rows.inputs)[0]
            for output, column in zip(read, results.T[len(model.outputs) :], strict=False):
                found[output.name], known = column, column[np.isfinite(column)]
                if len(known) and not output.categories:
                    self.spreads[output.name] = float(deviations(np.log(known) if output.transform == "log" else known))
        return found

    def _add(self, position: int, unit: float, is_premise: bool) -> Coordinate | None:
        if not self.numbering.free[position]:
            return None
        number = self.numbering.numbers[position]
        self.all.append(Coordinate([position], number.value, unit, is_premise, *(number.bounds or (-inf, inf))))
        return self.all[-1]

    def _term(self, variable: Variable, term: Term, positions: list[int], side: int) -> None:
        """`side` is 1 for a type-2 term's lower bound."""
        family, is_premise = term.family, (variable.name, term.name) not in self.concluded
        if term.height and (height := self._add(positions[-1], 1.0, is_premise)):
            height.low, height.high = max(height.low, min(MARGIN, height.value)), min(height.high, 1.0)
        places = dict(zip(family.parameters, positions, strict=False))
        free = {
            name: coordinate
            for name, power in zip(family.parameters, dimensions(family), strict=True)
            if (coordinate := self._add(places[name], self.spreads[variable.name] ** power, is_premise))
        }
        for name, coordinate in free.items():
            coordinate.kind = variable.name, (family.name, side), name
        values = dict(zip(family.parameters, term.values, strict=True))
        pairs = []
        for requirement in family.requirements:
            if pair := _as_order(requirement, free, values):
                pairs.append(pair)
            elif free.keys() & set(names_in(requirement)):
                self.conditions.append(Condition(requirement, places))
        for first, second, _ in pairs:
            if isinstance(first, str) and isinstance(second, str) and values[first] == values[second]:
                self._tie(free, free[first], free[second], variable)
        orders: list[Order] = []
        for *sides, strict in pairs:
            low, high = (free[side] if isinstance(side, str) else side for side in sides)
            orders += filter(None, [_limit(low, high, strict)])
        for _ in orders:  # pass limits along the chains, so that clipping and then ordering gives a legal term
            for lower, upper, gap in orders:
                lower.high, upper.low = min(lower.high, upper.high - gap), max(upper.low, lower.low + gap)
        self.orders += sorted(orders, key=lambda order: order.lower.value)

    def _tie(self, free: dict[str, Coordinate], kept: Coordinate, other: Coordinate, variable: Variable) -> None:
        """Equal corners move together. An upright edge at the end of an input's range never moves in, leaving a gap."""
        if kept is other:
            return
        kept.positions += other.positions
        kept.low, kept.high = max(kept.low, other.low), min(kept.high, other.high)
        self.all.remove(other)
        free.update({name: kept for name, coordinate in free.items() if coordinate is other})
        if isinstance(variable, Input) and variable.range:
            if kept.value <= variable.range[0]:
                kept.high = min(kept.high, variable.range[0])
            elif kept.value >= variable.range[1]:
                kept.low = max(kept.low, variable.range[1])

    def _equation(self, equation: Equation, positions: range) -> None:
        name, owner = equation.variable, self.model.all_outputs[equation.variable]
        spread = self.spreads[name]
        # What later rules make of a result is not linear in its numbers.
        output = None if owner.hidden or name in self.model.feeding else list(self.model.all_outputs).index(name)
        bases = dict(_linear_parts(equation.expression, iter(positions), self.numbering.free))
        linear = []
        for place, position in enumerate(positions):
            if not (coordinate := self._add(position, 1.0, is_premise=False)):
                continue
            if position not in bases:
                coordinate.unit = self._unit_by_trial(equation.expression, place, coordinate.value, spread)
                continue
            coordinate.output, coordinate.basis = output, bases[position]
            coordinate.kind = name, equation.category, coordinate.basis
            linear.append(coordinate)
        constant = next((c for c in linear if c.basis == _ONE and (c.low, c.high) == (-inf, inf)), None)
        if first := constant or next((c for c in linear if c.basis == _ONE), None):
            first.is_constant = True
        for coordinate in linear:
            mean, deviation = self._moments(coordinate.basis or _ONE)
            if constant and coordinate.basis != _ONE:
                coordinate.mean, coordinate.constant = mean, constant
                coordinate.unit = spread / deviation if deviation else 0.0  # the rows say nothing about it
            else:
                coordinate.unit = spread / (float(np.hypot(mean, deviation)) or 1.0)

    def _moments(self, basis: Expression) -> tuple[float, float]:
        if basis not in self.moments:
            values = self.columns[basis.name] if isinstance(basis, Name) else self._evaluate(basis)
            values = values[np.isfinite(values)]
            self.moments[basis] = (
                (float(values.mean()), float(values.std() * (np.ptp(values) > 0))) if len(values) else (0, 0)
            )
        return self.moments[basis]

    def _unit_by_trial(self, expression: Expression, place: int, value: float, spread: float) -> float:
        """The change in a number that would move the equation by the output's deviation; at most its own size."""
        nudge, places = 1e-6 * (abs(value) or 1.0), count()
        nudged = map_leaves(
            expression, lambda x: Number(value + nudge) if isinstance(x, Number) and next(places) == place else x
        )
        with np.errstate(all="ignore"):
            slopes = (self._evaluate(nudged) - self._evaluate(expression)) / nudge
            slope = float(np.sqrt(np.mean(np.nan_to_num(slopes, posinf=0, neginf=0) ** 2)))
        return min(spread / slope if slope else inf, abs(value) or (inf if slope else 1.0))

    def _evaluate(self, expression: Expression) -> Floats:
        return evaluate_columns(expression, self.columns, len(self.rows))


def _as_order(
    requirement: Expression, free: dict[str, Coordinate], values: dict[str, float]
) -> tuple[str | float, str | float, bool] | None:
    """The lower and upper side, each a free parameter or a value, and whether they must differ."""
    if not isinstance(requirement, Call) or requirement.function not in ("<", "<=", ">", ">=", "!="):
        return None
    sides: list[tuple[float, str | float]] = []
    for side in requirement.arguments:
        moves = free.keys() & set(names_in(side))
        if moves and not isinstance(side, Name):
            return None
        sides.append((value := evaluate(side, values), side.name if moves and isinstance(side, Name) else value))
    if requirement.function[0] == ">" or sides[0][0] > sides[1][0]:  # `!=` keeps the order that it has now
        sides.reverse()
    return sides[0][1], sides[1][1], requirement.function in ("<", ">", "!=")


def _limit(lower: Coordinate | float, upper: Coordinate | float, strict: bool) -> Order | None:
    """Narrow a coordinate's limits, or give the order between two."""
    if isinstance(lower, Coordinate) and isinstance(upper, Coordinate):
        return None if lower is upper else Order(lower, upper, min(MARGIN * upper.unit, upper.value - lower.value))
    if isinstance(upper, Coordinate) and not isinstance(lower, Coordinate):
        upper.low = max(upper.low, min(upper.value, lower + strict * MARGIN * upper.unit))
        upper.is_positive |= strict and lower == 0
    elif isinstance(lower, Coordinate) and not isinstance(upper, Coordinate):
        lower.high = min(lower.high, max(lower.value, upper - strict * MARGIN * lower.unit))
    return None


def _linear_parts(
    expression: Expression, positions: Iterator[int], free: Sequence[bool]
) -> list[tuple[int, Expression]]:
    """The free numbers in which an expression is linear, all at once, each with what it multiplies."""
    if not isinstance(expression, Call):
        return [(position, _ONE)] if isinstance(expression, Number) and free[position := next(positions)] else []
    function, arguments = expression.function, expression.arguments
    parts = [_linear_parts(argument, positions, free) for argument in arguments]
    if function == "+":
        return [part for summand in parts for part in summand]
    side = 1 if function == "*" and not parts[0] else 0
    sides = {"neg": [0], "*": [side], "/": [0], "where": [1, 2]}.get(function, [])
    zero = Constant(0.0)

    def around(basis: Expression, side: int) -> Expression:
        if function == "*" and basis == _ONE:
            return arguments[1 - side]
        others = (arguments[0], zero, zero) if function == "where" else arguments
        return Call(function, (*others[:side], basis, *others[side + 1 :]))

    return [(position, around(basis, side)) for side in sides for position, basis in parts[side]]
