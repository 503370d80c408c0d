"""A graph as a list of instructions for the interval kernel, which is compiled once for all models."""

from collections.abc import Sequence
from functools import cache
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Flags, Floats
from fuzzydsl.compiler.graph import Node, apply, ordered, real, where
from fuzzydsl.compiler.kernels import LANES

ANYTHING = apply("hull", -inf, inf)
_ALIASES = {"and": "min", "or": "max", "decay": "exp", "narrowed": "within"}
_COSTS = {"/": 3, "exp": 8, "log": 10, "sqrt": 3, "sin": 30, "cos": 30, "tan": 30, "tanh": 30}  # in additions
_MEMBER_COST = 12
_KERNEL = """from numba import types
from fuzzydsl.compiler.kernels.pipeline import native
from fuzzydsl.compiler.kernels.intervals import run
from fuzzydsl.compiler.kernels.memory import REALS, RESULT_TABLE, RESULTS, TABLE, WHOLES

SIGNATURE = types.none(WHOLES, WHOLES, REALS, TABLE, WHOLES, RESULTS, types.int64, RESULT_TABLE)

@native(SIGNATURE, nogil=True, cache=CACHED, _nrt=False)
def kernel(code, members, constants, boxes, roots, work, spare, results):
    run(code, members, constants, boxes, roots, work, spare, results)
"""


class Enclosure(NamedTuple):
    """For each box and root."""

    low: Floats
    high: Floats
    odd: Flags  # whether it may also be nan


class Tape:
    def __init__(self, inputs: Sequence[Node], roots: Sequence[Node]) -> None:
        from fuzzydsl.compiler.kernels.intervals import CODES

        roots = _primitive(roots)
        nodes = ordered(roots)
        constants = [node for node in nodes if node.is_constant]
        slots = {node: 3 * place for place, node in enumerate([*inputs, *constants])}
        steps = [node for node in nodes if node.args]
        last_use = {arg: node for node in steps for arg in node.args} | dict.fromkeys(roots)
        code, members, free, self.size, self.cost = list[int](), list[int](), list[int](), len(slots), 0
        for node in steps:
            args = [slots[arg] for arg in node.args]
            if not free:
                free.append(3 * self.size)
                self.size += 1
            slots[node] = free.pop()
            if node.op.endswith("mean"):
                code += CODES[node.op], slots[node], len(members), len(args) // 2, 0
                members += args
            else:
                code += CODES[node.op], slots[node], *(args * 3)[:3]
            self.cost += _MEMBER_COST * len(args) if node.op.endswith("mean") else _COSTS.get(node.op, 1)
            free += [slots[arg] for arg in dict.fromkeys(node.args) if arg.args and last_use[arg] is node]
        self.code, self.members, self.roots = (
            np.array(x, np.int64) for x in (code, members, [slots[r] for r in roots])
        )
        self.constants = np.array([node.value for node in constants], float)

    def __call__(self, low: Floats, high: Floats) -> Enclosure:
        from fuzzydsl import parallel
        from fuzzydsl.compiler.kernels.kernel import workspace

        boxes, results = np.stack([low, high], axis=2).reshape(len(low), -1), np.empty((len(low), 3 * len(self.roots)))
        spare, size = 3 * LANES * self.size, LANES * max(4, 200_000 // (self.cost + 1))

        def chunk(start: int) -> None:
            rows, work = slice(start, start + size), workspace(spare + 2 * len(self.members))
            _kernel()(self.code, self.members, self.constants, boxes[rows], self.roots, work, spare, results[rows])

        list(parallel.spread(chunk, range(0, len(low), size)))
        return Enclosure(results[:, ::3], results[:, 1::3], results[:, 2::3] > 0)


@cache
def _kernel() -> Any:
    from fuzzydsl.compiler.kernels.cache import compiled

    return compiled(_KERNEL)


def _primitive(roots: Sequence[Node]) -> list[Node]:
    """In the operations that the kernel has."""
    new: dict[Node, Node] = {}
    for node in ordered(roots):
        new[node] = _rewritten(node.op, [new[arg] for arg in node.args]) if node.args else node
    return [new[root] for root in roots]


def _rewritten(op: str, args: list[Node]) -> Node:
    a, b = args[0], args[-1]
    match op:
        case "term" | "detach":
            return a
        case ">" | ">=":
            return Node.of(op.replace(">", "<"), (b, a))
        case "!=":
            return where(Node.of("==", (a, b)), 0, 1)
        case "*" if a is b:
            return Node.of("square", (a,))
        case "/" if b.equals(0):  # an upright edge
            return where(Node.of("<", (a, b)), -inf, where(Node.of("<", (b, a)), inf, nan)) * (1 / b).value
        case "-" if a.op == "+" and b.op == "*" and a.args == b.args:  # a probabilistic sum, with each side once
            p, q = a.args
            return apply("within", p + q * (1 - p), 1 - (1 - p) * (1 - q))
        case "^":
            return _power(a, b)
    return Node.of(_ALIASES.get(op, op), tuple(args))


def _power(a: Node, b: Node) -> Node:
    size, negative = apply("exp", b * apply("log", abs(a))), Node.of("<", (a, real(0)))
    if not b.is_constant:
        return where(Node.of("<=", (a, real(0))), apply("hull", ANYTHING, nan), size)
    if b.value < 0 and b.value % 2 == 1:  # at its pole, the sign of 0 decides
        return 1 / _power(a, -b)
    return real(1) if b.equals(0) else where(negative, nan if b.value % 1 else -size if b.value % 2 else size, size)
