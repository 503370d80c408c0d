"""The lines of a variable's block: terms, interval type-2 terms, and an output's named equations."""

from dataclasses import replace
from math import isclose, isfinite

from fuzzydsl.errors import counted
from fuzzydsl.ir.categories import Categories
from fuzzydsl.ir.expressions import FUNCTIONS, Number, evaluate, names_in, numbers_in
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.polylines import MAX_POINTS, polyline
from fuzzydsl.ir.reader import ExpressionReader, check_bounds, read_number
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.spelling import spell, spell_float
from fuzzydsl.ir.variables import EquationTerm, Term
from fuzzydsl.syntax.diagnostics import Reporter
from fuzzydsl.syntax.tree import Node, Statement, unfixed

_MATLAB = {
    "trimf": "triangle", "trapmf": "trapezoid", "gaussmf": "gaussian", "gauss2mf": "gaussian2", "gbellmf": "bell",
    "sigmf": "sigmoid", "dsigmf": "sigmoid_difference", "psigmf": "sigmoid_product", "smf": "s_shape",
    "zmf": "z_shape", "pimf": "pi_shape", "linsmf": "rising", "linzmf": "falling",
}  # fmt: skip
_INTERVAL = Family("interval", ("upper", "lower"), Number(0))  # only to match arguments with
_POINTS = "write points([0, 0], [2, 1], [5, 0])"


def is_equation(line: Statement, scope: Scope) -> bool:
    """Whether a line of an output's block calls no family."""
    value = unfixed(unfixed(line.head).children[1])
    call = unfixed(value.children[1]) if value.kind == "multiply" else value
    return call.kind != "call" or (call.children[0].text in FUNCTIONS and call.children[0].text not in scope.families)


def read_equation_term(line: Statement, reader: ExpressionReader) -> EquationTerm:
    name, value = unfixed(line.head).children
    expression = reader.read(value)
    for number in numbers_in(expression):
        check_bounds(number, value, reader.report)
    return EquationTerm(name.text, expression, line.head.kind == "fixed", line.comments)


def read_term(line: Statement, scope: Scope, categories: Categories | None, span: tuple[float, float] | None) -> Term:
    name, value = unfixed(line.head).children
    call, report = unfixed(value), scope.report
    if call.kind == "call" and call.children[0].text == "interval" and "interval" not in scope.families:
        upper, lower = (_term(name.text, node, scope, categories) for node in _arguments(_INTERVAL, call, report))
        term = replace(_with_fixed_numbers(upper), fixed=value.kind == "fixed", lower=_with_fixed_numbers(lower))
        _check_order(upper, lower, span, call, report)
    else:
        term = _term(name.text, value, scope, categories)
    for bound in term.bounds:
        _check_degrees(bound, span, line.head, report)
        _check_inverse(bound, line.head, report)
    fixed = term.fixed or line.head.kind == "fixed"
    return Term(term.name, term.family, term.numbers, term.height, fixed, line.comments, term.lower)


def _term(name: str, value: Node, scope: Scope, categories: Categories | None) -> Term:
    report, height = scope.report, None
    call = unfixed(value)
    if call.kind == "multiply":
        height, call = read_number(call.children[0], report), call.children[1]
        if not 0 < height.value <= 1:
            report.fail(value, "a term's height must be above 0 and at most 1", "lower it, or leave it out")
    fixed = "fixed" in (value.kind, call.kind)
    if (call := unfixed(call)).kind != "call":
        report.fail(value, "a term is a family with its numbers", f"for example: {name} = triangle(0, 5, 10)")
    written = call.children[0].text
    if categories and written != "grades" and not categories.numeric:
        report.fail(call.children[0], "a term of categories gives each a degree", _usage(categories.grades))
    if written not in scope.families:
        if written in _MATLAB:
            report.fail(call.children[0], f"there is no family `{written}`", _usage(scope.families[_MATLAB[written]]))
        if written == "interval":
            report.fail(value, "`interval` stands alone, around two ordinary terms", "give each of them its height")
        if written == "points":
            return Term(name, *_points(call, scope), height, fixed)
    family = categories.grades if categories and written == "grades" else scope.family(call.children[0])
    term = Term(
        name, family, tuple(read_number(node, report) for node in _arguments(family, call, report)), height, fixed
    )
    if unmet := family.unmet(term.values):
        values = dict(zip(family.parameters, term.values, strict=True))
        given = " and ".join(f"{name} is {spell_float(values[name])}" for name in names_in(unmet))
        report.fail(call, f"`{family.name}` requires {spell(unmet)}, but {given}", _usage(family))
    return term


def _points(call: Node, scope: Scope) -> tuple[Family, tuple[Number, ...]]:
    report, pairs, numbers = scope.report, call.children[1].children, list[Number]()
    if not 1 <= len(pairs) <= MAX_POINTS:
        report.fail(call, f"`points` takes from 1 to {MAX_POINTS} points, not {len(pairs):,}", _POINTS)
    for pair in pairs:
        if pair.kind != "list" or len(pair.children) != 2:
            report.fail(pair, "a point is a value and its degree, in square brackets", _POINTS)
        x, degree = (read_number(node, report) for node in pair.children)
        if not (isfinite(x.value) and 0 <= degree.value <= 1):
            report.fail(pair, "a point has a finite value, and then a degree from 0 to 1", _POINTS)
        if numbers and x.value < numbers[-2].value:
            report.fail(pair, "this point lies to the left of the one before", "list them from left to right")
        numbers += x, degree
    return polyline(len(pairs), (scope.prelude or scope).families["segment"]), tuple(numbers)


def _with_fixed_numbers(bound: Term) -> Term:
    """`fixed` before one bound of an interval holds only that one."""
    if not bound.fixed:
        return bound
    numbers = tuple(replace(number, fixed=True) for number in bound.numbers)
    return replace(bound, numbers=numbers, height=bound.height and replace(bound.height, fixed=True), fixed=False)


def _usage(family: Family) -> str:
    return f"write {family.name}({', '.join(family.parameters)})"


def _arguments(family: Family, call: Node, report: Reporter) -> list[Node]:
    given, parameters = call.children[1].children, family.parameters
    nodes: dict[str, Node] = {}
    for place, node in enumerate(given):
        if node.kind == "keyword":
            name = node.text
            if name not in parameters:
                report.unknown(node.children[0], name, f"`{family.name}` has no `{name}`", parameters, "parameters")
        elif place >= len(parameters):
            break
        else:
            name = parameters[place]
        if name in nodes:
            report.fail(node, f"`{name}` is given twice", _usage(family))
        nodes[name] = node.children[1] if node.kind == "keyword" else node
    if len(given) != len(parameters):
        noun = "term" if family is _INTERVAL else "number"
        message = f"`{family.name}` takes {counted(len(parameters), noun)}, not {len(given)}"
        report.fail(call, message, _usage(family) + ", with a point for decimals" * (len(given) > len(parameters)))
    return [nodes[name] for name in parameters]


def _check_degrees(term: Term, span: tuple[float, float] | None, at: Node, report: Reporter) -> None:
    """A spot check at the range's ends, where a formula that is not bounded shows it soonest."""
    for x in filter(isfinite, span or ()):
        if not 0 <= (degree := term.degree(x)) <= 1:
            message = f"`{term.name}` has the degree {degree:.3g} at {spell_float(x)}"
            report.warning(at, message, "a membership formula should stay within 0 and 1")
            return


def _check_inverse(term: Term, at: Node, report: Reporter) -> None:
    """A spot check. An upright edge, which has no value of that degree, passes if the inverse lies on it."""
    family = term.family
    if not family.inverse or not all(map(isfinite, term.values)):
        return
    x = evaluate(family.inverse, dict(zip(family.parameters, term.values, strict=True), m=0.3))
    degrees = [family.degree(x + side * 1e-9 * (abs(x) or 1), term.values) for side in (-1, 0, 1)]
    if not (min(degrees) <= 0.3 <= max(degrees) or isclose(degrees[1], 0.3, abs_tol=1e-6)):
        message = f"the `inverse` of `{family.name}` gives {x:.6g} for 0.3, but the degree there is {degrees[1]:.3g}"
        report.warning(at, message, "it should undo `membership`")


def _check_order(upper: Term, lower: Term, span: tuple[float, float] | None, at: Node, report: Reporter) -> None:
    ends = [x for x in (*(span or ()), *upper.values, *lower.values) if isfinite(x)] or [0.0]
    probes = [*ends, *(min(ends) + (max(ends) - min(ends)) * step / 32 for step in range(33))]
    gaps = [upper.degree(x) - lower.degree(x) for x in probes]
    if max(gaps) <= 0 and min(gaps) < -1e-9:
        report.warning(at, "`lower` lies above `upper`, which cuts it off, so this term has no width", "swap them")
