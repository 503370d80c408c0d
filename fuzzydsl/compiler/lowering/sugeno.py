"""Takagi-Sugeno outputs: the rules' equations, weighted by their strengths."""

from itertools import count

from fuzzydsl.compiler.graph import Array, Node, ordered, real, where
from fuzzydsl.compiler.lowering.premises import Premises
from fuzzydsl.compiler.lowering.strengths import write_strengths
from fuzzydsl.compiler.lowering.templates import Template, Use, fill, number, reading
from fuzzydsl.compiler.program import Builder
from fuzzydsl.compiler.translate import translate
from fuzzydsl.ir.expressions import Call, Expression, Name, Number, walk
from fuzzydsl.ir.rules import Equation
from fuzzydsl.ir.variables import Output

_UNBOUNDED = {"/", "^", "exp", "log", "sqrt", "tan"}
Groups = dict[Template, list[tuple[int, Use]]]  # each equation with the place of its rule's strength


class Sugeno:
    """A classifier has such an average for each category: its score, which is 0 in a rule that does not give it."""

    def __init__(self, output: Output, premises: Premises, readings: Array) -> None:
        self.readings = readings
        self.averages = not (output.defuzzify and output.defuzzify.method == "weighted_sum")
        firings = list(premises.firings(output))
        self.log = self.averages and premises.decays(firings)
        rules = {firing.index_: firing for firing in firings}
        self.gates = [premises.strength(firing, self.log) for firing in rules.values()]
        places = {index: place for place, index in enumerate(rules)}
        self.channels: dict[str | None, Groups] = {label: {} for o, label in premises.model.channels if o is output}
        templates: dict[object, Template] = {}
        for index, _, _, equation in firings:
            assert isinstance(equation, Equation)
            shape, names = _shape(equation.expression)
            template = templates.get(shape) or templates.setdefault(shape, _template(equation.expression, names))
            numbers = premises.numbering.equations[index, output.name, equation.category]
            use = Use([premises.inputs[name] for name in names], numbers, index)
            self.channels[equation.category].setdefault(template, []).append((places[index], use))

    def write(self, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        """The value of each of the output's channels, and whether any rule fired."""
        strengths, total = write_strengths(self.gates, self.log, build, degrees)
        sums = [self._weighted(groups, strengths, build) if groups else real(0) for groups in self.channels.values()]
        return [value / total if self.averages else value for value in sums], total > 0

    def _weighted(self, groups: Groups, strengths: Array, build: Builder) -> Node:
        weighted = build.variable("weighted", 0)
        for template, group in groups.items():
            places = [place for place, _ in group]
            with build.loop(build.size("EQUATIONS_COUNT", len(group)), "Weigh each rule's equation.") as k:
                in_order = len(places) == len(self.gates)
                strength = strengths[k if in_order else build.indices("EQUATION_RULES", places, "each one's rule")[k]]
                share = strength * fill(template, [use for _, use in group], k, self.readings, build)
                # An equation such as log(x) may have no value where its rule does not fire.
                guarded = any(node.op in _UNBOUNDED for node in ordered([template.formula]))
                build.add((weighted, where(strength > 0, share, 0) if guarded else share))
        return weighted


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
