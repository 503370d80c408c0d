"""Model to Program: inference, written once for every back end and target."""

from math import inf, nan

from fuzzydsl.compiler.graph import Node, apply, maximum, minimum, real, where
from fuzzydsl.compiler.lowering.hoist import hoisted
from fuzzydsl.compiler.lowering.inputs import read_inputs
from fuzzydsl.compiler.lowering.mamdani import Mamdani
from fuzzydsl.compiler.lowering.premises import Premises
from fuzzydsl.compiler.lowering.sugeno import Sugeno
from fuzzydsl.compiler.program import MISSING, OUTPUTS, UNFIRED, Builder, Program, Write
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.variables import Output


def lower(model: Model, training: bool = False) -> Program:
    """The model's program.

    For `training` its outputs are what the rules give, before `transform` and `clamp`, and it stays right
    when the model's numbers change: it takes no short cut that depends on where the output terms lie now.
    """
    numbering = Numbering(model)
    build = Builder(numbering.values, sizes={"INPUTS": len(model.inputs), "OUTPUTS": len(model.outputs)})
    held, values = read_inputs(model.inputs, build)
    premises = Premises(model, numbering)
    defuzzifiers = [
        Sugeno(output, premises, values) if model.has_equations(output) else Mamdani(output, premises, training)
        for output in model.outputs
    ]
    degrees = premises.circuit.write(build, held)
    build.set(UNFIRED, 0)
    for index, (output, defuzzifier) in enumerate(zip(model.outputs, defuzzifiers, strict=True)):
        value, fired = defuzzifier.write(build, degrees)
        value = where(fired, value if training else _finished(output, value, build), _default(output, training, build))
        build.assign(
            Write(OUTPUTS[index], where(MISSING > 0, nan, value)),
            Write(UNFIRED, where(fired | (MISSING > 0), UNFIRED, 1)),
        )
    return hoisted(build.finish())


def _finished(output: Output, value: Node, build: Builder) -> Node:
    if output.transform == "log":
        value = apply("exp", value)
    if output.clamp:
        limits = build.constants("OUTPUT_RANGE", output.range or (-inf, inf), "low, high", 2)
        value = minimum(maximum(value, limits[0]), limits[1])
    return value


def _default(output: Output, training: bool, build: Builder) -> Node:
    if output.default is None:
        return real(nan)
    default = build.constants("DEFAULT", [output.default], "the result when no rule fires")[0]
    return apply("log", default) if training and output.transform == "log" else default
