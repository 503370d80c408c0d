"""Model to Program: inference, written once for every back end and target."""

from itertools import count
from math import inf, nan

from fuzzydsl.compiler.graph import Array, Node, apply, maximum, minimum, real, where
from fuzzydsl.compiler.lowering.classes import Scores, Votes, likeliest
from fuzzydsl.compiler.lowering.hoist import hoisted
from fuzzydsl.compiler.lowering.inputs import read_inputs, refusals
from fuzzydsl.compiler.lowering.mamdani import Mamdani
from fuzzydsl.compiler.lowering.premises import Premises
from fuzzydsl.compiler.lowering.sugeno import Sugeno
from fuzzydsl.compiler.program import MISSING, OUTPUTS, UNFIRED, Builder, Program, Write
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.variables import Output


def lower(model: Model, training: bool = False, standalone: bool = False) -> Program:
    """The model's program. It gives the outputs, and after them the classifiers' probabilities.

    For `training` it gives the model's channels as the rules make them, before `transform` and `clamp`, and it stays
    right when the numbers change: it takes no short cut that depends on where the output terms lie now.
    A `standalone` program has no library before it to refuse a row, so it gives nan for one, and shows its strengths.
    """
    numbering = Numbering(model)
    build = Builder(numbering.values, sizes={"INPUTS": len(model.inputs)})
    held, values = read_inputs(model.inputs, build)
    blank = (MISSING > 0) | refusals(model.inputs, build) if standalone else MISSING > 0
    premises = Premises(model, numbering)
    defuzzifiers = [_defuzzifier(output, premises, values, training) for output in model.outputs]
    degrees = premises.circuit.write(build, held)
    build.set(UNFIRED, 0)
    places, after_outputs = count(), count(len(model.outputs))
    for output, defuzzifier in zip(model.outputs, defuzzifiers, strict=True):
        channels, fired = defuzzifier.write(build, degrees)
        if training:
            results = {next(places): channel for channel in channels}
        elif output.categories:
            results = {next(places): likeliest(channels, output.categories)} | {
                next(after_outputs): p for p in channels
            }
        else:
            results = {next(places): _finished(output, channels[0], build)}
        default = _default(output, training, build)
        writes = [Write(OUTPUTS[at], where(blank, nan, where(fired, v, default))) for at, v in results.items()]
        build.assign(*writes, Write(UNFIRED, where(fired | blank, UNFIRED, 1)))
    build.sizes["OUTPUTS"] = next(places if training else after_outputs)
    gates = [premises.by_rule[index] for index in range(len(model.rules) * standalone)]
    return hoisted(
        build.finish([apply("exp", degrees[gate.place]) if log else degrees[gate.place] for gate, log in gates])
    )


def _defuzzifier(output: Output, premises: Premises, readings: Array, training: bool) -> Sugeno | Mamdani | Votes:
    if premises.model.has_equations(output):
        return (Scores if output.categories else Sugeno)(output, premises, readings)
    return Votes(output, premises) if output.categories else Mamdani(output, premises, training)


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
