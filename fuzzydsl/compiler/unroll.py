"""A program as one graph with no loops or tables, for ONNX, spreadsheets and the verifier."""

from collections.abc import Iterable
from functools import cache
from math import inf, nan
from typing import NamedTuple

from fuzzydsl.compiler.graph import Node, Role, apply, ordered, real, variable, whole
from fuzzydsl.compiler.plain import prepared_tables
from fuzzydsl.compiler.program import FLAGS, INPUTS, OUTPUTS, Loop, Program, Statement


class TooLong(Exception):
    """Written out, a program has more steps than were allowed."""


class Unrolled(NamedTuple):
    inputs: list[Node]
    results: list[Node]  # the outputs, then any probabilities
    flags: list[Node]
    strengths: list[Node]


def unroll(program: Program, limit: float = inf) -> Unrolled:
    """`limit` is the most assignments. What the program never writes is nan."""
    tables, inputs = prepared_tables(program), [variable(f"x{place}") for place in range(program.sizes["INPUTS"])]
    known = {INPUTS[place]: node for place, node in enumerate(inputs)}  # by place, with a constant index
    symbols, steps, nodes_of = dict(program.sizes), 0, cache(lambda root: ordered([root]))

    def value(root: Node) -> Node:
        new: dict[Node, Node] = {}
        for node in nodes_of(root):
            args = [new[arg] for arg in node.args]
            if node.op == "load" and node.value.role is not Role.ROW:
                new[node] = (whole if node.is_whole else real)(tables[node.value].values[args[0].value])
            elif node.storage:
                new[node] = known[node.value[args[0]] if args else node]
            elif node.op == "enough":
                new[node] = args[1]
            elif node.op == "symbol":
                new[node] = whole(symbols[node.value])
            else:
                new[node] = apply(node.op, *args) if args else node
        return new[root]

    def run(statements: Iterable[Statement]) -> None:
        nonlocal steps
        for statement in statements:
            if isinstance(statement, Loop):
                for index in range(value(statement.start).value, value(statement.stop).value):
                    symbols[statement.counter.value] = index
                    run(statement.body)
                continue
            if (steps := steps + 1) > limit:
                raise TooLong
            for (place, _, adds), new in [(write, value(write.value)) for write in statement.writes]:
                key = place.value[value(place.args[0])] if place.args else place
                known[key] = known[key] + new if adds else new

    run(program.code.row)
    results = [known.get(OUTPUTS[place], real(nan)) for place in range(program.sizes["OUTPUTS"])]
    return Unrolled(
        inputs, results, [known.get(flag, real(nan)) for flag in FLAGS], list(map(value, program.strengths))
    )
