"""Model to Program: inference, written once for every back end and target."""

from itertools import count
from math import nan

from fuzzydsl.compiler.graph import Array, Node, apply, fold, maximum, minimum, real, where
from fuzzydsl.compiler.lowering.classes import Scores, Votes, likeliest
from fuzzydsl.compiler.lowering.enclosures import Enclosed, MarkedPremises
from fuzzydsl.compiler.lowering.hoist import hoisted
from fuzzydsl.compiler.lowering.inputs import pass_on, read_inputs, refusals
from fuzzydsl.compiler.lowering.mamdani import Mamdani
from fuzzydsl.compiler.lowering.premises import Premises
from fuzzydsl.compiler.lowering.readouts import Readouts
from fuzzydsl.compiler.lowering.sugeno import Sugeno
from fuzzydsl.compiler.program import INPUTS, MISSING, OUTPUTS, UNFIRED, Builder, Program, Write
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.variables import Output


def lower(
    model: Model,
    training: bool = False,
    standalone: bool = False,
    flat: bool = False,
    traced: bool = False,
    bounding: int = 0,
    single: bool = False,
) -> Program:
    """The model's program. It gives the outputs, and after them the classifiers' probabilities.

    It takes the inputs, and after them the latest result, or nan, of each output with `default = previous`.
    For `training` it gives the model's channels as the rules make them, before `transform` and `clamp`, and it stays
    right when the numbers change: it takes no short cut that depends on where the output terms lie now.
    A `standalone` program has no library before it to refuse a row, so it gives nan for one.
    A `flat` one takes the same steps for every row, as `unroll` needs, and shows its rules' strengths.
    A `traced` one gives its working as further outputs: see `Readouts`.
    One for `bounding` is to be run on intervals, with centroids in so many strips: see `enclosures`. Its flag
    `unfired` is that of its last output alone.
    A `single` one allows for the rounding of float32.
    """
    flat |= bool(bounding)
    numbering, holding = Numbering(model), [] if training else model.holding
    build = Builder(numbering.values, sizes={"INPUTS": len(model.inputs) + len(holding)}, single=single)
    held, values = read_inputs(model.inputs, build, len(model.feeding), boxed=bool(bounding))
    refused = (MISSING > 0) | refusals(model.inputs, build) if standalone else MISSING > 0
    premises = (MarkedPremises if bounding else Premises)(model, numbering, not (training or flat or traced), single)
    defuzzifiers = [_defuzzifier(output, premises, values, training) for output in model.evaluation_order]
    writers = [
        Enclosed(o, d, premises, bounding) if bounding else d
        for o, d in zip(model.evaluation_order, defuzzifiers, strict=True)
    ]
    places, lacking = _places(model, training), dict[str, Node]()
    readouts = Readouts(premises, build) if traced else None
    unknown = {premises.readings[name] for name in model.feeding}
    for output, defuzzifier in zip(model.evaluation_order, writers, strict=True):
        degrees = premises.circuit.write(build, held, unknown)
        if defuzzifier is writers[0]:
            build.set(UNFIRED, 0)
        channels, fired = defuzzifier.write(build, degrees)
        blank = fold("or", [refused, *(lacking[name] for name in model.reads[output.name])])
        value = likeliest(channels, output.categories) if output.categories else _finished(output, channels[0], build)
        default = _default(output, build)
        if output in holding:
            previous = INPUTS[len(model.inputs) + holding.index(output)]
            default = where(apply("==", previous, previous), previous, default)
        results = channels if training else [value, *channels] if output.categories else [value]
        otherwise = apply("log", default) if training and output.transform == "log" else default
        writes = [
            Write(OUTPUTS[place], where(blank, nan, where(fired, result, otherwise)))
            for place, result in zip(places.get(output.name, ()), results, strict=False)
        ]
        unfired = where(blank, 1, where(fired, 0, 1)) if bounding else where(fired | blank, UNFIRED, 1)
        build.assign(*writes, Write(UNFIRED, unfired))
        result = where(blank, nan, where(fired, value, default))
        if readouts:
            readouts.note(output, defuzzifier, [result, where(blank, nan, where(fired, 1, 0)), *channels])
        if output.name in model.feeding:
            unknown.remove(place := premises.readings[output.name])
            lacking[output.name] = pass_on(output, result, held[place], values[place], build)
    build.sizes["OUTPUTS"] = sum(map(len, places.values()))
    strengths = [premises.written(index, degrees) for index in range(len(model.rules) * flat)]
    return hoisted(readouts.finish(held, degrees) if readouts else build.finish(strengths))


def _places(model: Model, training: bool) -> dict[str, list[int]]:
    """Where each output's results go."""
    places = count()
    found = {output.name: [] if training else [next(places)] for output in model.outputs}
    for output, label in model.channels:
        if training or label:
            found[output.name].append(next(places))
    return found


def _defuzzifier(output: Output, premises: Premises, readings: Array, training: bool) -> Sugeno | Mamdani | Votes:
    if premises.model.has_equations(output) or output.method == "tsukamoto":
        return (Scores if output.categories else Sugeno)(output, premises, readings)
    return Votes(output, premises) if output.categories else Mamdani(output, premises, training)


def _finished(output: Output, value: Node, build: Builder) -> Node:
    if output.transform == "log":
        value = apply("exp", value)
    if output.clamp:
        limits = build.constants("OUTPUT_RANGE", output.limits, "low, high", 2)
        value = minimum(maximum(value, limits[0]), limits[1])
    return value


def _default(output: Output, build: Builder) -> Node:
    if output.fallback is None:
        return real(nan)
    return build.constants("DEFAULT", [output.fallback], "the result when no rule fires")[0]
