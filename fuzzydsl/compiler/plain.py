"""The plain-Python back end: the same program on floats. It starts at once, so small jobs use it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from fuzzydsl.compiler.graph import Array, Node, Role
from fuzzydsl.compiler.program import FLAGS, INPUTS, OUTPUTS, Program, Table, arrays_in
from fuzzydsl.compiler.source import PLAIN, Printer, sizes_of
from fuzzydsl.ir import ieee

_NAMESPACE = {**vars(ieee), "inf": math.inf, "nan": math.nan, "tanh": math.tanh}
RowFunction = Callable[[Sequence[float]], tuple[list[float], int]]


@lru_cache(maxsize=4096)
def plain_function(value: Node, arguments: tuple[Node, ...]) -> Callable[..., float]:
    printer = Printer(PLAIN, {node: f"a{index}" for index, node in enumerate(arguments)})
    return _run(printer.function(value, arguments), {})["function"]


def plain_printer(program: Program) -> Printer:
    return Printer(PLAIN, sizes_of(program))


def plain_lines(program: Program, row_printer: Printer | None = None) -> tuple[list[str], list[str]]:
    """Lines to run once the tables exist; and the body of a function from `x` to the outputs and status bits."""
    code, printer = program.code, plain_printer(program)

    def allocated(role: Role) -> list[str]:
        return [f"{array.name} = [0.0] * {size}" for array, size in program.work(role).items()]

    status = " + ".join(f"{2**bit} * {flag.value}".removeprefix("1 * ") for bit, flag in enumerate(FLAGS))
    return (
        [*allocated(Role.PREPARED), *printer.statements(code.prepare)],
        [*allocated(Role.ROW), *(row_printer or printer).statements(code.row), f"return {OUTPUTS.name}, int({status})"],
    )


def row_function(program: Program) -> RowFunction:
    prepare, row = plain_lines(program)
    source = "\n".join([*prepare, f"def row({INPUTS.name}):", *(f"    {line}" for line in row)])
    return _run(source, {array.name: table.values for array, table in program.tables.items()})["row"]


def prepared_tables(program: Program) -> dict[Array, Table]:
    """Every table that a row reads, with the results of `prepare` as tables too."""
    prepare, _ = plain_lines(replace(program, code=program.code._replace(row=())))
    values = _run("\n".join(prepare), {array.name: table.values for array, table in program.tables.items()})
    arrays = [array for array in arrays_in(*program.code.row) if array.role is not Role.ROW]
    return {
        array: program.tables.get(array) or Table(values[array.name], title="worked out from the above")
        for array in arrays
    }


def _run(source: str, tables: dict[str, Any]) -> dict[str, Any]:
    """The source is printed from a graph. Of a spec's text it holds only names, cut down to letters and digits."""
    namespace = _NAMESPACE | tables
    exec(source, namespace)
    return namespace
