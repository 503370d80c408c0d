"""A System as .fis, for MATLAB, Octave or fuzzylite."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf, isfinite

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.rewriting.terms import beside
from fuzzydsl.formats.system import System, Term, Variable, connects
from fuzzydsl.formats.writing import fis_rules, shapes
from fuzzydsl.formats.writing.sentences import weighting
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.spelling import spell_float

_SHAPES = vocabulary.by_family(vocabulary.MATLAB_SHAPES)


def write(system: System, target: Target) -> Iterator[str]:
    for block in system.blocks:
        block.rules = [flat for rule in block.rules for flat in fis_rules.flattened(rule, block, target)]
    if len(system.rules) == 1 and "octave" in target.tools and _type(system, target) == "mamdani":
        system.notes.append("The second rule has no weight. It is there as Octave aggregates a lone rule wrongly.")
        system.blocks[-1].rules.append(replace(system.rules[0], weight=0.0))
    header = {
        "Name": f"'{system.name}'",
        "Type": f"'{_type(system, target)}'",
        "Version": "6.0" if target.is_fuzzylite else "2.0",
        "NumInputs": len(system.inputs),
        "NumOutputs": len(system.outputs),
        "NumRules": len(system.rules),
        **{key: f"'{name}'" for key, name in _methods(system, target).items()},
    }
    yield from ("[System]", *(f"{key}={value}" for key, value in header.items()))
    for kind, variables in (("Input", system.inputs), ("Output", system.outputs)):
        for number, variable in enumerate(variables, 1):
            yield from ("", f"[{kind}{number}]", *_variable(system, variable, target))
    yield from ("", "[Rules]", *fis_rules.lines(system, target))


def _type(system: System, target: Target) -> str:
    methods = {output.method.method for output in system.outputs if output.method}
    types = {"sugeno" if m.startswith("weighted") else m if m == "tsukamoto" else "mamdani" for m in methods}
    if "mamdani" in types and len(types) > 1:
        target.refuse("outputs with sets beside outputs with equations")
    return min(types)  # fuzzylite tells Tsukamoto's terms from Sugeno's by their kinds


def _methods(system: System, target: Target) -> dict[str, str]:
    def one(option: str, values: Iterable[str | None], otherwise: str) -> str:
        found = list(dict.fromkeys(filter(None, values)))
        if len(found) > 1:
            target.refuse(f"both `{option} = {found[0]}` and `{option} = {found[1]}`")
        return found[0] if found else otherwise

    sets = [output for output in system.outputs if not weighting(output).startswith("weighted")]
    outputs, blocks = system.outputs, system.blocks
    shaping = [b for b in blocks if any(part.variable in sets for rule in b.rules for part in rule.conclusions)]
    return {
        "AndMethod": target.norm(
            one("and", (b.and_ for b in blocks if connects(b, "and")), "min" if sets else "product")
        ),
        "OrMethod": target.norm(one("or", (b.or_ for b in blocks if connects(b, "or")), "max")),
        "ImpMethod": target.norm(one("implication", (b.implication for b in shaping), "min" if sets else "product")),
        "AggMethod": target.norm(one("aggregate", (output.aggregate for output in outputs), "max")),
        "DefuzzMethod": vocabulary.FIS_METHODS[one("defuzzify", map(weighting, outputs), "")],
    }


def _variable(system: System, variable: Variable, target: Target) -> Iterator[str]:
    yield f"Name='{variable.name}'"
    yield f"Range=[{shapes.numbers_text(shapes.span(variable))}]"
    if variable.clamp and variable.range != shapes.span(variable):
        target.refuse(f"a clamp on `{variable.name}`, whose range has an infinite end")
    if target.is_fuzzylite:
        yield from [f"Default={spell_float(variable.default or 0)}"] * (variable.default is not None)
        yield from ["LockPrevious=1"] * variable.holds + ["LockRange=1"] * variable.clamp
    yield f"NumMFs={len(variable.terms)}"
    for number, term in enumerate(variable.terms, 1):
        if target.is_fuzzylite:
            kind, details = shapes.for_fuzzylite(system, term, target)
            if "," in details:
                target.refuse(f"the formula of the term `{term.name}` of `{variable.name}`")
        else:
            kind, numbers = _shape(system, variable, term, target)
            details = shapes.numbers_text(numbers)
        yield f"MF{number}='{term.name}':'{kind}{'mf' * (kind == 'discrete')}',[{details}]"


def _shape(system: System, variable: Variable, term: Term, target: Target) -> tuple[str, list[float]]:
    family, numbers = term.family, shapes.usual_numbers(term)
    if family == "constant":
        return family, list(numbers)
    if row := shapes.linear(system, term, target):
        return "linear", row
    if term.height == 1 and (corners := shapes.corners(term)):
        left, top, end, right = _apart(corners, *shapes.span(variable))
        return ("trimf", [left, top, right]) if top == end else ("trapmf", [left, top, end, right])
    if family == "crossed_trapezoid" or (family == "pi_shape" and numbers[1] > numbers[2]):
        target.need(f"crossed corners, in `{term.name}` of `{variable.name}`", "matlab")
    elif family == "pi_shape":
        numbers = _apart(numbers, *shapes.span(variable))
    elif family.endswith("bell") and not numbers[2].is_integer():
        target.need(f"a bell whose slope is not whole, in `{term.name}` of `{variable.name}`", "matlab")
    elif family == "sigmoid_difference" and not (
        numbers[1] == numbers[3] and numbers[1] * (numbers[2] - numbers[0]) >= 0
    ):
        target.need(f"a difference of sigmoids that cross, in `{term.name}` of `{variable.name}`", "matlab")
    elif family == "clipped_sigmoid_difference":
        target.need(f"a clipped difference of sigmoids, in `{term.name}` of `{variable.name}`", "octave")
    shape = _SHAPES.get(family.removeprefix("crossed_").removeprefix("inverted_").removeprefix("clipped_"))
    if not shape or term.height != 1 or not all(map(isfinite, numbers)):
        shapes.refuse_term(variable, term, target)
    return shape.name, shape.write(numbers)


def _apart(corners: tuple[float, ...], low: float, high: float) -> tuple[float, ...]:
    """Four finite corners. Octave refuses an upright edge, so its foot moves outward to the very next number."""
    known, width = [low, high, *filter(isfinite, corners)], high - low
    first, last = min(known) - shapes.FAR * width, max(known) + shapes.FAR * width
    left, top, end, right = (min(max(corner, first), last) for corner in corners)
    left = left if left < top else top - width if top == first else beside(top, -inf)
    right = right if end < right else end + width if end == last else beside(end, inf)
    return left, top, end, right
