"""Move what does not depend on the row, such as 1 / sigma, out of the row's loops and into `prepare`."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache

from fuzzydsl.compiler.graph import Array, Node, Role, ordered
from fuzzydsl.compiler.program import Assign, Code, Loop, Program, Statement, Write, using, writes_in


def hoisted(program: Program) -> Program:
    return replace(program, code=_hoisted(program.code))


@lru_cache(maxsize=64)  # training lowers one structure again and again
def _hoisted(code: Code) -> Code:
    prepare, row, uses = list(code.prepare), list[Statement](), Counter[Array]()
    for statement in code.row:
        if isinstance(statement, Loop) and (shared := _shared(statement)):
            table = next(node.value for node in ordered(shared) if node.op == "load" and not node.is_whole)
            uses[table] += 1
            name = f"{table.name.lower()}_derived" + f"_{uses[table]}" * (uses[table] > 1)
            array = Array(name, Role.PREPARED, len(shared) * statement.stop)
            places = {node: array[len(shared) * statement.counter + at] for at, node in enumerate(shared)}
            writes = tuple(Write(place, node) for node, place in places.items())
            prepare.append(statement._replace(body=(Assign(writes),), title=""))
            statement = statement._replace(body=tuple(using(inner, places) for inner in statement.body))
        row.append(statement)
    return Code(tuple(prepare), tuple(row))


def _shared(loop: Loop) -> list[Node]:
    """The largest pieces of arithmetic that are the same for every row."""
    if loop.stop.varies or any(isinstance(inner, Loop) for inner in loop.body):
        return []
    values = [write.value for write in writes_in(loop.body)]
    parts = [*values, *(arg for node in ordered(values) if node.varies for arg in node.args)]
    fixed = [part for part in parts if part.args and not (part.varies or part.is_whole or part.is_condition)]
    return list(dict.fromkeys(part for part in fixed if part.op not in ("load", "detach")))
