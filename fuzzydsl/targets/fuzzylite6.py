"""How fuzzylite 6 departs from what a file says: it takes numbers within 1e-6 for equal, and has its own searches."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fuzzydsl.analysis.terms import applied, degrees
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.lowering.nodes import samples
from fuzzydsl.compiler.lowering.templates import operation
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.formats.system import call
from fuzzydsl.ir.defuzzifiers import MAXIMA
from fuzzydsl.ir.expressions import Name
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Connective, Rule
from fuzzydsl.ir.variables import Output

EPSILON = 1e-6
_LEAST, _MOST = (call(function, Name("a"), Name("b")) for function in ("min", "max"))
_DRASTIC = {
    "drastic_product": call("where", call(">", _MOST, 1 - EPSILON), _LEAST, 0),
    "drastic_sum": call("where", call("<", _LEAST, EPSILON), _MOST, 1),
}


def results(model: Model, rows: Floats, is_lifted: bool) -> dict[str, Floats]:
    """If `is_lifted`, the file's strengths are so large that the tolerance is nothing beside them."""
    epsilon = 0.0 if is_lifted else EPSILON
    model = _with_rounding_norms(model if is_lifted else without_rules_under(EPSILON, model))
    found = dict(zip((o.name for o in model.outputs), Predictor(model, one_off=True).rows(rows)[0].T, strict=False))
    searched = [o for o in model.outputs if o.method in ("bisector", *MAXIMA) and o.defuzzify and o.defuzzify.samples]
    if searched:
        traced = Predictor(model, traced=True, one_off=True)
        strengths = np.exp(traced.rows(rows)[0][:, traced.program.readouts["strengths"]])
    for output in searched:
        assert output.range and output.defuzzify and output.defuzzify.samples
        xs = np.array(samples(output.range, output.defuzzify.samples, "midpoints"))[:, 0]
        union = _union(model, output, strengths, xs)
        with np.errstate(invalid="ignore"):
            own = (_bisector if output.method == "bisector" else _maximum)(output, xs, union, epsilon)
        found[output.name] = np.where(union.any(axis=1), own, found[output.name])
    return found


def causes(model: Model) -> Iterator[str]:
    """Of the departures that this model can meet."""
    yield "drops rules weaker than 1e-6"
    norms = [norm for block in model.blocks for norm in (block.and_, block.or_, block.implication)]
    names = {norm.name for norm in (*norms, *(output.aggregate for output in model.outputs)) if norm}
    yield from (f"rounds degrees in `{name}`" for name in _DRASTIC if name in names)
    methods = {output.method for output in model.outputs}
    if "mean_of_max" in methods:
        yield "takes the first of equal peaks for `mean_of_max`"
    yield from (f"rounds heights for `{method}`" for method in MAXIMA[1:] if method in methods)


def without_rules_under(least: float, model: Model) -> Model:
    def cut(rule: Rule) -> Rule:
        strength = call("*", rule.weight.value if rule.weight else 1, Name("m"))
        hedge = Formula("cut", ("m",), call("where", call(">=", strength, least), Name("m"), 0))
        return replace(rule, premise=Connective("hedge", (rule.premise,), hedge))

    return replace(model, blocks=tuple(replace(block, items=tuple(map(cut, block.rules))) for block in model.blocks))


def _with_rounding_norms(model: Model) -> Model:
    def norm(own: Formula) -> Formula:
        return Formula(f"rounded_{own.name}", ("a", "b"), _DRASTIC[own.name]) if own.name in _DRASTIC else own

    blocks = (
        replace(b, and_=norm(b.and_), or_=norm(b.or_), implication=b.implication and norm(b.implication))
        for b in model.blocks
    )
    outputs = (replace(output, aggregate=output.aggregate and norm(output.aggregate)) for output in model.outputs)
    return replace(model, blocks=tuple(blocks), outputs=tuple(outputs))


def _union(model: Model, output: Output, strengths: Floats, xs: Floats) -> Floats:
    """Of the rules' sets, for each row and sample."""
    curves, aggregation = {term.name: degrees(term, xs) for term in output.terms}, model.aggregation(output)
    implied: dict[tuple[str, Formula, int], Floats] = {}
    for index, part, implication in model.propositions(output):
        assert implication
        key = part.term, implication, 0 if operation(aggregation) == "max" else index  # a term's strongest rule will do
        implied[key] = np.maximum(implied.get(key, 0), strengths[:, index])
    union = np.zeros((len(strengths), len(xs)))
    for (term, implication, _), strength in implied.items():
        fired = np.flatnonzero(strength > 0)
        sets = applied(implication, strength[fired].repeat(len(xs)), np.tile(curves[term], len(fired)))
        union[fired] = applied(aggregation, union[fired].ravel(), sets).reshape(-1, len(xs))
    return union


def _bisector(_: Output, xs: Floats, union: Floats, epsilon: float) -> Floats:
    """Two areas grow from the ends, the smaller first, until they meet."""
    rows = np.arange(len(union))
    (left, right), taken = np.zeros((2, len(rows))), np.zeros(len(rows), int)
    for count in range(len(xs)):
        is_left = left <= right + epsilon
        heights = union[rows, np.where(is_left, taken, taken - count - 1)]
        left, right, taken = left + heights * is_left, right + heights * ~is_left, taken + is_left
    half = (xs[1] - xs[0]) / 2 if len(xs) > 1 else 0
    reached = np.concatenate([[xs[0] - half], xs, [xs[-1] + half]])
    mean: Floats = (left * reached[taken + 1] + right * reached[taken]) / (left + right)
    return mean


def _maximum(output: Output, xs: Floats, union: Floats, epsilon: float) -> Floats:
    """From left to right, each sample is compared with the highest so far."""
    highest, first, last = np.full((3, len(union)), -1.0)
    is_level = np.zeros(len(union), bool)
    for x, heights in zip(xs, union.T, strict=True):
        is_equal = (abs(heights - highest) < epsilon) | (heights == highest)
        is_new = (heights > highest) & ~is_equal | is_equal & (output.method == "largest_of_max")
        is_level = is_new | is_level & is_equal
        highest[is_new], first[is_new], last[is_level] = heights[is_new], x, x
    middle: Floats = (first + last) / 2
    return middle if output.method == "mean_of_max" else first
