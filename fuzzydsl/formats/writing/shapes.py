"""A term as one of the target's kinds of term, and its numbers."""

from collections.abc import Iterable
from itertools import pairwise
from math import inf, isfinite
from typing import NoReturn

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.rewriting.terms import beside
from fuzzydsl.formats.system import System, Term, Variable
from fuzzydsl.formats.vocabulary import Shape
from fuzzydsl.formats.writing.formulas import coefficients, infix
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.spelling import spell_float

FAR = 10  # widths of the range, for which a shoulder goes on where a tool has no infinite one
BOUNDED = ("triangle", "trapezoid", "ramp", "rectangle", "singleton", "points", "s_shape", "z_shape", "pi_shape")
_FUZZYLITE = {
    "fis": vocabulary.by_family(vocabulary.MATLAB_SHAPES + vocabulary.FUZZYLITE_FIS_SHAPES),
    "fll": vocabulary.by_family(vocabulary.FUZZYLITE_SHAPES),
    "fcl": vocabulary.by_family(vocabulary.FUZZYLITE_SHAPES),
}


def numbers_text(numbers: Iterable[float]) -> str:
    return " ".join(map(spell_float, numbers))


def span(variable: Variable) -> tuple[float, float]:
    """The range or, for a tool that needs a finite one, what the terms cover."""
    low, high = variable.range or (-inf, inf)
    values = [n for term in variable.terms for n in term.numbers[:: 1 + (term.family == "points")] if isfinite(n)]
    values += filter(isfinite, (low, high))
    low, high = (end if isfinite(end) else pick(values, default=0.0) for end, pick in ((low, min), (high, max)))
    return (low, high) if low < high else (low, low + max(1.0, abs(low)))


def linear(system: System, term: Term, target: Target) -> list[float] | None:
    names = {name: own for own, name in target.names.items()}
    inputs = [names.get(variable.name, variable.name) for variable in system.inputs]
    return coefficients(term.formula, inputs) if term.family == "function" and term.formula else None


def _fuzzylite_shape(term: Term, target: Target) -> Shape | None:
    shapes = _FUZZYLITE[target.format] | vocabulary.by_family(
        vocabulary.FUZZYLITE_8_SHAPES * target.among("fuzzylite8")
    )
    return shapes.get({"singleton": "rectangle", "inverted_bell": "bell"}.get(term.family, term.family))


def kind_of(system: System, term: Term, target: Target) -> str:
    """In fuzzylite: `constant`, `linear`, `discrete`, `function`, or a shape's name."""
    if term.family in ("constant", "points"):
        return "discrete" if term.family == "points" else "constant"
    shape = _fuzzylite_shape(term, target)
    return shape.name if shape else "linear" if linear(system, term, target) else "function"


def for_fuzzylite(system: System, term: Term, target: Target) -> tuple[str, str]:
    """The kind, and what follows it."""
    match kind := kind_of(system, term, target):
        case "constant":
            return kind, numbers_text(term.numbers)
        case "discrete":
            return kind, numbers_text([number for point in points(term) for number in point])
        case "linear":
            return kind, numbers_text(linear(system, term, target) or [])
        case "function" if term.formula:
            return kind, infix(term.formula, target)
    shape = _fuzzylite_shape(term, target)
    assert shape
    return kind, numbers_text([*shape.write(usual_numbers(term)), *[term.height] * (term.height != 1)])


def usual_numbers(term: Term) -> tuple[float, ...]:
    if term.family == "inverted_bell":
        return (*term.numbers[:2], -term.numbers[2])
    return term.numbers * (2 if term.family == "singleton" else 1)


def corners(term: Term) -> tuple[float, ...] | None:
    """As a trapezoid, whose shoulders have infinite corners."""
    match term.family, term.numbers:
        case "triangle", (left, peak, right):
            found = left, peak, peak, right
        case "trapezoid", (left, top, end, right):
            found = left, top, end, right
        case "rectangle" | "singleton", numbers:
            found = numbers[0], numbers[0], numbers[-1], numbers[-1]
        case "ramp", (zero, one):
            found = (zero, one, inf, inf) if zero < one else (-inf, -inf, one, zero)
        case _:
            return None
    return (*((-inf, -inf) if found[0] == -inf else found[:2]), *((inf, inf) if found[3] == inf else found[2:]))


def points(term: Term) -> list[tuple[float, float]]:
    """Its outline, with its height, if it is piecewise linear."""
    if term.family == "points":
        outline = list(zip(term.numbers[::2], term.numbers[1::2], strict=True))
    elif found := corners(term):
        outline = [
            point for point in dict.fromkeys(zip(found, (0.0, 1.0, 1.0, 0.0), strict=True)) if isfinite(point[0])
        ]
        outline += [(found[3], 0.0)] * (found[0] == found[3])
        outline = outline or [(0.0, 1.0)]
    else:
        outline = []
    return [(x, degree * term.height) for x, degree in outline]


def leaning(outline: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """With the foot of each upright edge moved outward, so that no two points share a value."""
    result = list(outline)
    for place, ((x, degree), (following, then)) in enumerate(pairwise(outline)):
        if x == following and degree < then:
            result[place] = beside(x, -inf), degree
        elif x == following and degree > then:
            result[place + 1] = beside(x, inf), then
    return sorted(result)


def refuse_term(variable: Variable, term: Term, target: Target) -> NoReturn:
    if term.family == "function":
        target.refuse(f"an equation for `{variable.name}` that is not linear in the inputs")
    feature = "a height" if term.height != 1 else f"the family `{term.family.strip('`')}`"
    target.refuse(f"{feature}, in the term `{term.name}` of `{variable.name}`")
