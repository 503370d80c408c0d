"""C99 with no heap and no mutable globals. What `prepare` computes is printed as constant tables."""

import re
from functools import partial
from math import isinf, isnan, nan
from typing import Any

from fuzzydsl.compiler.graph import Array, Node, Role
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.plain import prepared_tables, row_function
from fuzzydsl.compiler.program import FLAGS, OUTPUTS, Code, Program, Table
from fuzzydsl.compiler.reverse import pruned
from fuzzydsl.compiler.source import ATOM, PRODUCT, UNARY, Form, infix
from fuzzydsl.ir.model import Model
from fuzzydsl.targets import STAMP, Emitted, Options, as_float32
from fuzzydsl.targets.braces import BRACES, BracePrinter
from fuzzydsl.targets.description import comment, identifiers, overview, table_lines, template
from fuzzydsl.targets.familiar import familiar
from fuzzydsl.targets.history import history
from fuzzydsl.targets.samples import sample_rows, spans

TEST_VECTORS = 24
_FUNCTIONS = {
    "abs": "fabs",
    "decay": "exp",
    **{name: name for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh")},
}


class _Printer(BracePrinter):
    counter, remark = "int", "/* {} */"

    def __init__(self, program: Program, single: bool) -> None:
        self.real, self.suffix = ("float", "f") if single else ("double", "")
        calls = {op: Form(f"{name}{self.suffix}({{}})") for op, name in _FUNCTIONS.items()}
        own = {
            "^": Form(f"pow{self.suffix}({{}}, {{}})"),
            "//": infix("/", PRODUCT),
            **dict.fromkeys(("truncate", "enough"), Form("(int){}", UNARY, (ATOM,))),
        }
        super().__init__(BRACES | calls | own, program)

    def literal(self, value: float) -> str:
        if isinstance(value, int) or isnan(value) or isinf(value):
            return str(value).replace("nan", "NAN").replace("inf", "INFINITY")
        if not self.suffix:
            return repr(value)
        value = as_float32(value)
        text = next(short for digits in range(1, 10) if as_float32(float(short := f"{value:.{digits}g}")) == value)
        return f"{float(text)!r}f"

    def naming(self, name: str, node: Node, text: str) -> str:
        return f"const {'int' if node.is_whole or node.is_condition else self.real} {name} = {text}"

    def table(self, array: Array, table: Table) -> list[str]:
        kind, table = self.real, table if table.values else Table([0])
        if array.role is Role.INDEX:
            largest = max(table.values)
            kind = "uint8_t" if largest < 2**8 else "uint16_t" if largest < 2**16 else "int32_t"
        return table_lines(
            f"static const {kind} {array.name}[{len(table.values)}] = {{", "};", table, self.literal, self.remark
        )


def emit(model: Model, options: Options) -> Emitted:
    if options.lookup is None:
        program, remarks = lower(model, standalone=True, single=options.single), list[str]()
    else:
        from fuzzydsl.targets.lookup import lookup_program  # which needs NumPy

        program, remarks = lookup_program(model, options.lookup)
        options.note(remarks[-1])
    (row,) = pruned([program.code.row], [OUTPUTS.name, *(flag.value for flag in FLAGS)])
    program = Program(Code(program.code.prepare, row), program.tables, program.sizes)
    printer, past = _Printer(program, options.single), history(model)
    (name,) = identifiers([model.name], (), ascii_only=True)
    lines, step = printer.statements(row), printer.statements(past.step) if past else []
    facts = {
        "stamp": STAMP,
        "name": name,
        "NAME": name.upper(),
        "real": printer.real,
        "overview": [*overview(model, [variable.name for variable in model.inputs]), *remarks],
        "inputs": len(model.inputs),
        "outputs": len(model.outputs),
        "probabilities": program.sizes["OUTPUTS"] - len(model.outputs),
        "holding": past.holding if past else [],
        "familiar": familiar(model, partial(_Printer, single=options.single), printer.table),
        "codes": _codes(model, printer),
        "state": past and {"columns": comment(", ".join(past.columns)), "count": len(past.columns), "size": past.size},
        "observed": past and {model.outputs.index(model.variables[n]): at for n, at in past.observed.items()},
    }
    header = template("c.h.jinja").render(facts)
    source = template("c.c.jinja").render(
        facts,
        header=header,
        header_file=options.header,
        helpers=[word for word in ("minimum", "maximum") if re.search(rf"\b{word}\(", "".join([*lines, *step]))],
        tables=[printer.table(array, table) for array, table in prepared_tables(program).items()],
        work={array: size for array, size in program.work(Role.ROW).items() if array != OUTPUTS},
        variables=program.variables,
        row=lines,
        status=printer.status(),
        step=step,
        test=options.self_test and _self_test(model, program, printer),
    )
    return Emitted(source, header)


def _codes(model: Model, printer: _Printer) -> dict[str, str]:
    """A macro for each named category."""
    pairs = [
        (f"{v.name}_{label}", code)
        for v in model.variables.values()
        if v.categories and v.has_labels
        for label, code in v.categories.codes.items()
    ]
    names = identifiers([f"code_{name}".upper() for name, _ in pairs], (), ascii_only=True)
    return {name: printer.literal(code) for name, (_, code) in zip(names, pairs, strict=True)}


def _self_test(model: Model, program: Program, printer: _Printer) -> dict[str, Any]:
    """Rows throughout the ranges and one that lacks an input, each followed by the outputs in double precision."""
    rows = [[as_float32(value) for value in row] for row in sample_rows(model, TEST_VECTORS - 1)]
    rows.append([nan, *rows[0][1:]])
    run, count = row_function(program), len(model.outputs)
    results = [run([*row, *[nan] * len(model.holding)])[0][:count] for row in rows]
    sizes = [max(high - low, abs(high) / 100) for low, high in spans(model.outputs, list(zip(*results, strict=True)))]
    vectors = Table(
        [value for row, result in zip(rows, results, strict=True) for value in (*row, *result)],
        len(rows[0]) + count,
        "inputs, then outputs",
    )
    allowed = Table(
        [size * (1e-3 if printer.suffix else 1e-9) for size in sizes], title="the error allowed in each output"
    )
    tables = {"TEST_VECTORS": vectors, "TEST_TOLERANCES": allowed}
    return {
        "count": len(rows),
        "tables": [printer.table(Array(name, Role.CONSTANT, OUTPUTS.size), table) for name, table in tables.items()],
    }
