"""Formulas with holes. All that share a template are computed by one loop over a table."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, Role, minimum, ordered, rebuilt, replaced, variable, whole
from fuzzydsl.compiler.program import Builder, Table
from fuzzydsl.compiler.translate import with_names
from fuzzydsl.ir.formulas import Family, Formula
from fuzzydsl.ir.variables import Term

_NUMBERS = Array("number", Role.PARAMETER, whole(0))


def operand(index: int) -> Node:
    """The hole for a degree that was computed earlier."""
    return variable(f"operand_{index}")


def reading(index: int) -> Node:
    """The hole for an input's value."""
    return variable(f"reading_{index}")


def number(index: int) -> Node:
    """The hole for one of the model's numbers."""
    return _NUMBERS[index]


class Template(NamedTuple):
    formula: Node
    name: str  # for its tables
    columns: str = ""  # what its numbers are


class Use(NamedTuple):
    """What fills a template's holes."""

    readings: Sequence[int] = ()  # inputs, by position
    numbers: Sequence[int] = ()  # by position in the model's Numbering
    label: object = None


@cache
def membership(family: Family, scaled: bool) -> Template:
    """A term's degree. With `scaled`, a last number is its height."""
    names = {name: number(index) for index, name in enumerate(family.parameters)}
    degree = _with_reciprocals(with_names(family.membership, names | {"x": reading(0)}))
    columns = ", ".join([*family.parameters, *["height"] * scaled])
    return Template(number(len(names)) * degree if scaled else degree, f"{family.name.upper()}_TERMS", columns)


def graded(term: Term, lower: bool = False) -> Template:
    """A term's degree, from all of its numbers. A type-2 term's lower bound is cut off at its upper one."""
    upper = membership(term.family, term.height is not None)
    if not (lower and term.lower):
        return upper
    own, first = graded(term.lower), len(term.all_numbers) - len(term.lower.all_numbers)
    formula = replaced(own.formula, {number(at): number(first + at) for at in range(len(term.lower.all_numbers))})
    return Template(minimum(formula, upper.formula), f"LOWER_{own.name}", f"{upper.columns}; lower {own.columns}")


def applied(formula: Formula, *degrees: Node) -> Node:
    return with_names(formula.body, dict(zip(formula.parameters, degrees, strict=True)))


@cache
def combination(formula: Formula) -> Template:
    """A hedge or a norm, of earlier degrees."""
    return Template(applied(formula, *map(operand, range(len(formula.parameters)))), f"{formula.name.upper()}_OPERANDS")


def operation(norm: Formula) -> str | None:
    """`min`, `max`, `*` or `+`, if the norm is just that, whatever its name."""
    formula = combination(norm).formula
    return formula.op if set(formula.args) == {operand(0), operand(1)} else None


def _with_reciprocals(root: Node) -> Node:
    """Multiply by a divisor's reciprocal, which is computed once. Not where a corner must be hit exactly."""
    nodes = ordered([root])
    if any(node.op in ("where", "min", "max") for node in nodes):
        return root
    new: dict[Node, Node] = {}
    for node in nodes:
        args = [new[arg] for arg in node.args]
        shared = node.op == "/" and node.varies and not args[1].varies
        new[node] = args[0] * (1 / args[1]) if shared else rebuilt(node, args)
    return new[root]


def fill(template: Template, uses: Sequence[Use], k: Node, readings: Array | Node, build: Builder) -> Node:
    """The formula of use `k`, with the tables that it reads. `readings` is the inputs' array, or one value for all."""
    holes: dict[Node, Node] = {}
    if width := len(uses[0].numbers):
        positions = [position for use in uses for position in use.numbers]
        values, labels = [build.values[position] for position in positions], [use.label for use in uses]
        numbers = build.table(template.name, Role.PARAMETER, Table(values, width, template.columns, labels, positions))
        holes |= {number(index): numbers[width * k + index] for index in range(width)}
    if isinstance(readings, Node):
        return replaced(template.formula, holes | {reading(0): readings})
    for index, column in enumerate(zip(*(use.readings for use in uses), strict=True)):
        same = min(column) == max(column)
        place = column[0] if same else build.indices(f"{template.name}_INPUT", column, "the input that each reads")[k]
        holes[reading(index)] = readings[place]
    return replaced(template.formula, holes)
