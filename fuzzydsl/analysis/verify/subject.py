"""One output of a model, as the verifier sees it: a graph to bound, and the model itself to probe."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from fuzzydsl.analysis.verify.boxes import Axis, Space
from fuzzydsl.analysis.verify.never import Never
from fuzzydsl.analysis.verify.search import search
from fuzzydsl.analysis.verify.slopes import Slopes
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.graph import Node, ordered, real
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.lowering.shapes import Span
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.compiler.program import OUTPUTS, UNFIRED, Program
from fuzzydsl.compiler.reverse import only
from fuzzydsl.compiler.tape import Tape
from fuzzydsl.compiler.unroll import Unrolled, unroll
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Input, Output

STRIPS, FINE_STRIPS = 128, 4_096
COVERAGE_STEPS = 3e8
MOST_SLOPES = 60_000  # nodes times inputs; a larger graph gets plain interval arithmetic, if that can serve


def bare_inputs(model: Model) -> tuple[Input, ...]:
    """Within the ranges, and with every value a reading, these options make no difference."""
    return tuple(replace(variable, outside="extrapolate", missing=()) for variable in model.inputs)


class Subject:
    def __init__(self, model: Model, output: Output, strips: int = STRIPS) -> None:
        self.model, self.output, self.strips = model, output, strips
        self.axes = list(map(Axis, model.inputs))

    def alone(
        self, default: float | None, upstream: Callable[[Output], float | None] = lambda output: output.fallback
    ) -> Model:
        """The model with this output as its only result."""
        others = (output for output in self.model.all_outputs.values() if output.name != self.output.name)
        return replace(
            self.model,
            inputs=bare_inputs(self.model),
            outputs=(replace(self.output, hidden=False, default=default),),
            hidden=tuple(replace(output, hidden=True, default=upstream(output)) for output in others),
        )

    @cached_property
    def program(self) -> Program:
        """A result that is held upstream could be anything, so nothing is proved where one would be read."""
        return lower(self.alone(self.output.fallback, lambda o: None if o.holds else o.fallback), bounding=self.strips)

    @cached_property
    def finer(self) -> "Subject | None":
        """The same with narrower strips, if it has a centroid with more nodes than strips."""
        coarse = any(len(node.args) > self.strips for node in ordered([self.result[1]]) if node.op == "mean")
        return Subject(self.model, self.output, FINE_STRIPS) if coarse and self.strips < FINE_STRIPS else None

    def _unrolled(self, result: str) -> Unrolled:
        return unroll(only(self.program, result))

    @cached_property
    def gaps(self) -> tuple[list[Node], Node]:
        """The inputs, and a node that is 1 where no rule fires."""
        flat = self._unrolled(UNFIRED.value)
        return flat.inputs, flat.flags[-1]

    @cached_property
    def result(self) -> tuple[list[Node], Node]:
        flat = self._unrolled(OUTPUTS.name)
        result, gaps = flat.results[0], self.gaps[1]
        if search(self.coverage, COVERAGE_STEPS).proved:  # then no other claim need prove it again
            while result.op == gaps.op == "where" and result.args[0] is gaps.args[0]:
                side = 1 + gaps.args[1].equals(1)
                result, gaps = result.args[side], gaps.args[side]
        return flat.inputs, result

    @cached_property
    def coverage(self) -> Never:
        return Never(self.axes, *self.gaps, confirm=self.first_gap)

    @cached_property
    def space(self) -> Space:
        return Space(self.axes, self.result[0], [self.result[1]])

    @cached_property
    def plain_tape(self) -> Tape:
        return Tape(self.result[0], [self.result[1]])

    @cached_property
    def sloped_tape(self) -> Tape:
        """The result, and then its slope along each input."""
        return self._tape_of(self.result[1])

    def curved_tape(self, along: int) -> Tape:
        """The same for the result's slope along one input. It costs more, but its bound closes in much faster."""
        inputs, root = self.result
        return self._tape_of(Slopes(root, self._spans, tightens=False).gradient.get(inputs[along], real(0)))

    def _tape_of(self, root: Node) -> Tape:
        slopes = Slopes(root, self._spans)
        return Tape(list(self._spans), [slopes.value, *(slopes.gradient.get(x, real(0)) for x in self._spans)])

    @cached_property
    def _spans(self) -> dict[Node, Span]:
        return {x: axis.span for x, axis in zip(self.result[0], self.axes, strict=True)}

    @cached_property
    def is_small(self) -> bool:
        return len(ordered([self.result[1]])) * len(self.axes) <= MOST_SLOPES

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.alone(self.output.fallback))

    @cached_property
    def _bare_predictor(self) -> Predictor:
        return self._predictor if self.output.fallback is None else Predictor(self.alone(None))

    def estimates(self, rows: Floats) -> Floats:
        """The middle of each row's bounds, so that no kernel is compiled. Where those are loose, the model is run."""
        found = self.plain_tape(rows, rows)
        low, high, odd = found.low[:, 0], found.high[:, 0], found.odd[:, 0]
        span = self.output.range or (0, 0)
        with np.errstate(invalid="ignore"):
            values, is_near = (low + high) / 2, high - low <= 1e-9 * abs(high) + 0.05 * (span[1] - span[0])
        if (loose := (odd | ~is_near | ~np.isfinite(values)) & (low <= high)).any():
            values[loose] = self._predictor.rows(rows[loose])[0][:, 0]
        return values

    def value(self, row: Floats) -> float:
        """As `predict` gives it for one row, which may differ in the last bit."""
        return self._predictor.plain(row.tolist())[0][0]

    def first_gap(self, rows: Floats) -> Floats | None:
        for row in rows:
            results, counts = self._bare_predictor.row(row.tolist())
            if counts.unfired and np.isnan(results[0]):
                return row[None]
        return None

    @cached_property
    def _seen(self) -> Floats:
        """Some results, from where the inputs' terms lie."""
        shares = np.random.default_rng(0).random((len(self.axes), 64)) - 0.5
        columns = [
            a.snapped(np.clip(a.origin + a.scale * own, *a.span)) for a, own in zip(self.axes, shares, strict=True)
        ]
        values = self.estimates(np.column_stack(columns))
        return values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)

    @cached_property
    def spread(self) -> float:
        spread = max(np.ptp(np.quantile(self._seen, [0.1, 0.9])), 1e-3 * np.median(abs(self._seen))) or 1.0
        return float(min(spread, np.ptp(self.output.range or (0, np.inf))))

    @cached_property
    def size(self) -> float:
        """What tolerances are measured by: its spread, unless the smaller of its values would be lost in that."""
        return min(self.spread, max(1.0, float(np.quantile(abs(self._seen), 0.1))))
