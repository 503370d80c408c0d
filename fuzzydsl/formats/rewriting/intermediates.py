"""Hidden outputs, through which a rule can have a degree that is any formula of the variables."""

from fuzzydsl.formats.system import Block, Conclusion, Premise, Rule, System, Term, Test, Variable
from fuzzydsl.ir.defuzzifiers import Defuzzifier
from fuzzydsl.ir.expressions import Expression, Name, Number
from fuzzydsl.syntax.diagnostics import Located, Reporter


class Intermediates:
    def __init__(self, system: System, report: Reporter) -> None:
        self.system, self.report, self.names = system, report, system.names()
        self.formulas = Block("formulas", and_="product", or_="max")

    def strength(self, name: str, rule: Rule, block: Block) -> Name:
        """A rule's weighted strength as a variable, worked out in `block`."""
        return Name(self._output(name, Number(1.0), rule.premise, rule.weight, rule.at, block).name)

    def value(self, name: str, formula: Expression, at: Located) -> Variable:
        return self._output(name, formula, self.system.always(), 1.0, at, self.formulas)

    def degree(self, name: str, formula: Expression, user: Block, at: Located) -> Test:
        """A test whose degree is the formula's value."""
        self.require_values(user, at)
        self.system.declarations["itself"] = "family itself() { membership x }"
        output = self.value(name, formula, at)
        return Test(output, output.added(Term("degree", "itself", at=at)))

    def require_values(self, block: Block, at: Located) -> None:
        if block.by_degree:
            self.report.fail(at, "this cannot be imported in a block that also tests outputs", "split the block in two")

    def _output(
        self, name: str, formula: Expression, premise: Premise, weight: float, at: Located, block: Block
    ) -> Variable:
        output = Variable(self.names.new(name), True, method=Defuzzifier("weighted_sum"), default=0.0, hidden=True)
        term = Term("value", "function", formula=formula, fixed=True, at=at)
        output.at, output.terms = at, [term]
        self.system.outputs.append(output)
        block.rules.append(Rule(premise, [Conclusion(output, term)], weight, at))
        return output

    def finish(self) -> None:
        self.system.blocks.insert(0, self.formulas)
