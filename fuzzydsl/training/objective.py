"""A model's training error as a function of a point in its Space, with derivatives from the kernels."""

from __future__ import annotations

from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.compiler.graph import Array
from fuzzydsl.compiler.kernels import LANES
from fuzzydsl.compiler.lowering.forms import program_of
from fuzzydsl.compiler.reverse import Varied
from fuzzydsl.data.features import channel_table
from fuzzydsl.ir.model import Model
from fuzzydsl.training.coordinates import Coordinates
from fuzzydsl.training.journal import remembered
from fuzzydsl.training.sampling import LARGE
from fuzzydsl.training.scores import deviations, gap_costs, headline
from fuzzydsl.training.space import Space
from fuzzydsl.training.stage import Context

if TYPE_CHECKING:
    from fuzzydsl.compiler.kernels.kernel import Kernel

CHUNK_ROWS = 4096  # sums run over fixed chunks, so the number of threads changes no bit
CHUNK_CELLS = 2**17  # of a Jacobian, which then stays in the processor's cache
CHUNK_WORK = 2**23  # members times rows times numbers: about a millisecond
CLASS_GAP_COST = 10.0  # kernels know a probability by the minus sign that this is given


class Objective:
    """The loss sums squared errors, standardised unless the spec says `scale = none`, and twice any log losses."""

    def __init__(self, model: Model, context: Context, tune: str = "all") -> None:
        from fuzzydsl.compiler.kernels.kernel import parameters

        self.model, self.context, self.program = model, context, program_of(model, training=True)
        self.inputs, self.targets = context.rows.inputs, channel_table(model, context.rows)
        self.space = Space(Coordinates(model, context.rows), parameters(self.program)[1], tune, context.scaled)
        self.owners = np.array([model.outputs.index(output) for output, _ in model.channels])  # of each channel
        self.is_probability = np.array([label is not None for _, label in model.channels])
        self.spreads = np.where(self.is_probability | (not context.scaled), 1.0, deviations(self.targets))
        self.weights = self.spreads**-2
        self.gap_costs = np.where(self.is_probability, -CLASS_GAP_COST, gap_costs(self.targets))
        self._nonlinear_moves = int(np.sum(self.space.outputs[self.space.columns] < 0))  # these come first

    def kernel(self, kind: str, varied: Varied = (), last: tuple[Array, ...] = ()) -> Kernel:
        from fuzzydsl.compiler.kernels.kernel import Kernel

        return Kernel(kind, self.program, varied, last, bool(self.is_probability.any()))

    @cached_property
    def check_targets(self) -> Floats:
        return channel_table(self.model, self.context.check)

    def varied(self, columns: Indices) -> Varied:
        """The columns of the program's tables that these coordinates move."""
        slots, first, found = self.space.directions(columns)[1], 0, []
        for array in self.program.parameter_tables:
            table = self.program.tables[array]
            own = slots[(slots >= first) & (slots < first + len(table.values))] - first
            found += [(array, table.width, tuple(np.unique(own % table.width).tolist()))] if len(own) else []
            first += len(table.values)
        return tuple(found)

    def gradient(self, point: Floats, batch: Indices | None = None, linear: bool = True) -> tuple[float, Floats]:
        """The loss on the training rows, or on a batch of them, and the gradient of half of it.

        Without `linear`, that is 0 in the numbers that least squares can solve.
        """
        moves = len(self.space.columns) if linear else self._nonlinear_moves
        if batch is None:
            sums = remembered("gradient", lambda: self._sums(point, self.inputs, self.targets, moves))
        else:
            sums = self._sums(point, *self._batch(batch), moves)
        return float(sums[-1]), sums[:-1]

    def _batch(self, rows: Indices) -> tuple[Floats, Floats]:
        table, width = self._by_row.take(rows, axis=0), self.inputs.shape[1]
        return table[:, :width], table[:, width:]

    @cached_property
    def _by_row(self) -> Floats:
        """A random row of a large table is then one miss of the processor's cache, and not one for each column."""
        tables = self.inputs, self.targets
        return np.concatenate(tables, axis=1, out=np.empty((len(self.inputs), sum(t.shape[1] for t in tables))))

    @cached_property
    def _gradient_kernel(self) -> Kernel:
        varied = self.varied(np.arange(self.space.size))
        needed = {table for table, _, _ in self.varied(np.flatnonzero(self.space.outputs < 0))}
        return self.kernel("gradient", varied, tuple(table for table, _, _ in varied if table not in needed))

    def loss(self, point: Floats, weights: Floats | None = None) -> float:
        return remembered("loss", lambda: float(self._sums(point, self.inputs, self.targets, 0, weights)[-1]))

    def check_loss(self, point: Floats) -> float:
        inputs, targets = self.context.check.inputs, self.check_targets
        return remembered("check", lambda: float(self._sums(point, inputs, targets, 0)[-1]))

    @cached_property
    def _population_kernel(self) -> tuple[Kernel, tuple[Indices, Indices, Floats]]:
        return self.kernel("population"), self.space.directions(np.arange(self.space.size))

    def losses(self, points: Floats, sample: tuple[Floats, Floats] | None = None) -> Floats:
        """The loss of each row of a population, on the training rows or on a sample of their inputs and targets."""
        return remembered("losses", lambda: self._losses(points, *(sample or (self.inputs, self.targets))))

    def _losses(self, points: Floats, inputs: Floats, targets: Floats) -> Floats:
        (kernel, directions), start = self._population_kernel, self.space.start
        size = LANES * max(1, CHUNK_WORK // (LANES * len(inputs) * len(start)))
        span = CHUNK_ROWS if len(inputs) > LARGE else LARGE

        def chunk(first: int, row: int) -> Floats:
            members, rows = points[first : first + size], slice(row, row + span)
            losses = np.empty((len(members), 1))
            kernel(start, inputs[rows], targets[rows], self.weights, self.gap_costs, members, *directions, losses)
            return losses[:, 0]

        def group(first: int) -> Floats:
            return parallel.total(partial(chunk, first), range(0, len(inputs), span))

        return np.concatenate([*parallel.spread(group, range(0, len(points), size))])

    def headline(self, loss: float, rows: int) -> float:
        return headline(self.model, loss / rows / len(self.model.outputs), self.spreads.item(0))

    def _sums(
        self,
        point: Floats,
        inputs: Floats,
        targets: Floats,
        backward: int,
        weights: Floats | None = None,
    ) -> Floats:
        kernel, space = self._gradient_kernel, self.space
        weights = self.weights if weights is None else weights

        def chunk(start: int) -> Floats:
            sums, rows = np.zeros(space.size + 1), slice(start, start + CHUNK_ROWS)
            kernel(
                space.start, point, *space.entries, inputs[rows], targets[rows], weights, self.gap_costs, backward, sums
            )
            return sums

        return parallel.total(chunk, range(0, len(inputs), CHUNK_ROWS))


class Jacobian:
    """One output's derivatives in some of the coordinates. It is never held whole: only its Gram matrix is."""

    def __init__(self, objective: Objective, output: int, columns: Indices) -> None:
        self.objective, self.size = objective, len(columns)
        self.channels = np.flatnonzero(objective.owners == output).tolist()
        self.directions = objective.space.directions(columns)
        self.kernel = objective.kernel("jacobian", objective.varied(columns))
        self.chunk_rows = max(512, CHUNK_CELLS // (self.size + 1) // LANES * LANES)

    @cached_property
    def jobs(self) -> list[tuple[int, int]]:
        """A chunk's first row, and a channel."""
        return list(product(range(0, len(self.objective.inputs), self.chunk_rows), self.channels))

    def gram(self, point: Floats) -> Floats:
        """[J e]' [J e], where e holds the errors, in the loss's units."""
        objective = self.objective

        def chunk(job: tuple[int, int]) -> Floats:
            rows = slice(job[0], job[0] + self.chunk_rows)
            block = self._block(point, objective.inputs[rows], objective.targets[rows], job[1])
            return block @ block.T

        gram = parallel.total(chunk, self.jobs)
        gram *= objective.weights[self.channels[0]]
        return gram

    def rows(self, point: Floats, inputs: Floats) -> Floats:
        """A numeric output at any inputs: a column for each, with its derivatives and then its value."""
        zeros = np.zeros((len(inputs), len(self.objective.owners)))
        return self._block(point, inputs, zeros, self.channels[0])

    def _block(self, point: Floats, inputs: Floats, targets: Floats, channel: int) -> Floats:
        block = np.empty((self.size + 1, len(inputs)))
        space, costs = self.objective.space, self.objective.gap_costs
        self.kernel(space.start, point, *space.entries, inputs, targets, costs, channel, *self.directions, block.T)
        return block
