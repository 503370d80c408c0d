"""Options that the target's tools lack, said another way where there is one."""

from dataclasses import replace
from math import inf

from fuzzydsl.formats.system import (
    System,
    Term,
    Variable,
)
from fuzzydsl.formats.writing.extra_rules import exponentiate, join_rules
from fuzzydsl.formats.writing.formulas import coefficients
from fuzzydsl.formats.writing.shapes import BOUNDED
from fuzzydsl.formats.writing.stand_ins import give_each_rule_a_term, silence_spikes, write_out_inverses
from fuzzydsl.formats.writing.target import FUZZYLITES, Target
from fuzzydsl.ir import variables as ir
from fuzzydsl.ir.defuzzifiers import MAXIMA, SET_METHODS, Defuzzifier
from fuzzydsl.ir.expressions import names_in
from fuzzydsl.ir.model import Model

FINE = 1000  # samples, where the format lets them be chosen
NARROW = 1e-3  # of a range, beside which fuzzylite 6's tolerance shows
_INVERTED = ("ramp", "sigmoid", "s_shape", "z_shape", "concave", "arc")


def as_sampled(method: Defuzzifier, target: Target) -> Defuzzifier:
    """The method as the first of the target's tools will run it."""
    dialect = target.dialect
    if method.method not in SET_METHODS or (target.format == "fll" and method.grid == dialect.grid):
        return method
    grid = "ends" if dialect.grid == "trapezoid" and method.method in MAXIMA else dialect.grid
    return replace(method, samples=FINE if target.format == "fll" else dialect.samples, grid=grid)


def adapt_inputs(system: System, model: Model, target: Target) -> None:
    formulas = [term.formula for output in system.outputs for term in output.terms if term.is_equation and term.formula]
    read = {name for formula in formulas for name in names_in(formula)}
    for variable, source in zip(system.inputs, model.inputs, strict=True):
        if source.outside == "extrapolate" or not source.range:
            continue
        clamps = source.outside == "clamp" or (source.outside == "hold" and source.name not in read)
        variable.clamp = clamps and target.format == "fll"
        if not variable.clamp:
            target.note(f"results agree within the ranges; beyond them, the file has no `outside = {source.outside}`")


def adapt_output(system: System, output: Variable, source: ir.Output, target: Target) -> None:
    assert output.method
    concluded = system.concluded()[output]
    if concluded and all(term.family == "singleton" for term in concluded) and not output.method.samples:
        _weigh_singletons(output, concluded, target)
    if output.method.method == "tsukamoto":
        _adapt_tsukamoto(system, output, concluded, target)
    elif output.method.method in MAXIMA[1:] and concluded:
        _adapt_maximum(output, target)
    elif output.method.method == "bisector" and "octave" in target.tools:
        target.refuse("`bisector`, for which Octave's toolkit gives a sample's index")
    if output.method.method == "tsukamoto" or (output.method.method not in SET_METHODS and output.aggregate != "sum"):
        concluded = system.concluded()[output]
        if len(set(concluded)) == len(concluded):
            output.aggregate = "sum"
        elif target.among("fuzzylite"):
            join_rules(system, output, target)
        else:
            feature = f"`aggregate = {output.aggregate}` on the equations of `{output.name}`"
            target.need(feature, "fuzzylite8", "octave", "jfuzzylogic", "iec")
    if target.among("fuzzylite") and output.method.method == "tsukamoto":
        if any(term.family != "ramp" or term.height != 1 for term in concluded):
            write_out_inverses(system, output)
    elif target.is_fuzzylite and output.method.method in ("centroid", "bisector") and concluded:
        silence_spikes(system, output)
    if source.transform == "log":
        target.need(f"`transform = log` on `{output.name}`", *FUZZYLITES, fix="train with `transform = none`")
        exponentiate(system, output, target)
    if output.clamp and output.range:
        _adapt_clamp(system, output, output.range, target)


def _weigh_singletons(output: Variable, concluded: list[Term], target: Target) -> None:
    assert output.method
    if any(term.height != 1 for term in concluded):
        target.refuse("singletons with heights")
    if output.method.method != "centroid":
        target.need(f"`{output.method.method}` of singletons", "iec")
        return
    output.method = Defuzzifier("weighted_average")
    output.terms = [term for term in output.terms if term.family == "singleton"]
    for term in output.terms:
        term.family, term.formula = "constant", None


def _adapt_tsukamoto(system: System, output: Variable, concluded: list[Term], target: Target) -> None:
    target.need("`tsukamoto`", *FUZZYLITES)
    for term in concluded if target.among("fuzzylite8") else ():
        if term.family not in _INVERTED:
            target.refuse(f"`tsukamoto` with `{term.name}`, whose family it cannot invert")
    if not output.aggregate:  # version 8 would add up the rules of one term
        give_each_rule_a_term(system, output)


def _adapt_maximum(output: Variable, target: Target) -> None:
    assert output.method and output.range
    if output.range[0] < 0 and output.method.by == "magnitude":
        target.need(f"`by = magnitude` on `{output.name}`", "matlab")
    elif output.range[0] < 0 and "matlab" in target.tools:
        target.refuse(f"a signed `{output.method.method}` on `{output.name}`, where MATLAB goes by magnitude")


def _adapt_clamp(system: System, output: Variable, span: tuple[float, float], target: Target) -> None:
    assert output.method
    if output.method.method in SET_METHODS or (
        output.method.method == "weighted_average"
        and not target.is_fuzzylite
        and all(span[0] <= end <= span[1] for term in output.terms for end in _extremes(system, term))
    ):
        output.clamp = False  # it would change nothing
        return
    target.need(f"`clamp = true` on `{output.name}`", *FUZZYLITES, fix="remove it, and clamp the result in that tool")
    if output.default is not None and not span[0] <= output.default <= span[1]:
        target.refuse(f"a `default` beyond the range that `{output.name}` is clamped to")


def _extremes(system: System, term: Term) -> list[float]:
    """Of an equation, within the inputs' ranges."""
    if not term.formula:
        return list(term.numbers)
    row = coefficients(term.formula, [variable.name for variable in system.inputs])
    if row is None:
        return [-inf, inf]
    ends = [[n * end for end in v.range or (-inf, inf)] for n, v in zip(row, system.inputs, strict=False) if n]
    return [row[-1] + sum(map(min, ends)), row[-1] + sum(map(max, ends))]


def check_widths(system: System, target: Target) -> None:
    for variable in system.variables if target.among("fuzzylite") else ():
        low, high = variable.range or (-inf, inf)
        if high - low < NARROW and any(term.family in BOUNDED for term in variable.terms):
            feature = f"so narrow a range as `{variable.name}` has, for fuzzylite 6 takes values within 1e-6 for equal"
            target.refuse(feature, "give it a smaller unit")
