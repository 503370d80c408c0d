"""A model as a table of its answers on an even grid, with multilinear interpolation between them."""

from dataclasses import replace
from itertools import product
from math import isfinite

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.graph import Node, apply, minimum, where
from fuzzydsl.compiler.lowering.inputs import read_inputs, refusals
from fuzzydsl.compiler.plain import row_function
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.compiler.program import MISSING, OUTPUTS, UNFIRED, Builder, Program, Write
from fuzzydsl.errors import FuzzyError
from fuzzydsl.ir.model import Model
from fuzzydsl.targets.samples import sample_rows

MOST_INPUTS, MOST_ENTRIES = 3, 1_000_000
PROBES = 20_000


def lookup_program(model: Model, points: int) -> tuple[Program, list[str]]:
    """The program, and lines that state its measured error."""
    ranges, width = _ranges(model, points), len(model.outputs)
    predictor = Predictor(model, one_off=True)
    answers = _answers(predictor, np.array(list(product(*(np.linspace(*ends, points) for ends in ranges)))))
    build = Builder([], sizes={"INPUTS": len(ranges), "OUTPUTS": width})
    held, _ = read_inputs([v if v.outside == "error" else replace(v, outside="hold") for v in model.inputs], build)
    blank = (MISSING > 0) | refusals(model.inputs, build)
    table = build.constants("ANSWERS", answers.ravel().tolist(), "the last input runs fastest")
    places = [
        where(blank, 0, (held[axis] - low) * ((points - 1) / (high - low))) for axis, (low, high) in enumerate(ranges)
    ]
    cells = [apply("truncate", minimum(place, points - 2)) for place in places]

    def between(axis: int, index: Node | int, output: int) -> Node:
        if axis == len(ranges):
            return table[index * width + output]
        near, far = (between(axis + 1, index * points + cells[axis] + side, output) for side in (0, 1))
        return near + (far - near) * (places[axis] - cells[axis])

    build.assign(*(Write(OUTPUTS[output], where(blank, np.nan, between(0, 0, output))) for output in range(width)))
    build.set(UNFIRED, 0)
    program = build.finish()
    return program, _stated_error(model, program, predictor, points)


def _answers(predictor: Predictor, rows: Floats) -> Floats:
    """A table would smooth over a gap, or blend a `default` into the answers around it, and flag neither."""
    answers, counts = predictor.rows(rows)
    if not counts.unfired and np.isfinite(answers).all():
        return answers
    for row in rows.tolist():
        outputs, counts = predictor.row(row)
        if counts.unfired or not all(map(isfinite, outputs)):
            break
    fault, place = "no rule fires" if counts.unfired else "an output is not finite", ", ".join(f"{x:.6g}" for x in row)
    raise FuzzyError(f"error: `--lookup` needs an answer everywhere, and {fault} at ({place})\n = mend the model there")


def _ranges(model: Model, points: int) -> list[tuple[float, float]]:
    ranges = [variable.range for variable in model.inputs if variable.range and all(map(isfinite, variable.range))]
    if len(model.inputs) > MOST_INPUTS:
        fault = f"takes at most {MOST_INPUTS} inputs, and this model has {len(model.inputs)}"
    elif any(variable.categories for variable in model.variables.values()):
        fault = "cannot interpolate between categories"
    elif model.holding:
        fault = "cannot hold an earlier result, as `default = previous` asks"
    elif len(ranges) < len(model.inputs):
        fault = "needs a finite range on every input"
    elif points < 2 or points ** len(ranges) * len(model.outputs) > MOST_ENTRIES:
        fault = f"needs 2 or more points on each input, and at most {MOST_ENTRIES:,} entries in all"
    else:
        return ranges
    raise FuzzyError(f"error: `--lookup` {fault}")


def _stated_error(model: Model, program: Program, predictor: Predictor, points: int) -> list[str]:
    rows, run = sample_rows(model, PROBES), row_function(program)
    errors = abs(np.array([run(row)[0] for row in rows]) - _answers(predictor, np.array(rows)))
    worst = ", ".join(f"{error:.3g}" for error in errors.max(axis=0))
    return [
        "",
        f"This is a lookup table with {points} points on each input. Beyond a range it gives the value at its end.",
        f"Worst error of each output, measured against the model at {PROBES:,} random inputs: {worst}",
    ]
