"""Runs a model's program: in plain Python or NumPy while that is quicker than loading numba, and then as a kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from math import isfinite, nan
from typing import TYPE_CHECKING, Any, NamedTuple

from fuzzydsl import parallel
from fuzzydsl.compiler.graph import Role
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.lowering.forms import program_of
from fuzzydsl.compiler.plain import RowFunction, row_function
from fuzzydsl.compiler.program import FLAGS, Program, arrays_in, is_row_by_row
from fuzzydsl.ir.model import Model

if TYPE_CHECKING:
    from fuzzydsl.compiler.arrays import Floats
    from fuzzydsl.compiler.kernels.kernel import Kernel

PLAIN_BUDGET = 3_000_000  # table entries that plain Python gets through in the time that a cached kernel takes to load
COLUMN_CALL, COLUMN_GAIN = 20, 64  # a step on columns costs so many plain rows, and 1 for each so many of its own
CHUNK_WORK = 30_000_000  # table entries for one thread at a time: a few milliseconds


class Counts(NamedTuple):
    """How many rows raised each of the program's flags."""

    missing: int = 0
    outside: int = 0
    unfired: int = 0

    def plus(self, other: Counts) -> Counts:
        return Counts(*map(sum, zip(self, other, strict=True)))

    def notes(self, rows: int, noun: str = "row") -> list[str]:
        facts = "an input is missing", "an input is outside its range", "no rule fires"
        places = [f" in {count:,} of {rows:,} {noun}s" if rows > 1 else "" for count in self]
        return [fact + place for fact, place, count in zip(facts, places, self, strict=True) if count]


_COUNTS = [Counts(status & 1, status >> 1 & 1, status >> 2) for status in range(8)]  # of one row, by its status bits


class Predictor:
    def __init__(
        self, model: Model, traced: bool = False, program: Program | None = None, one_off: bool = False
    ) -> None:
        """A `program` on the model's inputs may take the place of its own.

        A `one_off` predictor serves a few tables and no more, so it keeps to NumPy's columns for longer.
        """
        self.holding = [] if program else [model.outputs.index(output) for output in model.holding]
        self.program = program = program or (lower(model, traced=True) if traced else program_of(model))
        prepared = [array for array in arrays_in(*program.code.row) if array.role is Role.PREPARED]
        self.cost = 20 + sum(len(table.values) for table in program.tables.values())
        self.cost += sum(program.size(array.size) for array in prepared)
        self.cost = max(self.cost, program.steps(program.code.row))
        self.budget, self.width = PLAIN_BUDGET, program.sizes["OUTPUTS"]
        self.is_one_off = one_off
        self.row_budget = PLAIN_BUDGET // 3
        self.quick_row: Callable[..., Any] | None = None  # once rows come one at a time, and often

    @cached_property
    def plain(self) -> RowFunction:
        return row_function(self.program)

    @cached_property
    def kernel(self) -> tuple[Kernel, Floats]:
        from fuzzydsl.compiler.kernels.kernel import Kernel, parameters

        self.budget = 0
        return Kernel("predict", self.program), parameters(self.program)[0]

    def row(self, values: Sequence[float], held: list[float] | None = None) -> tuple[list[float], Counts]:
        """`held` carries the results that `default = previous` holds from one call to the next. It starts empty."""
        if not self.holding:
            return self._row(values)
        held = self._started(held)
        outputs, counts = self._row([*values, *held])
        held[:] = [outputs[at] if isfinite(outputs[at]) else old for at, old in zip(self.holding, held, strict=True)]
        return outputs, counts

    def _started(self, held: list[float] | None) -> list[float]:
        held = [] if held is None else held
        held += [nan] * (len(self.holding) - len(held))
        return held

    def _row(self, values: Sequence[float]) -> tuple[list[float], Counts]:
        if self.quick_row:
            *outputs, status = self.quick_row(*values)
            return outputs, _COUNTS[status]
        self.row_budget -= self.cost
        if self.row_budget < 0:
            from fuzzydsl.compiler.kernels.kernel import Kernel, parameters

            self.quick_row = Kernel("row", self.program).bound(parameters(self.program)[0])
        outputs, status = self.plain(values)
        return outputs, _COUNTS[status]

    def rows(self, inputs: Floats, held: list[float] | None = None) -> tuple[Floats, Counts]:
        if not self.holding:
            return self._rows(inputs)
        from fuzzydsl.compiler.holding import hold

        return hold(self._rows, inputs, self.holding, self._started(held))  # type: ignore[no-untyped-call]

    def _rows(self, inputs: Floats) -> tuple[Floats, Counts]:
        by_column = len(inputs) > COLUMN_CALL and self.is_uniform
        # A model that lives on will be asked again, so columns do not put off its kernel.
        spent = COLUMN_CALL + len(inputs) // COLUMN_GAIN if by_column and self.is_one_off else len(inputs)
        self.budget -= spent * self.cost
        if self.budget <= 0:
            return self.compiled(inputs)
        return self.by_column(inputs) if by_column else self.interpreted(inputs)

    @cached_property
    def is_uniform(self) -> bool:
        """Whether all rows take the same steps, as they must to run by column."""
        return not any(map(is_row_by_row, self.program.code.row))

    @cached_property
    def _columns(self) -> Callable[[Floats], tuple[Floats, list[int]]]:
        from fuzzydsl.compiler.columns import column_function

        return column_function(self.program)

    def by_column(self, inputs: Floats) -> tuple[Floats, Counts]:
        outputs, counts = self._columns(inputs)
        return outputs, Counts(*counts)

    def interpreted(self, inputs: Floats) -> tuple[Floats, Counts]:
        import numpy as np

        results = [self.plain(row) for row in inputs.tolist()]
        outputs = np.array([row for row, _ in results]).reshape(len(inputs), self.width)
        return outputs, Counts(*map(sum, zip(*(_COUNTS[status] for _, status in results), strict=True)))

    def compiled(self, inputs: Floats) -> tuple[Floats, Counts]:
        """Given no held results after the inputs, each row stands alone."""
        import numpy as np

        if inputs.shape[1] < self.program.sizes["INPUTS"]:
            inputs = np.column_stack([inputs, np.full((len(inputs), len(self.holding)), nan)])
        kernel, numbers = self.kernel
        outputs = np.empty((len(inputs), self.width))
        size = max(1024, CHUNK_WORK // self.cost // 1024 * 1024)

        def run(start: int) -> Floats:
            counts = np.empty(len(FLAGS))
            kernel(numbers, inputs[start : start + size], outputs[start : start + size], counts)
            return counts

        return outputs, Counts(*map(int, parallel.total(run, range(0, len(inputs) or 1, size)).tolist()))
