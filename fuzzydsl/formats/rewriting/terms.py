"""Terms as the plainest family of the language that has their shape, or else as a family that the spec declares."""

from functools import partial
from itertools import accumulate, pairwise
from math import copysign, inf, isfinite, nextafter

from fuzzydsl.compiler.lowering.nodes import samples
from fuzzydsl.formats.dialects import JFUZZYLOGIC, Dialect
from fuzzydsl.formats.rewriting.intermediates import Intermediates
from fuzzydsl.formats.rewriting.outputs import weighs_equations
from fuzzydsl.formats.system import ARGUMENT, Block, Names, System, Term, Test, Variable, call, with_tests
from fuzzydsl.ir.expressions import Expression, Name, names_in, substitute
from fuzzydsl.ir.spelling import spell
from fuzzydsl.syntax.diagnostics import Reporter
from fuzzydsl.syntax.tree import spell_name

Form = tuple[str, tuple[float, ...]]

_CORNERS = "left, left_top, right_top, right"
# The parameters and membership of shapes that other tools allow, and the prelude does not.
_DECLARED = {
    "clipped_sigmoid_difference": (
        "left, left_slope, right, right_slope",
        "max(0, sigmoid(left, left_slope) - sigmoid(right, right_slope))",
    ),
    "inverted_bell": ("center, width, slope", "1 - bell(center, width, slope)"),
    "crossed_trapezoid": (_CORNERS, "min(rising(left, left_top), falling(right_top, right))"),
    "unordered_trapezoid": (
        _CORNERS,
        "where(left <= x <= right, where(x < left_top, rising(left, left_top), falling(right_top, right)), 0)",
    ),
}
DECLARATIONS = {name: f"family {name}({names}) {{ membership {body} }}" for name, (names, body) in _DECLARED.items()}


def settle_terms(system: System, intermediates: Intermediates, report: Reporter) -> None:
    families = Names()
    moving: dict[Term, Expression] = {}  # sets that depend on other inputs
    outputs = {output.name for output in system.outputs}
    for variable in system.variables:
        for term in variable.terms:
            if term.is_equation and weighs_equations(variable):
                continue
            if not (formula := _settle_shape(system, variable, term)):
                continue
            others = set(names_in(formula)) - {ARGUMENT.name} - ({variable.name} - outputs)
            if others and (variable.is_output or others & outputs):
                message = f"the set `{term.name}` moves with `{min(others)}`, which only an input's set may do, "
                report.error(term.at, message + "and only with inputs")
            elif others:
                moving[term] = substitute(formula, {ARGUMENT.name: Name(variable.name)})
            else:
                name = families.new(f"{variable.name}_{term.name}_curve")
                membership = spell(substitute(formula, dict.fromkeys([ARGUMENT.name, variable.name], Name("x"))))
                system.declarations[name] = f"family {spell_name(name)}() {{ membership {membership} }}"
                term.family, term.numbers, term.formula = name, (), None
        variable.terms = [term for term in variable.terms if term not in moving]
    tests: dict[Term, Test] = {}

    def retest(block: Block, test: Test) -> Test:
        if test.term not in moving:
            return test
        intermediates.require_values(block, test.term.at)
        if test.term not in tests:
            name = f"{test.variable.name}_{test.term.name}"
            tests[test.term] = intermediates.degree(name, moving[test.term], block, test.term.at)
        return tests[test.term]._replace(hedges=test.hedges)

    for block in system.blocks if moving else ():
        for rule in block.rules:
            rule.premise = with_tests(rule.premise, partial(retest, block))


def _settle_shape(system: System, variable: Variable, term: Term) -> Expression | None:
    """The result is the term's formula, if it needs one."""
    if term.family == "singletons":
        pairs = zip(term.numbers[::2], term.numbers[1::2], strict=True)
        return call("max", 0, *(call("*", degree, call("==", ARGUMENT, at)) for at, degree in pairs))
    if term.formula:
        return term.formula
    if term.family == "points" and system.dialect.equal_rank and not variable.is_output:
        term.numbers = _first_degree_holds(term)
    term.family, term.numbers = _plainest(term.family, term.numbers, system.dialect)
    if system.dialect.grid == "left" and variable.range and variable.method and variable.method.samples:
        _follow_drift(term, variable.range, variable.method.samples)
    if term.height == 0:
        term.family, term.numbers, term.height = "points", (0.0, 0.0), 1.0
    if term.family in _DECLARED:
        system.declarations[term.family] = DECLARATIONS[term.family]
    return None


def beside(x: float, towards: float) -> float:
    """The next number; or beside 0, one that can still be divided by."""
    return nextafter(x, towards) if x else copysign(1e-300, towards)


def _first_degree_holds(term: Term) -> tuple[float, ...]:
    """Where two points share a value, jFuzzyLogic takes the first's degree, and the language the greater."""
    numbers = list(term.numbers)
    for place in range(2, len(numbers), 2):
        x, following = numbers[place], numbers[place + 2] if place + 2 < len(numbers) else inf
        if x == numbers[place - 2] < following and numbers[place + 1] > numbers[place - 1]:
            numbers[place] = min(beside(x, inf), following)
            term.notes.append("on an upright edge, jFuzzyLogic gives the degree to its left")
    return tuple(numbers)


def _follow_drift(term: Term, span: tuple[float, float], count: int) -> None:
    """jFuzzyLogic adds up its steps, so a sample that should lie on an upright edge falls just beside it."""
    stride = {"triangle": 1, "trapezoid": 1, "points": 2}.get(term.family)
    edges = {a for a, b in pairwise(term.numbers[::stride]) if a == b and span[0] < a < span[1]} if stride else ()
    if not edges or count != JFUZZYLOGIC.samples or not isfinite(step := (span[1] - span[0]) / count) or not step:
        return
    theirs, ours = list(accumulate([span[0], *[step] * count])), [x for x, _ in samples(span, count, "left")]
    places = {edge: min(round((edge - span[0]) / step), count - 1) for edge in edges}
    moved = {
        edge: edge + (ours[k] - theirs[k])
        for edge, k in places.items()
        if (ours[k] < edge, ours[k] > edge) != (theirs[k] < edge, theirs[k] > edge)
    }
    if moved:
        term.numbers = tuple(n if k % (stride or 1) else moved.get(n, n) for k, n in enumerate(term.numbers))
        term.notes.append("an upright edge is moved as jFuzzyLogic's samples drift")


def _plainest(family: str, numbers: tuple[float, ...], dialect: Dialect) -> Form:
    match family, numbers:
        case "points", _:
            return plainest_polyline(numbers)
        case "constant", (degree,):
            return "points", (0.0, degree)
        case "gaussian" | "spike", (center, width):
            return family, (center, abs(width))
        case "gaussian2", (left, left_sigma, right, right_sigma):
            return family, (left, abs(left_sigma), right, abs(right_sigma))
        case "bell", (center, width, slope):
            return ("bell" if slope > 0 else "inverted_bell"), (center, abs(width), abs(slope))
        case "half_cosine", (center, half):
            return "cosine", (center, 2 * half)
        case "binary", (start, direction):
            return "rectangle", (start, inf) if direction > start else (-inf, start)
        case "rectangle" | "semi_ellipse", _:
            return family, tuple(sorted(numbers))
        case "ramp", (zero, one) if zero == one:
            return "points", (zero, 0.0)
        case "s_shape" | "z_shape", (left, right) if left > right:  # a step
            return family, (left, left) if dialect.is_fuzzylite else ((left + right) / 2,) * 2
        case "pi_shape", _:
            return family, _plainest("s_shape", numbers[:2], dialect)[1] + _plainest("z_shape", numbers[2:], dialect)[1]
        case "triangle" | "trapezoid", (left, *tops, right) if dialect.name in ("matlab", "octave") and (
            left == beside(tops[0], -inf) or right == beside(tops[-1], inf)
        ):  # an upright edge, as it was written for Octave
            left = tops[0] if left == beside(tops[0], -inf) else left
            return family, (left, *tops, tops[-1] if right == beside(tops[-1], inf) else right)
        case "triangle", (left, peak, right) if dialect.is_fuzzylite and not left <= peak <= right:
            return "unordered_trapezoid", (left, peak, peak, right)
        case "trapezoid", (left, top, end, right) if dialect.is_fuzzylite:
            corners = left, max(left, top), min(end, right), right
            return (family, corners) if corners[1] <= corners[2] else ("unordered_trapezoid", numbers)
        case "trapezoid", (left, top, end, right) if left <= top and top > end <= right:
            return "crossed_trapezoid", numbers
    return family, numbers


def plainest_polyline(numbers: tuple[float, ...]) -> Form:
    """Points that draw a ramp, a triangle or a trapezoid are that."""
    xs, degrees = list(numbers[::2]), list(numbers[1::2])
    if xs != sorted(xs) or not all(map(isfinite, xs)):
        return "points", numbers
    while len(xs) > 2 and degrees[0] == degrees[1]:
        del xs[0], degrees[0]
    while len(xs) > 2 and degrees[-1] == degrees[-2]:
        del xs[-1], degrees[-1]
    match degrees:
        case [0, 1] if xs[0] < xs[1]:
            return "ramp", (xs[0], xs[1])
        case [1, 0] if xs[0] < xs[1]:
            return "ramp", (xs[1], xs[0])
        case [0, 1, 0] | [0, 1, 1, 0]:
            return ("triangle" if len(xs) == 3 else "trapezoid"), tuple(xs)
    return "points", numbers
