"""A model's training error as a function of a point in its Space, with derivatives from the kernels."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.compiler.graph import Array
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.data.rows import Rows
from fuzzydsl.errors import DataError
from fuzzydsl.ir.model import Model
from fuzzydsl.training.coordinates import Coordinates
from fuzzydsl.training.scores import deviations, gap_costs
from fuzzydsl.training.space import Space
from fuzzydsl.training.stage import Context

if TYPE_CHECKING:
    from fuzzydsl.compiler.kernels.kernel import Kernel

CHUNK_ROWS = 4096  # sums run over fixed chunks, so the number of threads changes no bit
CHUNK_CELLS = 2**17  # of a Jacobian, which then stays in the processor's cache
CHUNK_WORK = 2**23  # members times rows times numbers: about a millisecond


def modelled(rows: Rows) -> Floats:
    """The targets as the rules model them."""
    targets = rows.targets
    for place, output in enumerate(rows.dataset.model.outputs):
        if output.transform == "log":
            column = targets[:, place]
            if column[row := int(np.argmin(column))] <= 0:
                message = f"`{output.name}` is {column[row]:g}, which has no logarithm"
                raise DataError(f"{rows.place(row)}: error: {message}\n = remove `transform = log`, or this row")
            targets = targets.copy()
            targets[:, place] = np.log(column)
    return targets


class Objective:
    """The loss is the sum of squared errors, in standardised units unless the spec says `scale = none`."""

    def __init__(self, model: Model, context: Context, tune: str = "all") -> None:
        from fuzzydsl.compiler.kernels.kernel import parameters

        self.context, self.program = context, lower(model, training=True)
        self.inputs, self.targets = context.rows.inputs, modelled(context.rows)
        self.space = Space(
            Coordinates(model, context.rows, self.targets), parameters(self.program)[1], tune, context.scaled
        )
        self.spreads = deviations(self.targets) if context.scaled else np.ones(len(model.outputs))
        self.weights, self.gap_costs = self.spreads**-2, gap_costs(self.targets)

    def kernel(self, kind: str, varied: list[Array]) -> Kernel:
        from fuzzydsl.compiler.kernels.kernel import Kernel

        return Kernel(kind, self.program, tuple(varied))

    @cached_property
    def check_targets(self) -> Floats:
        return modelled(self.context.check)

    @cached_property
    def _gradient_kernel(self) -> Kernel:
        return self.kernel("gradient", self.program.parameter_tables)

    def gradient(self, point: Floats, batch: Indices | slice = slice(None)) -> tuple[float, Floats]:
        """The loss on the training rows, or on a batch of them, and the gradient of half of it."""
        sums = self._sums(point, self.inputs[batch], self.targets[batch], backward=True)
        return float(sums[-1]), self.space.gradient(sums)

    def loss(self, point: Floats) -> float:
        return float(self._sums(point, self.inputs, self.targets, backward=False)[-1])

    def check_loss(self, point: Floats) -> float:
        return float(self._sums(point, self.context.check.inputs, self.check_targets, backward=False)[-1])

    @cached_property
    def _population_kernel(self) -> tuple[Kernel, tuple[Indices, Indices, Floats]]:
        return self.kernel("population", []), self.space.directions(np.arange(self.space.size))

    def losses(self, points: Floats) -> Floats:
        """The loss of each row of a population."""
        (kernel, directions), losses = self._population_kernel, np.empty((len(points), 1))
        size = 16 * max(1, CHUNK_WORK // (16 * len(self.inputs) * len(self.space.start)))

        def chunk(start: int) -> None:
            part = slice(start, start + size)
            kernel(
                self.space.start,
                self.inputs,
                self.targets,
                self.weights,
                self.gap_costs,
                points[part],
                *directions,
                losses[part],
            )

        list(parallel.spread(chunk, range(0, len(points), size)))
        return losses[:, 0]

    def rmse(self, loss: float, rows: int) -> float:
        """In the output's own units, if there is only one."""
        outputs = len(self.spreads)
        return (loss / rows / outputs) ** 0.5 * (float(self.spreads[0]) if outputs == 1 else 1.0)

    def _sums(self, point: Floats, inputs: Floats, targets: Floats, backward: bool) -> Floats:
        kernel, numbers = self._gradient_kernel, self.space.numbers(point)

        def chunk(start: int) -> Floats:
            sums, rows = np.zeros(len(numbers) + 1), slice(start, start + CHUNK_ROWS)
            kernel(numbers, inputs[rows], targets[rows], self.weights, self.gap_costs, backward, sums)
            return sums

        return parallel.total(chunk, range(0, len(inputs), CHUNK_ROWS))


class Jacobian:
    """One output's derivatives in some of the coordinates. It is never held whole: only its Gram matrix is."""

    def __init__(self, objective: Objective, output: int, columns: Indices) -> None:
        self.objective, self.output, self.size = objective, output, len(columns)
        self.directions = objective.space.directions(columns)
        tables = objective.program.parameter_tables
        ends = np.cumsum([len(objective.program.tables[table].values) for table in tables])
        touched = np.unique(np.searchsorted(ends, self.directions[1], side="right"))
        self.kernel = objective.kernel("jacobian", [tables[place] for place in touched])
        self.chunk_rows = max(512, CHUNK_CELLS // (self.size + 1) // 16 * 16)

    def gram(self, point: Floats) -> Floats:
        """[J e]' [J e], where e holds the errors, in the loss's units."""
        objective = self.objective
        numbers = objective.space.numbers(point)

        def chunk(start: int) -> Floats:
            rows = slice(start, start + self.chunk_rows)
            inputs = objective.inputs[rows]
            block = np.empty((self.size + 1, len(inputs)))
            self.kernel(numbers, inputs, objective.targets[rows], self.output, *self.directions, block.T)
            return block @ block.T

        gram = parallel.total(chunk, range(0, len(objective.inputs), self.chunk_rows))
        gram *= objective.weights[self.output]
        return gram
