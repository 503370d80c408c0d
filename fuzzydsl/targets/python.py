"""One Python file that needs only the standard library."""

import inspect
import keyword
import re
from typing import Any

from fuzzydsl.compiler.graph import Array
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.plain import plain_lines, plain_printer
from fuzzydsl.compiler.program import Table
from fuzzydsl.compiler.source import PLAIN, Printer, literal
from fuzzydsl.ir import ieee
from fuzzydsl.ir.model import Model
from fuzzydsl.targets import Emitted, Options
from fuzzydsl.targets.description import table_lines, template
from fuzzydsl.targets.familiar import familiar
from fuzzydsl.targets.python_loops import UnpackingPrinter
from fuzzydsl.targets.scripting import facts

# All that the functions with the user's names need, besides names that begin with an underscore.
_RESERVED = {*keyword.kwlist, "self", "tuple", "predict_with_status"}


def emit(model: Model, options: Options) -> Emitted:
    program = lower(model)
    prepare, row = plain_lines(program, printer := UnpackingPrinter(program))
    prepare += ["# What each pass of a long loop reads of the tables.", *printer.lists] if printer.lists else []
    tables = [_table(*item) for item in program.used_tables.items()]
    return Emitted(render("python.py.jinja", model, [*prepare, *row], prepare=prepare, row=row, tables=tables))


def _table(array: Array, table: Table) -> list[str]:
    return table_lines(f"{array.name} = [", "]", table, literal, "# {}")


def render(skeleton: str, model: Model, lines: list[str], **parts: Any) -> str:
    """With the shims that these lines, and those of `step`, call."""
    known = facts(model, _RESERVED, Printer(PLAIN), lambda pairs: repr(dict(pairs)))
    known["familiar"] = familiar(model, plain_printer, _table)
    code = "\n".join([*lines, *(known["state"]["step"] if known["state"] else ())])
    called = [shim for name, shim in inspect.getmembers(ieee, inspect.isfunction) if re.search(rf"\b{name}\(", code)]
    return template(skeleton).render(known | parts, shims=list(map(inspect.getsource, called)), tanh="tanh(" in code)
