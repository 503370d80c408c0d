"""`require` statements."""

from collections.abc import Iterable

from fuzzydsl.ir.reader import read_interval
from fuzzydsl.ir.requirements import TRENDS, Bounds, Requirement, Trend
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.variables import Input, Output, Variable
from fuzzydsl.syntax.tree import Node, Statement


def check_requirements(
    statements: Iterable[Statement], variables: dict[str, Variable], scope: Scope
) -> tuple[Requirement, ...]:
    found: list[Requirement] = []
    for statement in statements:
        with scope.report.recovering():
            requirement = _read(statement, variables, scope)
            if clash := next((other for other in found if _contradict(requirement, other)), None):
                scope.report.fail(statement.head, f"this contradicts `require {clash}`", "remove one of the two")
            found.append(requirement)
    return tuple(found)


def _read(statement: Statement, variables: dict[str, Variable], scope: Scope) -> Requirement:
    def numeric(node: Node, kind: type[Variable]) -> str:
        noun = kind.__name__.lower()
        if node.text in variables and not isinstance(variables[node.text], kind):
            scope.report.fail(
                node, f"`{node.text}` is not an {noun}", "for example: require OUTPUT increases with INPUT"
            )
        variable = scope.find(node, {n: v for n, v in variables.items() if isinstance(v, kind)}, noun, f"{noun}s")
        if variable.has_labels or (variable.categories and kind is Output):
            scope.report.fail(node, f"`{node.text}` holds categories, which have no order", "require this of a number")
        return variable.name

    subject, *rest = statement.head.children
    output = numeric(subject, Output)
    if len(rest) == 1:
        return Bounds(output, *read_interval(rest[0], scope.report), statement.comments)
    if rest[0].text not in TRENDS:
        scope.report.unknown(
            rest[0], rest[0].text, "an output `increases` or `decreases` with an input", TRENDS, "words"
        )
    return Trend(output, rest[0].text, numeric(rest[1], Input), statement.comments)


def _contradict(a: Requirement, b: Requirement) -> bool:
    if isinstance(a, Bounds) and isinstance(b, Bounds):
        return a.output == b.output and (a.low > b.high or b.low > a.high)
    return isinstance(a, Trend) and isinstance(b, Trend) and (a.output, a.input, a.sign) == (b.output, b.input, -b.sign)
