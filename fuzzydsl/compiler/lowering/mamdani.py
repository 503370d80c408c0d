"""Mamdani outputs: each rule's term is shaped by its strength, these are aggregated, and the centroid is taken."""

from fuzzydsl.compiler.graph import Array, Node
from fuzzydsl.compiler.lowering.circuit import Gate
from fuzzydsl.compiler.lowering.closed_form import Clipped, Scaled
from fuzzydsl.compiler.lowering.premises import Premises
from fuzzydsl.compiler.lowering.quadrature import Quadrature
from fuzzydsl.compiler.lowering.shapes import ImpliedSet, Shape
from fuzzydsl.compiler.lowering.templates import Template, Use, applied, membership, operation
from fuzzydsl.compiler.program import Builder
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.variables import Output, Term


class Mamdani:
    def __init__(self, output: Output, premises: Premises, training: bool) -> None:
        assert output.range
        self.span = output.range
        aggregation = premises.model.aggregation(output)
        sets = _implied_sets(output, premises, aggregation)
        implications = {operation(implied.implication) for implied in sets}
        sampled = output.defuzzify is not None and output.defuzzify.samples is not None
        straight = all(implied.shape.is_piecewise_linear for implied in sets)
        closed = straight and not (sampled or training) and operation(aggregation) in ("max", "+")
        self.integral: Clipped | Scaled | Quadrature
        if closed and implications == {"min"}:
            self.integral = Clipped(sets, self.span, aggregation, premises.circuit)
        elif closed and implications == {"*"}:
            self.integral = Scaled(sets, self.span, aggregation)
        else:
            self.integral = Quadrature(sets, self.span, aggregation, output.defuzzify, training)

    def write(self, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        """The output's value, and whether any rule fired."""
        middle = build.constants(
            "MIDDLE", [sum(self.span) / 2], "of the output's range, about which moments are taken"
        )[0]
        area, moment = build.variable("area", 0), build.variable("moment", 0)
        self.integral.write(build, degrees, area, moment)
        return [middle + moment / area], area > 0


def _implied_sets(output: Output, premises: Premises, aggregation: Formula) -> list[ImpliedSet]:
    """One for each rule, or for each term where it is the same to aggregate its rules' strengths first."""
    terms = {term.name: term for term in output.terms}
    groups: dict[tuple[Is, Formula], list[Gate]] = {}
    for firing in premises.firings(output):
        assert isinstance(firing.conclusion, Is)
        assert firing.block.implication
        groups.setdefault((firing.conclusion, firing.block.implication), []).append(premises.strength(firing))
    shapes: dict[Is, Shape] = {}
    sets = []
    for (conclusion, implication), gates in groups.items():
        if conclusion not in shapes:
            term, positions = terms[conclusion.term], premises.numbering.terms[output.name, conclusion.term]
            values = [number.value for number in term.all_numbers]
            shapes[conclusion] = Shape(_hedged(term, conclusion.hedges), Use((), positions, conclusion), values)
        if operation(aggregation) == "max" or (operation(implication), operation(aggregation)) == ("*", "+"):
            gates = [premises.circuit.join(aggregation, gates)]
        sets += [ImpliedSet(gate, shapes[conclusion], implication) for gate in gates]
    return sets


def _hedged(term: Term, hedges: tuple[Formula, ...]) -> Template:
    template = membership(term.family, term.height is not None)
    degree = template.formula
    for hedge in reversed(hedges):
        degree = applied(hedge, degree)
    return Template(degree, f"OUTPUT_{template.name}", template.columns)
