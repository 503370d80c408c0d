"""Takagi-Sugeno outputs: the rules' equations, weighted by their strengths."""

from itertools import count

from fuzzydsl.compiler.graph import Array, Node, apply, maximum, ordered, where, whole
from fuzzydsl.compiler.lowering.circuit import Gate
from fuzzydsl.compiler.lowering.logarithms import LOWEST
from fuzzydsl.compiler.lowering.premises import Premises
from fuzzydsl.compiler.lowering.templates import Template, Use, fill, number, reading
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.compiler.translate import translate
from fuzzydsl.ir.expressions import Call, Expression, Name, Number, walk
from fuzzydsl.ir.rules import Equation
from fuzzydsl.ir.variables import Output

_ALWAYS_FINITE = {"+", "-", "*", "neg", "abs", "min", "max", "real", "whole", "load", "variable"}


class Sugeno:
    def __init__(self, output: Output, premises: Premises, readings: Array) -> None:
        self.readings = readings
        self.averages = not (output.defuzzify and output.defuzzify.method == "weighted_sum")
        firings = list(premises.firings(output))
        self.log = self.averages and premises.decays(firings)
        self.groups: dict[Template, list[tuple[Gate, Use]]] = {}
        templates: dict[object, Template] = {}
        for firing in firings:
            assert isinstance(firing.conclusion, Equation)
            expression = firing.conclusion.expression
            shape, names = _shape(expression)
            template = templates.get(shape) or templates.setdefault(shape, _template(expression, names))
            numbers = premises.numbering.equations[firing.index_, output.name]
            use = Use([premises.inputs[name] for name in names], numbers, firing.index_)
            self.groups.setdefault(template, []).append((premises.strength(firing, self.log), use))

    def write(self, build: Builder, degrees: Array) -> tuple[Node, Node]:
        """The output's value, and whether any rule fired."""
        places = [gate.place for group in self.groups.values() for gate, _ in group]
        rules, size = build.indices("RULE_DEGREES", places, "each rule's strength"), build.size("RULES", len(places))
        strengths, total = build.array("strength", size), build.variable("total", 0)
        if self.log:
            top = build.variable("top", LOWEST)
            with build.loop(
                size, "Degrees are logarithms. Scale the strongest rule to 1, so that it cannot underflow."
            ) as k:
                build.set(top, maximum(top, apply("detach", degrees[rules[k]])))
        with build.loop(size, "Sum the rules' strengths.") as k:
            strength = apply("decay", degrees[rules[k]] - top) if self.log else degrees[rules[k]]
            build.assign(Write(strengths[k], strength), Write(total, strength, adds=True))
        weighted, first = build.variable("weighted", 0), 0
        for template, group in self.groups.items():
            start = build.size("EQUATIONS_START", first) if first else whole(0)
            with build.loop(build.size("EQUATIONS_COUNT", len(group)), "Weigh each rule's equation.") as k:
                strength = strengths[start + k]
                share = strength * fill(template, [use for _, use in group], k, self.readings, build)
                # An equation such as log(x) may have no value where its rule does not fire.
                safe = all(node.op in _ALWAYS_FINITE for node in ordered([template.formula]))
                build.add((weighted, share if safe else where(strength > 0, share, 0)))
            first += len(group)
        return weighted / total if self.averages else weighted, total > 0


def _shape(expression: Expression) -> tuple[object, list[str]]:
    """What equations share if they differ only in their numbers and in which inputs they read; and those inputs."""
    names: dict[str, int] = {}
    shape: list[object] = []
    for part in walk(expression):
        if isinstance(part, Call):
            shape += (part.function, len(part.arguments))
        elif isinstance(part, Name):
            shape.append(names.setdefault(part.name, len(names)))
        else:
            shape.append(None if isinstance(part, Number) else part)
    return tuple(shape), list(names)


def _template(expression: Expression, names: list[str]) -> Template:
    places = count()
    formula = translate(
        expression, lambda leaf: reading(names.index(leaf.name)) if isinstance(leaf, Name) else number(next(places))
    )
    return Template(formula, "EQUATIONS", "each equation's numbers, in the order written")
