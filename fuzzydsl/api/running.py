"""A model's raw results, for `Model` and the shells to present."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING, Any

from fuzzydsl.compiler.lowering.familiarity import lower_familiarity
from fuzzydsl.compiler.predictor import Counts, Predictor
from fuzzydsl.errors import DataError, counted, suggestion
from fuzzydsl.ir import model as ir
from fuzzydsl.ir.variables import Input

if TYPE_CHECKING:
    from fuzzydsl.api.streaming import Part
    from fuzzydsl.compiler.arrays import Floats


class Runner:
    """Each program is lowered when it is first needed, and one row needs no NumPy."""

    def __init__(self, definition: ir.Model) -> None:
        self.definition, self.inputs = definition, tuple(variable.name for variable in definition.inputs)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.with_rules())

    @cached_property
    def traced(self) -> Predictor:
        return Predictor(self.with_rules(), traced=True)

    @cached_property
    def familiarity(self) -> Predictor | None:
        program = lower_familiarity(self.definition)
        return Predictor(self.definition, program=program) if program else None

    def expect_one_table(self) -> None:
        """For a command, which has no later use for a kernel."""
        for predictor in filter(None, (self.predictor, self.familiarity)):
            predictor.is_one_off = True

    def with_rules(self) -> ir.Model:
        if not self.definition.rules:
            raise self.definition.origin.error(
                "train", "this spec has no rules yet", "train it, and use the model that gives"
            )
        return self.definition

    def run(self, data: Any, simulate: bool = False, sheet: str | None = None) -> tuple[Floats, Counts]:
        """The raw results, with classes as codes and probabilities after the outputs; and the counts of odd rows."""
        import numpy as np

        if type(data) is np.ndarray and not simulate and self._takes_as_it_is(data):
            return self.predictor.rows(data)
        parts = [(part.results, part.counts) for part in self.stream(data, simulate=simulate, sheet=sheet)]
        return parts[0] if len(parts) == 1 else (np.concatenate([results for results, _ in parts]), parts[-1][1])

    def _takes_as_it_is(self, array: Floats) -> bool:
        """A few rows take less time to predict than to read."""
        return array.shape[1:] == self._plain_shape and array.dtype == float and array.flags.aligned

    @cached_property
    def _plain_shape(self) -> tuple[int] | None:
        refuses = any(variable.categories or variable.outside == "error" for variable in self.definition.inputs)
        return None if refuses else (len(self.inputs),)

    def stream(
        self, data: Any, *, simulate: bool = False, sheet: str | None = None, keep: bool = False
    ) -> Iterator[Part]:
        """As `run`, but a file comes a batch at a time."""
        from fuzzydsl.api.streaming import stream

        return stream(self.predictor, self.definition, data, simulate, sheet, keep)

    def run_row(self, row: list[float]) -> tuple[list[float], Counts]:
        results, counts = self.predictor.row(row)
        if counts.outside or counts.missing:
            self.admit(row)
        return results, counts

    def admit(self, row: list[float]) -> None:
        for variable, value in zip(self.definition.inputs, row, strict=True):
            if refusal := variable.refusal(value):
                raise DataError(f"error: {refusal}")

    def numbers(self, values: tuple[Any, ...], named: dict[str, Any]) -> list[float]:
        if named or len(values) != len(self.inputs):
            values = self.in_order(values, named)
        return list(map(_number, self.definition.inputs, values))

    def is_unfamiliar(self, row: list[float]) -> bool:
        return self.familiarity is not None and self.familiarity.row(row)[0][0] > 0

    def output_values(self, results: list[float]) -> list[Any]:
        """One row's outputs, with classes by name."""
        return [output.shown(value) for output, value in zip(self.definition.outputs, results, strict=False)]

    def output_columns(self, results: Floats) -> list[Any]:
        import numpy as np

        return [
            np.array(list(map(output.shown, results[:, place].tolist())), object)
            if output.has_labels
            else results[:, place]
            for place, output in enumerate(self.definition.outputs)
        ]

    def in_order(self, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        usage = f"the inputs are {', '.join(self.inputs)}"
        if len(values) > len(self.inputs):
            raise DataError(
                f"error: {len(values)} values are given for {counted(len(self.inputs), 'input')}\n = {usage}"
            )
        rest = self.inputs[len(values) :]
        for name in named:
            if name not in rest:
                if name in self.inputs:
                    raise DataError(f"error: `{name}` is given twice\n = {usage}")
                raise DataError(f"error: `{name}` is not an input\n = {suggestion(name, self.inputs, 'inputs')}")
        if absent := [f"`{name}`" for name in rest if name not in named]:
            raise DataError(f"error: no value is given for {', '.join(absent)}\n = {usage}")
        return (*values, *(named[name] for name in rest))


def _number(variable: Input, value: Any) -> float:
    if variable.categories and isinstance(value, str):
        if label := variable.categories.label(value):
            return variable.categories.codes[label]
        hint = suggestion(value, variable.categories.labels, "categories")
        raise DataError(f"error: `{variable.name}` has no category `{value}`\n = {hint}")
    try:
        number = nan if value is None else float(value)
    except (TypeError, ValueError):
        fix = "write a point for decimals" if isinstance(value, str) else "for many rows, use `predict`"
        raise DataError(f"error: `{variable.name}` must be a number, not {value!r:.60}\n = {fix}") from None
    if variable.categories and (refusal := variable.refusal(number)):
        raise DataError(f"error: {refusal}")
    return number
