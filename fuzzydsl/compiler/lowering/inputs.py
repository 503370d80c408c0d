"""A row's first step: find missing values, and apply each input's `outside` option."""

from collections.abc import Sequence
from math import inf

from fuzzydsl.compiler.graph import Array, Node, apply, fold, maximum, minimum, real, where
from fuzzydsl.compiler.lowering.logarithms import is_exponential
from fuzzydsl.compiler.lowering.templates import graded
from fuzzydsl.compiler.program import INPUTS, MISSING, OUTSIDE, Builder, Write
from fuzzydsl.ir.variables import Input, Output

FAR = 1e130  # the furthest that a Gaussian looks, lest its exponent overflow and leave no rule the strongest


def read_inputs(inputs: Sequence[Input], build: Builder, results: int = 0, boxed: bool = False) -> tuple[Array, Array]:
    """The values that terms see, and those that equations see. Both have room for some `results` after the inputs.

    `boxed` inputs are known not to lie far out.
    """
    count = INPUTS.size if build.sizes["INPUTS"] == len(inputs) else build.size("READINGS", len(inputs))
    ends = [end for variable in inputs for end in variable.limits]
    ranges = build.constants("RANGES", ends, "each input's low and high end", 2)
    excess = build.variable("excess", 0)  # over the ranges; not finite if an input is not
    with build.loop(count, "Keep the inputs within their ranges.") as k:
        inside = minimum(maximum(INPUTS[k], ranges[2 * k]), ranges[2 * k + 1])
        writes = [Write(excess, abs(INPUTS[k] - inside), adds=True)]

        def limited(name: str, applies: list[bool], is_far: bool = False) -> Array:
            if not (any(applies) or results or is_far):
                return INPUTS
            array, value = build.array(name, count + results), inside if any(applies) else INPUTS[k]
            if any(applies) and not all(applies):
                flags = build.indices(f"IS_{name.upper()}", list(map(int, applies)), "for each input")
                value = where(flags[k] > 0, inside, INPUTS[k])
            writes.append(Write(array[k], minimum(maximum(value, -FAR), FAR) if is_far else value))
            return array

        fades = not boxed and any(map(_fades, inputs))
        held = limited("held", [variable.outside != "extrapolate" for variable in inputs], fades)
        clamped = limited("clamped", [variable.outside == "clamp" for variable in inputs])
        build.assign(*writes)
    if marks := [(i, mark) for i, variable in enumerate(inputs) if variable.is_reading for mark in variable.missing]:
        places = build.indices("MARKED_INPUTS", [place for place, _ in marks])
        values = build.constants("MISSING_MARKS", [mark for _, mark in marks], "values that mean no reading")
        with build.loop(build.size("MARKS", len(marks))) as k:
            build.add((excess, where(apply("==", INPUTS[places[k]], values[k]), inf, 0)))
    build.assign(Write(MISSING, where(excess < inf, 0, 1)), Write(OUTSIDE, where((excess > 0) & (excess < inf), 1, 0)))
    return held, clamped


def _fades(variable: Input) -> bool:
    """Whether an input can lie any distance down the tail of a Gaussian or the like."""
    is_open = variable.outside == "extrapolate" or inf in map(abs, variable.range or (inf,))
    return is_open and any(is_exponential(graded(term).formula) for term in variable.all_terms)


def pass_on(output: Output, result: Node, held: Node, value: Node, build: Builder) -> Node:
    """Make a result a reading for later rules, as `outside = hold` would. Gives whether it has no value."""
    result = build.variable("passed", result)
    known = where(abs(result) < inf, result, 0)  # a nan would spoil derivatives even where it is masked
    ends = build.constants("RESULT_RANGE", output.limits, "low, high", 2)
    build.assign(Write(held, minimum(maximum(known, ends[0]), ends[1])), Write(value, known))
    return where(abs(result) < inf, 0, 1) > 0


def refusals(inputs: Sequence[Input], build: Builder) -> Node:
    """Whether an input is none of its categories' codes, or breaks `outside = error`. Both count as outside."""
    faults = [real(0)]
    for place, variable in enumerate(inputs):
        if variable.categories:
            faults.append(fold("and", (apply("!=", INPUTS[place], code) for code in variable.categories.values)))
        elif variable.outside == "error" and variable.range:
            faults.append((INPUTS[place] < variable.range[0]) | (INPUTS[place] > variable.range[1]))
    if len(faults) == 1:
        return faults[0]
    refused = build.variable("refused", where(fold("or", faults), 1, 0))
    build.set(OUTSIDE, where(MISSING > 0, 0, maximum(OUTSIDE, refused)))
    return refused > 0
