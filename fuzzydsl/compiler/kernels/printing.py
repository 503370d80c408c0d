"""From a program's code to a kernel's source: its statements on lanes, within one of the templates."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from fuzzydsl.compiler.graph import Array, Role, ordered, storages, symbol, whole
from fuzzydsl.compiler.kernels.divergence import lane_by_lane
from fuzzydsl.compiler.program import (
    FLAGS,
    INPUTS,
    OUTPUTS,
    Code,
    Loop,
    Statement,
    Write,
    arrays_in,
    is_row_by_row,
    roots_in,
    writes_in,
)
from fuzzydsl.compiler.reverse import Statements, Varied, adjoint_array, differentiate, optional, pruned
from fuzzydsl.compiler.source import VECTOR, Printer

# The kernel's argument that holds each kind of table. All other arrays are in `work`.
ARENAS = {Role.INDEX: "wholes", Role.CONSTANT: "constants", Role.PARAMETER: "numbers"}
# A vector for each of the kernel's numbers, at the start of `work`: their adjoints, or a population's values.
LANE_TABLE = Array("lane_table", Role.ROW, whole(0))
_READY = Array("ready", Role.PREPARED, whole(1))  # whether `prepare` has run
_BLOCKS = ("prepare", "row", "prepare_backward", "row_backward")  # as the templates call them


class Source(NamedTuple):
    text: str
    sizes: list[str]  # what the kernel reads from the head of `wholes`: these sizes, then these arrays' offsets
    arrays: list[Array]
    vectors: set[Array]  # the arrays that hold a value for each lane


class _Needs(NamedTuple):
    """What a template needs of a program."""

    blocks: list[Statements]  # in the order of _BLOCKS
    arrays: list[Array]  # that the template itself reads or writes
    adjoints: list[str]  # variables that it must clear


class _LanePrinter(Printer):
    """Variables are vectors, but for those of a `row_by_row` block, which is a loop over the lanes."""

    def __init__(self) -> None:
        super().__init__(VECTOR, typed=True)
        self.on_one_lane = Printer(VECTOR, typed=True)
        self.on_one_lane.temporaries = self.temporaries

    def statement(self, statement: Statement) -> Iterable[str]:
        if isinstance(statement, Loop) and is_row_by_row(statement):
            return self.on_one_lane.loop(statement)
        return super().statement(statement)

    def store(self, write: Write, target: str, text: str) -> str:
        sets_variable = write.place.op == "variable" and not write.adds
        return super().store(write, target, f"lanes({text})" if sets_variable else text)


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
    blocks, given, adjoints = _needs(kind, code, varied, last)
    statements = [statement for block in blocks for statement in block]
    arrays = list(dict.fromkeys([*given, *arrays_in(*statements)]))
    if kind == "row":
        printer, vectors = Printer(VECTOR, typed=True), set[Array]()
    elif kind == "population":
        printer, vectors = _LanePrinter(), _by_candidate(arrays, statements)
    else:
        printer, vectors = _LanePrinter(), _by_row(given, statements)
    blocks, views = lane_by_lane(blocks, vectors)
    sizes = _sizes(statements)
    text = _template(kind).render(
        dict(zip(_BLOCKS, map(printer.statements, blocks), strict=True)),
        bindings=list(_bindings(sizes, arrays, vectors, views)),
        clear=[f"{name} = lanes(0.0)" for name in adjoints],
        classifies=classifies,
        shape=shape,
    )
    return Source(text, sizes, arrays, vectors)


def _needs(kind: str, code: Code, varied: Varied, last: tuple[Array, ...]) -> _Needs:
    results, arrays = [OUTPUTS.name], [INPUTS, OUTPUTS, LANE_TABLE]
    backward, adjoints = Code((), ()), list[str]()
    if kind in ("predict", "row"):
        results += [flag.value for flag in FLAGS]
        arrays.append(_READY)
    elif kind in ("gradient", "jacobian"):
        code, backward, adjoints = differentiate(code, varied)
        backward = backward._replace(row=optional(backward.row, last, symbol("w")))  # which the template sets
        results += [adjoint_array(table).name for table, _, _ in varied]
        arrays.append(adjoint_array(OUTPUTS))
    return _Needs(pruned([*code, *backward], results), arrays, adjoints)


def _by_row(given: list[Array], statements: list[Statement]) -> set[Array]:
    """What differs from row to row. An array that only `row_by_row` blocks use serves each lane in turn."""
    on_lanes = arrays_in(*(statement for statement in statements if not is_row_by_row(statement)))
    return {array for array in (*given, *on_lanes) if array.role is Role.ROW}


def _by_candidate(arrays: list[Array], statements: list[Statement]) -> set[Array]:
    """What depends on the model's numbers. The rest, such as the row itself, is the same in every lane."""
    writes = list(writes_in(statements))
    names = {LANE_TABLE.name, *(array.name for array in arrays if array.role is Role.PARAMETER)}
    names |= {write.place.value for write in writes if write.place.op == "variable"}
    while grown := {write.place.storage for write in writes if storages([write.value]) & names} - names:
        names |= {name for name in grown if name}
    return {array for array in arrays if array.name in names}


def _sizes(statements: list[Statement]) -> list[str]:
    nodes = ordered([INPUTS.size, OUTPUTS.size, *roots_in(statements)])
    return [node.value for node in nodes if node.op == "symbol" and len(node.value) > 1]  # counters have one letter


def _bindings(
    sizes: list[str], arrays: list[Array], vectors: set[Array], views: Mapping[Array, Array]
) -> Iterator[str]:
    """Lines that give each size and array its name."""
    for place, name in enumerate(sizes):
        yield f"{name} = layout[{place}]"
    for place, array in enumerate(arrays, len(sizes)):
        if array in vectors:
            yield f"{array.name} = vectors(work, layout[{place}])"
        else:
            yield f"{array.name} = scalars({ARENAS.get(array.role, 'work')}, layout[{place}])"
        if array in views:
            yield f"{views[array].name} = scalars(work, layout[{place}])"


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["lines"] = lambda lines, indent: f"\n{' ' * indent}".join(lines or ["pass"])
    return environment


def _template(kind: str) -> jinja2.Template:
    return _environment().get_template(f"{kind}.py.jinja")
