"""Declarations of families, hedges and norms. They may call each other, in any order but not in a circle."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice, product
from math import isfinite

from fuzzydsl.errors import counted
from fuzzydsl.ir.expressions import FUNCTIONS, Call, Expression, Name, names_in, operands, substitute, walk
from fuzzydsl.ir.formulas import Family, Formula
from fuzzydsl.ir.reader import ExpressionReader, function_hint
from fuzzydsl.ir.scope import Scope
from fuzzydsl.syntax.diagnostics import Abandoned
from fuzzydsl.syntax.parser import MAX_DEPTH
from fuzzydsl.syntax.tree import Node, Statement

MAX_OPERATIONS = 2_000  # in one formula, once its calls are expanded
MAX_CALL_DEPTH = 20
_FORMS = {"hedge": "for example: hedge roughly(m) = m^0.8", "norm": "for example: norm both(a, b) = a * b"}
PROBES = (0.0, 0.3, 0.8, 1.0)  # degrees at which hedges and norms are tried


def declare_formulas(statements: Iterable[Statement], scope: Scope) -> None:
    _Declarations(statements, scope).declare_all()


class _Declarations:
    def __init__(self, statements: Iterable[Statement], scope: Scope) -> None:
        self.scope, self.report = scope, scope.report
        self.waiting: dict[str, Statement] = {}
        self.active: list[str] = []
        for statement in statements:
            name = statement.head.children[0]
            if name.text in self.waiting:
                self.report.error(name, f"`{name.text}` is declared twice", "rename one")
            self.waiting.setdefault(name.text, statement)

    def declare_all(self) -> None:
        while self.waiting:
            self.declare(next(iter(self.waiting)))

    def declare(self, name: str) -> None:
        statement = self.waiting.pop(name)
        self.active.append(name)
        with self.report.recovering(name):
            parameters = self.parameters(statement.head)
            if statement.head.kind == "family":
                self.scope.families[name] = self.family(name, parameters, statement)
            else:
                among = self.scope.hedges if statement.head.kind == "hedge" else self.scope.norms
                among[name] = self.formula(name, parameters, statement.head)
        self.active.pop()

    def parameters(self, head: Node) -> tuple[str, ...]:
        nodes = head.children[1].children
        names = tuple(node.text for node in nodes)
        for place, node in enumerate(nodes):
            if node.text in names[:place]:
                self.report.fail(node, f"the parameter `{node.text}` is named twice", "rename one")
            if node.text == "x" and head.kind == "family":
                self.report.fail(
                    node, "`x` is the value being graded, and is not a parameter", "remove it from the list"
                )
        wanted = {"hedge": 1, "norm": 2}.get(head.kind, len(names))
        if len(names) != wanted:
            self.report.fail(
                head.children[1],
                f"a {head.kind} takes {counted(wanted, 'degree')}, not {len(names)}",
                _FORMS[head.kind],
            )
        return names

    def formula(self, name: str, parameters: tuple[str, ...], head: Node) -> Formula:
        formula = Formula(name, parameters, self.reader(parameters).read(head.children[2]))
        self.check_size(formula.body, head.children[2])
        for degrees in product(PROBES, repeat=len(parameters)):
            if not isfinite(value := formula(*degrees)) or value < -1e-12:
                message = f"`{name}({', '.join(f'{degree:g}' for degree in degrees)})` is {value:g}, which is no degree"
                self.report.fail(head.children[2], message, "guard that case with `where` or `max(0, ...)`")
        return formula

    def family(self, name: str, parameters: tuple[str, ...], statement: Statement) -> Family:
        clauses = [clause.head for clause in statement.body or ()]
        memberships = [clause for clause in clauses if clause.kind == "membership"]
        if not memberships and "membership" in self.report.doubtful:
            raise Abandoned
        if len(memberships) != 1:
            message = f"a family has one `membership` formula, and `{name}` has {len(memberships) or 'none'}"
            self.report.fail(statement.head, message, "for example: membership exp(-((x - center) / width)^2)")
        requirements: list[Expression] = []
        start = None
        for clause in clauses:
            with self.report.recovering():
                if clause.kind == "require":
                    requirements += operands(self.reader(parameters).condition(clause.children[0]), "and")
        if bindings := [binding for clause in clauses if clause.kind == "start_values" for binding in clause.children]:
            with self.report.recovering():
                start = self.start(parameters, bindings)
        membership = self.reader(("x", *parameters)).read(memberships[0].children[0])
        self.check_size(membership, memberships[0])
        if "x" not in names_in(membership):
            self.report.warning(
                memberships[0], "this membership does not depend on `x`", "`x` is the value being graded"
            )
        inverses = [clause for clause in clauses if clause.kind == "inverse"]
        if len(inverses) > 1:
            self.report.fail(inverses[1], "a family has one `inverse`", "remove one")
        if inverses and "m" in parameters:
            self.report.fail(inverses[0], "`m` is the degree in an `inverse`", "rename the parameter `m`")
        inverse = self.reader(("m", *parameters)).read(inverses[0].children[0]) if inverses else None
        return Family(name, parameters, membership, tuple(requirements), start, inverse)

    def start(self, parameters: tuple[str, ...], bindings: Sequence[Node]) -> tuple[Expression, ...]:
        values = {}
        for name, value in (binding.children for binding in bindings):
            if name.text not in parameters:
                self.report.unknown(name, name.text, f"there is no parameter `{name.text}`", parameters, "parameters")
            values[name.text] = self.reader(("middle", "spread")).read(value)
        if absent := [name for name in parameters if name not in values]:
            self.report.fail(bindings[0], f"`start` gives no value for `{absent[0]}`", "give one for every parameter")
        return tuple(values[name] for name in parameters)

    def reader(self, names: tuple[str, ...]) -> ExpressionReader:
        return ExpressionReader(self.report, names, "names known here", expand=partial(self.expand, names))

    def expand(self, names: tuple[str, ...], call: Node, arguments: list[Expression]) -> Expression:
        node = call.children[0]
        name = node.text
        if name in self.active:
            circle = " calls ".join(f"`{caller}`" for caller in [*self.active[self.active.index(name) :], name])
            self.report.fail(node, f"formulas cannot be recursive: {circle}")
        if name in self.waiting:
            if len(self.active) >= MAX_CALL_DEPTH:
                self.report.fail(node, f"formulas call each other more than {MAX_CALL_DEPTH} deep", "write some out")
            self.declare(name)
        known: dict[str, Family | Formula] = {
            **self.scope.norms,
            **self.scope.hedges,
            **(self.scope.families if "x" in names else {}),
        }
        if name in self.report.doubtful:
            raise Abandoned
        if name not in known:
            self.report.fail(node, f"there is no function `{name}`", function_hint(name, [*FUNCTIONS, *known]))
        callee = known[name]
        if len(arguments) != len(callee.parameters):
            message = f"`{name}` takes {counted(len(callee.parameters), 'argument')}, not {len(arguments)}"
            self.report.fail(call, message, f"{name}({', '.join(callee.parameters)})")
        body = callee.membership if isinstance(callee, Family) else callee.body
        expanded = substitute(body, {"x": Name("x")} | dict(zip(callee.parameters, arguments, strict=True)))
        self.check_size(expanded, call)
        return expanded

    def check_size(self, expression: Expression, at: Node) -> None:
        if next(islice(walk(expression), MAX_OPERATIONS, None), None) or _depth(expression) > MAX_DEPTH:
            message = f"written out, this formula has over {MAX_OPERATIONS:,} parts or is nested too deeply"
            self.report.fail(at, message, "simplify it")


def _depth(expression: Expression) -> int:
    level, depth = [expression], 0
    while level := [argument for part in level if isinstance(part, Call) for argument in part.arguments]:
        depth += 1
    return depth
