"""Statements in which rows go their own ways. A kernel runs them on each lane in turn, as scalars."""

from collections.abc import Mapping

from fuzzydsl.compiler.graph import Array, Node, ordered, rebuilt, whole
from fuzzydsl.compiler.kernels import LANES
from fuzzydsl.compiler.program import LANE, Assign, Statement, Write, is_row_by_row


def lane_by_lane(statement: Statement, views: Mapping[Array, Array]) -> Statement:
    """`views` gives, for each array of vectors, its memory as scalars."""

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
    body = tuple(lane_by_lane(inner, views) for inner in statement.body)
    return statement._replace(start=own(statement.start), stop=stop, body=body)
