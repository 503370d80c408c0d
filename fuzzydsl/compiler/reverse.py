"""Reverse-mode differentiation of a program, and the removal of what a kernel does not need.

Each array and variable that depends on the chosen tables gets an adjoint, `d_name`. The backward statements undo
the forward ones in reverse order and clear each adjoint as they pass it on, so all are 0 again for the next row,
except those of the tables, which keep the sum.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fuzzydsl.compiler.derivatives import adjoints, differentiable
from fuzzydsl.compiler.graph import Array, Node, Role, ordered, real, storages, symbol, variable, whole
from fuzzydsl.compiler.program import Assign, Code, Loop, Program, Statement, Write, using, writes_in

Statements = tuple[Statement, ...]
Varied = tuple[tuple[Array, int, tuple[int, ...]], ...]  # tables, each with its width and some of its columns
_COSTLY = ("^", "exp", "decay", "log", "tanh")


class Derivative(NamedTuple):
    forward: Code
    backward: Code  # `row` runs after the forward row, and `prepare` after any number of rows
    variables: list[str]  # adjoints that must start at 0, as all adjoint arrays must


def adjoint_array(array: Array) -> Array:
    return Array(f"d_{array.name}", Role.ROW, array.size)


def differentiate(code: Code, varied: Varied) -> Derivative:
    writes, active = list(writes_in((*code.prepare, *code.row))), {table.name for table, _, _ in varied}
    while grown := {w.place.storage or "" for w in writes if _sources(w.value) & active} - active:
        active |= grown
    row, row_backward = list[Statement](), list[Statement]()
    for number, statement in enumerate(_taped(code.row, active)):
        saving, undone = _kept(statement, tuple(_reversed((statement,), active)), number)
        row.append(saving)
        row_backward[:0] = undone
    forward = Code(code.prepare, tuple(row))
    backward = Code(tuple(_reversed(code.prepare, active)), tuple(row_backward))
    still = {  # the adjoints of the columns that are not varied
        adjoint_array(table)[width * symbol("k") + column]
        for table, width, columns in varied
        for column in set(range(width)) - set(columns)
    }
    backward = Code(*(_filtered(part, lambda write: write.place not in still) for part in backward))
    variables = sorted({f"d_{w.place.value}" for w in writes if w.place.op == "variable" and w.place.value in active})
    return Derivative(forward, backward, variables)


def optional(statements: Statements, tables: Collection[Array], wanted: Node) -> Statements:
    """Backward statements that add to these tables' adjoints `wanted` times, which is 1 or 0."""
    names, result = {adjoint_array(table).name for table in tables}, list[Statement]()
    for s in statements:
        if isinstance(s, Loop):
            result.append(s._replace(body=optional(s.body, tables, wanted)))
            continue
        own = tuple(write for write in s.writes if write.place.storage in names)
        result += [Loop(symbol("m"), whole(0), wanted, (Assign(own),))] if own else []
        result.append(Assign(tuple(write for write in s.writes if write not in own)))
    return tuple(result)


def pruned(parts: Sequence[Statements], results: Iterable[str]) -> list[Statements]:
    """The parts, less the writes that nothing in `results` depends on."""
    writes = [pair for part in parts for pair in _needs(part)]
    needed = set(results)
    while grown := {name for target, sources in writes if target in needed for name in sources} - needed:
        needed |= grown
    return [_filtered(part, lambda write: write.place.storage in needed) for part in parts]


def _needs(statements: Statements, bounds: tuple[Node, ...] = ()) -> Iterator[tuple[str | None, set[str]]]:
    """What each write changes, and all that decides its value, its address and how often it runs."""
    for s in statements:
        if isinstance(s, Loop):
            yield from _needs(s.body, (*bounds, s.start, s.stop))
        else:
            yield from ((place.storage, storages([value, *place.args, *bounds])) for place, value, _ in s.writes)


def only(program: Program, result: str) -> Program:
    """Just what one of its arrays or flags needs."""
    return replace(program, code=Code(*pruned(program.code, [result])))


def _filtered(statements: Statements, keeps: Callable[[Write], bool]) -> Statements:
    kept = (
        s._replace(body=_filtered(s.body, keeps)) if isinstance(s, Loop) else Assign(tuple(filter(keeps, s.writes)))
        for s in statements
    )
    return tuple(s for s in kept if (s.body if isinstance(s, Loop) else s.writes))


def _sources(value: Node) -> set[str]:
    """What a value has a derivative in."""
    reached = {value}
    for node in reversed(ordered([value])):
        if node in reached:
            reached.update(differentiable(node))
    return {name for node in reached if (name := node.storage)}


def _adjoint(place: Node) -> Node:
    return variable(f"d_{place.value}") if place.op == "variable" else adjoint_array(place.value)[place.args[0]]


def _is_tape(write: Write) -> bool:
    return write.place.op == "load" and write.place.value.name.startswith("tape_")


def _taped(statements: Statements, active: set[str], loop: Loop | None = None) -> Statements:
    """A variable that a loop folds into, by any norm, first has its old value saved for the way back."""
    result: list[Statement] = []
    for statement in statements:
        if isinstance(statement, Loop):
            result.append(statement._replace(body=_taped(statement.body, active, statement)))
            continue
        saves = []
        for place, value, _ in statement.writes:
            if loop and place.op == "variable" and place.value in active and place in ordered([value]):
                tape = Array(f"tape_{place.value}_{loop.stop.value}".lower(), Role.ROW, loop.stop)
                saves.append(Write(tape[loop.counter], place))
        result.append(Assign((*saves, *statement.writes)))
    return tuple(result)


def _kept(loop: Statement, undone: Statements, number: int) -> tuple[Statement, Statements]:
    """A loop of one assignment saves the costly functions that the way back would call again, or has stored them."""
    match loop, undone:
        case Loop(body=(Assign(writes),)) as loop, (Loop() as back,) if loop.stop.op != "load":
            nodes = ordered(write.value for write in writes_in(undone))
            costly = [node for node in nodes if node.op in _COSTLY and node.varies]
            saved = Array(f"saved_{number}", Role.ROW, len(costly) * loop.stop)
            places = {node: saved[len(costly) * loop.counter + at] for at, node in enumerate(costly)}
            saves = tuple(Write(place, node) for node, place in places.items())
            stored = (w for w in writes if w.place.op == "load" and w.value.op == "/" and w.value.varies and not w.adds)
            places |= {write.value: write.place for write in stored}
            body = tuple(using(statement, places) for statement in back.body)
            return loop._replace(body=(Assign(saves + writes),)), (back._replace(body=body),)
    return loop, undone


def _reversed(statements: Statements, active: set[str]) -> Iterator[Statement]:
    for statement in reversed(statements):
        if isinstance(statement, Assign):
            yield from _undone(statement, active)
        elif body := tuple(_reversed(statement.body, active)):
            yield statement._replace(body=(*_recomputed(statement), *body), backwards=True, title="")


def _recomputed(loop: Loop) -> Statements:
    """The variables that each pass of a loop starts afresh were overwritten, and are computed again."""
    direct = [write for statement in loop.body if isinstance(statement, Assign) for write in statement.writes]
    fresh = {w.place for w in direct if w.place.op == "variable" and w.value.is_constant and not w.adds}
    return _filtered(loop.body, lambda write: write.place in fresh or (_is_tape(write) and write.value in fresh))


def _undone(assign: Assign, active: set[str]) -> Iterator[Assign]:
    if restores := tuple(Write(write.value, write.place) for write in assign.writes if _is_tape(write)):
        yield Assign(restores)
    writes = [write for write in assign.writes if write.place.storage in active]
    shares = adjoints([(write.value, _adjoint(write.place)) for write in writes], lambda leaf: leaf.storage in active)
    clears = [Write(_adjoint(write.place), real(0)) for write in writes if not write.adds]
    if undone := (*clears, *(Write(_adjoint(leaf), share, adds=True) for leaf, share in shares.items())):
        yield Assign(undone)
