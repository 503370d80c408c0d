"""Mamdani outputs: each rule's term is shaped by its strength, these are aggregated, and that set is defuzzified."""

from fuzzydsl.compiler.graph import Array, Node
from fuzzydsl.compiler.lowering import defuzzifiers
from fuzzydsl.compiler.lowering.closed_form import Clipped, Scaled
from fuzzydsl.compiler.lowering.maxima import ExactMaxima
from fuzzydsl.compiler.lowering.pieces import Pieces
from fuzzydsl.compiler.lowering.premises import Firing, Premises
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Shape
from fuzzydsl.compiler.lowering.signatures import moves_edges
from fuzzydsl.compiler.lowering.sparse import joined
from fuzzydsl.compiler.lowering.templates import Template, Use, applied, graded, operation
from fuzzydsl.compiler.lowering.union import Masses, Quadrature
from fuzzydsl.compiler.program import Builder
from fuzzydsl.ir.defuzzifiers import MAXIMA, Defuzzifier
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.variables import Output

TRAINING_SAMPLES = 501  # for maxima: the exact search starts from where the terms lie now


class Mamdani:
    def __init__(self, output: Output, premises: Premises, training: bool) -> None:
        method, aggregation = output.defuzzify or Defuzzifier("centroid"), premises.model.aggregation(output)
        self.method, self.training, self.span = method, training, output.range or (0.0, 0.0)
        shapes: dict[object, Shape] = {}
        sides = [_implied_sets(output, premises, aggregation, shapes, lower=False)]
        if premises.has_intervals and (lower := _implied_sets(output, premises, aggregation, shapes, True)) != sides[0]:
            sides.append(lower)
        sets, self.reduces = sides[0], len(sides) > 1
        self.sets, self.aggregation, self.sparse = sets, aggregation, premises.sparse
        implications = {operation(implied.implication) for implied in sets}
        exact = not (method.samples or training or self.reduces)
        closed = exact and method.method == "centroid" and operation(aggregation) in ("max", "+")
        closed = closed and all(implied.shape.is_piecewise_linear for implied in sets)
        concluded = {shape.use.label.term for shape in shapes.values() if isinstance(shape.use.label, Is)}
        self.union: Clipped | Scaled | ExactMaxima | Masses | Pieces | Quadrature
        if not method.samples and all(term.family.is_point for term in output.terms if term.name in concluded):
            self.union = Masses(sides, aggregation, premises.circuit)
        elif closed and implications == {"min"}:
            self.union = Clipped(sets, self.span, aggregation, premises.circuit)
        elif closed and implications == {"*"}:
            self.union = Scaled(sets, self.span, aggregation)
        elif exact and method.method in MAXIMA:
            self.union = ExactMaxima(sets, self.span, aggregation)
        elif not (method.samples or training) and moves_edges(sets, aggregation):
            self.union = Pieces(sides, self.span, aggregation)
        else:
            count = method.samples or (TRAINING_SAMPLES if method.method in MAXIMA else None)
            self.union = Quadrature(sides, self.span, aggregation, count, method.grid, training)

    def write(self, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        """The output's value, and whether any rule fired."""
        union, method = self.union, self.method
        if isinstance(union, Clipped | Scaled):
            value, fired = defuzzifiers.centroid(
                build, sum(self.span) / 2, lambda *sums: union.write(build, degrees, *sums)
            )
        elif isinstance(union, ExactMaxima):
            value, fired = union.write(build, degrees, method.method)
        elif self.reduces:
            value, fired = defuzzifiers.reduced_centroid(build, union.nodes(build, degrees))
        elif method.method == "centroid":
            value, fired = defuzzifiers.sampled_centroid(build, union.nodes(build, degrees))
        elif method.method in MAXIMA:
            value, fired = defuzzifiers.maximum_of(build, union.nodes(build, degrees), method)
        elif isinstance(union, Pieces):
            value, fired = defuzzifiers.bisector_of_pieces(build, union.write(build, degrees))
        elif isinstance(union, Quadrature) and (self.training or not method.samples):
            edges = union.edges if self.sparse else ()
            value, fired = defuzzifiers.bisector(build, union.nodes(build, degrees), self.span, union.weight, edges)
        else:
            value, fired = defuzzifiers.median_node(build, union.nodes(build, degrees))
        return [value], fired


def _implied_sets(
    output: Output, premises: Premises, aggregation: Formula, shapes: dict[object, Shape], lower: bool
) -> list[ImpliedSet]:
    """One for each rule, or for each term where it is the same to aggregate its rules' strengths first."""
    terms = {term.name: term for term in output.terms}
    groups: dict[tuple[Is, Formula], list[Firing]] = {}
    for firing in premises.firings(output):
        assert isinstance(firing.conclusion, Is)
        assert firing.block.implication
        groups.setdefault((firing.conclusion, firing.block.implication), []).append(firing)
    operator = operation(aggregation)
    alike = {
        (conclusion, implication): group
        for (conclusion, implication), group in groups.items()
        if operator == "max" or (operator == "+" and operation(implication) == "*")
    }
    strengths, sets = joined(premises, alike, aggregation, lower=lower), []
    for (conclusion, implication), group in groups.items():
        term, positions = terms[conclusion.term], premises.numbering.terms[output.name, conclusion.term]
        key = conclusion, (end := term.lower is not None and premises.end(conclusion.hedges, lower))
        if key not in shapes:
            values = [number.value for number in (term if end else term.bounds[0]).all_numbers]
            template = _hedged(graded(term, end), conclusion.hedges)
            shapes[key] = Shape(template, Use((), positions[: len(values)], conclusion), values)
        whole = strengths.get((conclusion, implication))
        gates = [whole] if whole else [premises.strength(firing, lower=lower) for firing in group]
        sets += [ImpliedSet(gate, shapes[key], implication) for gate in gates]
    return sets


def _hedged(template: Template, hedges: tuple[Formula, ...]) -> Template:
    degree = template.formula
    for hedge in reversed(hedges):
        degree = applied(hedge, degree)
    return Template(degree, f"OUTPUT_{template.name}", template.columns)
