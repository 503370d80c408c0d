"""An ES module, with its types in JSDoc."""

import json
from functools import partial
from math import isfinite

from fuzzydsl.compiler.graph import Array, Node, Role
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.program import Program, Table
from fuzzydsl.compiler.source import COMPARISON, Form, infix
from fuzzydsl.ir.model import Model
from fuzzydsl.targets import Emitted, Options
from fuzzydsl.targets.braces import BRACES, BracePrinter
from fuzzydsl.targets.description import table_lines, template
from fuzzydsl.targets.familiar import familiar
from fuzzydsl.targets.scripting import facts

JAVASCRIPT = BRACES | {
    **{name: Form(f"Math.{name}({{}})") for name in ("abs", "sqrt", "exp", "log", "sin", "cos", "tan", "tanh")},
    "decay": Form("Math.exp({})"),
    **dict.fromkeys(("truncate", "enough"), Form("Math.trunc({})")),
    "^": Form("Math.pow({}, {})"),
    "//": Form("Math.floor(({}) / {})"),
    "==": infix("===", COMPARISON),
    "!=": infix("!==", COMPARISON),
}
_RESERVED = """arguments await break case catch class const continue debugger default delete do else enum eval export
extends false finally for function if implements import in instanceof interface let new null package private protected
public return static super switch this throw true try typeof undefined var void while with yield
NaN Infinity Map predictWithStatus"""


class _Printer(BracePrinter):
    counter, remark = "let", "// {}"

    def literal(self, value: float) -> str:
        if isfinite(value):
            return repr(value).removesuffix(".0")
        return str(value).replace("nan", "NaN").replace("inf", "Infinity")

    def table(self, array: Array, table: Table) -> list[str]:
        return table_lines(f"const {array.name} = [", "];", table, self.literal, self.remark)

    def naming(self, name: str, node: Node, text: str) -> str:
        return f"const {name} = {text}"


def emit(model: Model, options: Options) -> Emitted:
    return Emitted(module(model, lower(model)))


def module(model: Model, program: Program) -> str:
    printer, tables = _Printer(JAVASCRIPT, program), program.used_tables
    return template("js.mjs.jinja").render(
        facts(model, _RESERVED.split(), printer, lambda pairs: f"new Map({json.dumps(pairs)})"),
        tables=[printer.table(*item) for item in tables.items()],
        familiar=familiar(model, partial(_Printer, JAVASCRIPT), printer.table),
        prepared=program.work(Role.PREPARED),
        prepare=printer.statements(program.code.prepare),
        work=program.work(Role.ROW),
        variables=program.variables,
        row=printer.statements(program.code.row),
        status=printer.status(),
    )
