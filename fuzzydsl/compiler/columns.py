"""The NumPy back end: the same program on whole columns. It is slower than a kernel, but there is nothing to load."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import NUMPY, Floats
from fuzzydsl.compiler.graph import Role
from fuzzydsl.compiler.plain import prepared_tables
from fuzzydsl.compiler.program import FLAGS, INPUTS, OUTPUTS, Program, Write
from fuzzydsl.compiler.source import VECTOR, Form, Printer, sizes_of

MOST_ROWS, MOST_CELLS = 8192, 2**22  # of a block

_DIALECT = VECTOR | {"/": Form("divide({}, {})")}  # what is the same in every row is a float, whose `/` may raise
# As in the other back ends, only a nan on the left comes through.
_NAMESPACE: dict[str, Any] = NUMPY | {
    "decay": np.exp,
    "divide": np.divide,
    "greatest": np.max,
    "minimum": lambda a, b: np.where(b < a, b, a),
    "maximum": lambda a, b: np.where(b > a, b, a),
}


class _Printer(Printer):
    def store(self, write: Write, target: str, text: str) -> str:
        """`+=` would change every other name for the same array."""
        return f"{target} = {target} + ({text})" if write.adds else f"{target} = {text}"


def column_function(program: Program) -> Callable[[Floats], tuple[Floats, list[int]]]:
    """From rows to their outputs, and to how many raise each flag. All rows must take the same steps."""
    printer, work = _Printer(_DIALECT, sizes_of(program)), program.work(Role.ROW)
    lines = [
        *(f"{array.name} = [0.0] * {size}" for array, size in work.items()),
        *printer.statements(program.code.row),
        f"return [*{OUTPUTS.name}, {', '.join(flag.value for flag in FLAGS)}]",
    ]
    namespace: dict[str, Any] = _NAMESPACE | {
        array.name: np.array(table.values) for array, table in prepared_tables(program).items()
    }
    exec("\n    ".join([f"def block({INPUTS.name}):", *lines]), namespace)
    size, width = max(1, min(MOST_ROWS, MOST_CELLS // sum(work.values()))), program.sizes["OUTPUTS"]

    def run(inputs: Floats) -> tuple[Floats, list[int]]:
        results = np.empty((width + len(FLAGS), len(inputs)))
        with np.errstate(all="ignore"):
            for start in range(0, len(inputs), size):
                columns = namespace["block"](inputs[start : start + size].T.copy())
                for result, column in zip(results, columns, strict=True):
                    result[start : start + size] = column
        return results[:width].T, results[width:].sum(axis=1).astype(int).tolist()

    return run
