"""From a program's code to a kernel's source, and from its tables to that kernel's arguments."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.compiler.graph import Array, Role, ordered, storages, symbol, whole
from fuzzydsl.compiler.kernels.cache import compiled
from fuzzydsl.compiler.kernels.divergence import lane_by_lane
from fuzzydsl.compiler.kernels.lanes import LANES
from fuzzydsl.compiler.program import (
    FLAGS,
    INPUTS,
    OUTPUTS,
    Code,
    Program,
    Statement,
    arrays_in,
    is_row_by_row,
    roots_in,
    writes_in,
)
from fuzzydsl.compiler.reverse import Varied, adjoint_array, differentiate, optional, pruned
from fuzzydsl.compiler.source import VECTOR, Printer

_ARENAS = {Role.INDEX: "wholes", Role.CONSTANT: "constants", Role.PARAMETER: "numbers"}  # all else is in `work`
# A vector for each of the kernel's numbers, at the start of `work`: their adjoints, or a population's values.
_LANE_TABLE = Array("lane_table", Role.ROW, whole(0))
_READY = Array("ready", Role.PREPARED, whole(1))  # whether `prepare` has run
_recorders: list[dict[str, None]] = []


class Source(NamedTuple):
    text: str
    sizes: list[str]  # what the kernel reads from the head of `wholes`: these sizes, then these arrays' offsets
    arrays: list[Array]
    vectors: set[Array]  # the arrays that hold a value for each lane


@lru_cache(maxsize=256)
def kernel_source(
    kind: str,
    code: Code,
    shape: tuple[int, ...] = (),
    varied: Varied = (),
    last: tuple[Array, ...] = (),
    classifies: bool = False,
) -> Source:
    """The kernel of a template. Only `row` needs the row's shape.

    It has derivatives in the `varied` tables, and `gradient` can leave out those in the `last` of them.
    """
    results, backward, adjoints = [OUTPUTS.name], Code((), ()), list[str]()
    given = [INPUTS, OUTPUTS, _LANE_TABLE]
    if kind in ("predict", "row"):
        results += [flag.value for flag in FLAGS]
        given.append(_READY)
    elif kind != "population":
        code, backward, adjoints = differentiate(code, varied)
        backward = backward._replace(row=optional(backward.row, last, symbol("w")))
        results += [adjoint_array(table).name for table, _, _ in varied]
        given.append(adjoint_array(OUTPUTS))
    parts = pruned([*code, *backward], results)
    statements = [statement for part in parts for statement in part]
    arrays = list(dict.fromkeys([*given, *arrays_in(statements)]))
    if kind == "population":
        vectors = _by_candidate(arrays, statements)
    else:
        on_lanes = [*given, *arrays_in(s for s in statements if not is_row_by_row(s))]
        vectors = {array for array in on_lanes if array.role is Role.ROW and kind != "row"}
    views = {array: Array(f"{array.name}_by_lane", Role.ROW, array.size) for array in vectors}
    parts = [tuple(lane_by_lane(s, views) if is_row_by_row(s) and vectors else s for s in part) for part in parts]
    viewed = arrays_in(s for part in parts for s in part if is_row_by_row(s))
    nodes = ordered([INPUTS.size, OUTPUTS.size, *roots_in(statements)])
    sizes = [node.value for node in nodes if node.op == "symbol" and len(node.value) > 1]  # counters have one letter
    bindings = [f"{name} = layout[{place}]" for place, name in enumerate(sizes)]
    for place, array in enumerate(arrays, len(sizes)):
        view = "vectors(work" if array in vectors else f"scalars({_ARENAS.get(array.role, 'work')}"
        bindings.append(f"{array.name} = {view}, layout[{place}])")
        if views.get(array) in viewed:
            bindings.append(f"{views[array].name} = scalars(work, layout[{place}])")
    printed = map(Printer(VECTOR, typed=True, widens=kind != "row").statements, parts)
    blocks = dict(zip(("prepare", "row", "prepare_backward", "row_backward"), printed, strict=True))
    clear = [f"{name} = lanes(0.0)" for name in adjoints]
    text = (
        _templates()
        .get_template(f"{kind}.py.jinja")
        .render(blocks, bindings=bindings, clear=clear, classifies=classifies, shape=shape)
    )
    return Source(text, sizes, arrays, vectors)


def _by_candidate(arrays: list[Array], statements: list[Statement]) -> set[Array]:
    """What depends on the model's numbers. The rest, such as the row itself, is the same in every lane."""
    writes = list(writes_in(statements))
    names = {_LANE_TABLE.name, *(array.name for array in arrays if array.role is Role.PARAMETER)}
    names |= {write.place.value for write in writes if write.place.op == "variable"}
    while grown := {write.place.storage for write in writes if storages([write.value]) & names} - names:
        names |= {name for name in grown if name}
    return {array for array in arrays if array.name in names}


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["lines"] = lambda lines, indent: f"\n{' ' * indent}".join(lines or ["pass"])
    return environment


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
        offsets = {_LANE_TABLE: 0}
        arenas: dict[Role, list[float]] = {role: [] for role in _ARENAS}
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
        self.wholes, self.constants, self.work = Arguments.of(kind, source, program)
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
