"""A program as one graph with no loops or tables, for ONNX, spreadsheets and the verifier."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from math import nan
from typing import NamedTuple

from fuzzydsl.compiler.graph import Node, Role, apply, ordered, real, replaced, variable, whole
from fuzzydsl.compiler.plain import prepared_tables
from fuzzydsl.compiler.program import FLAGS, INPUTS, OUTPUTS, Assign, Program, Statement


class TooLong(Exception):
    """Written out, a program has more steps than were allowed."""


class Unrolled(NamedTuple):
    inputs: list[Node]
    results: list[Node]  # the outputs, then any probabilities
    flags: list[Node]
    strengths: list[Node]


def unroll(program: Program, limit: int | None = None) -> Unrolled:
    """`limit` is the most assignments. What the program never writes is nan."""
    tables, inputs = prepared_tables(program), [variable(f"x{place}") for place in range(program.sizes["INPUTS"])]
    known = {INPUTS[place]: node for place, node in enumerate(inputs)}  # by place, with a constant index
    symbols, nodes_of = dict(program.sizes), cache(lambda root: ordered([root]))
    most = cache(lambda root: replaced(root, {node: node.args[1] for node in nodes_of(root) if node.op == "enough"}))

    def value(root: Node) -> Node:
        new: dict[Node, Node] = {}
        for node in nodes_of(most(root)):
            args = [new[arg] for arg in node.args]
            if node.op == "load" and node.value.role is not Role.ROW:
                new[node] = (whole if node.is_whole else real)(tables[node.value].values[args[0].value])
            elif node.storage:
                new[node] = known[node.value[args[0]] if args else node]
            elif node.op == "symbol":
                new[node] = whole(symbols[node.value])
            else:
                new[node] = apply(node.op, *args) if args else node
        return new[most(root)]

    def steps(statements: Iterable[Statement]) -> Iterator[Assign]:
        for statement in statements:
            if isinstance(statement, Assign):
                yield statement
                continue
            for index in range(value(statement.start).value, value(statement.stop).value):
                symbols[statement.counter.value] = index
                yield from steps(statement.body)

    if limit is not None and any(islice(steps(program.code.row), limit, None)):  # counting is far quicker
        raise TooLong
    for step in steps(program.code.row):
        for (place, _, adds), new in [(write, value(write.value)) for write in step.writes]:
            key = place.value[value(place.args[0])] if place.args else place
            known[key] = known[key] + new if adds else new
    results = [known.get(OUTPUTS[place], real(nan)) for place in range(program.sizes["OUTPUTS"])]
    return Unrolled(
        inputs, results, [known.get(flag, real(nan)) for flag in FLAGS], list(map(value, program.strengths))
    )
