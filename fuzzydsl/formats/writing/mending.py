"""Changes that make a file odd to read, but keep a tool from going wrong where rules fire weakly or not at all."""

from math import isfinite

from fuzzydsl.compiler.lowering.nodes import samples
from fuzzydsl.formats.rewriting.rules import cut_terms, is_scale_free
from fuzzydsl.formats.system import DEFAULT_WEIGHT, Conclusion, Rule, System, Term, Variable, tests_in
from fuzzydsl.formats.writing.shapes import BOUNDED, kind_of
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.defuzzifiers import SET_METHODS

LIFT = 1e280  # which leaves room to multiply by any value of an output


def mend(system: System, target: Target) -> None:
    averages = all(output.method and output.method.method == "weighted_average" for output in system.outputs)
    if target.among("fuzzylite"):
        tests = (test for rule in system.rules for test in tests_in(rule.premise))
        # Far from their rules' centres, smooth Sugeno models always need it.
        if target.mends or (averages and any(test.term.family not in BOUNDED for test in tests)):
            _lift(system, target)
    elif target.mends and target.format == "fis":
        _conclude_defaults(system, target)


def _lift(system: System, target: Target) -> None:
    """fuzzylite 6 takes a strength under 1e-6 for 0, and heights that close for equal."""
    cut = cut_terms(system)
    if (
        is_scale_free(system, system.blocks, with_heights=True)
        and all(isfinite(rule.weight * LIFT) for rule in system.rules)
        and all(kind_of(system, term, target) != "function" for term in cut)
    ):
        what = "weights and heights" if cut else "weights"
        system.notes.append(f"The {what} are large as fuzzylite 6 drops strengths under 1e-6. Only their ratios count.")
        system.scale(LIFT, cut)
        target.is_lifted = True


def _conclude_defaults(system: System, target: Target) -> None:
    """Where no rule fires, MATLAB gives the middle of the range, and Octave gives nan or stops."""
    terms = [term for output in system.outputs if (term := _default_term(output, target))]
    if len(terms) == len(system.outputs):
        parts = [Conclusion(output, output.added(term)) for output, term in zip(system.outputs, terms, strict=True)]
        system.blocks[-1].rules.append(Rule(system.always(), parts, DEFAULT_WEIGHT))
        target.has_default_rule = True
        target.note("the file has one more rule, too faint to count unless no other fires, which gives the `default`")


def _default_term(output: Variable, target: Target) -> Term | None:
    if output.default is None or not output.method or output.method.sums:
        return None
    if output.method.method not in SET_METHODS:
        return Term("default", "constant", (output.default,))
    assert output.range and target.dialect.samples
    places = [x for x, _ in samples(output.range, target.dialect.samples, "ends")]
    peak, step = min((abs(x - output.default), x) for x in places)[1], places[1] - places[0]
    corners = tuple(float(f"{peak + side * step:.12g}") for side in (-0.9, 0, 0.9))
    return Term("default", "triangle", corners) if abs(peak - output.default) < step else None
