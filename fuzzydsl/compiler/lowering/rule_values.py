"""The value that a rule concludes, as a formula that rules share and the numbers that are its own."""

from functools import cache
from itertools import count

from fuzzydsl.compiler.graph import minimum
from fuzzydsl.compiler.lowering.premises import Firing, Premises
from fuzzydsl.compiler.lowering.templates import Template, Use, number, operand, reading
from fuzzydsl.compiler.translate import translate, with_names
from fuzzydsl.ir.expressions import Call, Expression, Name, Number, walk
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.rules import Equation
from fuzzydsl.ir.variables import Output, Term


class RuleValues:
    """Of one output: equations, or for Tsukamoto's method the inverses of terms."""

    def __init__(self, output: Output, premises: Premises) -> None:
        self.premises, self.named = premises, {term.name: term for term in output.declared_terms}
        self.templates: dict[object, Template] = {}  # by shape

    def of(self, firing: Firing) -> tuple[Template, Use]:
        index, _, _, part = firing
        numbering = self.premises.numbering
        if isinstance(part, Equation):
            expression, numbers = part.expression, numbering.equations[index, part.variable, part.category]
        else:
            term, numbers = self.named[part.term], numbering.terms[part.variable, part.term]
            if isinstance(term, Term):
                return _inverse(term.family, term.height is not None), Use((), numbers, part)
            expression = term.expression
        shape, names = _shape(expression)
        template = self.templates.get(shape) or self.templates.setdefault(shape, _template(expression, names))
        return template, Use([self.premises.readings[name] for name in names], numbers, index)


@cache
def _inverse(family: Family, scaled: bool) -> Template:
    """Where a term has the degree `operand(0)`. With `scaled`, a last number is its height."""
    assert family.inverse
    names = {name: number(index) for index, name in enumerate(family.parameters)}
    degree = minimum(operand(0) / number(len(names)) if scaled else operand(0), 1)
    columns = ", ".join([*family.parameters, *["height"] * scaled])
    return Template(with_names(family.inverse, names | {"m": degree}), f"{family.name.upper()}_INVERSES", columns)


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
