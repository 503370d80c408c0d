"""A compiled kernel, with a program's tables laid out as its arguments."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.compiler.graph import Array, Role
from fuzzydsl.compiler.kernels import LANES
from fuzzydsl.compiler.kernels.cache import compiled
from fuzzydsl.compiler.kernels.printing import ARENAS, LANE_TABLE, Source, kernel_source
from fuzzydsl.compiler.program import Program
from fuzzydsl.compiler.reverse import Varied, adjoint_array

_recorders: list[dict[str, None]] = []


@lru_cache(maxsize=256)
def _function(text: str) -> Any:
    return compiled(text)


@contextmanager
def recording() -> Iterator[dict[str, None]]:
    """Collects the source of each kernel that is used within the block."""
    _recorders.append(sources := dict[str, None]())
    try:
        yield sources
    finally:
        _recorders.pop()


def parameters(program: Program) -> tuple[Floats, Indices]:
    """A kernel's `numbers`, which are the parameter tables end to end; and each one's position in the Numbering."""
    tables = [program.tables[array] for array in program.parameter_tables]
    return (
        np.array([value for table in tables for value in table.values], float),
        np.array([position for table in tables for position in table.positions], np.int64),
    )


class Arguments(NamedTuple):
    """A program's tables, laid out as one kernel's source reads them."""

    wholes: Indices
    constants: Floats
    work: int  # the size of the workspace

    @classmethod
    def of(cls, kind: str, source: Source, program: Program) -> "Arguments":
        offsets = {LANE_TABLE: 0}
        arenas: dict[Role, list[float]] = {role: [] for role in ARENAS}
        arenas[Role.INDEX] += [0] * (len(source.sizes) + len(source.arrays))
        for array, table in program.tables.items():
            start = len(arenas[array.role])
            offsets |= {array: start * LANES if array in source.vectors else start, adjoint_array(array): start * LANES}
            arenas[array.role] += table.values
        work = 0 if kind in ("predict", "row") else LANES * len(arenas[Role.PARAMETER])
        for array in sorted(source.arrays, key=lambda array: array not in source.vectors):  # vectors first: aligned
            if array not in offsets:
                offsets[array] = work
                work += program.size(array.size) * (LANES if array in source.vectors else 1)
        work += len(arenas[Role.PARAMETER]) if kind in ("gradient", "jacobian") else 0  # the numbers at a point
        head = [*(program.sizes[name] for name in source.sizes), *(offsets[array] for array in source.arrays)]
        wholes = np.array([*head, *arenas[Role.INDEX][len(head) :]], np.int64)
        return cls(wholes, np.array(arenas[Role.CONSTANT], float), work)


class Kernel:
    """A compiled kernel with one program's tables. It may be called from several threads at once."""

    def __init__(
        self, kind: str, program: Program, varied: Varied = (), last: tuple[Array, ...] = (), classifies: bool = False
    ) -> None:
        shape = (program.sizes["INPUTS"], program.sizes["OUTPUTS"]) if kind == "row" else ()
        source = kernel_source(kind, program.code, shape, varied, last, classifies)
        self.function = _function(source.text)
        for sources in _recorders:
            sources[source.text] = None
        if source.text not in program.layouts:
            program.layouts[source.text] = Arguments.of(kind, source, program)
        self.wholes, self.constants, self.work = program.layouts[source.text]
        self.spare: list[Floats] = []  # workspaces, which each call leaves fit for the next

    def __call__(self, numbers: Floats, *arguments: Any) -> None:
        """`predict` prepares its tables once, so it must always be given the same numbers."""
        try:
            work = self.spare.pop()
        except IndexError:
            work = workspace(self.work)
        self.function(self.wholes, self.constants, numbers, work, *arguments)
        self.spare.append(work)

    def bound(self, numbers: Floats) -> Callable[..., Any]:
        """With one workspace for all calls, and past numba's dispatcher, which would take longer than the row."""
        (entry,) = (overload.entry_point for overload in self.function.overloads.values())
        return partial(entry, self.wholes, self.constants, numbers, workspace(self.work))


def workspace(scalars: int = 0, vectors: int = 0) -> Floats:
    """Zeros that begin on a cache line."""
    work = np.zeros(scalars + LANES * vectors + 8)
    return work[-work.__array_interface__["data"][0] % 64 // 8 :]
