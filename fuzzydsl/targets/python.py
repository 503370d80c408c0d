"""One Python file that needs only the standard library."""

import inspect
import keyword
import re
from typing import Any

from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.plain import plain_lines
from fuzzydsl.compiler.source import PLAIN, Printer, literal
from fuzzydsl.ir import ieee
from fuzzydsl.ir.model import Model
from fuzzydsl.targets import Emitted, Options
from fuzzydsl.targets.description import table_lines, template
from fuzzydsl.targets.scripting import facts

# All that the functions with the user's names need, besides names that begin with an underscore.
_RESERVED = {*keyword.kwlist, "self", "tuple", "predict_with_status"}


def emit(model: Model, options: Options) -> Emitted:
    program = lower(model)
    prepare, row = plain_lines(program)
    tables = [table_lines(f"{a.name} = [", "]", table, literal, "# {}") for a, table in program.used_tables.items()]
    return Emitted(render("python.py.jinja", model, [*prepare, *row], prepare=prepare, row=row, tables=tables))


def render(skeleton: str, model: Model, lines: list[str], **parts: Any) -> str:
    """With the shims that these lines, and those of `step`, call."""
    known = facts(model, _RESERVED, Printer(PLAIN), lambda pairs: repr(dict(pairs)))
    code = "\n".join([*lines, *(known["state"]["step"] if known["state"] else ())])
    called = [shim for name, shim in inspect.getmembers(ieee, inspect.isfunction) if re.search(rf"\b{name}\(", code)]
    return template(skeleton).render(known | parts, shims=list(map(inspect.getsource, called)), tanh="tanh(" in code)
