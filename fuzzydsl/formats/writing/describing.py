"""A model as a System that the target's tools can run."""

from itertools import pairwise
from math import inf, isfinite

from fuzzydsl.formats.rewriting.terms import DECLARATIONS, plainest_polyline
from fuzzydsl.formats.system import ARGUMENT, System, Term, Variable, call
from fuzzydsl.formats.writing import adapting
from fuzzydsl.formats.writing.formulas import equation
from fuzzydsl.formats.writing.mending import mend
from fuzzydsl.formats.writing.naming import identifier, name_all
from fuzzydsl.formats.writing.rules import RuleWriter, norm_name
from fuzzydsl.formats.writing.stand_ins import sample_constants
from fuzzydsl.formats.writing.target import FUZZYLITES, Target
from fuzzydsl.ir import variables as ir
from fuzzydsl.ir.categories import CATEGORY
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.defuzzifiers import Defuzzifier
from fuzzydsl.ir.expressions import Constant, Name, substitute
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.polylines import is_polyline


def describe(model: Model, target: Target) -> System:
    system = System(identifier(model.name, target), target.dialect)
    system.inputs = [_input(model, variable, target) for variable in model.inputs]
    outputs = _in_order(model) if target.is_fuzzylite else list(model.all_outputs.values())
    system.outputs = [_output(model, output, target) for output in outputs]
    RuleWriter(model, system, target).write()
    for output in list(system.outputs):
        adapting.adapt_output(system, output, model.all_outputs[output.name], target)
    adapting.adapt_inputs(system, model, target)
    if target.is_fuzzylite and target.format == "fis":
        sample_constants(system, target)
    adapting.check_widths(system, target)
    mend(system, target)
    name_all(system, target)
    return system


def _in_order(model: Model) -> list[ir.Output]:
    """As declared, except that an output follows those that it reads."""
    needed = model.evaluation_order if model.feeding else []
    read = [output for output in needed if output.name in model.feeding]
    declared = list(model.all_outputs)
    if all(declared.index(name) < declared.index(reader) for reader in declared for name in model.reads[reader]):
        read = []
    return list({output.name: output for output in (*read, *model.all_outputs.values())}.values())


def _input(model: Model, source: ir.Input, target: Target) -> Variable:
    variable = Variable(source.name, range=source.range, notes=[source.unit] * bool(source.unit))
    variable.terms = [_set(model, source, term, target) for term in source.all_terms]
    if categories := source.categories:
        variable.range = min(categories.values) - 0.5, max(categories.values) + 0.5
        if not categories.numeric:
            codes = ", ".join(f"{code:g} for {label}" for label, code in categories.codes.items())
            target.note(f"`{source.name}` is given as a code: {codes}")
    if not isinstance(source.source, Name):
        target.note("the file takes the inputs as they are declared, and works out no lag or formula of columns")
    return variable


def _output(model: Model, source: ir.Output, target: Target) -> Variable:
    if source.categories:
        target.refuse(f"the classifier `{source.name}`")
    if source.holds and not (target.format == "fcl" and source.fallback is None):  # which is FCL's `NC`
        target.need("`default = previous`", *FUZZYLITES)
    equations = model.has_equations(source) or (not model.rules and bool(source.equations))
    output = Variable(source.name, True, source.range, clamp=source.clamp, hidden=source.hidden)
    output.default, output.holds, output.notes = source.fallback, source.holds, [source.unit] * bool(source.unit)
    output.method = source.defuzzify or Defuzzifier("weighted_average" if equations else "centroid")
    if source.aggregate or source.method != "tsukamoto":  # where, with none, each rule is inverted by itself
        output.aggregate = norm_name(source.aggregate, target) if source.aggregate else "sum" if equations else "max"
    output.terms = [_set(model, source, term, target) for term in source.terms]
    output.terms += [equation(term.name, term.expression) for term in source.equations]
    return output


def _set(model: Model, variable: ir.Variable, term: ir.Term, target: Target) -> Term:
    """It keeps its formula, for a tool that lacks the family."""
    if term.lower:
        target.refuse(f"the type-2 term `{term.name}` of `{variable.name}`")
    family, numbers, height = term.family, term.values, term.height.value if term.height else 1.0
    values = dict(zip(family.parameters, map(Constant, numbers), strict=True))
    formula = substitute(family.membership, {**values, "x": ARGUMENT})
    formula = formula if height == 1 else call("*", height, formula)
    name = family.name
    if variable.categories and (family is CATEGORY or name == "grades"):
        codes = sorted(variable.categories.values)
        gap = min((b - a for a, b in pairwise(codes)), default=1.0)
        name, numbers = "triangle", (numbers[0] - gap, numbers[0], numbers[0] + gap)
        if family is not CATEGORY:
            name, numbers = "points", tuple(n for code in codes for n in (code, family.degree(code, term.values)))
    elif is_polyline(family):
        name, numbers = plainest_polyline(numbers)
    elif family == prelude().families.get(name):
        name, numbers = _common(name, numbers)
    elif not any(declared.text == DECLARATIONS.get(name) for declared in model.formulas):
        name = f"`{name}`"  # the spec's own, whatever it is called
    inverse = family.inverse and substitute(family.inverse, {**values, "m": ARGUMENT})
    return Term(term.name, name, numbers, height, formula, inverse)


def _common(family: str, numbers: tuple[float, ...]) -> tuple[str, tuple[float, ...]]:
    """Families that only the language has, as those that other tools have too."""
    match family, numbers:
        case "rising", (zero, one):
            return ("ramp", numbers) if zero < one and isfinite(zero) else ("trapezoid", (zero, one, inf, inf))
        case "falling", (one, zero):
            return ("ramp", (zero, one)) if one < zero and isfinite(zero) else ("trapezoid", (-inf, -inf, one, zero))
        case "s_shape", (zero, one) if zero == one:
            return "rectangle", (one, inf)
        case "z_shape", (one, zero) if zero == one:
            return "rectangle", (-inf, one)
    return family, numbers
