"""A flat graph in few steps, since a runtime spends longer on starting a step than on its arithmetic."""

from collections import Counter
from typing import NamedTuple

from fuzzydsl.compiler.graph import Node, ordered

LEAST_STACK, MOST_DEPTH = 4, 4
Stack = tuple[Node, ...]  # values of one form, as the lines of one tensor


class Total(NamedTuple):
    """The sum of a stack's lines."""

    stack: Stack


Value = Node | Stack | Total


Step = tuple[str, list[Value]]  # an operation and its arguments


def steps(roots: list[Node]) -> dict[Value, Step]:
    """Each value after those that it needs. A long sum is one step, and its terms of one form are one stack."""
    found, wanted = _Planner(roots).all, set[Value](roots)
    for value, (_, args) in reversed(found.items()):
        if value in wanted:
            wanted.update(args)
    return {value: step for value, step in found.items() if value in wanted}


class _Planner:
    def __init__(self, roots: list[Node]) -> None:
        nodes = ordered(roots)
        self.uses = Counter([*roots, *(arg for node in nodes for arg in set(node.args))])
        self.all: dict[Value, Step] = {}
        sums: dict[Node, list[Node]] = {}
        for node in nodes:
            if node.op == "+":
                first, second = node.args
                is_longer = first.op == "+" and self.uses[first] == 1 and first is not second
                sums[node] = sums.pop(first) if is_longer else [first]
                sums[node].append(second)
        for node in nodes:
            if node.op != "+":
                self.all[node] = node.op, [*node.args]
            elif node in sums:
                self.all[node] = "sum", self._terms(sums[node])

    def _terms(self, nodes: list[Node]) -> list[Value]:
        alike: dict[object, list[Node]] = {}
        for node in nodes:
            alike.setdefault(self._form(node, MOST_DEPTH), []).append(node)
        terms: list[Value] = []
        for form, group in alike.items():
            if isinstance(form, tuple) and len(group) >= LEAST_STACK:
                terms.append(total := Total(tuple(group)))
                self.all[total] = "total", [self._stacked(total.stack, form)]
            else:
                terms += group
        return terms

    def _form(self, node: Node, depth: int) -> object:
        if depth and node.op in ("-", "*", "/", "neg") and self.uses[node] == 1:
            return (node.op, *(self._form(arg, depth - 1) for arg in node.args))
        return "numbers" if node.op == "real" else "concat"

    def _stacked(self, stack: Stack, form: object) -> Stack:
        if isinstance(form, tuple):
            columns = zip(*(node.args for node in stack), strict=True)
            self.all[stack] = form[0], [*map(self._stacked, columns, form[1:])]
        else:
            self.all.setdefault(stack, (str(form), [*stack] * (form == "concat")))
        return stack
