"""The claim that something never happens: that no rule fires, or that a certain one does."""

from collections.abc import Callable, Sequence

import numpy as np

from fuzzydsl.analysis.verify.boxes import Axis, Space
from fuzzydsl.analysis.verify.search import Goal, Verdicts
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.graph import Node, apply, fold, real
from fuzzydsl.compiler.tape import Tape

Confirm = Callable[[Floats], Floats | None]


class Never(Goal):
    """A condition is false everywhere. Any box in which it is certain holds a witness."""

    def __init__(
        self, axes: Sequence[Axis], inputs: Sequence[Node], condition: Node, confirm: Confirm | None = None
    ) -> None:
        """`confirm` picks a witness from some rows at which the condition may hold."""
        self.confirm, self.space = confirm, Space(axes, inputs, [condition])
        spreads = [fold("max", [real(0), *map(_doubt, self.space.terms[x])]) for x in inputs]
        self.tape = Tape(inputs, [condition, *spreads])
        self.cost = self.tape.cost

    def judge(self, low: Floats, high: Floats) -> Verdicts:
        found = self.tape(low, high)
        blame = np.minimum(found.high[:, 1:], 2) ** 2
        return Verdicts(found.high[:, 0] < 0.5, -found.high[:, 0], -found.low[:, 0], low, high, blame)

    def witness(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats | None:
        rows = self.space.points(low, high, rng)
        found = self.tape(rows, rows)
        if self.confirm:
            return self.confirm(rows[found.high[:, 0] > 0.5])
        return next((row[None] for row in rows[found.low[:, 0] > 0.5]), None)


def _doubt(term: Node) -> Node:
    """An interval less itself reaches as far as it is wide. Beside its size, that tells how near it comes to 0."""
    return (term - term) / apply("max", abs(apply("middle", term)), 1e-290)
