"""Statements in which rows go their own ways. A kernel runs them on each lane in turn, as scalars."""

from collections.abc import Collection, Mapping
from itertools import chain

from fuzzydsl.compiler.graph import Array, Node, Role, ordered, rebuilt, whole
from fuzzydsl.compiler.kernels import LANES
from fuzzydsl.compiler.program import LANE, Assign, Statement, Write, arrays_in, is_row_by_row
from fuzzydsl.compiler.reverse import Statements


def lane_by_lane(blocks: list[Statements], vectors: Collection[Array]) -> tuple[list[Statements], dict[Array, Array]]:
    """Each `row_by_row` statement as a loop over the lanes; and the views, as scalars, of the vectors that they use."""
    used = arrays_in(*filter(is_row_by_row, chain(*blocks)))
    views = {array: Array(f"{array.name}_by_lane", Role.ROW, array.size) for array in used if array in vectors}
    return [tuple(_on_lane(s, views) if is_row_by_row(s) else s for s in block) for block in blocks], views


def _on_lane(statement: Statement, views: Mapping[Array, Array]) -> Statement:
    def own(root: Node) -> Node:
        new: dict[Node, Node] = {}
        for node in ordered([root]):
            args = [new[arg] for arg in node.args]
            view = views.get(node.value) if node.op == "load" else None
            new[node] = view[args[0] * LANES + LANE] if view else rebuilt(node, args)
        return new[root]

    if isinstance(statement, Assign):
        return Assign(tuple(Write(own(place), own(value), adds) for place, value, adds in statement.writes))
    stop = whole(LANES) if is_row_by_row(statement) else own(statement.stop)
    body = tuple(_on_lane(inner, views) for inner in statement.body)
    return statement._replace(start=own(statement.start), stop=stop, body=body)
