"""One Python file that needs only the standard library."""

import inspect
import keyword
import re
import textwrap
from collections.abc import Iterator

from fuzzydsl.compiler.graph import Array
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.plain import plain_lines
from fuzzydsl.compiler.program import Table, arrays_in
from fuzzydsl.compiler.source import literal
from fuzzydsl.ir import ieee
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Input
from fuzzydsl.targets.description import comment, describe, fingerprint, identifiers, in_words, label, template

WIDTH = 116
_RESERVED = {*keyword.kwlist, "tuple", "predict_with_status"}  # all that the functions with the user's names need


def emit(model: Model) -> str:
    program = lower(model)
    prepare, row = plain_lines(program)
    code = "\n".join([*prepare, *row])
    used = arrays_in((*program.code.prepare, *program.code.row))
    names = identifiers([variable.name for variable in model.inputs], _RESERVED)
    inputs = list(zip(names, model.inputs, strict=True))
    return template("python.py.jinja").render(
        model=model,
        fingerprint=fingerprint(model),
        arguments=", ".join(names),
        inputs=[describe(variable, name) for name, variable in inputs],
        outputs=[describe(variable, variable.name) for variable in model.outputs],
        rules=in_words(model),
        codes=[v.categories and _codes(v) for v in model.inputs],
        classes=[repr(v.categories.values) if v.categories and v.has_labels else None for v in model.outputs],
        classifies=any(v.categories for v in model.outputs),
        imports=", ".join(["inf", "nan", *["tanh"] * ("tanh(" in code)]),
        shims=[
            inspect.getsource(f)
            for name, f in inspect.getmembers(ieee, inspect.isfunction)
            if re.search(rf"\b{name}\(", code)
        ],
        tables=[list(_table(array, table)) for array, table in program.tables.items() if array in used],
        prepare=prepare,
        row=row,
        guards=[
            (place, name, *map(literal, v.range), list(v.missing))
            for place, (name, v) in enumerate(inputs)
            if v.outside == "error" and v.range
        ],
    )


def _codes(variable: Input) -> str:
    """A category may be given by its name or by its code."""
    assert variable.categories
    codes = variable.categories.codes
    return repr(dict([*codes.items(), *((code, code) for code in (*codes.values(), *variable.missing))]))


def _table(array: Array, table: Table) -> Iterator[str]:
    cells = [literal(value) for value in table.values]
    lines = [", ".join(cells[start : start + table.width]) + "," for start in range(0, len(cells), table.width)]
    if table.title:
        yield f"# {comment(table.title)}"
    if table.labels:
        body = [
            f"{part}  # {comment(label(owner))}" if place == 0 else part
            for line, owner in zip(lines, table.labels, strict=True)
            for place, part in enumerate(textwrap.wrap(line, WIDTH - 20, break_on_hyphens=False))
        ]
    elif len(whole := f"{array.name} = [{', '.join(cells)}]") <= WIDTH:
        yield whole
        return
    else:
        body = lines if table.width > 2 else textwrap.wrap(" ".join(lines), WIDTH, break_on_hyphens=False)
    yield from [f"{array.name} = [", *(f"    {line}" for line in body), "]"]
