"""The lowered program: loops of assignments that take one row from inputs to outputs.

`Code` is the structure, and is all that a kernel depends on. The tables and sizes beside it are run-time data, so
other numbers, other rules or more of them need no new kernel.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import ceil
from typing import Any, NamedTuple

from fuzzydsl.compiler.graph import Array, Node, Operand, Role, enough, ordered, real, replaced, symbol, variable, whole


class Write(NamedTuple):
    place: Node  # a load or a variable
    value: Node
    adds: bool = False


class Assign(NamedTuple):
    """All values are computed first, then written in order."""

    writes: tuple[Write, ...]


class Loop(NamedTuple):
    counter: Node
    start: Node
    stop: Node
    body: tuple["Statement", ...]
    title: str = ""  # never a user's text: it is printed into kernels
    backwards: bool = False


Statement = Assign | Loop

INPUTS = Array("x", Role.ROW, symbol("INPUTS"))
OUTPUTS = Array("y", Role.ROW, symbol("OUTPUTS"))
# The counter of a loop that runs once, around statements whose addresses or loop bounds differ from row to row.
LANE = symbol("n")
# Each is 1 or 0 after a row. In this order they are the status bits of emitted predictors.
FLAGS = MISSING, OUTSIDE, UNFIRED = variable("missing"), variable("outside"), variable("unfired")
_RARELY = 1 / 32  # of the most passes that a row can need, about what it does

# What the kernels' and the targets' templates use around a program.
_SKELETON_NAMES = frozenset(
    """along answered backward bounds column columns constants cost costs counts entry error factors first layout
    likelihood losses moved moves moving numbers offset origin output past point points present readings ready
    result results row slope slot slots squares start status sums target targets totals values weights wholes
    work""".split()  # noqa: SIM905
)


class Code(NamedTuple):
    prepare: tuple[Statement, ...]  # depends on the tables alone
    row: tuple[Statement, ...]


@dataclass(frozen=True)
class Table:
    values: Sequence[float]
    width: int = 1
    title: str = ""
    labels: Sequence[object] = ()  # what each line of `width` values belongs to: a rule's index, or a test
    positions: Sequence[int] = ()  # of a parameter table's values, in the model's Numbering


@dataclass(frozen=True)
class Program:
    code: Code
    tables: dict[Array, Table]
    sizes: dict[str, int]
    strengths: Sequence[Node] = ()  # where each rule's strength can be read after a row
    readouts: Mapping[object, slice] = field(default_factory=dict)  # of a traced program: places among its outputs
    layouts: dict[str, Any] = field(default_factory=dict, init=False, compare=False)  # of its tables, for each kernel

    def refilled(self, values: Sequence[float]) -> "Program":
        """With other numbers, in the order of the model's Numbering. Any short cuts were chosen for the old ones."""
        tables = self.tables.copy()
        for array in self.parameter_tables:
            table = tables[array]
            numbers = [values[at] for at in table.positions]
            tables[array] = Table(numbers, table.width, table.title, table.labels, table.positions)
        program = replace(self, tables=tables)
        vars(program)["layouts"] = self.layouts  # which hold no parameters
        return program

    @property
    def parameter_tables(self) -> list[Array]:
        return [array for array in self.tables if array.role is Role.PARAMETER]

    @property
    def arrays(self) -> tuple[Array, ...]:
        return arrays_in(*self.code.prepare, *self.code.row)

    @property
    def used_tables(self) -> dict[Array, Table]:
        used = self.arrays
        return {array: table for array, table in self.tables.items() if array in used}

    @property
    def variables(self) -> list[str]:
        """The scalars that a row writes, for a language that declares them."""
        return list(dict.fromkeys(w.place.value for w in writes_in(self.code.row) if w.place.op == "variable"))

    def work(self, role: Role) -> dict[Array, int]:
        """The arrays to allocate, with their sizes."""
        return {a: self.size(a.size) for a in (*self.arrays, OUTPUTS) if a.role is role and a != INPUTS}

    def steps(self, statements: Iterable[Statement]) -> int:
        """Roughly how many assignments a row takes."""
        return ceil(sum(self._passes(s) * self.steps(s.body) if isinstance(s, Loop) else 1 for s in statements))

    def _passes(self, loop: Loop) -> float:
        if loop.stop.op == "enough":
            return _RARELY * self.size(loop.stop)
        if loop.stop.op == "load" and not loop.stop.varies and loop.stop.value in self.tables:
            table = self.tables[loop.stop.value].values
            return max(2, int(table[-1]) // len(table)) if table else 0
        if loop.stop.op in ("load", "truncate"):
            return 2
        return self.size(replaced(loop.stop, {node: whole(0) for node in ordered([loop.stop]) if node.op == "enough"}))

    def size(self, node: Node) -> int:
        if node.op == "enough":
            return self.size(node.args[1])
        if node.args:
            a, b = map(self.size, node.args)
            return {"+": a + b, "*": a * b}[node.op]
        return int(self.sizes[node.value] if node.op == "symbol" else node.value)


def is_row_by_row(statement: Statement) -> bool:
    return isinstance(statement, Loop) and statement.counter is LANE


def writes_in(statements: Iterable[Statement]) -> Iterator[Write]:
    for statement in statements:
        yield from statement.writes if isinstance(statement, Assign) else writes_in(statement.body)


def using(statement: Statement, places: Mapping[Node, Node]) -> Assign:
    """An assignment that reads these places instead of working out their nodes."""
    return Assign(tuple(write._replace(value=replaced(write.value, places)) for write in writes_in([statement])))


def roots_in(statements: Iterable[Statement]) -> Iterator[Node]:
    for statement in statements:
        if isinstance(statement, Loop):
            yield from (statement.start, statement.stop, *roots_in(statement.body))
        else:
            yield from (node for write in statement.writes for node in write[:2] if isinstance(node, Node))


@lru_cache(maxsize=64)
def arrays_in(*statements: Statement) -> tuple[Array, ...]:
    return tuple(dict.fromkeys(node.value for node in ordered(roots_in(statements)) if node.op == "load"))


@dataclass
class Builder:
    """Writes a program, statement by statement."""

    values: Sequence[float]  # the model's numbers
    prepare: list[Statement] = field(default_factory=list)
    row: list[Statement] = field(default_factory=list)
    tables: dict[Array, Table] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    shared: dict[object, tuple[Array, Node]] = field(default_factory=dict)  # results that are written once
    single: bool = False  # whether the program will run in float32

    def __post_init__(self) -> None:
        self._body, self._depth = self.row, 0
        self._names = {"x", "y", "inputs", "outputs", "missing", "outside", "unfired"}

    def finish(self, strengths: Sequence[Node] = ()) -> Program:
        return Program(Code(tuple(self.prepare), tuple(self.row)), self.tables, self.sizes, strengths)

    def name(self, wish: str) -> str:
        """An unused ASCII name like `wish`."""
        name = stem = re.sub(r"\W+", "_", wish, flags=re.ASCII).lstrip("_0123456789") or "TABLE"
        count = 1
        while name.lower() in self._names or name in _SKELETON_NAMES:
            count += 1
            name = f"{stem}_{count}"
        self._names.add(name.lower())
        return name

    def size(self, name: str, value: int) -> Node:
        self.sizes[name := self.name(name)] = value
        return symbol(name)

    def table(self, name: str, role: Role, table: Table) -> Array:
        self.tables[array := Array(self.name(name), role, whole(0))] = table
        return array

    def indices(self, name: str, values: Sequence[int], title: str = "", width: int = 1) -> Array:
        return self.table(name, Role.INDEX, Table(values, width, title))

    def constants(self, name: str, values: Sequence[float], title: str = "", width: int = 1) -> Array:
        return self.table(name, Role.CONSTANT, Table(values, width, title))

    def array(self, name: str, size: Node, role: Role = Role.ROW) -> Array:
        return Array(self.name(name), role, size)

    def variable(self, name: str, start: Operand) -> Node:
        self.set(place := variable(self.name(name)), start)
        return place

    def set(self, place: Node, value: Operand) -> None:
        self.assign(Write(place, value if isinstance(value, Node) else real(value)))

    def add(self, *pairs: tuple[Node, Node]) -> None:
        self.assign(*(Write(place, value, adds=True) for place, value in pairs))

    def assign(self, *writes: Write) -> None:
        self._body.append(Assign(writes))

    @contextmanager
    def loop(self, stop: Node, title: str = "", start: Node | None = None) -> Iterator[Node]:
        counter, body = symbol("kjih"[self._depth]), list[Statement]()
        self._depth += 1
        with self._into(body):
            yield counter
        self._depth -= 1
        self._body.append(Loop(counter, start or whole(0), stop, tuple(body), title))

    def when(self, flag: Node) -> AbstractContextManager[Node]:
        """Statements that may be skipped where a variable is 0, and not 1. They must do no harm there."""
        return self.loop(enough(flag, whole(1)))

    @contextmanager
    def row_by_row(self) -> Iterator[None]:
        """A kernel runs these statements on one lane at a time. Their variables are theirs alone."""
        with self._into(body := list[Statement]()):
            yield
        self._body.append(Loop(LANE, whole(0), whole(1), tuple(body)))

    @contextmanager
    def preparing(self) -> Iterator[None]:
        with self._into(self.prepare):
            yield

    @contextmanager
    def _into(self, body: list[Statement]) -> Iterator[None]:
        outer, self._body = self._body, body
        yield
        self._body = outer
