"""The test for unfamiliar inputs, for the skeletons of the source targets."""

from collections.abc import Callable
from typing import Any

from fuzzydsl.compiler.graph import Array
from fuzzydsl.compiler.lowering.familiarity import lower_familiarity
from fuzzydsl.compiler.program import OUTPUTS, Program, Table
from fuzzydsl.compiler.reverse import only
from fuzzydsl.compiler.source import Printer
from fuzzydsl.ir.model import Model


def familiar(
    model: Model, printer_of: Callable[[Program], Printer], table: Callable[[Array, Table], list[str]]
) -> dict[str, Any] | None:
    """Its lines read `x` and write `y[0]`."""
    if not (program := lower_familiarity(model)):
        return None
    program = only(program, OUTPUTS.name)
    return {
        "table": [line for item in program.tables.items() for line in table(*item)],
        "variables": program.variables,
        "lines": printer_of(program).statements(program.code.row),
    }
